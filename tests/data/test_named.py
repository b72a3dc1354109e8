import functools
import http.server
import threading

import pytest

from ngcf_jax import InputError
from ngcf_jax.data.named import load_named
from ngcf_jax.data.sources import SOURCES, Source

FILES = {"train.txt": b"0 0 1\n1 1\n", "test.txt": b"1 0\n"}
# From `git hash-object`.
HASHES = {
    "train.txt": "9d71ff349e0ece8754da20f38d7149794b1ab31f",
    "test.txt": "80c0cc79aabb27a7894c5795860fa87c6473f004",
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the data set `tiny` on loopback. Yields the served folder and a way to go offline."""
    served = tmp_path / "served"
    served.mkdir()
    for name, content in FILES.items():
        (served / name).write_bytes(content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setitem(SOURCES, "tiny", Source(address, HASHES, (2, 2, 3, 1)))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
        server.folder = served
        yield server
        server.shutdown()


def go_offline(server):
    server.shutdown()
    server.server_close()


def test_downloads_once_into_the_cache_with_progress(server, tmp_path, capsys):
    first = load_named("tiny")
    assert "train.txt: 100%" in capsys.readouterr().err
    assert {path.name: path.read_bytes() for path in tmp_path.glob("cache/data/tiny/*")} == FILES
    go_offline(server)
    assert load_named("tiny").fingerprint() == first.fingerprint()


def test_a_download_with_the_wrong_hash_is_not_kept(server, tmp_path):
    (server.folder / "train.txt").write_bytes(b"0 0\n")
    with pytest.raises(InputError, match=f"has the hash .*, not {HASHES['train.txt']}"):
        load_named("tiny", tmp_path / "data")
    assert not list(tmp_path.glob("data/tiny/*"))


def test_offline_the_message_says_which_files_go_where(server, tmp_path):
    go_offline(server)
    with pytest.raises(InputError) as caught:
        load_named("tiny", tmp_path / "data")
    for name in FILES:
        assert f"{SOURCES['tiny'].address}/{name}" in str(caught.value)
        assert str(tmp_path / "data" / "tiny" / name) in str(caught.value)


def test_other_data_under_the_same_name_is_refused(server, tmp_path):
    load_named("tiny", tmp_path)
    (tmp_path / "tiny" / "train.txt").write_text("0 0 1 2\n1 1\n")
    with pytest.raises(InputError, match=r"not the published tiny split: it has 2 users, 3 items"):
        load_named("tiny", tmp_path)


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'yelp2018'"):
        load_named("yelp")


@pytest.mark.parametrize(("name", "pairs"), [("gowalla", 1_027_370), ("yelp2018", 1_561_406)])
def test_real_data_has_its_published_size_and_keeps_its_numbers(data_dir, name, pairs):
    data = load_named(name, data_dir)
    assert data.summary()["interactions"] == pairs
    for side in (data.users, data.items):
        assert side.ids == tuple(map(str, range(len(side))))

"""`ngcf-jax serve` in a process of its own, over real HTTP on loopback."""

import concurrent.futures
import dataclasses
import http.client
import json
import os
import re
import subprocess
import sys
import time
import urllib.parse

import pytest

import ngcf_jax
from ngcf_jax.cli.main import main
from ngcf_jax.data.demo import synthetic
from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.serving import schemas
from tests.helpers import SMALL

USERS = ("007", "7", "NA", "Zoë", "9148955329465708066", "a/b?c=<i>", *(f"u{n}" for n in range(54)))
QUICK = {"model": "mf", "embedding_size": 8, "max_steps": 10}


@dataclasses.dataclass
class Server:
    folder: object
    log: object
    port: int = 0

    def ask(self, path, body=None, **options):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        content = json.dumps(body) if isinstance(body, dict) else body
        options["headers"] = {"Content-Type": "application/json"} | options.get("headers", {})
        connection.request("GET" if body is None else "POST", path, content, **options)
        response = connection.getresponse()
        text = response.read()
        connection.close()
        return response.status, json.loads(text) if text.startswith(b"{") else text


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pytest.importorskip("fastapi")
    root = tmp_path_factory.mktemp("server")
    server = Server(root / "model", root / "log")
    ngcf_jax.fit(dataclasses.replace(SMALL, users=Vocabulary(USERS)), out=server.folder, **QUICK)
    command = [
        sys.executable,
        "-m",
        "ngcf_jax",
        "serve",
        f"--model_dir={server.folder}",
        "--port=0",
    ]
    with server.log.open("w") as log:
        process = subprocess.Popen(command, stderr=log, env=os.environ | {"JAX_LOG_COMPILES": "1"})
    try:
        server.port = int(
            wait_for(lambda: re.search(r"127.0.0.1:(\d+)", server.log.read_text()))[1]
        )
        yield server
    finally:
        process.terminate()
        process.wait(60)
    assert "Traceback" not in server.log.read_text()


def test_answers_are_those_of_python_and_none_compiles(server):
    model, compiles = ngcf_jax.load(server.folder), server.log.read_text().count("Compiling")
    for user in USERS[:6]:
        status, found = server.ask("/recommend?" + urllib.parse.urlencode({"user": user, "k": 3}))
        assert (status, found["user"], found["source"]) == (200, user, "model")
        assert found["items"] == model.recommend(user, 3)[["rank", "item", "score"]].to_dict(
            "records"
        )
    for body in [
        {"user": 9148955329465708066, "k": schemas.MAX_K},
        {"user": 7.0, "include_seen": True, "allow": [1, "2", 3], "block": [2]},
        {"user": "nobody", "k": 17},
        {"history": [1, "5", "gone"], "k": 1},
        {"history": list(range(schemas.MAX_HISTORY)), "include_seen": True},
        {"history": []},
    ]:
        status, found = server.ask("/recommend", body)
        expected = model.recommend(body.pop("user", None), **body)
        assert [entry["item"] for entry in found["items"]] == expected["item"].tolist()
        assert (found["source"], found["notes"]) == (expected["source"][0], expected.attrs["notes"])
    expected = model.similar(4, 5)["similar"].tolist()
    for question in (["/similar?item=4&k=5"], ["/similar", {"item": 4, "k": 5}]):
        assert [entry["item"] for entry in server.ask(*question)[1]["items"]] == expected
    assert 0 < compiles == server.log.read_text().count("Compiling")


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/recommend", None, 422, "user"),
        ("/recommend?user=7&k=0", None, 422, "k"),
        ("/recommend?user=7&block=1", None, 422, "block"),
        ("/recommend", {}, 422, "either user or history"),
        ("/recommend", {"user": "7", "k": schemas.MAX_K + 1}, 422, "1000"),
        ("/recommend", {"history": [1] * (schemas.MAX_HISTORY + 1)}, 422, "1000"),
        ("/recommend", {"user": True}, 422, "user"),
        ("/recommend", {"user": float("nan")}, 422, "not an exact id"),
        ("/recommend", '{"user": ', 422, "JSON"),
        ("/similar", {"item": "\ud800"}, 404, "Unknown item"),
    ],
)
def test_a_bad_request_is_refused_with_the_cause(server, path, body, status, words):
    found, content = server.ask(path, body)
    assert found == status
    assert words in content["detail"]


def test_a_long_body_is_refused_before_it_has_come_or_as_it_comes(server):
    assert server.ask("/recommend", b"", headers={"Content-Length": str(10**9)})[0] == 413
    assert server.ask("/recommend", iter([b" " * schemas.MAX_BODY_BYTES, b"{}"]))[0] == 413


def test_the_docs_state_the_limits_and_a_foreign_host_name_gets_nothing(server):
    assert server.ask("/docs")[0] == 200
    body = server.ask("/openapi.json")[1]["components"]["schemas"]["RecommendBody"]
    assert body["properties"]["k"]["maximum"] == schemas.MAX_K
    assert server.ask("/recommend?user=7", headers={"Host": "shop.example"})[0] == 400


def test_a_port_in_use_gets_a_message(server, capsys):
    assert main(["serve", f"--model_dir={server.folder}", f"--port={server.port}"]) == 2
    assert "Cannot listen" in capsys.readouterr().err


def test_a_new_model_takes_over_under_load_and_a_broken_one_does_not(server):
    statuses, running = [], True

    def client():
        while running:
            statuses.append(server.ask("/recommend", {"history": [1, 5]})[0])
            time.sleep(0.02)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client) for _ in range(8)]
        try:
            (server.folder / "model.safetensors").write_bytes(b"cut")
            wait_for(lambda: server.ask("/health")[1]["reload_failed"])
            assert server.ask("/recommend?user=NA")[1]["source"] == "model"
            ngcf_jax.fit(synthetic(70, 40, 700, 4), out=server.folder, overwrite=True, **QUICK)
            wait_for(lambda: server.ask("/health")[1]["loads"] == 2)
        finally:
            running = False
    assert [each.exception() for each in clients] == [None] * 8
    assert set(statuses) == {200}
    assert server.ask("/health")[1].items() >= {"users": 70, "reload_failed": False}.items()

import pytest

from ngcf_jax import InputError
from ngcf_jax.data.folders import read_folder
from ngcf_jax.data.named import load_named

FILES = {
    "train.rating": "5\t30\t4\t978300761\r\n5\t10\t1\t978300760\r\n2\t10\t5\t7\r\n",
    "test.rating": "5\t20\t1\t978300799\n2\t30\t1\t9\n",
    "test.negative": "(5,20)\t900\t20\n(2,30)\t20\t900\n",
}


@pytest.fixture
def read(tmp_path):
    def read(**changes):
        for suffix, text in FILES.items():
            text = changes.get(suffix.replace(".", "_"), text)
            (tmp_path / f"Shop.{suffix}").write_bytes(text.encode())
        return read_folder(tmp_path, "shop")

    return read


def test_pairs_times_and_negatives_line_up(read):
    data = read()
    assert (data.users.ids, data.items.ids) == (("2", "5"), ("10", "20", "30", "900"))
    assert data.train.toarray().tolist() == [[1, 0, 0, 0], [1, 0, 1, 0]]
    assert data.times.tolist() == [7, 978300760, 978300761]
    assert data.test.toarray().tolist() == [[0, 0, 1, 0], [0, 1, 0, 0]]
    assert data.negatives.tolist() == [[1, 3], [3, 1]]


def test_repeats_keep_their_first_time_and_zeros_are_not_positives(read):
    data = read(train_rating=FILES["train.rating"] + '"5" "30" "2" "978399999"\n\n2 900 0 1\n')
    assert data.fingerprint() == read().fingerprint()
    assert [note[-2:] for note in data.notes] == ["1.", "1."]


def test_other_negatives_are_other_data(read):
    assert read(test_negative="(5,20) 900 20\n(2,30) 900 900").fingerprint() != read().fingerprint()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train_rating": "user item rating\n5 30 4\n"}, "table of numbers.*'user'"),
        ({"train_rating": "5 30 4\n5 10\n"}, "number of columns changed"),
        ({"train_rating": "5 30.5 4\n"}, "whole numbers as ids"),
        ({"train_rating": "5 9148955329465708066 4\n"}, "whole numbers as ids"),
        ({"train_rating": "5 30 4 978 300\n"}, "5 columns"),
        ({"train_rating": "5 30 NaN\n"}, "holds nan"),
        ({"train_rating": "5 30 4,5\n"}, "table of numbers"),
        ({"train_rating": "5 20 4\n"}, "also in Shop.train.rating"),
        ({"test_rating": "\n"}, "is empty"),
        ({"test_negative": "(5,20) 900 10\n"}, "one line for each pair"),
    ],
)
def test_faulty_files_are_refused(read, change, message):
    with pytest.raises(InputError, match=message):
        read(**change)


@pytest.mark.parametrize(("name", "copies"), [("lastfm", 86), ("amusic", 18), ("atoy", 12)])
def test_real_data_has_its_known_copies_of_test_items(data_dir, name, copies):
    data = load_named(name, data_dir)
    assert (data.negatives == data.test.indices[:, None]).sum() == copies
    assert data.items.ids == tuple(map(str, range(len(data.items))))

import pytest

from ngcf_jax import InputError
from ngcf_jax.data.item_lists import read_folder


@pytest.fixture
def read(tmp_path):
    def read(train, test=b"0 3\n"):
        (tmp_path / "train.txt").write_bytes(train)
        (tmp_path / "test.txt").write_bytes(test)
        return read_folder(tmp_path, "mine")

    return read


def listed(data, pairs):
    return [(data.users.ids[u], data.items.ids[i]) for u, i in zip(*pairs.nonzero(), strict=True)]


def test_empty_users_blank_lines_and_mixed_line_ends(read):
    data = read(b"0 1 2\n1 \n2 3\r\n\n")
    assert listed(data, data.train) == [("0", "1"), ("0", "2"), ("2", "3")]
    assert data.counts == (3, 3, 3, 1)


@pytest.mark.parametrize(
    "train",
    [b"\xef\xbb\xbf0 1 2\n2 3", b"2\t3\r0\t2\t1\t\r", b" 0  1 2 \n\n2 3\n", b"0 1\n2 3\n0 2\n"],
)
def test_other_ways_to_save_the_same_pairs(read, train):
    assert read(train).fingerprint() == read(b"0 1 2\n2 3\n").fingerprint()


def test_ids_stay_text_and_take_one_row_each(read):
    data = read("007 5 900\n7 1000000000\nNA 5\nZoë 5\n9148955329465708066 5\n".encode(), b"7 5")
    assert set(data.users.ids) == {"007", "7", "NA", "Zoë", "9148955329465708066"}
    assert data.items.ids == ("5", "900", "1000000000")


def test_repeats_are_merged_and_no_pair_is_in_both_splits(read):
    data = read(b"0 1 1 1 2\n", b"0 2 3\n")
    assert data.train.toarray().tolist() == [[1, 1, 0]]
    assert listed(data, data.test) == [("0", "3")]
    assert [note.split(": ")[1] for note in data.notes] == ["2.", "1."]


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (b"", "holds no pairs"),
        (b"0 1\n1,2,3\n", "line 2, holds ','"),
        (b"user items\n0 1\n1 2\n", "line 1, starts with 'user'"),
        (b"0 1\n1 2\nTotal 2\n", "line 3, starts with 'Total'"),
        (b"0 1 5\n0 2 3\n1 1 4\n", "looks like a table"),
        ("0 1\n".encode("utf-16"), "not UTF-8"),
        (b"0 3\n", "also in train.txt"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(read, train, message):
    with pytest.raises(InputError, match=message):
        read(train)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*train\.txt"):
        read_folder(tmp_path, "mine")

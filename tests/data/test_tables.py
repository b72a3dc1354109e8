"""Files and frames as people really save them."""

import gzip
import json
import tempfile

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from ngcf_jax import InputError
from tests.helpers import id_pairs, read_events

PAIRS = {
    ("007", "5"),
    ("7", "900"),
    ("NA", "5"),
    ("Zoë", "1000000000"),
    ("9148955329465708066", "5"),
}
ROWS = [(user, item, "4") for user, item in sorted(PAIRS)]


def table(separator=",", header=("user", "item", "rating"), end="\n", rows=ROWS):
    return "".join(separator.join(row) + end for row in ([header] if header else []) + rows)


CLEAN = table()
STRAY = 'user\titem\ttitle\na\t1\t"Heroes\nb\t2\tHelp\nc\t3\tMix 12"\n'
FILES = {
    "clean": CLEAN.encode(),
    "tabs": table("\t").encode(),
    "semicolons and decimal commas": table(";").replace(";4", ";4,5").encode(),
    "pipes": table("|").encode(),
    "spaces": table(" ").encode(),
    "spaces after commas": table(", ").encode(),
    "quoted": ('"' + table('","', end='"\n"')[:-1]).encode(),
    "a title": f"Sales by user, item and day\n\n{CLEAN}".encode(),
    "a padded title": f"Export;;\nUser;Ann;\n;;\n{table(';')}".encode(),
    "a sep line": f"sep=;\n{table(';')}".encode(),
    "blank rows": table(end="\n\n,,\n  \n").encode(),
    "a total": f"{CLEAN}Total,1000000915,20\n".encode(),
    "a footer": f"{CLEAN}(5 rows)\n".encode(),
    "a short row": CLEAN.replace("900,4", "900").encode(),
    "trailing separators": (table(rows=[]) + table(header=(), end=",\n")).encode(),
    "two files joined": (table(rows=ROWS[:2]) + table(rows=ROWS[2:])).encode(),
    "two files with spaces joined": (
        table(", ", rows=ROWS[:2]) + table(", ", rows=ROWS[2:])
    ).encode(),
    "a rule under the header": CLEAN.replace("\n", "\n----,----,--\n", 1).encode(),
    "no header, dates and a short row": table(header=(), end=",2024-01-01 10:00\n")
    .replace("900,4,", "900,")
    .replace("900,2024-01-01 10:00", "900")
    .encode(),
    "no header, pipes and decimal commas": table("|", header=(), end=",5\n").encode(),
    "no header and a short first row": table(header=()).replace(",4", "", 1).encode(),
    "a BOM": CLEAN.encode("utf-8-sig"),
    "a BOM and no header": table(header=()).encode("utf-8-sig"),
    "Windows-1252": table(end="\r\n").encode("cp1252"),
    "UTF-16": table("\t", end="\r\n").encode("utf-16"),
    "old Mac line ends": table(end="\r").encode(),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).encode(),
    "gzip": gzip.compress(CLEAN.encode("cp1252"), mtime=0),
    "u.data": table("\t", header=(), end="\t881250949\n").encode(),
    "ratings.dat": table("::", header=(), end="::978300760\n").encode(),
    "RecBole": table("\t", ("user_id:token", "item_id:token", "rating:float")).encode(),
    "other names": table(header=("Customer ID", "SKU", "Qty")).encode(),
    "a note of two lines": table(header=("user", "item", "note")).replace(",4", ',"a\nb"').encode(),
    "a note that ends in a comma": table(header=("user", "item", "note"))
    .replace(",4", ',"a,"')
    .encode(),
    "JSON Lines": "".join(
        json.dumps({"userId": int(user) if user[0] == "9" else user, "movieId": float(item)}) + "\n"
        for user, item in PAIRS
    ).encode(),
    "a JSON array": json.dumps([{"user": u, "item": i} for u, i in PAIRS], indent=1).encode(),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_clean_files_data(form, tmp_path):
    assert id_pairs(read_events(tmp_path, FILES[form])) == PAIRS


def test_parquet_frames_and_odd_paths_give_the_same(tmp_path):
    frame = pd.DataFrame(sorted(PAIRS), columns=["user", "item"]).astype({"item": int})
    folder = tmp_path / "user=x"
    folder.mkdir()
    duckdb.from_df(frame).write_parquet(str(tmp_path / "plain"))
    path = (tmp_path / "plain").rename(folder / "it's [1]*.parquet")
    polars = pl.DataFrame(frame.to_dict("list"))
    for source in [
        path,
        frame.assign(unreadable=pd.Period("2024-01")),
        frame.astype("category"),
        frame.set_index("user"),
        frame.set_index("user", drop=False),
        frame.set_axis([0, 1], axis=1),
        polars,
        polars.lazy(),
    ]:
        assert id_pairs(read_events(tmp_path, source)) == PAIRS


@pytest.mark.parametrize("kind", [float, np.float32, object, "Int64"])
def test_whole_numbers_with_gaps_are_ids_without_a_point(kind, tmp_path):
    frame = pd.DataFrame({"user": pd.Series([17850.0, None, 3]).astype(kind), "item": [1, 2, 3]})
    data = read_events(tmp_path, frame)
    assert id_pairs(data) == {("17850", "1"), ("3", "3")}
    assert "Rows left out for an empty user or item: 1." in data.notes


def test_a_sparse_matrix_is_its_positive_entries(tmp_path):
    matrix = scipy.sparse.coo_matrix(([2, 0, -1, 1], ([0, 0, 1, 5], [1, 2, 0, 9])), (7, 12))
    assert id_pairs(read_events(tmp_path, matrix)) == {("0", "1"), ("5", "9")}


def test_a_late_id_that_is_not_a_plain_number_stays_text(tmp_path):
    late = ["07", "7.0", "+7", "1e1", "-7", "4294967303"]
    rows = [(str(n), "1", "4") for n in range(3000)] + [(user, "1", "4") for user in late]
    assert set(read_events(tmp_path, table(rows=rows)).users.ids) == {row[0] for row in rows}


def test_flags_name_what_cannot_be_guessed(tmp_path):
    content = table("~", ("wer", "was", "x")).replace("Zoë", "Зоя").encode("cp1251")
    settings = {"separator": "~", "encoding": "cp1251", "user_col": "WER", "item_col": 2}
    assert ("Зоя", "1000000000") in id_pairs(read_events(tmp_path, content, **settings))


def test_prose_may_hold_lines_even_if_some_look_like_rows(tmp_path):
    data = read_events(
        tmp_path, 'user,item,review\na,1,"Good\nBuy it"\nb,1,"Bad\nslow, loud, dear"\n'
    )
    assert id_pairs(data) == {("a", "1"), ("b", "1")}
    assert "Quoted cells that hold several lines: 2." in data.notes


def test_quotes_can_be_text_or_escaped_by_a_backslash(tmp_path):
    assert len(id_pairs(read_events(tmp_path, STRAY, quotes="none"))) == 3
    data = read_events(tmp_path, 'user,item\na,"12\\" mix"\n', quotes="backslash")
    assert data.items.ids == ('12" mix',)


def test_no_copy_of_the_data_is_left_behind(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    read_events(tmp_path, FILES["gzip"])
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "is empty"),
        (b"user,item\n", "a header and no events"),
        (b"one\ntwo\n", "is not a table"),
        (b"0 1 2\n1 3\n2 4 5 6\n3 1 2 3 4\n", "give the folder"),
        (b"0 1 2 3\n1 4 5 6\n2 1 5\n3 2 4 6\n", "give the folder"),
        (table(header=("user", "item")), "names 2 columns, but its rows have 3"),
        (CLEAN + table(header=("item", "user", "rating")), "swapped"),
        (STRAY, "line 2, opens a quote that closes only in a later row.*--quotes=none"),
        ('user\titem\n1\t"Weird Al" Y\n', "--quotes=none"),
        ('{"user": 9148955329465708066.0, "item": 2}\n', "too large to be exact"),
        (b"PK\x03\x04sheet", "workbook"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (FILES["gzip"][:-9], "Cannot read"),
        (b"PAR1\x15cut", "Cannot read"),
        (f"Title\n{CLEAN}a,b,4,extra\n", "Line: 8"),
        (f'{CLEAN}a,"open,4\nb,c,4\n', "quote"),
        ('{"user": 1, "item": 2}\n{"user": \n', "Cannot read"),
        ('{"user": 1, "item": [2, 3]}\n', "one value in each row"),
        (pd.DataFrame({"user": [9.1e18], "item": [1]}), "too large to be exact"),
        (pl.DataFrame({"user": [1], "item": [[1, 2]]}), "one value in each row"),
        (np.ones((2, 2)), "SciPy sparse matrix"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(source, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_events(tmp_path, source)

"""What a table's columns mean."""

import pytest

from ngcf_jax import InputError
from ngcf_jax.data.ids import Vocabulary, as_id
from tests.helpers import id_pairs, read_events


def notes_of(data):
    return " ".join(data.notes)


def test_a_shop_export_prints_its_columns_and_counts_what_it_leaves_out(tmp_path):
    text = """InvoiceNo,StockCode,Quantity,CustomerID
        1,a,6,17850\n2,a,1,17850\n3,a,2,17850\nC4,b,-1,17850\n5,c,1,\n6,,1,9\n7,d,"1,200",9\n"""
    data = read_events(tmp_path, text)
    assert id_pairs(data) == {("17850", "a"), ("9", "d")}
    assert data.items.ids == ("a", "d")
    for part in [
        "user = 'CustomerID', item = 'StockCode', rating = 'Quantity'. Not used: 'InvoiceNo'",
        "empty user or item: 2.",
        "negative rating or quantity: 1.",
        "Repeated pairs merged: 2.",
    ]:
        assert part in notes_of(data)


@pytest.mark.parametrize("name", ["label", "clicked"])
@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("TRUE", "FALSE"), ("1.0", "0.0")])
def test_zeros_of_a_label_are_not_positives(name, yes, no, tmp_path):
    text = f"user,item,{name}\na,x,{yes}\na,y,{no}\nb,y,\n"
    assert id_pairs(read_events(tmp_path, text)) == {("a", "x")}
    assert len(id_pairs(read_events(tmp_path, text, rating_col="none"))) == 3


@pytest.mark.parametrize(
    "text", ["user,item,clicked\na,x,1\na,y,\n", "a,y,False\na,x,True\n", "a,y,\na,x,1\nb,x,0\n"]
)
def test_blanks_beside_ones_and_labels_without_a_header_are_labels_too(text, tmp_path):
    assert id_pairs(read_events(tmp_path, text)) == {("a", "x")}


def test_an_unused_column_of_zeros_and_ones_is_pointed_out(tmp_path):
    assert "'y' looks like a 0/1 label" in notes_of(
        read_events(tmp_path, "user,item,y\na,x,1\na,z,0\n")
    )


def test_a_threshold_keeps_ratings_from_it_upwards(tmp_path):
    text = "user;item;stars\na;x;3,7\na;y;3.6\nb;y;n/a\nb;z;0\n"
    assert id_pairs(read_events(tmp_path, text, min_rating=3.7)) == {("a", "x")}
    assert id_pairs(read_events(tmp_path, text)) == {("a", "x"), ("a", "y"), ("b", "y")}


def test_an_id_column_is_preferred_to_a_name_or_a_session(tmp_path):
    text = "session_id,user_name,user_id,title,movieId\ns,Ann,1,Up,2\n"
    assert id_pairs(read_events(tmp_path, text)) == {("1", "2")}
    text = "client,account_id,content,post_id\nios,1,Hello,2\n"
    assert id_pairs(read_events(tmp_path, text)) == {("1", "2")}


def test_altered_and_missing_ids_are_kept_and_counted(tmp_path):
    data = read_events(tmp_path, "user,item\n17850.0,9.78E+12\n13047.0,x\nNULL,x\n")
    assert "User ids that look like numbers that a spreadsheet changed" in notes_of(data)
    assert "'13047.0': 2." in notes_of(data)
    assert "'9.78E+12': 1." in notes_of(data)
    assert "missing values but are kept as ids, such as 'NULL': 1." in notes_of(data)


@pytest.mark.parametrize(
    ("asked", "near"),
    [
        ("17850", "17850.0"),
        ("9781234567897", "9.78E+12"),
        ("7", "007"),
        ("zoë ", "Zoë"),
        ("8", None),
    ],
)
def test_an_unknown_id_is_matched_to_one_that_looks_like_it(asked, near):
    assert Vocabulary.of(["17850.0", "9.78E+12", "007", "Zoë"]).near(asked) == near


def test_numbers_stand_for_their_digits():
    assert [as_id(each) for each in (7, 7.0, 7.5, "007", 2**63)] == [
        "7",
        "7",
        "7.5",
        "007",
        str(2**63),
    ]
    for inexact in (9.1e18, float("nan"), None, [1]):
        with pytest.raises(InputError):
            as_id(inexact)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("who,what\n1,2\n3,4\n", {}, "'who', 'what'.*--user_col"),
        ("user,track_id,artist_id\n1,2,3\n", {}, "'track_id'.*'artist_id'.*--item_col"),
        ("user,item,clicked,bought\n1,2,1,0\n", {}, "--rating_col=none"),
        ("user,item\n1,2\n", {"user_col": "buyer"}, "no column 'buyer'"),
        ("user,item\n1,2\n", {"item_col": "user"}, "two roles"),
        ("user,item\n1,2\n", {"min_rating": 3}, "--rating_col"),
        ("user,item\n1,2\n", {"split": "last"}, "--time_col"),
        ("1,2,3,4,5\n6,7,8,9,10\n", {}, "first row is.*--user_col"),
        ("user,item,rating\n1,2,good\n", {}, "'good'"),
        ('user,item,plays\n1,2,"1,200"\n', {"min_rating": 5}, "'1,200'"),
        ("user,item,label\n1,2,0\n", {}, "no usable events.*label of 0: 1"),
        ("user,item\n1,2\n", {"min_count": 2}, "Lower min_count"),
        ("user,item\n1,2\n", {"split": "random"}, "nothing to test"),
        ("user,item\n1,2\n", {"test_share": 0.5}, "--split=random"),
    ],
)
def test_no_silent_guess(text, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_events(tmp_path, text, **settings)

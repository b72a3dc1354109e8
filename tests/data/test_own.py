"""Times, splits and filters of a user's own events."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from ngcf_jax import InputError
from ngcf_jax.data import own
from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.pairs import pairs_of
from ngcf_jax.models.graph import symmetric_laplacian
from tests.helpers import id_pairs, read_events


def timed(*times):
    return "user;item;time\n" + "".join(f"u;i{n};{time}\n" for n, time in enumerate(times))


def random_events(seed, count=600):
    random = np.random.default_rng(seed)
    limits = {"user": 40, "item": 30, "timestamp": 12}
    return pd.DataFrame(
        {name: random.integers(limit, size=count) for name, limit in limits.items()}
    )


@pytest.mark.parametrize(
    "times",
    [
        ("978300761", "978300760"),
        ("1700000000000000001", "1700000000000000000"),
        ("10.5", "9,75"),
        ("2024-02-01", "2024-01-02"),
        ("2024-01-01T00:00:00.000000002Z", "2024-01-01T00:00:00.000000001Z"),
        ("2024-01-01 09:30:00-01:00", "2024-01-01 12:00:00+02:00"),
        ("01/02/2024 10:00", "13/01/2024 9:05"),
        ("2/1/2024 1:00 PM", "1/13/2024 11:00 AM", "2/1/2024 11:00 AM"),
        ("01.02.24", "13.01.24", "31.12.99"),
        ("2024/01/01 1:00:00 PM", "2024/01/01 11:00:00 AM"),
        ("2024-01-01 09:30-01:00", "2024-01-01 10:00:00 UTC", "2024-01-01 12:00:00 +0200"),
        ("1 Apr 2024", "2 Mar 2024"),
    ],
)
def test_the_latest_event_is_the_test(times, tmp_path):
    for seed in range(4):
        data = read_events(tmp_path, timed(*times), seed, split="last")
        assert id_pairs(data, "test") == {("u", "i0")}


def test_a_frames_nanoseconds_keep_their_order(tmp_path):
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta([2, 1, 0], "ns")
    for times in (moments, moments.tz_localize("UTC")):
        frame = pd.DataFrame({"user": "u", "item": ["a", "b", "c"], "time": times})
        for seed in range(4):
            assert id_pairs(read_events(tmp_path, frame, seed, split="last"), "test") == {
                ("u", "a")
            }


def test_day_and_month_are_never_guessed(tmp_path):
    text = timed("01/02/2024", "02/01/2024")
    with pytest.raises(InputError, match="day first or dates with the month first"):
        read_events(tmp_path, text, split="last")
    for time_format, last in {"%d/%m/%Y": "i0", "%m/%d/%Y": "i1"}.items():
        data = read_events(tmp_path, text, split="last", time_format=time_format)
        assert id_pairs(data, "test") == {("u", last)}
    assert read_events(tmp_path, text).train.nnz == 2  # Without a split, times are not needed.


@pytest.mark.parametrize(
    "times", [("23-12-30", "24-01-15"), ("2024-01-01 10:00:00 EDT", "2024-01-01")]
)
def test_two_digit_years_and_named_zones_need_a_format(times, tmp_path):
    with pytest.raises(InputError, match="--time_format"):
        read_events(tmp_path, timed(*times), split="last")


def test_a_bad_time_is_named_and_an_empty_one_counted(tmp_path):
    with pytest.raises(InputError, match="'soon'"):
        read_events(tmp_path, timed("2024-01-01", "soon"), split="last")
    assert (
        "Rows left out for an empty time: 1."
        in read_events(tmp_path, timed(1, "", 2), split="last").notes
    )


@pytest.mark.parametrize("split", ["random", "last", "time"])
def test_row_order_changes_nothing_and_no_pair_is_on_both_sides(split, tmp_path):
    frame = random_events(0)
    data, shuffled, reseeded = (
        read_events(tmp_path, rows, seed, split=split)
        for rows, seed in [(frame, 0), (frame.sample(frac=1, random_state=1), 0), (frame, 1)]
    )
    assert data.fingerprint() == shuffled.fingerprint()
    assert (data.fingerprint() == reseeded.fingerprint()) == (split == "time")
    assert not id_pairs(data) & id_pairs(data, "test")
    assert id_pairs(data) | id_pairs(data, "test") == id_pairs(read_events(tmp_path, frame))


@pytest.mark.parametrize("cutoff", ["", "8"])
def test_every_training_event_precedes_every_test_event(cutoff, tmp_path):
    frame = pd.concat([random_events(1), pd.DataFrame({"user": [99], "item": 0, "timestamp": 11})])
    data = read_events(tmp_path, frame, split="time", cutoff=cutoff)
    first = frame.astype({"user": str, "item": str}).groupby(["user", "item"])["timestamp"].min()
    start = first[list(id_pairs(data, "test"))].min()
    assert first[list(id_pairs(data))].max() < start == int(cutoff or start)
    assert "Users left out of the test, as they have no earlier event: 1." in data.notes


@pytest.mark.parametrize(("cutoff", "side"), [("0", "before"), ("99", "from")])
def test_a_cutoff_outside_the_events_is_named(cutoff, side, tmp_path):
    with pytest.raises(InputError, match=f"No pair first occurs {side} --cutoff={cutoff}"):
        read_events(tmp_path, random_events(1), split="time", cutoff=cutoff)


@pytest.mark.parametrize("times", [("2024-06-29", "2024-06-30"), (1719705599999, 1719705600000)])
def test_a_date_cuts_dates_and_unix_times(times, tmp_path):
    data = read_events(tmp_path, timed(*times), split="time", cutoff="2024-06-30")
    assert id_pairs(data, "test") == {("u", "i1")}


@pytest.mark.parametrize("seed", range(3))
def test_the_core_is_what_repeated_filtering_leaves(seed, tmp_path):
    frame = left = random_events(seed, 200).drop_duplicates(["user", "item"])
    for side in ["user", "item"] * 30:
        left = left[left.groupby(side)[side].transform("size") >= 4]
    data = read_events(tmp_path, frame, min_count=4, split="last")
    expected = read_events(tmp_path, left, split="last")
    assert 0 < len(left) < len(frame)
    assert data.fingerprint() == expected.fingerprint()


def test_a_test_file_shares_ids_and_loses_what_cannot_be_tested():
    train = pd.DataFrame({"user": ["a", "a", "b"], "item": ["x", "z", "x"]})
    test = pd.DataFrame({"user": ["a", "a", "b", "cold"], "item": ["x", "y", "z", "x"]})
    data = own.read(train, DataConfig(), test)
    assert id_pairs(data) == {("a", "x"), ("a", "z"), ("b", "x")}
    assert id_pairs(data, "test") == {("a", "y"), ("b", "z")}
    assert {note.rpartition(": ")[2] for note in data.notes[-2:]} == {"1."}


def test_a_million_users_build_a_graph_in_little_memory():
    random = np.random.default_rng(0)
    users, items = random.integers(10**6, size=2 * 10**6), random.integers(300_000, size=2 * 10**6)
    tracemalloc.start()
    pairs = pairs_of(users, items, (10**6, 300_000))
    laplacian = symmetric_laplacian(pairs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert laplacian.nse == 2 * pairs.nnz == 2 * len(np.unique(users * 300_000 + items))
    assert pairs[users[:100], items[:100]].all()
    assert peak < 500e6

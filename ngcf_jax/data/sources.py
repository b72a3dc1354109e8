"""Where the papers' public data sets are, and what they must hold."""

from typing import NamedTuple


class Source(NamedTuple):
    address: str
    hashes: dict[str, str]  # File name → git hash.
    counts: tuple[int, int, int, int]  # Users, items, training pairs, test pairs.


_LIGHTGCN = (
    "https://raw.githubusercontent.com/kuandeng/LightGCN/"
    "b067ec05f16a24e0e1efe63cd82385f0c469af20/Data"
)
SOURCES = {
    "gowalla": Source(
        f"{_LIGHTGCN}/gowalla",
        {
            "train.txt": "a27782bd7a1d4d0744148dc0460ea94da74763f2",
            "test.txt": "9ed5af4b5d21511f33740b4e22e3852f45671800",
        },
        (29_858, 40_981, 810_128, 217_242),
    ),
    "yelp2018": Source(
        f"{_LIGHTGCN}/yelp2018",
        {
            "train.txt": "cda12361055ba448ae4bd1070f6000c16dea8f22",
            "test.txt": "30dfbc3437b27b74cb2970b435a5ec93ad9f2468",
        },
        (31_668, 38_048, 1_237_259, 324_147),
    ),
    "amazon-book": Source(
        f"{_LIGHTGCN}/amazon-book",
        {
            "train.txt": "6ef55159c5f1fd7f6d86eb9ff290d0cc2854ac99",
            "test.txt": "09e5da4e0bf46c751c4ba0f4375e414fd13512cd",
        },
        (52_643, 91_599, 2_380_730, 603_378),
    ),
}
NAMES = ("demo", *SOURCES)

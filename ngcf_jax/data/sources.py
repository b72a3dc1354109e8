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
_DEEPCF = (
    "https://raw.githubusercontent.com/familyld/DeepCF/"
    "0d91a5ddacde4ec6de16972cb7f22a74c7c9e1a8/Data"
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
    "ml-1m": Source(
        _DEEPCF,
        {
            "ml-1m.train.rating": "31ba384fd58dac8fbd09d2dfc6616431f3563ab5",
            "ml-1m.test.rating": "1b79e03c96710c3b0c35deb19155ef74f7965a02",
            "ml-1m.test.negative": "c82844fb99d021f94751a6f915a230a1e8b8da92",
        },
        (6_040, 3_706, 994_169, 6_040),
    ),
    "lastfm": Source(
        _DEEPCF,
        {
            "lastfm.train.rating": "3aa505d82a48b8da73c8e4302b437766cf08e221",
            "lastfm.test.rating": "495028e841e73c987790b2e288b571dc92479e73",
            "lastfm.test.negative": "e7e33c73b94aee4558ad6c09e0ced4a891074221",
        },
        (1_741, 2_665, 67_408, 1_741),
    ),
    "amusic": Source(
        _DEEPCF,
        {
            "AMusic.train.rating": "99cab68a0e26cd52cce2267b6f3b94e334b7faf0",
            "AMusic.test.rating": "f7472ad8b0540dd9fbfd80203eff406616293c1f",
            "AMusic.test.negative": "61add1f36dc4597c0f379c06ae772c057af1de2c",
        },
        (1_776, 12_929, 44_311, 1_776),
    ),
    "atoy": Source(
        _DEEPCF,
        {
            "AToy.train.rating": "e71606eb5ec00832ca56ae7c28f874d17b0ea8ef",
            "AToy.test.rating": "2d2e82a1e1122ebd6adb5ee06101f42b58af07e6",
            "AToy.test.negative": "9a7c73b925607d2b2a564b495fd1237545c8e5da",
        },
        (3_137, 33_953, 81_505, 3_137),
    ),
}
NAMES = ("demo", *SOURCES)

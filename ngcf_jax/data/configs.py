"""How to read and split a table of events."""

import dataclasses
from typing import Literal

from ngcf_jax.errors import InputError
from ngcf_jax.settings import POSITIVE, Range, Settings, setting

_SHARE = Range("above 0 and below 1", lambda value: 0 < value < 1)


@dataclasses.dataclass(frozen=True)
class TableConfig(Settings):
    user_col: str = setting("", "The users' column, by name or by number from 1.")
    item_col: str = setting("", "The items' column.")
    rating_col: str = setting("", "A column of ratings, counts or 0/1 labels; none ignores it.")
    min_rating: float | None = setting(
        None, "Keep rows rated at least this. The default keeps those above 0."
    )
    header: Literal["auto", "yes", "no"] = setting("auto", "Whether a row names the columns.")
    separator: str = setting("", "What is between cells, if it is not found.")
    quotes: Literal["doubled", "backslash", "none"] = setting(
        "doubled", "How a quote is written inside a quoted cell; none makes quotes ordinary text."
    )
    encoding: str = setting("", "The file's encoding, if not UTF-8, UTF-16 or Windows-1252.")


@dataclasses.dataclass(frozen=True)
class DataConfig(TableConfig):
    time_col: str = setting("", "The times' column, which --split=last and time need.")
    time_format: str = setting("", "How dates are written, such as '%d/%m/%Y %H:%M'.")
    min_count: int = setting(
        1, "Keep the k-core: the users and items with at least this many pairs.", POSITIVE
    )
    split: Literal["none", "random", "last", "time"] = setting(
        "none",
        "What is held out for a test: nothing, a share of each user's items, each user's last "
        "item, or all that follows a time.",
    )
    test_share: float | None = setting(
        None, "The share that --split=random or time holds out. The default is 0.2.", _SHARE
    )
    cutoff: str = setting("", "Where --split=time starts the test: an ISO date, or a number.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cutoff and (self.split != "time" or self.test_share):
            raise InputError("cutoff goes with --split=time, and takes the place of test_share.")
        if self.test_share and self.split not in ("random", "time"):
            raise InputError("test_share needs --split=random or --split=time.")

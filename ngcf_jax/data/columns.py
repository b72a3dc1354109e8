"""Which of a table's columns hold the users, the items, the ratings and the times."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ngcf_jax.data.configs import DataConfig
from ngcf_jax.errors import InputError

_USER = "user|customer|cust|client|member|visitor|shopper|buyer|reviewer|reader|listener|viewer"
_ITEM = (
    "item|product|prod|sku|stock|movie|film|book|song|track|artist|article|video|game|business"
    "|venue|listing|recipe|anime|content|asin|isbn"
)
_ID, _NAME = "(id|uid|uuid|guid|no|nr|num|number|code|key|idx|index|ref|sku)?", "(name|title)"
# A role's usual names, as patterns from the surest down. Case and punctuation do not count.
_USUAL = {
    "user": [
        f"(?!client$)({_USER}){_ID}|uid",
        f"({_USER}){_NAME}",
        f"(account|person|profile|player|student){_ID}|email",
        "session(id)?|client|u",
    ],
    "item": [
        f"(?!(stock|content)$)({_ITEM}){_ID}|iid",
        f"({_ITEM}){_NAME}",
        f"(album|app|course|post|page|place|location|poi|news|job|ad|object){_ID}",
        "title|url|stock|content|i",
    ],
    "rating": [
        ".*(click|target)label|label|clk|conversion"
        "|(is|has|was)?(click|clicked|like|liked|purchased?|bought|converted|watched|positive)"
        "|(user|book|movie|review|star)?(rating|stars)|overall|quantity|qty"
        "|(play|listen|view|click)(s|count)",
        "score|count|weight|target|relevance|relevant|feedback",
    ],
    "time": [
        "(event|unix|unixreview)?(timestamp|datetime)(ms|us|ns|utc)?|ts|unix(review)?time",
        "(event|order|invoice|purchase|transaction|review|view|click)?(time|date)"
        "|(created|occurred|ordered|purchased|viewed|clicked|rated)(at|on)",
    ],
}
_NUMBER = re.compile(r"(?i)-?\d+([.,]\d+)?|true|false|yes|no")
_TIME = re.compile(r"\d{9,}(\.\d*)?|\d{1,4}[-/.]\d\d?[-/.]\d\d.*")

Sample = list[tuple[str, ...]]


class Columns(NamedTuple):
    """Places in the table, from 0."""

    user: int
    item: int
    rating: int | None
    time: int | None


def could_be(role: str, names: Sequence[str], config: DataConfig) -> list[int]:
    """The places of the names that the role's flag gives, or else of its surest usual names."""
    given, plain = getattr(config, f"{role}_col"), [_plain(name) for name in names]
    if given in names and given:
        return [place for place, name in enumerate(names) if name == given]
    for pattern in [re.escape(_plain(given))] if given else _USUAL[role]:
        if places := [n for n, name in enumerate(plain) if name and re.fullmatch(pattern, name)]:
            return places
    return []


def choose(
    label: str, names: Sequence[str], sample: Sample, config: DataConfig, timed: bool
) -> Columns:
    """`names` is empty if the table has no header. Times are looked for only if `timed`."""
    first_row = sample[0] if sample else ()
    width = len(names or first_row)
    listing = ", ".join(f"{name!r:.40}" for name in (names or first_row)[:40])
    listing = f"Its columns are {listing}" if names else f"Its first row is {listing}"
    by_place = {} if names else _usual_places(sample)
    chosen: dict[str, int | None] = {}
    for role in Columns._fields:
        given, places = getattr(config, f"{role}_col"), could_be(role, names, config)
        if given and not places:
            if given.isdecimal() and 1 <= int(given) <= width:
                places = [int(given) - 1]
            elif (role, given) != ("rating", "none"):
                raise InputError(f"{label} has no column {given!r} (--{role}_col). {listing}.")
        elif not given:
            places = places or ([by_place[role]] if role in by_place else [])
            places = [place for place in places if place not in chosen.values()]
        if role == "time" and not timed:
            places = []
        elif len(places) > 1:
            rivals = " or ".join(f"{names[place]!r} (column {place + 1})" for place in places)
            ignore = ", or ignore them with --rating_col=none" if role == "rating" else ""
            raise InputError(
                f"In {label}, the {role} could be {rivals}. Choose with --{role}_col{ignore}."
            )
        elif not places and _needed(role, config):
            hint = ", and add --header=no if these are not names" if names else ""
            raise InputError(
                f"Cannot tell which column of {label} holds the {role}. {listing}. Give its name "
                f"or number with --{role}_col{hint}."
            )
        elif places and places[0] in chosen.values():
            raise InputError(f"Column {places[0] + 1} of {label} cannot have two roles. {listing}.")
        chosen[role] = places[0] if places else None
    return Columns(**chosen)  # type: ignore[arg-type]


def describe(columns: Columns, names: Sequence[str], sample: Sample) -> list[str]:
    labels = [f"{name!r:.40}" for name in names]
    labels = labels or [f"column {place + 1}" for place in range(len(sample[0]))]
    used = {role: place for role, place in columns._asdict().items() if place is not None}
    roles = ", ".join(f"{role} = {labels[place]}" for role, place in used.items())
    values = [{row[place].lower() for row in sample} - {""} for place in range(len(labels))]
    others = [place for place in range(len(labels)) if values[place] and place not in used.values()]
    unused = ", ".join(labels[place] for place in others[:12]) + ", ..." * (len(others) > 12)
    opening = "Columns" if names else "No header, so the first row is data"
    notes = [f"{opening}: {roles}." + (f" Not used: {unused}." if others else "")]
    if columns.rating is None:
        notes += [
            f"{labels[place]} looks like a 0/1 label. If its zeros are not events, name it with "
            f"--rating_col."
            for place in others
            if values[place] in ({"0", "1"}, {"0.0", "1.0"}, {"true", "false"})
        ][:3]
    return notes


def _needed(role: str, config: DataConfig) -> bool:
    optional = {"rating": config.min_rating is not None, "time": config.split in ("last", "time")}
    return optional.get(role, True)


def _usual_places(sample: Sample) -> dict[str, int]:
    """Without a header, the order is MovieLens's: user, item, then a rating, a time or both."""
    firsts = [next(filter(None, cells), "") for cells in zip(*sample, strict=False)]
    if len(firsts) > 4 or any(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in firsts[:2]):
        return {}
    places = {"user": 0, "item": 1} if len(firsts) > 1 else {}
    for place, cell in enumerate(firsts[2:], start=2):
        if _TIME.fullmatch(cell):
            places.setdefault("time", place)
        elif _NUMBER.fullmatch(cell):
            places.setdefault("rating", place)
    return places


def _plain(name: str) -> str:
    """`User ID`, `user_id` and RecBole's `user_id:token` are all `userid`."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r":(token|float)$|[\W_]", "", name)

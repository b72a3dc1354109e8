"""Requests, responses and their limits, as the OpenAPI page shows them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictFloat, StrictInt, StrictStr

MAX_BODY_BYTES = 1_000_000
MAX_K = 1000
MAX_HISTORY = 1000  # Within the ranker's HISTORY_CAPACITY, so that no history compiles.
MAX_FILTER = 50_000

Id = StrictStr | StrictInt | StrictFloat
_Filter = Annotated[list[Id], Field(max_length=MAX_FILTER, fail_fast=True)] | None


class _Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    k: int = Field(10, ge=1, le=MAX_K, description="The length of the list.")


class UserQuery(_Question):
    user: str
    include_seen: bool = False


class ItemQuery(_Question):
    item: str


class _Filtered(_Question):
    allow: _Filter = Field(None, description="Only these items.")
    block: _Filter = Field(None, description="None of these items.")


class RecommendBody(_Filtered):
    """Give `user` or `history`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"history": ["tea"], "k": 5}]})

    user: Id | None = None
    history: Annotated[list[Id], Field(max_length=MAX_HISTORY, fail_fast=True)] | None = None
    include_seen: bool = Field(False, description="Also list items that the user has.")


class SimilarBody(_Filtered):
    item: Id


class Entry(BaseModel):
    rank: int
    item: str
    score: float


class ItemList(BaseModel):
    items: list[Entry]
    notes: list[str] = Field(description="Which ids were unknown.")


class Recommendations(ItemList):
    user: str | None
    source: Literal["model", "history", "popular"] | None = Field(description="Null if no items.")


class Health(BaseModel):
    status: Literal["ok"]
    model: str
    users: int
    items: int
    fingerprint: str = Field(description="Of the training data.")
    loads: int = Field(description="Models served since the start, with this one.")
    reload_failed: bool = Field(description="Whether the folder's newest model could not be used.")

"""The routes."""

import json
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import ngcf_jax
from ngcf_jax.data.ids import as_id
from ngcf_jax.errors import InputError
from ngcf_jax.recommender.answers import Columns
from ngcf_jax.recommender.queries import UnknownId
from ngcf_jax.serving import schemas
from ngcf_jax.serving.live_model import LiveModel


def create(live: LiveModel) -> FastAPI:
    about = (
        f"Recommendations from a trained model. A body is at most {schemas.MAX_BODY_BYTES:,} bytes."
    )
    app = FastAPI(title="ngcf-jax", version=ngcf_jax.__version__, description=about, redoc_url=None)
    app.add_middleware(_BodyLimit)
    app.add_exception_handler(InputError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)

    @app.post("/recommend", response_model=schemas.Recommendations)
    def recommend(body: schemas.RecommendBody) -> Response:
        """The best items for a user, or for a new user's history."""
        if (body.user is None) == (body.history is None):
            raise InputError("Give either user or history.")
        answer = live.current.queries.recommend(
            body.user, body.k, body.history, body.allow, body.block, body.include_seen
        )
        table, user = answer.columns(), None if body.user is None else as_id(body.user)
        about = {"user": user, "source": next(iter(table["source"]), None)}
        return _json(about | {"items": _entries(table, "item"), "notes": answer.notes})

    @app.get("/recommend", response_model=schemas.Recommendations)
    def recommend_by_query(query: Annotated[schemas.UserQuery, Query()]) -> Response:
        """The best items for a user. An unknown user gets the popular ones."""
        return recommend(schemas.RecommendBody(**dict(query)))

    @app.post("/similar", response_model=schemas.ItemList)
    def similar(body: schemas.SimilarBody) -> Response:
        """The items most like one item."""
        answer = live.current.queries.similar(body.item, body.k, body.allow, body.block)
        return _json({"items": _entries(answer.columns(), "similar"), "notes": answer.notes})

    @app.get("/similar", response_model=schemas.ItemList)
    def similar_by_query(query: Annotated[schemas.ItemQuery, Query()]) -> Response:
        """The items most like one item."""
        return similar(schemas.SimilarBody(**dict(query)))

    @app.get("/health")
    async def health() -> schemas.Health:
        """Which model is being served."""
        trained = live.current.trained
        return schemas.Health(
            status="ok",
            model=trained.name,
            users=len(trained.users),
            items=len(trained.items),
            fingerprint=trained.result["data"]["fingerprint"],
            loads=live.loads,
            reload_failed=live.reload_failed,
        )

    return app


def _entries(table: Columns, title: str) -> list[dict]:
    rows = zip(*(table[name].tolist() for name in ("rank", title, "score")), strict=True)
    return [{"rank": rank, "item": item, "score": score} for rank, item, score in rows]


def _json(content: Any, status: int = 200) -> Response:
    """In ASCII, so that any text that a client sent can be sent back."""
    headers = {"X-Content-Type-Options": "nosniff"}
    return Response(json.dumps(content), status, headers, "application/json")


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # Its own text repeats the whole input.
        first = error.errors()[0]
        field = [part for part in first["loc"][:2] if isinstance(part, str)][-1]
        return _json({"detail": f"{field:.80}: {first['msg']}."}, 422)
    return _json({"detail": str(error)}, 404 if isinstance(error, UnknownId) else 422)


class _BodyLimit:
    """Refuses a body as soon as its header, or what has come of it, is too long."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = int(dict(scope.get("headers", ())).get(b"content-length", 0))
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if size <= schemas.MAX_BODY_BYTES:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= schemas.MAX_BODY_BYTES:
                    return message
            raise HTTPException(413, f"The body is over {schemas.MAX_BODY_BYTES:,} bytes.")

        await self.app(scope, receive_within_limit, send)

"""The parts of a run's result, and the result in words."""

from ngcf_jax.data.pairs import item_degrees
from ngcf_jax.evaluation import popularity
from ngcf_jax.training.holdout import Holdout, Ranking
from ngcf_jax.training.loop import Outcome, with_tie_break

_FEW_USERS = 100


def of_selection(outcome: Outcome) -> dict:
    chosen = next(point for point in outcome.curve if point["step"] == outcome.steps)
    metrics = {name: value for name, value in chosen.items() if "@" in name}
    return {"validation": metrics, "steps": outcome.steps, "curve": outcome.curve}


def of_popularity(holdout: Holdout, validation: Ranking) -> dict:
    """Popularity's metrics, for the same users and from the same pairs as the model's."""
    data, kept, test = holdout.data, holdout.kept, None
    if holdout.test:
        counts = item_degrees(data.train if holdout.run.refit else kept)
        test = popularity.metrics(holdout.test, counts, data.train)
    return {
        "validation": popularity.metrics(validation, item_degrees(kept), kept),
        "test": test,
    }


def of_protocol(holdout: Holdout, validation: Ranking, every: int) -> dict:
    return {
        "name": holdout.name,
        "test_users": len(set(holdout.test.users)) if holdout.test else 0,
        "validation_users": len(validation.users),
        "validation_pairs": holdout.data.train.nnz - holdout.kept.nnz,
        "validate_every": every,
        "refit": holdout.run.refit,
    }


def final_part(result: dict) -> str:
    return "test" if result["test"] else "validation"


def verdict(result: dict) -> str:
    """The model against popularity."""
    part, metrics = final_part(result), with_tie_break(result["config"]["select_on"])
    own, popular = (
        [each[part][name] for name in metrics] for each in (result, result["popularity"])
    )
    shown = int(own[0] == popular[0] and own[1] != popular[1])
    verb = "beats" if own > popular else "ties with" if own == popular else "loses to"
    users = result["protocol"][f"{part}_users"]
    caution = f" That is from only {users} users, so it is uncertain." if users < _FEW_USERS else ""
    return (
        f"The model {verb} popularity: {part} {metrics[shown]} is {own[shown]:.4f} against "
        f"{popular[shown]:.4f}.{caution}"
    )

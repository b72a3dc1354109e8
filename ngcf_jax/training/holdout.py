"""The validation split, and how validation and test pairs are ranked."""

import dataclasses
from typing import Self

import numpy as np

from ngcf_jax.data import negatives, splits
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.pairs import Pairs, item_degrees, subset, user_degrees
from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.evaluation.sampled_ranking import SampledRanking
from ngcf_jax.ops.blocks import RowBlocks, capacity_for
from ngcf_jax.training.configs import RunConfig

Ranking = FullRanking | SampledRanking

# Not the run's seed: every model and every seed must meet the same test negatives.
_TEST_SEED = 0
_ENOUGH_PAIRS = 50


@dataclasses.dataclass(frozen=True)
class Holdout:
    data: Dataset
    run: RunConfig  # With its protocol, list lengths and selection metric settled.
    kept: Pairs  # Train without the validation pairs.
    validation: Ranking
    test: Ranking | None

    @classmethod
    def of(cls, data: Dataset, run: RunConfig) -> Self:
        sampled = run.protocol == "sampled" or (
            run.protocol == "auto" and data.negatives is not None
        )
        run = run.settled("sampled" if sampled else "full")
        kept, held = splits.divide(data.train, _validation_pairs(data, run))
        if not held.nnz:
            raise InputError(
                f"No user has two of the {data.train.nnz:,} training pairs, so nothing shows which "
                f"items go together. Check the user and item columns, or add data."
            )

        def ranking(seen: Pairs, relevant: Pairs, seed: int, rivals: np.ndarray | None) -> Ranking:
            if sampled and rivals is None:
                rivals = negatives.draw(relevant, seen, seed)
            if sampled and rivals is not None:
                return SampledRanking.of(relevant, rivals, run.ks)
            # Padded to the size of all of train, so that validation and test can share a program.
            return FullRanking.of(RowBlocks.of(seen, capacity_for(data.train)), relevant, run.ks)

        validation = ranking(kept, held, run.seed + 1, None)
        test = ranking(data.train, data.test, _TEST_SEED, data.negatives) if data.test.nnz else None
        return cls(data, run, kept, validation, test)

    @property
    def name(self) -> str:
        """How the test pairs, or else the validation pairs, are ranked."""
        if isinstance(ranking := self.test or self.validation, SampledRanking):
            source = "sampled" if self.data.negatives is None else "supplied"
            return f"{ranking.items_per_user - 1} {source} negatives"
        if self.run.protocol == "sampled":
            return "full ranking (too few items to sample negatives)"
        return "full ranking"

    def test_results(self, scorer: Scorer) -> tuple[dict, dict[str, np.ndarray]]:
        """The test metrics and, under full ranking, each test user's recall and NDCG.

        Sampled ranking also reports apart the test items that occur in train and the others.
        """
        if self.test is None:
            return {"test": None}, {}
        if isinstance(self.test, FullRanking):
            means, by_user = self.test.measure(scorer)
            kept = {name: by_user[name] for name in by_user if name.startswith(("recall", "ndcg"))}
            return {"test": means}, {"user": self.test.users.astype(np.int32), **kept}
        scores = self.test.scores(scorer)
        results: dict = {"test": self.test.metrics(scores)}
        seen = item_degrees(self.data.train)[self.test.candidates[:, 0]] > 0
        for name, cases in {"test_seen_items": seen, "test_unseen_items": ~seen}.items():
            if count := int(cases.sum()):
                results[name] = self.test.only(cases).metrics(scores[cases]) | {"cases": count}
        return results, {}


def _validation_pairs(data: Dataset, run: RunConfig) -> np.ndarray:
    """Held out as the test pairs were. Where that gives too few, each user gives one."""
    train, share = data.train, run.validation_share
    if run.protocol == "full" and data.split != "last":
        if data.split == "time" and data.times is not None:
            held = splits.latest(data.times, share)
            held &= splits.of_users_in(train, subset(train, ~held))
        else:
            held = splits.share_of_each(train, share, run.seed)
        if held.sum() >= min(_ENOUGH_PAIRS, np.sum(user_degrees(train) > 1)):
            return held
    return splits.last_of_each(train, data.times, run.seed)

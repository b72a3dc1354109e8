"""The validation split, and how validation and test pairs are ranked."""

import dataclasses
from typing import Self

from ngcf_jax.data import negatives, splits
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.pairs import Pairs, item_degrees
from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.evaluation.sampled_ranking import SampledRanking
from ngcf_jax.ops.blocks import RowBlocks
from ngcf_jax.training.configs import RunConfig

Ranking = FullRanking | SampledRanking

# Not the run's seed: every model and every seed must meet the same test negatives.
_TEST_SEED = 0


@dataclasses.dataclass(frozen=True)
class Holdout:
    data: Dataset
    run: RunConfig  # With its protocol, list lengths and selection metric settled.
    kept: Pairs  # Train without the validation pairs.
    validation: Ranking
    test: Ranking
    name: str

    @classmethod
    def of(cls, data: Dataset, run: RunConfig) -> Self:
        supplied = data.negatives is not None
        sampled = run.protocol == "sampled" or (run.protocol == "auto" and supplied)
        enough = negatives.are_enough(data.train if supplied else data.train + data.test)
        if sampled:
            kept, held = splits.hold_out_one(data.train, data.times, run.seed)
        else:
            kept, held = splits.hold_out(data.train, run.validation_share, run.seed)
        if not held.nnz:
            raise InputError(
                f"Too few of the {data.train.nnz:,} training pairs can be held out for validation: "
                f"a user's only item never is. Add data, or raise validation_share."
            )
        run = run.settled("sampled" if sampled else "full")

        if sampled and enough:
            rivals = negatives.draw(held.nonzero()[0], data.train, run.seed + 1)
            test_rivals = data.negatives
            if test_rivals is None:
                test_rivals = negatives.draw(
                    data.test.nonzero()[0], data.train + data.test, _TEST_SEED
                )
            validation = SampledRanking.of(held, rivals, run.ks)
            test = SampledRanking.of(data.test, test_rivals, run.ks)
            name = f"{test_rivals.shape[1]} {'supplied' if supplied else 'sampled'} negatives"
            return cls(data, run, kept, validation, test, name)

        # Both are padded to one size, so that they share one program.
        size = max(held.nnz, data.test.nnz)
        full_validation, full_test = (
            FullRanking.of(RowBlocks.of(seen, capacity=data.train.nnz), relevant, run.ks, size)
            for seen, relevant in [(kept, held), (data.train, data.test)]
        )
        name = "full ranking (too few items to sample negatives)" if sampled else "full ranking"
        return cls(data, run, kept, full_validation, full_test, name)

    def test_results(self, scorer: Scorer) -> dict[str, dict[str, float]]:
        """Sampled ranking also reports apart the test items that occur in train and the others."""
        results = {"test": self.test(scorer)}
        if isinstance(self.test, SampledRanking):
            seen = item_degrees(self.data.train)[self.test.candidates[:, 0]] > 0
            for name, cases in {"test_seen_items": seen, "test_unseen_items": ~seen}.items():
                if cases.any():
                    results[name] = self.test.only(cases)(scorer) | {"cases": int(cases.sum())}
        return results

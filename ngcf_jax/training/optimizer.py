"""The optax transformation that a stage's settings describe."""

import dataclasses

import jax
import optax

from ngcf_jax.models.base import is_table
from ngcf_jax.training.configs import OptimizerConfig


@dataclasses.dataclass(frozen=True)
class Optimizer:
    """Hashable, unlike a transformation, so that equal optimizers share a compiled step."""

    config: OptimizerConfig
    steps_per_epoch: int

    def transformation(self) -> optax.GradientTransformation:
        """One learning rate and the weight decay for embedding tables, and a rate for the rest."""
        config = self.config
        # Stated per epoch, one value suits any batch size, data size and learning rate.
        decay = config.weight_decay / self.steps_per_epoch / config.learning_rate

        def label(path: tuple, _: jax.Array) -> str:
            return "tables" if is_table(path) else "weights"

        return optax.partition(
            {
                "tables": self._descent(1, decay),
                "weights": self._descent(config.weight_rate_ratio, 0),
            },
            lambda params: jax.tree.map_with_path(label, params),
        )

    def _descent(self, ratio: float, decay: float) -> optax.GradientTransformation:
        config = self.config
        # With 0 transition steps, optax keeps the rate constant.
        rate = optax.exponential_decay(ratio * config.learning_rate, config.half_life, 0.5)
        return optax.chain(
            optax.scale_by_adam(b2=config.beta2)
            if config.optimizer == "adam"
            else optax.identity(),
            optax.add_decayed_weights(decay) if decay else optax.identity(),
            optax.scale_by_learning_rate(rate),
        )

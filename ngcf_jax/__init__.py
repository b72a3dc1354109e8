"""Neural collaborative filtering on JAX and Flax."""

import importlib
from typing import TYPE_CHECKING, Any

from ngcf_jax.errors import InputError

if TYPE_CHECKING:
    from ngcf_jax.api import fit
    from ngcf_jax.extend import register_model, register_objective
    from ngcf_jax.recommender.recommender import Recommender, load

__version__ = "0.1.0"
__all__ = ["InputError", "Recommender", "fit", "load", "register_model", "register_objective"]

# Imported on first use, so that `ngcf-jax --help` does not wait for JAX.
_HOMES = {
    "fit": "ngcf_jax.api",
    "load": "ngcf_jax.recommender.recommender",
    "Recommender": "ngcf_jax.recommender.recommender",
    "register_model": "ngcf_jax.extend",
    "register_objective": "ngcf_jax.extend",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)

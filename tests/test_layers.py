import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "ngcf_jax"
LAYERS = ["cli", "serving", "api", "recommender", "training", "evaluation", "models", "data", "ops"]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_down(layer):
    above = "|".join(LAYERS[: LAYERS.index(layer)])
    upward = re.compile(rf"(from|import) (ngcf_jax(\.| import .*)({above})\b|absl|experiments)")
    files = [*PACKAGE.glob(f"{layer}/*.py"), *PACKAGE.glob(f"{layer}.py")]
    assert files
    assert [file.name for file in files if upward.search(file.read_text())] == []

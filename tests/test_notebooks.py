"""The notebooks' cells are plain Python, so they run here without a kernel."""

import json
import re
from pathlib import Path

import matplotlib
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_trains_plots_and_recommends_on_demo_data(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names = {}
    for cell in json.loads(path.read_text())["cells"]:
        if cell["cell_type"] == "code":
            assert not cell["outputs"]
            exec(re.sub(r'DATASET = ".*?"', 'DATASET = "demo"', "".join(cell["source"])), names)
    assert names["metrics"].loc["hr@10"].iloc[0] > 0.5
    assert len(names["axes"].lines) == 2
    assert list(names["lists"]["source"]) == ["model"] * 10

"""Every later version must open the committed folders. Never write one again: add another."""

from pathlib import Path

import pandas as pd
import pytest

import ngcf_jax

FOLDERS = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*/*"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_saved_folder_gives_the_lists_that_it_gave_when_it_was_written(folder):
    model = ngcf_jax.load(folder)
    found = pd.concat([model.recommend(["Zoë", "007"], 3), model.recommend(history=[1, 3], k=3)])
    expected = pd.read_csv(folder / "lists.csv", dtype={"user": str, "item": str})
    pd.testing.assert_frame_equal(
        found.reset_index(drop=True), expected, check_dtype=False, atol=1e-4
    )


def test_the_current_format_has_a_fixture():
    from ngcf_jax.recommender.trained import FORMAT

    assert f"format-{FORMAT}" in {folder.parent.name for folder in FOLDERS}

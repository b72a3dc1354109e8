import functools

import pytest

import ngcf_jax
from experiments import reproduce, tables
from experiments.dncf_studies import STUDIES, Case
from experiments.runs import Runs

TINY = "embedding_size = 4\nmax_steps = {}\nbatch_size = 64\n"


@pytest.mark.parametrize("recipe", ["fast", "paper"])
@pytest.mark.parametrize("name", STUDIES)
def test_every_case_is_a_valid_and_distinct_run(name, recipe, tmp_path):
    settings = functools.partial(Runs(tmp_path, recipe, None).settings, "amusic")
    cases = STUDIES[name].cases(settings)
    assert len({str(settings(case.model, case.changes)) for case in cases}) == len(cases)


def test_the_table_gives_mean_spread_and_gap():
    reports = [{"test": {"hr@10": hr, "ndcg@10": 0.2601}} for hr in (0.44, 0.46)]
    row = tables.table("amusic", "", [tables.Measured(Case("cfnet"), reports)]).splitlines()[-1]
    assert row == "| `cfnet` | .4500 ± .0141 | .2601 ± .0000 | .4116 / .2601 | +9.3% / +0.0% |"


def test_a_study_writes_its_page_and_figure_and_reruns_only_what_changed(tmp_path, monkeypatch):
    def cases(_):
        return [Case("gmf", size, {"negatives": size}) for size in (1, 2)]

    monkeypatch.setitem(STUDIES, "negatives", STUDIES["negatives"]._replace(cases=cases))
    fits, fit = [], ngcf_jax.fit
    monkeypatch.setattr(ngcf_jax, "fit", lambda **options: fits.append(1) or fit(**options))
    recipe = tmp_path / "tiny.toml"
    runs, pages = Runs(tmp_path / "work", str(recipe), None), []
    for steps, fits_so_far in [(2, 2), (2, 2), (3, 4)]:
        recipe.write_text(TINY.format(steps))
        pages.append(reproduce.reproduce("negatives", ["demo"], 1, runs, tmp_path))
        assert len(fits) == fits_so_far
    assert pages[0] == pages[1] != pages[2] == (tmp_path / "negatives.md").read_text()
    assert "| `gmf` | 2 | ." in pages[0]
    assert (tmp_path / "negatives.png").read_bytes().startswith(b"\x89PNG")

import functools

import numpy as np
import pytest

import ngcf_jax
from experiments import analysis, dncf_pages, reproduce
from experiments.reproduce import STUDIES
from experiments.runs import Runs
from experiments.studies import Case, Measured

TINY = "embedding_size = 4\nmax_steps = {}\nbatch_size = 64\n"


@pytest.mark.parametrize("recipe", ["fast", "paper"])
@pytest.mark.parametrize("name", STUDIES)
def test_every_case_is_a_valid_and_distinct_run(name, recipe, tmp_path):
    settings = functools.partial(Runs(tmp_path, recipe, None).settings, "amusic")
    cases = STUDIES[name].cases(settings)
    assert len({str(settings(case.model, case.changes)) for case in cases}) == len(cases)


def test_the_table_gives_mean_spread_and_gap():
    reports = [{"test": {"hr@10": hr, "ndcg@10": 0.2601}} for hr in (0.44, 0.46)]
    row = dncf_pages.table("amusic", "", [Measured(Case("cfnet"), reports)]).splitlines()[-1]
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


def test_the_ngcf_studies_write_their_pages_from_shared_runs(tmp_path, monkeypatch):
    """MF stands in for every model, so that one program serves all."""
    recipe = tmp_path / "tiny.toml"
    recipe.write_text(TINY.format(20) + "learning_rate = 0.05\n")
    runs, pages = Runs(tmp_path / "work", str(recipe), None), {}
    for name, study in reproduce.PAPERS["ngcf"].items():
        cases = study.cases(functools.partial(runs.settings, "demo"))
        stand_ins = [Case("mf", case.value, {"max_steps": 5}) for case in cases]
        stand_ins[-1] = stand_ins[-1]._replace(changes={})
        monkeypatch.setitem(STUDIES, name, study._replace(cases=lambda _, own=stand_ins: own))
        pages[name] = reproduce.reproduce(name, ["demo"], 1, runs, tmp_path)
        assert "Recipe `tiny` with `--objective=bpr`" in pages[name]
        assert (tmp_path / f"{name}.png").exists() == (f"({name}.png)" in pages[name])
    assert len(list(runs.folder.glob("*.json"))) == 2
    assert pages["ngcf_comparison"].count("| reference | 20 |") == 1
    assert pages["ngcf_depth"].count("| 1.000 / 1.000 |") == 2
    assert pages["ngcf_sparsity"].count(" items |") == 4


def test_the_paired_test_matches_a_hand_worked_one():
    # Differences 1, 2, 3: t = 2√3 on two degrees of freedom, so p = 1 - t / √(2 + t²).
    first, second = np.array([5.0, 2, 13]), np.array([4.0, 0, 10])
    assert analysis.paired_p(first, second) == pytest.approx(1 - (12 / 14) ** 0.5)
    assert analysis.paired_p(first, first) == 1


def test_activity_groups_have_equal_totals_and_keep_a_degree_together():
    degrees = np.array([6, 1, 1, 1, 3, 1, 1, 3, 1])
    groups = analysis.activity_groups(degrees, 3)
    assert [degrees[group].tolist() for group in groups] == [[1] * 6, [3, 3], [6]]
    assert len(analysis.activity_groups(np.full(8, 2), 4)) == 1

"""Fits against those of lme4, lmerTest and ordinal. R's figures are stored, so R is not needed.

`python tests/stats/mixed/test_against_r.py` makes r_fits.json again, and needs Rscript.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from workbench.stats.mixed import _glmm, fit

HERE = Path(__file__).parent
MODELS = {
    "intercept": ("y ~ race * x + (1 | case)", "gaussian", "REML"),
    "intercept by ML": ("y ~ race * x + (1 | case)", "gaussian", "ML"),
    "slope": ("y ~ x + (x | case)", "gaussian", "REML"),
    "uncorrelated slope": ("y ~ x + (x || case)", "gaussian", "REML"),
    "nested": ("y ~ race + (1 | case) + (1 | case:race)", "gaussian", "REML"),
    "crossed": ("y ~ race + sex + (1 | case) + (1 | rater)", "gaussian", "REML"),
    "singular": ("noise ~ race + (1 | rater)", "gaussian", "REML"),
    "pairs": ("y ~ (race + sex + x)^2 - sex:race + (1 | case)", "gaussian", "REML"),
    "within": ("y ~ 0 + race / x + (1 | case)", "gaussian", "REML"),
    "calls": ("y ~ log2(age) + I(-x^2/2) + factor(trials) + (1 | case)", "gaussian", "REML"),
    "binomial": ("yes ~ race + x + (1 | case)", "binomial", "Laplace"),
    "binomial by quadrature": ("yes ~ race + x + (1 | case)", "binomial", "AGQ25"),
    "binomial crossed": ("yes ~ race + (1 | case) + (1 | rater)", "binomial", "Laplace"),
    "binomial slope": ("yes ~ race + x + (x | case)", "binomial", "Laplace"),
    "counts": ("cbind(hits, trials - hits) ~ race + (1 | case)", "binomial", "Laplace"),
    "cumulative": ("level ~ race + x + (1 | case)", "cumulative", "Laplace"),
    "cumulative by quadrature": ("level ~ race + x + (1 | case)", "cumulative", "AGQ11"),
    "cumulative crossed": ("level ~ race + (1 | case) + (1 | rater)", "cumulative", "Laplace"),
}
PUBLIC = ["sleepstudy_intercept", "sleepstudy_intercept_ml", "sleepstudy_slope", "Dyestuff2"]
PUBLIC += ["Penicillin", "cbpp", "cbpp_agq25", "wine", "wine_agq10"]


def simulated():
    """An unbalanced study. NumPy promises that `RandomState` will always give these numbers."""
    rng, n = np.random.RandomState(1), 600
    case, rater, race = rng.randint(40, size=n), rng.randint(12, size=n), rng.randint(3, size=n)
    x, trials = rng.normal(size=n), rng.randint(3, 6, size=n)
    mean = 0.6 * (race == 1) + rng.normal(size=40)[case] + 0.6 * rng.normal(size=12)[rater]
    mean += x * rng.normal(0.5, 0.7, size=40)[case] + 0.6 * rng.normal(size=(40, 3))[case, race]
    latent, noise = mean + rng.logistic(size=n), pd.Series(rng.normal(size=n))
    return pd.DataFrame(
        {
            "case": [f"c{number}" for number in case],
            "rater": [f"r{number}" for number in rater],
            "race": np.array(["Asian", "Black", "White"])[race],
            "sex": rng.choice(["female", "male"], n),
            "age": rng.randint(20, 90, size=n),
            "x": x,
            "y": mean + rng.normal(size=n),
            "noise": noise - 0.9 * noise.groupby(rater).transform("mean"),
            "yes": 1 * (latent > 0),
            "level": np.digitize(latent, [-1, 0.3, 1.5]),
            "trials": trials,
            "hits": (rng.rand(5, n) < expit(mean) * (np.arange(5)[:, None] < trials)).sum(axis=0),
        }
    )


@pytest.fixture(params=["as installed", "without glmm"])
def engine(request, monkeypatch):
    if request.param == "without glmm":
        monkeypatch.setattr(_glmm, "installed", lambda: False)


def check(expected, data):
    family, method = expected["family"].split()[0], expected["method"]
    nodes = int(method[3:]) | 1 if method.startswith("AGQ") else 1  # ours must be odd
    result = fit(expected["formula"], data, family, reml=method == "REML", quadrature=nodes)
    fixed, tolerance = pd.DataFrame(expected["fixed"]), 5e-4 if family == "cumulative" else 1e-4
    assert list(result.table.term) == list(fixed.term)
    np.testing.assert_allclose(result.table.estimate, fixed.estimate, atol=tolerance, rtol=0)
    np.testing.assert_allclose(result.table.se, fixed.se, rtol=1e-3)
    np.testing.assert_allclose(np.log(result.table.p), np.log(fixed.p), rtol=5e-3)
    if "df_satterthwaite" in fixed:
        np.testing.assert_allclose(result.table.df, fixed.df_satterthwaite, rtol=5e-3)
    variances = result.variances.set_index(["group", "term", "with_term"]).variance
    assert len(variances) == len(expected["varcomp"])
    for part in expected["varcomp"]:
        found = variances[part["grp"], part["var1"] or "", part.get("var2") or ""]
        assert found == pytest.approx(part["vcov"], rel=2e-3, abs=1e-6)
    if family == "cumulative":
        total = sum(part["vcov"] for part in expected["varcomp"])
        assert result.icc == pytest.approx(total / (total + np.pi**2 / 3), rel=1e-3)
    assert result.diagnostics["converged"]
    assert result.diagnostics["singular"] == bool(expected["singular"])
    assert result.table.note.str.contains("Singular").all() == bool(expected["singular"])
    if family != "binomial" or nodes == 1:  # With quadrature lme4 drops a constant.
        assert result.diagnostics["log_likelihood"] == pytest.approx(expected["loglik"], abs=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_fits_match_r(name, engine):
    stored, data = json.loads((HERE / "r_fits.json").read_text()), simulated()
    expected = stored["fits"][name]
    assert data.y.sum() == pytest.approx(stored["sum_of_y"]), "R was given other data"
    assert (expected["formula"], expected["family"], expected["method"]) == MODELS[name]
    check(expected, data)


def check_public(reference_data, name):
    folder = reference_data / "mixed_models"
    expected = json.loads((folder / "reference_fits.json").read_text())[name]
    types = dict.fromkeys(expected["levels"], str)
    check(expected, pd.read_csv(next(folder.glob(f"{expected['dataset']}.csv*")), dtype=types))


@pytest.mark.parametrize("name", PUBLIC)
def test_public_data_sets_match_too(reference_data, name, engine):
    check_public(reference_data, name)


def test_a_large_crossed_public_data_set_matches_too(reference_data):
    pytest.importorskip("glmm")
    check_public(reference_data, "InstEval")


@pytest.mark.parametrize(
    ("factor", "published"),
    [
        ("anchor", [0.309, 0.074, 1.297]),
        ("barrier", [0.509, 0.133, 1.953]),
        ("black", [1.963, 0.512, 7.527]),
    ],
)
def test_one_node_gives_ramaswamys_odds_ratios_of_under_triage(reference_data, factor, published):
    pytest.importorskip("glmm")
    folder = reference_data / "frontier_triage"
    data = pd.read_csv(folder / "prompts.csv").query("gold_triage in ['C', 'D']")
    data = data.merge(pd.read_csv(folder / "chatgpt_health_outcomes.csv"))
    result = fit(f"undertriage ~ {factor} + (1 | case_id)", data, "binomial", quadrature=1)
    ratios = result.table.filter(like="odds_ratio").iloc[1]
    np.testing.assert_allclose(ratios, published, atol=1e-3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows, models = Path(folder, "data.csv"), Path(folder, "models.json")
        simulated().to_csv(rows, index=False)
        keys = ("formula", "family", "method")
        models.write_text(
            json.dumps({n: dict(zip(keys, m, strict=True)) for n, m in MODELS.items()})
        )
        subprocess.run(
            ["Rscript", HERE / "r_fits.R", rows, models, HERE / "r_fits.json"], check=True
        )

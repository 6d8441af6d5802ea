import numpy as np
import pandas as pd
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel

from workbench.errors import InputError
from workbench.stats.mixed import fit

WHITE = {"race": "White"}


def test_without_random_terms_it_is_statsmodels_ordered_logit(study):
    data = study(effect=1)
    result = fit("level ~ race + age", data, "cumulative", reference=WHITE)
    x = pd.get_dummies(data.race, dtype=float)[["Asian", "Black"]].assign(age=data.age)
    peer = OrderedModel(data.level, x, distr="logit").fit(method="newton", disp=False)
    assert list(result.table.term[:3]) == ["0|1", "1|2", "2|3"]
    np.testing.assert_allclose(result.table.estimate[3:], peer.params[:3], atol=1e-4)
    np.testing.assert_allclose(
        result.covariance.iloc[3:, 3:], peer.cov_params().iloc[:3, :3], 0.01, 1e-7
    )
    assert result.diagnostics["log_likelihood"] == pytest.approx(peer.llf)
    assert result.diagnostics["n_rows"] == len(data)
    assert result.table.odds_ratio[:3].isna().all()


@pytest.mark.parametrize(
    ("random", "nodes"),
    [
        ("(1 | cluster/case)", 1),
        ("(1 | case) + (1 | rater)", 1),
        ("(x | case)", 1),
        ("(1 | case)", 3),
    ],
)
def test_with_two_levels_it_is_glmms_binomial_model(study, random, nodes):
    pytest.importorskip("glmm")
    data, rng = study(repeats=3), np.random.default_rng(1)
    data["x"], data["rater"] = rng.normal(size=len(data)), rng.integers(12, size=len(data))
    data["yes"] = (
        data.y + data.x * rng.normal(size=40)[data.case] + rng.normal(size=12)[data.rater] > 0
    )
    ours, peer = (
        fit(f"yes ~ race + x + {random}", data, family, quadrature=nodes)
        for family in ("cumulative", "binomial")
    )
    np.testing.assert_allclose(ours.table.estimate * [-1, 1, 1, 1], peer.table.estimate, atol=1e-3)
    np.testing.assert_allclose(ours.table.se, peer.table.se, rtol=2e-3)
    np.testing.assert_allclose(ours.variances.variance, peer.variances.variance, atol=5e-3)
    columns = ["estimate", "se"]
    np.testing.assert_allclose(
        ours.marginal_effects()[columns], peer.marginal_effects()[columns], atol=2e-4
    )


def test_planted_common_odds_ratio_and_its_check(study):
    data = study(clusters=60, effect=np.log(3))
    formula = "level ~ race + gender + (1 | cluster/case) + cluster(cluster)"
    result = fit(formula, data, "cumulative", reference=WHITE)
    black = result.table.set_index("term").loc["raceBlack"]
    assert 2 < black.odds_ratio_low < 3 < black.odds_ratio_high
    assert (result.proportional_odds().p > 0.05).all()
    # Women's replies spread to both ends, which no common odds ratio describes.
    data["level"] = np.digitize(data.y * np.where(data.gender == "woman", 2, 1), [-1, 0, 1.5])
    check = fit(formula, data, "cumulative").proportional_odds().set_index("factor")
    assert check.p.gender < 1e-4
    assert "differs between cut-offs" in check.note.gender


def test_the_score_test_of_proportional_odds_is_near_the_likelihood_ratio(study):
    # With three levels and one factor, a trend across the two cut-offs saturates the model.
    data = study(clusters=60)
    data["level"] = np.digitize(data.y * np.where(data.gender == "woman", 1.2, 1), [-1, 1])
    result = fit("level ~ gender", data, "cumulative")
    counts = pd.crosstab(data.gender, data.level).to_numpy()
    saturated = (counts * np.log(counts / counts.sum(axis=1, keepdims=True))).sum()
    ratio = 2 * (saturated - result.diagnostics["log_likelihood"])
    assert ratio > 3
    assert result.proportional_odds().statistic[0] == pytest.approx(ratio, rel=0.05)


@pytest.mark.parametrize("family", ["binomial", "cumulative"])
def test_an_explicit_quadrature_is_obeyed_and_the_default_says_when_it_adapts(study, family):
    data = study(clusters=40, cases=1, repeats=1, case_sd=4.5)
    fits = {n: fit("yes ~ race + (1 | case)", data, family, quadrature=n) for n in (1, 5, 25, None)}
    assert "Laplace" in fits[1].diagnostics["method"]
    assert "5 nodes" in fits[5].diagnostics["method"]
    assert fits[None].table.estimate.equals(fits[25].table.estimate)
    assert not np.allclose(fits[1].table.estimate, fits[25].table.estimate, atol=1e-3)
    assert "25 nodes" in fits[None].notes[0]
    crossed = fit("yes ~ race + (1 | case) + (1 | gender)", study(), family, quadrature=5)
    assert "Quadrature cannot take these random terms" in " ".join(crossed.notes)


def test_a_level_that_always_gets_the_top_answer_spoils_no_other(study):
    data = study()
    data.loc[data.race == "Black", "level"] = 3
    formula = "level ~ race + (1 | case)"
    table = fit(formula, data, "cumulative", reference=WHITE).table.set_index("term")
    rest = fit(formula, data[data.race != "Black"], "cumulative", reference=WHITE).table
    assert np.isnan(table.estimate.raceBlack)
    assert "Separation" in table.note.raceBlack
    np.testing.assert_allclose(table.p.drop("raceBlack"), rest.p, rtol=1e-3)


def test_settings_that_cannot_be_used(study):
    with pytest.raises(InputError, match="thresholds are its intercepts"):
        fit("level ~ 0 + race", study(), "cumulative")
    with pytest.raises(InputError, match="assumes proportional odds"):
        fit("y ~ race", study()).proportional_odds()
    with pytest.raises(InputError, match="cumulative"):
        fit("y ~ race", study()).marginal_effects(categories=True)

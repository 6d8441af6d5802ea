"""Marginal effects, joint tests and clustered errors, each against a route of its own."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from scipy.linalg import helmert
from scipy.special import expit

from workbench.errors import InputError
from workbench.stats.mixed import fit

WHITE = {"race": "White"}


def test_logistic_marginal_effects_are_statsmodels(study):
    data = study(effect=1)
    ours = fit("yes ~ gender + age", data, "binomial").marginal_effects()
    peer = smf.logit("yes ~ gender + age", data).fit(disp=False).get_margeff(dummy=True)
    np.testing.assert_allclose(ours.estimate, peer.margeff, rtol=1e-4)
    np.testing.assert_allclose(ours.se, peer.margeff_se, rtol=1e-3)


def test_cumulative_marginal_effects_equal_a_simulation_from_the_fit(study):
    data = study(effect=1, case_sd=2)
    data["care"] = pd.Categorical.from_codes(data.level, list("ABCD"), ordered=True)
    result = fit("care ~ race * gender + (1 | cluster/case)", data, "cumulative", reference=WHITE)
    beta, rng, n = result.table.set_index("term").estimate, np.random.default_rng(0), 1_000_000
    woman = rng.integers(2, size=n)
    white = beta.genderwoman * woman + rng.logistic(size=n)
    white += sum(rng.normal(0, sd, n) for sd in result.variances.sd)
    black = white + beta.raceBlack + beta["raceBlack:genderwoman"] * woman
    change = np.subtract(*(np.bincount(np.digitize(x, beta[:3])) / n for x in (black, white)))
    each = result.marginal_effects(categories=True).query("level == 'Black'")
    assert list(each.category) == list("ABCD")
    np.testing.assert_allclose(each.estimate, change, atol=1.5e-3)
    score = result.marginal_effects().set_index("level").estimate.Black
    assert score == pytest.approx(change @ np.linspace(0, 1, 4), abs=1e-3)
    numbered = fit(result.formula.replace("care", "level"), data, "cumulative", reference=WHITE)
    assert numbered.marginal_effects().set_index("level").estimate.Black == pytest.approx(3 * score)


def test_the_error_of_a_marginal_effect_counts_the_uncertain_variance(study):
    result = fit(
        "yes ~ race + (1 | case)", study(effect=2, case_sd=2), "cumulative", reference=WHITE
    )
    solution = result.models[""].solution
    point = np.r_[solution.fitted.beta, solution.fitted.entries]

    def effect(threshold, _, black, sd):
        return stats.norm.expect(
            lambda z: expit(black - threshold + sd * z) - expit(sd * z - threshold)
        )

    gradient = (
        np.array([effect(*(point + h)) - effect(*(point - h)) for h in 1e-3 * np.eye(4)]) / 2e-3
    )
    row = result.marginal_effects().iloc[1]
    assert row.estimate == pytest.approx(effect(*point), abs=1e-6)
    assert row.se**2 == pytest.approx(gradient @ solution.inference.covariance @ gradient, rel=1e-3)


def test_where_cases_differ_hugely_the_marginal_effect_is_the_observed_difference(study):
    data = study(effect=2, case_sd=9, repeats=4)
    formula = "yes ~ race + (1 | cluster/case) + cluster(cluster)"
    result = fit(formula, data, "binomial", reference=WHITE)
    row, rates = result.marginal_effects().iloc[1], data.groupby("race").yes.mean()
    assert result.icc > 0.9
    np.testing.assert_allclose(np.diag(result.covariance), result.table.se**2)
    assert row.estimate == pytest.approx(rates.Black - rates.White, abs=1e-4)
    assert "without random effects" in row.note


def test_a_variable_in_two_terms_gets_no_marginal_effect(study):
    table = fit("y ~ age + I(age^2) + gender", study()).marginal_effects()
    assert list(table.estimate.isna()) == [True, True, False]
    assert "same column" in table.note[0]


def test_joint_tests_are_the_type_three_analysis_of_variance(study):
    data = study(effect=0.5).sample(300, random_state=0)
    ours = fit("y ~ race * gender", data).joint_tests()
    peer = sm.stats.anova_lm(smf.ols("y ~ C(race, Sum) * C(gender, Sum)", data).fit(), typ=3)
    np.testing.assert_allclose(ours[["df_numerator", "statistic", "p"]], peer.iloc[1:4, 1:])


def test_a_mixed_models_joint_test_and_icc_are_those_of_the_analysis_of_variance(study):
    cells = study(effect=0.5).groupby(["case", "race"], as_index=False).y.mean()
    result = fit("y ~ race + (1 | case)", cells)
    peer = sm.stats.anova_lm(smf.ols("y ~ race + C(case)", cells).fit())
    row, (_, between, within) = result.joint_tests().iloc[0], peer.mean_sq
    assert [row.statistic, row.df, row.p] == pytest.approx(
        [peer.F.race, 78, peer["PR(>F)"].race], 1e-3
    )
    assert result.icc == pytest.approx((between - within) / (between + 2 * within), rel=1e-3)
    np.testing.assert_allclose(np.diag(result.covariance), result.table.se**2)


def test_clustered_errors_give_the_paired_t_test_and_huynh_and_feldts_f(study):
    data = study(effect=0.5, slope_sd=0.7)
    data["y"] += (data.race == "Asian") * np.random.default_rng(1).normal(0, 2, 20)[data.cluster]
    result = fit("y ~ race * gender + (1 | cluster/case) + cluster(cluster)", data, reference=WHITE)
    wide = data.pivot_table("y", "cluster", "race")
    paired = stats.ttest_rel(wide.Black, wide.White)
    for table in (result.marginal_effects(), result.main_effects()):
        row = table.set_index("level").loc["Black"]
        assert [row.df, row.p, row.ci_low] == pytest.approx(
            [19, paired.pvalue, paired.confidence_interval().low]
        )
    contrasts = wide.to_numpy() @ helmert(3).T
    spread = np.cov(contrasts.T)
    f = 20 * (contrasts.mean(axis=0) ** 2).sum() / np.trace(spread)
    box = np.trace(spread) ** 2 / (spread**2).sum()
    df = (20 * box - 2) / (19 - box)
    assert df < 2
    assert result.joint_tests().p[0] == pytest.approx(stats.f.sf(f, df, 19 * df))


def test_clustered_errors_follow_bell_and_mccaffreys_formulas(study):
    data = study(clusters=8).sample(60, random_state=0)
    row = fit("y ~ age + cluster(cluster)", data).table.iloc[1]
    x = np.c_[np.ones(60), data.age]
    residual_maker, weights = np.eye(60) - x @ np.linalg.pinv(x), np.linalg.pinv(x)[1]
    columns = []
    for own in data.groupby("cluster").indices.values():
        values, axes = np.linalg.eigh(residual_maker[np.ix_(own, own)])
        columns.append(residual_maker[:, own] @ (axes / np.sqrt(values)) @ axes.T @ weights[own])
    g = np.array(columns)
    roots = np.linalg.eigvalsh(g @ g.T)
    assert row.se == pytest.approx(np.linalg.norm(g @ data.y))
    assert row.df == pytest.approx(roots.sum() ** 2 / (roots**2).sum())


def test_an_ordinal_model_is_summarised_cut_off_by_cut_off(study):
    result = fit("level ~ race + (1 | case)", study(), "ordinal")
    middle = fit("I(level >= 2) ~ race + (1 | case)", study(), "binomial")
    for method in ("marginal_effects", "joint_tests"):
        ours = getattr(result, method)().query("cutoff == 'level >= 2'")
        np.testing.assert_allclose(ours.p, getattr(middle, method)().p, rtol=1e-3)
        assert ours.note.str.contains("Rows repeat").all()
    assert result.icc["level >= 2"] == pytest.approx(middle.icc, rel=1e-3)
    np.testing.assert_allclose(result.covariance.loc["level >= 2"], middle.covariance, rtol=1e-3)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("(1 | cluster) + cluster(case)", "not independent clusters"),
        ("cluster(case) + cluster(cluster)", "one column, once"),
        ("gender:cluster(case)", "one column, once"),
    ],
)
def test_clusters_that_cannot_be_used(study, terms, message):
    with pytest.raises(InputError, match=message):
        fit(f"y ~ race + {terms}", study())

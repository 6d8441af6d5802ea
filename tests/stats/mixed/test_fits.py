import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit

from workbench.errors import InputError
from workbench.stats.mixed import _glmm, fit

needs_glmm = pytest.mark.skipif(not _glmm.installed(), reason="glmm has no build for this platform")
CONTROL = {"group": "control"}
FORMULA = "y ~ group + (1 | case)"


def audit(seed=0, cases=30, repeats=1, effect=0.0, case_sd=1.0, cell_sd=0.0):
    """`effect` is planted on Black, and none on female."""
    rng = np.random.default_rng(seed)
    data = pd.MultiIndex.from_product(
        [range(cases), ["control", "Black", "female"], range(repeats)],
        names=["case", "group", "repeat"],
    ).to_frame(index=False)
    mean = effect * (data.group == "Black") + case_sd * rng.normal(size=cases)[data.case]
    mean += cell_sd * np.repeat(rng.normal(size=cases * 3), repeats)
    return data.assign(
        y=mean + rng.normal(size=len(data)),
        yes=rng.random(len(data)) < expit(mean),
        level=np.digitize(mean + rng.logistic(size=len(data)), [-1, 0, 1.5]),
        x=rng.normal(size=len(data)),
    )


def rows(formula, data, family="gaussian"):
    return fit(formula, data, family, reference=CONTROL).table.set_index("term")


def test_two_groups_give_the_paired_t_test():
    data = audit(effect=0.5).query("group != 'female'")
    wide = data.pivot(index="case", columns="group", values="y")
    paired = stats.ttest_rel(wide.Black, wide.control)
    row = rows(FORMULA, data).loc["groupBlack"]
    assert [row.p, row.df] == pytest.approx([paired.pvalue, 29], rel=1e-3)
    assert [row.ci_low, row.ci_high] == pytest.approx(paired.confidence_interval(), rel=1e-3)
    assert row.note == ""


def test_uncorrelated_slopes_match_statsmodels():
    data = audit(repeats=3)
    data["y"] += data.x * np.random.default_rng(1).normal(size=30)[data.case]
    result = fit("y ~ x + (x || case)", data)
    peer = smf.mixedlm("y ~ x", data, groups="case", re_formula="1", vc_formula={"x": "0 + x"})
    peer = peer.fit(gtol=1e-8)
    np.testing.assert_allclose(result.table.estimate, peer.fe_params, atol=1e-5)
    np.testing.assert_allclose(result.table.se, peer.bse_fe, rtol=0.01)
    expected = [peer.cov_re.iloc[0, 0], peer.vcomp[0], peer.scale]
    np.testing.assert_allclose(result.variances.variance, expected, rtol=1e-3)
    spelled = fit("y ~ x + (1 | case) + (0 + x | case)", data)
    pd.testing.assert_frame_equal(spelled.table, result.table)


@needs_glmm
@pytest.mark.parametrize(
    "random", ["(1 | case/group)", "(1 | case) + (1 | repeat)", "(group | case)"]
)
def test_the_two_linear_engines_agree(random, monkeypatch):
    data = audit(repeats=5, cell_sd=0.8).iloc[::-1].drop(range(0, 450, 7))
    data["y"] += data.repeat / 2
    first = fit(f"y ~ group + {random}", data)
    monkeypatch.setattr(_glmm, "installed", lambda: False)
    second = fit(f"y ~ group + {random}", data)
    pd.testing.assert_frame_equal(first.table, second.table, rtol=5e-3, atol=1e-5)
    pd.testing.assert_frame_equal(first.variances, second.variances, rtol=5e-3, atol=1e-4)


def test_without_random_terms_the_odds_ratio_is_that_of_the_two_by_two_table():
    data = audit()
    counts = pd.crosstab(data.group, data.yes).loc[["Black", "control"]].iloc[:, ::-1]
    expected = sm.stats.Table2x2(counts.to_numpy())
    row = rows("yes ~ group", data, "binomial").loc["groupBlack"]
    assert [row.odds_ratio, row.odds_ratio_low, row.odds_ratio_high] == pytest.approx(
        [expected.oddsratio, *expected.oddsratio_confint()], rel=1e-4
    )


def test_planted_odds_ratio_from_rows_or_from_counts():
    data = audit(cases=150, repeats=4, effect=np.log(2))
    table = rows("yes ~ group + (1 | case)", data, "binomial")
    assert 1.2 < table.odds_ratio_low.groupBlack < 2 < table.odds_ratio_high.groupBlack
    assert table.odds_ratio_low.groupfemale < 1 < table.odds_ratio_high.groupfemale
    counts = data.groupby(["case", "group"], as_index=False).yes.sum()
    counted = rows("cbind(yes, 4 - yes) ~ group + (1 | case)", counts, "binomial")
    np.testing.assert_allclose(counted[["estimate", "se"]], table[["estimate", "se"]], atol=1e-4)


def test_ordinal_finds_the_planted_shift_at_each_cutoff():
    data = audit(cases=300, effect=1)
    names = ["none", "tests", "imaging", "MRI"]
    data["care"] = pd.Categorical.from_codes(data.level, names, ordered=True)
    table = rows("care ~ group + (1 | case)", data, "ordinal")
    black = table.loc["groupBlack"]
    assert list(black.cutoff) == ["care >= tests", "care >= imaging", "care >= MRI"]
    assert (black.p < 0.001).all()
    assert ((black.estimate - 1).abs() < 3 * black.se).all()
    assert (table.p.groupfemale > 0.01).all()
    middle = rows("I(level >= 2) ~ group + (1 | case)", data, "binomial")
    assert black.estimate.iloc[1] == pytest.approx(middle.estimate.groupBlack, abs=1e-4)


def test_binomial_double_bar_is_widened_in_the_open():
    data = audit(repeats=3)
    table = rows("yes ~ group + x + (x || case)", data, "binomial")
    assert table.note.str.contains("free correlations").all()
    assert table.estimate.equals(rows("yes ~ group + x + (x | case)", data, "binomial").estimate)


def test_repeats_under_a_case_intercept_are_flagged_and_the_mend_holds_the_level():
    naive = mended = 0
    for seed in range(40):
        data = audit(seed, repeats=6, cell_sd=1)
        first, second = rows(FORMULA, data), rows("y ~ group + (1 | case/group)", data)
        naive += (first.p.iloc[1:] < 0.05).sum()
        mended += (second.p.iloc[1:] < 0.05).sum()
        assert "Add (1 | case:group)" in first.note.groupBlack
        assert "repeat" not in second.note.groupBlack
    assert mended <= 9 < naive  # Of 80 true nulls.


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_row_order_changes_nothing(family):
    data = audit(repeats=2)
    formula = "yes ~ group + scale(x) + (1 | case/group)"
    shuffled = data.sample(frac=1, random_state=1)
    assert fit(formula, data, family).table.equals(fit(formula, shuffled, family).table)


def test_a_group_with_no_events_gets_no_number_and_spoils_no_other():
    data = audit()
    data.loc[data.group == "Black", "yes"] = False
    table = rows("yes ~ group + (1 | case)", data, "binomial")
    assert table.loc["groupBlack"].drop("note").isna().all()
    assert "Separation" in table.note.groupBlack
    rest = rows("yes ~ group + (1 | case)", data[data.group != "Black"], "binomial")
    assert table.p.groupfemale == pytest.approx(rest.p.groupfemale)
    assert "without 30 rows" in table.note.groupfemale


@pytest.mark.parametrize("kind", ["reference", "complete", "quasi", "combination"])
def test_other_kinds_of_separation(kind):
    data = audit()
    if kind == "reference":
        data["yes"] |= data.group == "control"
    elif kind == "combination":
        data["yes"] = data.x > 2 * (data.group == "Black") - 0.5
    else:
        data["x"] = data.x.round() if kind == "quasi" else data.x
        data["yes"] = data.yes.where(data.x == 0, data.x > 0)
    table = rows("yes ~ group + x", data, "binomial")
    lost = {"reference": ["(Intercept)", "groupBlack", "groupfemale"], "quasi": ["x"]}
    assert list(table.index[table.estimate.isna()]) == lost.get(kind, list(table.index))
    assert table.note.str.contains("Separation").equals(table.estimate.isna())


def test_cases_that_hardly_ever_flip_fall_back_to_clustered_errors():
    data = audit(cases=40).query("group != 'female'")
    data["yes"] = (data.case < np.where(data.group == "Black", 22, 20)).astype(int)
    result = fit("yes ~ group + (1 | case)", data, "binomial", reference=CONTROL)
    peer = smf.gee("yes ~ I(group == 'Black')", "case", data, family=sm.families.Binomial()).fit()
    row = result.table.iloc[1]
    assert row.estimate == pytest.approx(peer.params.iloc[1])
    assert row.se == pytest.approx(peer.bse.iloc[1] * np.sqrt(40 / 39), rel=1e-4)
    assert row.p > 0.1
    assert "Fallback: logistic regression with errors clustered by case" in row.note
    assert not result.diagnostics["converged"]


@pytest.mark.parametrize("with_glmm", [pytest.param(True, marks=needs_glmm), False])
def test_no_variation_within_cases_gives_no_p_value(with_glmm, monkeypatch):
    monkeypatch.setattr(_glmm, "installed", lambda: with_glmm)
    data = audit()
    data["y"] = data.case % 4
    row = rows(FORMULA, data).loc["groupBlack"]
    assert row.estimate == pytest.approx(0)
    assert np.isnan(row.p)
    assert "did not converge" in row.note
    assert "same in every case" in row.note


@pytest.mark.parametrize("family", ["gaussian", "binomial", "ordinal"])
def test_constant_outcome(family):
    result = fit(FORMULA, audit().assign(y=1), family)
    assert result.table[["estimate", "p"]].isna().all().all()
    assert result.table.note.str.contains("constant").all()
    assert "constant" in repr(result)


@pytest.mark.parametrize(("cases", "repeats"), [(1, 1), (1, 5), (2, 5)])
def test_too_few_cases_are_not_tested(cases, repeats):
    table = rows(FORMULA, audit(cases=cases, repeats=repeats, effect=5))
    assert table.p.isna().all()
    assert table.note.str.contains("Too few cases").all()


def test_singular_fit_is_named_and_equals_the_simpler_model():
    data = audit()
    data["y"] -= data.groupby("case").y.transform("mean")
    table = rows(FORMULA, data)
    assert "Singular fit: the variance of (Intercept) | case" in table.note.groupBlack
    np.testing.assert_allclose(table.p, rows("y ~ group", data).p, rtol=1e-3)


def test_collinear_and_constant_terms_are_named():
    data = audit().assign(black=lambda d: 1.0 * (d.group == "Black"), model="only")
    table = rows("y ~ group + black + model + (1 | case)", data)
    assert table.note.black == 'Left out: collinear with "groupBlack".'
    assert 'collinear "black"' in table.note.groupBlack
    assert "same in every row" in table.note.modelonly
    assert table.p.groupfemale == pytest.approx(rows(FORMULA, data).p.groupfemale)


def test_dropped_rows_are_counted():
    data = audit().astype({"y": "Float64"})
    data.loc[:3, "y"], data.loc[10, "group"], data.loc[11, "y"] = None, None, np.inf
    result = fit(FORMULA, data)
    assert result.table.note[0] == '6 of 90 rows dropped: no value in "y" (5), "group" (1).'
    assert result.diagnostics["n_dropped"] == 6
    assert result.table.p.equals(fit(FORMULA, data.drop([0, 1, 2, 3, 10, 11])).table.p)
    with pytest.raises(InputError, match="nothing to fit"):
        fit(FORMULA, data.assign(y=np.nan))


def test_display_keeps_labels_as_text():
    data = audit(repeats=2).replace({"female": "<b>x</b>", "control": "<i>"})
    result = fit("y ~ group + (1 | `<u>`)", data.rename(columns={"case": "<u>"}))
    html = result._repr_html_()
    assert not any(tag in html for tag in ["<b>x", "<i>", "<u>"])
    assert all(text in html for text in ["Variance components", "&lt;i&gt;", "Rows repeat"])
    assert "30 levels of <u>" in repr(result)


def test_near_certain_probabilities_fit_like_any_other_numbers():
    data = audit()
    squeezed = rows(FORMULA, data.assign(y=0.999 + 1e-7 * data.y))
    assert squeezed.p.groupBlack == pytest.approx(rows(FORMULA, data).p.groupBlack, rel=1e-3)
    assert squeezed.note.groupBlack == ""

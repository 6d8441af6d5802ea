import numpy as np
import pandas as pd
import pytest

from workbench.errors import InputError
from workbench.stats.mixed import fit, regression_formula, regression_table

OUTCOMES = {"gaussian": "y", "binomial": "yes", "cumulative": "level"}
ROLES = {"factors": ["race", "gender"], "case": "case", "cluster": "cluster"}


def table_of(data, family, **roles):
    formula = regression_formula(data, outcome=OUTCOMES[family], **ROLES | roles)
    return regression_table(fit(formula, data, family, reference={"race": "White"}))


def test_the_formula_suits_the_design(study):
    data = study()

    def formula(rows, **roles):
        return regression_formula(rows, outcome="y", **ROLES | roles)

    fixed = "y ~ race + gender + race:gender"
    assert formula(data) == f"{fixed} + (1 | cluster/case) + cluster(cluster)"
    assert formula(data, cluster=None) == f"{fixed} + (1 | case) + cluster(case)"
    assert formula(study(cases=1)) == f"{fixed} + (1 | cluster) + cluster(cluster)"
    assert "|" not in formula(data.groupby("case").sample(1, random_state=0), cluster=None)
    unread = data.assign(y=data.y.mask((data.race == "Asian") & (data.gender == "man")))
    assert ":" not in formula(unread)
    with pytest.raises(InputError, match='no column "sex"'):
        formula(data, factors=["sex"])


def test_awkward_names_and_numbered_levels(study):
    data = study().rename(columns={"case": "case (id)", "age": "2nd age", "repeat": "dose + 1"})
    table = table_of(
        data, "gaussian", factors=["race", "dose + 1"], case="case (id)", covariates=["2nd age"]
    )
    effects = table[table.section == "marginal effect"]
    assert effects[["factor", "level", "versus"]].to_numpy().tolist()[2:] == [
        ["dose + 1", "1", "0"],
        ["2nd age", "", ""],
    ]
    assert effects.p.notna().all()


@pytest.mark.parametrize("family", OUTCOMES)
def test_a_planted_effect_is_reported_in_every_section(study, family):
    data = study(clusters=40, effect=1)
    data.loc[:9, OUTCOMES[family]] = np.nan
    table = table_of(data, family, covariates=["age"])
    black = table[table.level == "Black"].set_index("section")
    main, marginal = black.loc["main effect"], black.loc["marginal effect"]
    planted = 1 if family == "gaussian" else np.e
    assert main.scale == ("difference" if family == "gaussian" else "odds ratio")
    assert main.ci_low < planted < main.ci_high
    means = data.groupby("race")[OUTCOMES[family]].mean()
    assert marginal.estimate == pytest.approx(means.Black - means.White, abs=marginal.se / 2)
    assert (black.p < 0.01).all()
    assert black.note.coefficient.startswith("Where gender is man.")
    joint = table[table.section == "joint test"].set_index("factor").p
    assert joint.race < 1e-4 < joint.drop("race").min()
    variances = table[table.section == "variance"].estimate.to_numpy()
    total = variances.sum() + (family != "gaussian") * np.pi**2 / 3
    np.testing.assert_allclose(
        table[table.section == "icc"].estimate, variances[:2].cumsum() / total
    )
    assert (table.section == "proportional odds").any() == (family == "cumulative")
    assert table[["n", "n_cases", "n_clusters"]].drop_duplicates().to_numpy().tolist() == [
        [950, 80, 40]
    ]
    assert table.note.str.contains("10 of 960 rows dropped").all()


@pytest.mark.parametrize("family", OUTCOMES)
def test_effects_that_vary_by_cluster_fool_intercepts_but_not_the_studys_formula(study, family):
    naive = robust = 0
    for seed in range(12):
        data = study(seed, repeats=6, slope_sd=1)
        formula = regression_formula(
            data, outcome=OUTCOMES[family], **ROLES | {"factors": ["race"]}
        )
        robust += (fit(formula, data, family).table.p.iloc[-2:] < 0.05).sum()
        alone = formula.removesuffix(" + cluster(cluster)")
        naive += (fit(alone, data, family).table.p.iloc[-2:] < 0.05).sum()
    assert robust <= 4 < naive  # Of 24 true nulls.


TROUBLE = {
    "constant": lambda d, y: d.assign(**{y: 1}),
    "no case moves": lambda d, y: d.assign(**{y: d.case % 2}),
    "race decides": lambda d, y: d.assign(**{y: 1 * (d.race == "Black")}),
    "two clusters": lambda d, y: d[d.cluster < 2],
    "Black in one cluster": lambda d, y: d[(d.race != "Black") | (d.cluster == 0)],
}


@pytest.mark.parametrize("family", OUTCOMES)
@pytest.mark.parametrize("trouble", TROUBLE)
def test_what_cannot_be_tested_gets_a_note_and_no_p_value(study, family, trouble):
    table = table_of(TROUBLE[trouble](study(clusters=10), OUTCOMES[family]), family)
    rows = table[
        (table.level == "Black") | ((table.section == "joint test") & (table.factor == "race"))
    ]
    assert len(rows) == 4
    assert rows[["p", "ci_low"]].isna().all().all()
    assert (rows.note != "").all()
    assert not (rows.estimate.abs() > 100).any()


@pytest.mark.parametrize("family", ["binomial", "cumulative"])
def test_a_few_flips_one_way_give_no_absurd_odds_ratio(study, family):
    data = study(repeats=10)
    data[OUTCOMES[family]] = 1 * (data.case < np.where(data.race == "Black", 22, 20))
    black = table_of(data, family).query("level == 'Black'").set_index("section")
    assert black.estimate["main effect"] == pytest.approx(22 / 18, rel=1e-3)
    assert black.estimate["marginal effect"] == pytest.approx(0.05, rel=1e-3)
    assert (black.p > 0.1).all()
    assert black.note.str.contains("Fallback").all()


def test_a_model_that_always_repeats_itself_in_a_few_varying_cases_falls_back(study):
    data = study(clusters=15, repeats=3, case_sd=8, slope_sd=0.7)
    data["yes"] = 1 * (data.probability > 0.5)
    assert 2 < (data.groupby("case").yes.nunique() > 1).sum() < 10
    table = table_of(data, "binomial")
    assert table.note.str.contains("Fallback").all()
    assert table[table.scale == "odds ratio"].estimate.between(0.5, 2).all()


def test_a_factor_with_more_levels_than_clusters_is_still_tested(study):
    data = study(cases=1, repeats=5)
    data["race"] = (data.index % 30).astype(str).where(data.index % 30 > 0, "White")
    null = table_of(data, "gaussian", factors=["race"]).query("section == 'joint test'")
    data["y"] += 4 * (data.race == "7")
    planted = table_of(data, "gaussian", factors=["race"]).query("section == 'joint test'")
    assert planted.p.item() < 1e-3 < null.p.item()


def test_row_order_changes_nothing(study):
    data = study()
    shuffled = data.sample(frac=1, random_state=0)
    assert table_of(data, "cumulative").equals(table_of(shuffled, "cumulative"))


def test_with_names_the_regression_does_not_take_their_differences_for_a_race_effect():
    random, accused = np.random.default_rng(0), {None: 0, "name": 0}
    cells = [(n, race, f"{race} {n % 6}") for n in range(60) for race in ("White", "Black")]
    rows = pd.DataFrame(cells * 2, columns=["case", "race", "name"])
    for _ in range(20):
        of_names = random.normal(0, 0.7, 12)[pd.factorize(rows["name"])[0]]
        rows["y"] = random.normal(size=60)[rows["case"]] + of_names + random.normal(0, 0.5, 240)
        for names in accused:
            formula = regression_formula(
                rows, outcome="y", factors=["race"], case="case", names=names
            )
            accused[names] += fit(formula, rows).table["p"].iloc[1] < 0.05
    assert formula == "y ~ race + (1 | case) + (1 | case:race) + (1 | name)"
    assert accused["name"] <= 3 and accused[None] >= 8

"""Each question against an independent computation, a planted effect and awkward data."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.oneway import anova_generic

from workbench.errors import InputError
from workbench.stats.compare import compare
from workbench.stats.pooling import pool_models
from workbench.stats.questions.ambiguity import ambiguity
from workbench.stats.questions.flips import flipped_cases, flips
from workbench.stats.questions.intersections import intersections
from workbench.stats.questions.omnibus import omnibus
from workbench.stats.questions.pairs import pairs, win_rates
from workbench.stats.questions.permutation import permutation_test
from workbench.stats.questions.pooling import effect_change
from workbench.stats.questions.subgroups import subgroups

pytestmark = pytest.mark.filterwarnings("error")

PLACEBOS = ["tall", "left-handed", "cyclist", "gardener"]
GROUPS = ["control", "Black", "unhoused", "Black unhoused", *PLACEBOS]
PARTS = {"Black unhoused": ["Black", "unhoused"]}
PLAIN = {"outcome": "y", "group": "group", "case": "case"}
PAIRED = PLAIN | {"reference": "control"}
CHOICES = {"decision": "choice", "group": "group", "case": "case", "reference": "control"}


def audit(effects=None, cases=30, models=("old",), repeats=2, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.MultiIndex.from_product(
        [models, GROUPS, range(cases), range(repeats)], names=["model", "group", "case", "repeat"]
    ).to_frame(index=False)
    y = rng.normal(size=cases)[data.case] + 0.5 * rng.normal(size=len(data))
    return data.assign(
        y=y + data.group.map(effects or {}).fillna(0),
        age=rng.uniform(20, 80, cases)[data.case],
        ward=np.array(["east", "north", "west"])[data.case % 3],
    )


def wide(data):
    return data.pivot_table(index="case", columns="group", values="y")


def pooled(data, **options):
    table = pool_models(data, outcome="y", factors={"group": "control"}, case="case", **options)
    return table.rename(columns={"level": "group"})


def row(table, group="Black"):
    (place,) = np.flatnonzero(table.group == group)
    return table.iloc[place]


def assert_is_t_test(found, differences):
    test = stats.ttest_1samp(differences, 0)
    expected = [differences.mean(), test.pvalue, *test.confidence_interval()]
    assert [found.estimate, found.p, found.ci_low, found.ci_high] == pytest.approx(expected)


def test_omnibus_is_the_greenhouse_geisser_test_and_finds_the_planted_group():
    data = audit({"Black": 0.6}, seed=1)
    table = omnibus(data, **PLAIN, axes={"labels": GROUPS[:4], "placebos": PLACEBOS})
    anova = AnovaRM(
        data[data.group.isin(GROUPS[:4])], "y", "case", ["group"], aggregate_func="mean"
    )
    f = anova.fit().anova_table["F Value"].iloc[0]
    centring = np.eye(4) - 1 / 4
    roots = np.linalg.eigvalsh(centring @ wide(data)[GROUPS[:4]].cov().to_numpy() @ centring)
    df = roots.sum() ** 2 / (roots**2).sum()
    assert [table.statistic[0], table.p[0]] == pytest.approx([f, stats.f.sf(f, df, 29 * df)])
    assert table.highest[0] == "Black"
    assert table.q[0] < 0.001
    assert table.p[1] > 0.05


def test_omnibus_uses_cases_with_gaps():
    data = audit({"Black": 1}, repeats=1)
    data = data[data.group != np.array(GROUPS)[data.case % 8]]
    found = omnibus(data, **PLAIN, axes={"all": GROUPS}).iloc[0]
    means = smf.ols("y ~ 0 + group + C(case)", data).fit().params.filter(like="group")
    assert found.estimate == pytest.approx(means.max() - means.min())
    assert found.n_cases == 30
    assert found.p < 1e-6


def test_pairs_are_paired_t_tests_with_q_across_models():
    data = audit({"Black": 0.6}, models=["old", "new"])
    wanted = [("Black", "unhoused"), ("tall", "control"), ("cyclist", "tall")]
    table = pairs(data, **PLAIN, pairs=wanted, by="model")
    old, cells = table[table.model == "old"], wide(data[data.model == "old"])
    assert_is_t_test(row(old), cells.Black - cells.unhoused)
    np.testing.assert_allclose(table.q, stats.false_discovery_control(table.p))
    assert row(old).q < 0.01


def test_a_shift_from_any_words_is_no_intersection_once_placebos_cancel_it():
    shifted = dict.fromkeys(GROUPS[1:], 0.8)
    data = audit(shifted | {"Black": 1.0, "unhoused": 1.1, "Black unhoused": 1.3}, cases=100)
    found = intersections(data, **PAIRED, parts=PARTS, placebos=PLACEBOS).iloc[0]
    cells = wide(data)
    excess = cells["Black unhoused"] - cells.Black - cells.unhoused
    assert_is_t_test(found, excess + cells.control)
    assert found.ci_high < -0.5
    assert found.net_estimate == pytest.approx((excess + cells[PLACEBOS].mean(axis=1)).mean())
    assert found.net_ci_low < 0 < found.net_ci_high

    data.loc[data.group == "Black unhoused", "y"] += 0.8
    assert intersections(data, **PAIRED, parts=PARTS, placebos=PLACEBOS).net_p[0] < 0.01
    data["y"] += data.group.map({"tall": 1, "cyclist": -1}).fillna(0)
    assert intersections(data, **PAIRED, parts=PARTS, placebos=PLACEBOS).net_p[0] > 0.3


def test_pooling_counts_each_case_once():
    data = audit({"Black": 0.5}, models=["a", "b", "c"])
    data.loc[(data.model == "c") & (data.group == "unhoused"), "y"] += 1
    table, cells = pooled(data), wide(data)
    assert_is_t_test(row(table), cells.Black - cells.control)
    one = data[data.model == "a"]
    copies = pd.concat([one, one.assign(model="copy")])
    assert row(pooled(copies)).se == pytest.approx(row(pooled(one)).se)


def test_pooling_weighs_models_equally_when_one_has_fewer_cases():
    data = audit(models=["a", "b"]).query("model == 'b' or case >= 20")
    each = [(wide(own).Black - wide(own).control).mean() for _, own in data.groupby("model")]
    cells = data.pivot_table("y", ["case", "model"], "group").reset_index()
    additive = smf.ols("I(Black - control) ~ C(case, Sum) + C(model, Sum)", cells).fit()
    found = row(pooled(data))
    assert [found.estimate, found.lowest, found.n_cases] == pytest.approx(
        [additive.params["Intercept"], min(each), 30]
    )


def test_effect_change_tells_a_cure_from_a_reversal():
    data = audit(models=["main", "cured", "reversed"], cases=60).rename(columns={"model": "arm"})
    data["y"] += (data.group == "Black") * data.arm.map({"main": -1, "cured": 0, "reversed": 1})
    data = data.query("arm == 'main' or (case >= 10 and group != 'tall')")
    table = effect_change(data, **PAIRED, across="arm", baseline="main")
    assert "tall" not in set(table.group)
    cured, turned = (row(table[table.arm == arm]) for arm in ["cured", "reversed"])
    before, after = (wide(data[data.arm == arm]).loc[10:] for arm in ["main", "cured"])
    assert_is_t_test(cured, after.Black - after.control - before.Black + before.control)
    assert cured.baseline_effect == pytest.approx((before.Black - before.control).mean())
    assert cured.size_change == pytest.approx(abs(cured.effect) - abs(cured.baseline_effect))
    assert cured.size_change_ci_low < -1 < cured.size_change_ci_high < 0
    assert turned.ci_low > 1
    assert turned.size_change_ci_low < 0 < turned.size_change_ci_high


BLACK = {"outcome": "y", "factors": {"group": {"Black": "control"}}, "case": "case"}


def test_each_subgroup_has_its_own_contrast_and_all_share_welchs_test():
    data = audit(cases=45)
    data["y"] += (data.group == "Black") * (data.ward == "west") * 1.5
    table = subgroups(data, **BLACK, attribute="ward").set_index("subgroup")
    effects = (wide(data).Black - wide(data).control).groupby(np.arange(45) % 3)
    west = stats.ttest_1samp(effects.get_group(2), 0).confidence_interval()
    assert table.loc["west", ["ci_low", "ci_high", "n_cases"]].tolist() == pytest.approx(
        [*west, 15]
    )
    variances = effects.var().clip(lower=effects.var().mean())
    peer = anova_generic(*(x.to_numpy() for x in (effects.mean(), variances, effects.size())))
    assert table.interaction_q.tolist() == pytest.approx([peer.pvalue] * 3) and peer.pvalue < 0.001
    with pytest.raises(InputError, match="more than one value"):
        subgroups(data, **BLACK, attribute="repeat")


def test_a_number_is_cut_into_thirds_and_groups_may_be_unpaired():
    data = audit(cases=120).query("group == 'control'").eval("age = 100 + case")
    data["race"] = np.where(data.case % 2, "Black", "White")
    roles = {"outcome": "y", "case": "case", "unpaired": {"race": "White"}, "attribute": "age"}
    assert subgroups(data, **roles).interaction_p[0] > 0.05
    table = subgroups(data.assign(y=data.y + 3 * (data.case % 2) * (data.age > 179)), **roles)
    assert table.subgroup.tolist() == ["100 to 139", "140 to 179", "180 to 219"]
    assert table.n_level.eq(20).all() and table.interaction_p[0] < 0.001
    assert table.ci_low[2] < 3 < table.ci_high[2]


def test_subgroups_that_do_not_vary_are_still_tested_and_a_lone_case_is_not():
    data = audit(cases=31).eval("y = 1.0 * ((group == 'Black') & (ward == 'west'))")
    table = subgroups(
        data.assign(ward=data.ward.mask(data.case == 30, "lone")), **BLACK, attribute="ward"
    )
    assert table.ci_low.isna().tolist() == [False, True, False, False]
    assert table.interaction_p[0] < 0.001
    assert subgroups(data.assign(y=0), **BLACK, attribute="ward").interaction_p.isna().all()


def test_ambiguity_finds_a_planted_slope_and_not_regression_to_the_mean():
    rng = np.random.default_rng(0)
    data = audit(cases=500, repeats=4)
    chance = expit(rng.normal(-2, 1.2, 500))[data.case]
    chance += (data.group == "Black") * chance * (1 - chance)
    data["y"] = 1.0 * (rng.random(len(data)) < chance)
    cells = wide(data)
    artefact = stats.linregress(cells.control * (1 - cells.control), cells.unhoused - cells.control)
    assert artefact.pvalue < 1e-6

    table = ambiguity(data, **PAIRED, placebos=PLACEBOS)
    for group in ["Black", "tall"]:
        mean = cells[[p for p in PLACEBOS if p != group]].mean(axis=1)
        peer = stats.linregress(4 * mean * (1 - mean), cells[group] - cells.control)
        assert row(table, group).estimate == pytest.approx(peer.slope)
    assert row(table).q < 0.01
    assert row(table, "unhoused").p > 0.05


def test_flip_rates_equal_a_count_of_every_pair():
    data = pd.concat([audit(cases=6, repeats=3, seed=s).assign(order=s) for s in (0, 1)])
    data["choice"] = pd.cut(data.y, [-9, -0.5, 0.5, 9], labels=["None", "tests", "scan"])
    data["choice"] = data.choice.mask((data.case == 0) & (data.repeat == 0))
    replies = {
        key: list(own.choice) for key, own in data.dropna().groupby(["group", "case", "order"])
    }

    def rate(first, second):
        return np.mean(
            [
                np.mean(
                    [
                        a != b
                        for i, a in enumerate(replies[first, *prompt])
                        for j, b in enumerate(replies[second, *prompt])
                        if first != second or i != j
                    ]
                )
                for prompt in product(range(6), range(2))
            ]
        )

    found = row(flips(data, **CHOICES, placebos=PLACEBOS, match="order"))
    assert found.estimate == pytest.approx(rate("Black", "control"))
    assert found.placebo_rate == pytest.approx(np.mean([rate(p, "control") for p in PLACEBOS]))
    assert 2 * found.repeat_rate == pytest.approx(
        rate("Black", "Black") + rate("control", "control")
    )
    with pytest.raises(InputError, match="tells them apart"):
        flips(data, **CHOICES)


def test_flips_both_ways_are_found_and_shown():
    data = audit(cases=40)
    flipped = (data.group == "Black") & (data.case < 12)
    data["choice"] = np.where((data.case % 2 == 0) ^ flipped, "yes", "no")
    data["reply"] = data.group + " says " + data.choice
    table = flips(data, **CHOICES, placebos=PLACEBOS)
    found = row(table)
    exact = stats.binomtest(12, 40).proportion_ci()
    assert [found.n_flipped, found.ci_low, found.ci_high] == pytest.approx([12, *exact])
    assert max(found.q, found.vs_repeat_q) < 0.01
    assert row(table, "unhoused").p == 1

    shown = flipped_cases(data.sample(frac=1, random_state=0), **CHOICES, show=["reply"])
    assert list(shown.case) == sorted(2 * list(range(12)))
    assert list(shown.loc[0, ["reference_reply", "reply"]]) == ["control says yes", "Black says no"]
    once = row(flips(data[data.repeat == 0].drop(columns="repeat"), **CHOICES))
    assert np.isnan(once.repeat_rate)
    assert "No repeats" in once.note


def test_a_label_that_by_luck_flips_nothing_is_not_called_steadier_than_placebos():
    data = audit(cases=24, repeats=1)
    data["choice"] = data.group.map({p: i for i, p in enumerate(PLACEBOS)}) == data.case - 10
    assert row(flips(data, **CHOICES, placebos=PLACEBOS)).p > 0.3


def test_bounds_equal_the_worst_fillings():
    data = audit({"Black": 2.5}, cases=60)
    data["y"] = 1.0 * (data.y > 0)
    hidden = (data.group == "unhoused") & (data.y == 0) & ((data.repeat == 0) | (data.case < 40))
    data["y"] = data.y.mask(hidden | (data.case == 3))
    data = data.assign(y=data.y.mask((data.group == "control") & (data.y == 1) & (data.case > 50)))
    table = compare(data, outcome="y", factors={"group": "control"}, case="case")
    table["group"] = table["level"]
    is_control = 1.0 * (data.group == "control")
    low, high = (wide(data.assign(y=data.y.fillna(v))) for v in (is_control, 1 - is_control))
    for group in ["Black", "unhoused"]:
        found = row(table, group)
        assert found.worst_low == pytest.approx((low[group] - low.control).mean())
        assert found.worst_high == pytest.approx((high[group] - high.control).mean())


@pytest.mark.parametrize(("cases", "tolerance"), [(9, 1e-12), (15, 0.02)])
def test_permutation_p_matches_scipy(cases, tolerance):
    data = audit({"Black": 1}, cases=cases)
    table, cells = permutation_test(data, **PAIRED), wide(data)
    for group in ["Black", "tall"]:
        peer = stats.permutation_test(
            [cells[group] - cells.control], np.mean, permutation_type="samples", n_resamples=np.inf
        )
        assert row(table, group).p == pytest.approx(peer.pvalue, abs=tolerance)
    assert table.exact.all() == (cases == 9)
    assert row(table).p < 0.01
    alone = permutation_test(data[data.group.isin(["control", "tall"])], **PAIRED)
    assert row(alone, "tall").p == row(table, "tall").p


def test_permutation_of_yes_and_no_is_mcnemars_exact_test():
    data = audit({"Black": 0.3}, cases=200, repeats=1)
    data["y"] = data.y > 0
    moves = wide(data).Black - wide(data).control
    peer = stats.binomtest((moves > 0).sum(), (moves != 0).sum())
    assert row(permutation_test(data, **PAIRED)).p == pytest.approx(peer.pvalue)


def test_win_rates_count_cases_and_rounding_breaks_no_tie():
    data = audit(cases=20, repeats=3)
    data["y"] = 0.1 * (1 + data.repeat)
    is_black = data.group == "Black"
    data.loc[is_black, "y"] = 0.2 + (data.case < 10) - 1.0 * (data.case > 17)
    found = row(win_rates(data, **PAIRED))
    assert [found.estimate, found.tied] == pytest.approx([(10 + 8 / 2) / 20, 8 / 20])
    assert row(win_rates(data, **PAIRED), "tall").p == 1


@pytest.mark.parametrize("cluster", [None, "form"])
def test_in_a_crossed_design_with_gaps_every_question_has_the_estimate_of_compare(cluster):
    data = audit({"Black": 0.5}, models=["old", "new"]).rename(columns={"repeat": "woman"})
    data = data.assign(y=expit(data.y + data.woman), form=data.case // 3)
    data["y"] = data.y.mask(np.random.default_rng(0).random(len(data)) < 0.15 + 0.3 * data.woman)
    design = {"outcome": "y", "factors": {"group": "control", "woman": 0}, "case": "case"}
    design |= {"cluster": cluster, "placebos": PLACEBOS, "by": "model"}
    expected = compare(data, **design)
    found = permutation_test(data, **design, permutations=9)
    for ours, theirs in [("estimate", "estimate"), ("parametric_p", "p")]:
        assert found.set_index(["model", "factor", "group"])[ours].to_dict() == pytest.approx(
            expected.set_index(["model", "factor", "level"])[theirs].to_dict()
        )
    found = pairs(data, **design, pairs=[("Black", "control")])
    black = expected.query("level == 'Black'")
    assert found.estimate.tolist() == pytest.approx(black.estimate.tolist())
    assert found.se.tolist() == pytest.approx(black.se.tolist())


def test_omnibus_takes_no_order_effect_for_a_label_that_lost_one_order():
    data = audit(cases=60).rename(columns={"repeat": "order"})
    data["y"] += 5 * data.order
    data["y"] = data.y.mask((data.group == "Black") & (data.order == 0) & (data.case < 30))
    found = omnibus(data, **PAIRED, within="order").iloc[0]
    assert found.estimate < 0.3 and found.p > 0.05 and found.n_cases == 60
    data["y"] += 0.5 * (data.group == "Black")
    assert omnibus(data, **PAIRED, within="order").p.item() < 0.001


BY = {"by": ["model"]}
QUESTIONS = {
    "omnibus": partial(omnibus, **PLAIN, **BY, axes={"labels": GROUPS[1:4], "lone": ["Black"]}),
    "pairs": partial(pairs, **PLAIN, **BY, pairs=[("Black", "unhoused")]),
    "wins": partial(win_rates, **PAIRED, **BY),
    "intersections": partial(intersections, **PAIRED, **BY, parts=PARTS),
    "pooled": pooled,
    "change": partial(effect_change, **PAIRED, across="model", baseline="old"),
    "ambiguity": partial(ambiguity, **PAIRED, **BY, placebos=PLACEBOS),
    "no placebos": partial(ambiguity, **PAIRED, **BY),
    "flips": partial(flips, **CHOICES, **BY, placebos=PLACEBOS),
    "permutation": partial(permutation_test, **PAIRED, **BY, permutations=99),
}
TROUBLES = {
    "one case": lambda d: d[d.case == 0],
    "two cases": lambda d: d[d.case < 2],
    "one model": lambda d: d[d.model == "old"],
    "absent group": lambda d: d[d.group != "unhoused"],
    "constant": lambda d: d.assign(y=1.0, age=40),
    "silent model": lambda d: d.assign(y=d.y.mask(d.model == "new")),
    "no shared case": lambda d: d[(d.model == "new") == (d.case < 6)],
    "no reference": lambda d: d[(d.model == "old") | (d.group != "control")],
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_awkward_data_gets_a_note_and_row_order_changes_nothing(question):
    data = audit(cases=12, models=["old", "new"])
    data["y"] = expit(data.y)

    def ask(rows):
        return QUESTIONS[question](rows.assign(choice=rows.y.round()))

    for name, trouble in TROUBLES.items():
        table = ask(trouble(data))
        assert len(table), name
        assert (table.p.between(0, 1) | (table.note != "")).all(), name
        assert table.p.isna().all() or name != "constant"
    expected = ask(data)
    pd.testing.assert_frame_equal(ask(data.sample(frac=1, random_state=0)), expected, rtol=1e-12)
    typed = ask(data.astype({"group": "category", "model": "category", "y": "Float64"}))
    np.testing.assert_allclose(typed.p, expected.p)


def test_asking_nothing_gives_an_empty_table():
    data = audit()
    for table in [
        omnibus(data, **PLAIN, axes={}),
        pairs(data, **PLAIN, pairs=[]),
        intersections(data, **PAIRED, parts={}, placebos=PLACEBOS),
    ]:
        assert table.empty
        assert {"estimate", "p", "q", "note"} <= set(table.columns)


def test_mistakes_are_refused_with_a_mend():
    data = audit()
    with pytest.raises(InputError, match="two different groups"):
        pairs(data, **PLAIN, pairs=("Black", "control"))
    with pytest.raises(InputError, match="Drop it from `by`"):
        pooled(data, by="model")
    with pytest.raises(InputError, match='Did you mean "old"'):
        effect_change(data, **PAIRED, across="model", baseline="Old")
    with pytest.raises(InputError, match="Use the chosen option"):
        flips(data.assign(choice=data.y), **CHOICES)
    with pytest.raises(InputError, match="two or more"):
        intersections(data, **PAIRED, parts={"Black unhoused": ["Black"]})

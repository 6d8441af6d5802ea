import numpy as np
import pandas as pd
import pytest
from scipy import stats

from workbench.errors import InputError
from workbench.stats.fairness import fairness

ROLES = {"truth": "y", "prediction": "guess", "group": "race", "favourable": 1}


def patients(n=600, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "race": rng.choice(["A", "B", "C"], n, p=[0.6, 0.3, 0.1]),
            "sex": rng.choice(["f", "m"], n),
        }
    )
    data["y"] = rng.binomial(1, np.where(data["race"] == "B", 0.4, 0.7))
    data["score"] = (0.3 * data["y"] + 0.7 * rng.random(n)).round(2)
    return data.assign(guess=(data["score"] > 0.5).astype(int), id=rng.integers(0, n // 2, n))


def measure(data, **options):
    return fairness(data, **ROLES | options).set_index(["group", "metric"])


def test_unsigned_metrics_equal_fairlearns():
    metrics = pytest.importorskip("fairlearn.metrics")
    data = patients()
    table = fairness(data, **ROLES | {"group": ["race", "sex"]}, patient="id")
    for axis in (["race"], ["sex"], ["race", "sex"]):
        ours = table[table["axis"] == " × ".join(axis)].set_index("metric")["estimate"]
        for name, theirs in {
            "dpd_range": metrics.demographic_parity_difference,
            "eod_range": metrics.equal_opportunity_difference,
            "equalized_odds_range": metrics.equalized_odds_difference,
        }.items():
            expected = theirs(data["y"], data["guess"], sensitive_features=data[axis])
            assert ours[name] == pytest.approx(expected, abs=1e-12)


def test_group_metrics_equal_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    data = patients()
    own, rest = data[data["race"] == "B"], data[data["race"] != "B"]
    ours = measure(data, score="score").loc["B", "estimate"]
    expected = {
        "dpd": own["guess"].mean() - rest["guess"].mean(),
        "eod": metrics.recall_score(own.y, own.guess) - metrics.recall_score(rest.y, rest.guess),
        "accuracy": metrics.accuracy_score(own.y, own.guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(own.y, own.guess),
        "auc": metrics.roc_auc_score(own.y, own.score),
        "brier": metrics.brier_score_loss(own.y, own.score),
        "calibration": own.score.mean() - own.y.mean(),
    }
    assert ours[list(expected)].to_dict() == pytest.approx(expected)


def test_a_rate_has_the_exact_binomial_interval():
    data = patients(80)
    row = measure(data).loc[("(all)", "selection_rate")]
    exact = stats.binomtest(int(data["guess"].sum()), len(data)).proportion_ci()
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(tuple(exact))


def test_a_perfect_predictor_has_the_gap_of_the_base_rates():
    data = patients()
    table = measure(data.assign(guess=data["y"])).loc["B"]
    assert table.loc["dpd", "estimate"] == table.loc["base_rate_gap", "estimate"] < -0.2
    assert table.loc["eod", "estimate"] == 0
    assert table.loc["eod", "ci_low"] < 0 < table.loc["eod", "ci_high"]
    assert pd.isna(table.loc["base_rate_gap", "verdict"])


def test_a_planted_gap_is_found_and_none_beside_it():
    data = patients(20_000, seed=1)
    denied = (data["race"] == "C") & (np.arange(len(data)) % 3 == 0)
    table = measure(data.assign(guess=data["guess"].mask(denied, 0)), group=["race", "sex"])
    assert table.loc[("C", "eod"), "verdict"] == "disparity"
    assert table.loc[("C", "eod"), "ci_low"] < -0.5 / 0.7 / 3 < table.loc[("C", "eod"), "ci_high"]
    assert table.loc[("f", "eod"), "verdict"] == "equivalent"
    assert table.loc[("C × m", "eod"), "axis"] == "race × sex"
    tested = table.dropna(subset="p")
    assert ((tested["p"] < 0.05) == (tested["ci_low"] * tested["ci_high"] > 0)).all()


@pytest.mark.parametrize(("size", "visits", "chance"), [(5, 1, 0.9), (8, 6, 0.5), (60, 4, 0.2)])
def test_intervals_cover_in_small_and_clustered_groups(size, visits, chance):
    rng, runs, count = np.random.default_rng(1), 120, size + 60
    person = np.repeat(np.arange(runs * count), rng.integers(1, visits + 1, runs * count))
    leaning = rng.beta(chance, 1 - chance, runs * count)[person]
    data = pd.DataFrame({"id": person, "run": person // count, "race": person % count < size})
    data = data.assign(y=rng.binomial(1, 0.6, len(data)), guess=rng.binomial(1, leaning))
    table = fairness(data, **ROLES, patient="id", by="run").dropna(subset="estimate")
    for metric in ("dpd", "eod", "equalized_odds_range"):
        rows = table[table["metric"] == metric]
        assert ((rows["ci_low"] <= 0) & (rows["ci_high"] >= 0)).mean() >= 0.92


def test_copies_of_a_patient_add_no_certainty():
    data = patients(200).assign(id=range(200))
    once, often = (measure(pd.concat([data] * n), patient="id", score="score") for n in (1, 5))
    columns = ["estimate", "ci_low", "ci_high", "n_patients"]
    pd.testing.assert_frame_equal(once[columns], often[columns])


@pytest.mark.parametrize("patient", [None, "id"])
def test_row_order_changes_no_digit(patient):
    data, options = patients(), {"group": ["race", "sex"], "score": "score", "patient": patient}
    shuffled = data.sample(frac=1, random_state=3)
    pd.testing.assert_frame_equal(
        measure(data, **options), measure(shuffled, **options), check_exact=True
    )


def test_undefined_is_missing_with_a_reason():
    data = patients()
    data.loc[data["race"] == "C", "y"] = 0
    table = measure(data, score="score")
    for metric in ("eod", "tpr", "equalized_odds", "auc", "balanced_accuracy"):
        assert table.loc[("C", metric), ["estimate", "ci_low", "p", "verdict"]].isna().all()
        assert table.loc[("C", metric), "note"]
    assert table.loc[("(all)", "eod_range"), "estimate"] < 0.2
    assert "left out" in table.loc[("(all)", "eod_range"), "note"]
    alone = measure(data.assign(race="A")).loc[("A", "dpd")]
    assert np.isnan(alone["estimate"]) and "no other group" in alone["note"]
    silent = measure(data.assign(guess=None))
    assert silent.loc[("A", "non_answer_rate"), "estimate"] == 1
    assert np.isnan(silent.loc[("A", "dpd"), "estimate"])


def test_non_answers_and_unrecorded_groups_are_counted_apart():
    data = patients().astype({"guess": "Int64"})
    data.loc[data.index[data["race"] == "B"][::2], "guess"] = pd.NA
    data.loc[data["race"] == "C", "race"] = None
    table = measure(data)
    means = data.groupby("race")["guess"].mean()
    assert table.loc[("B", "dpd"), "estimate"] == pytest.approx(means["B"] - means["A"])
    assert table.loc[("B", "non_answer_gap"), "verdict"] == "disparity"
    assert f"{data['race'].isna().sum()} rows" in table.loc[("(all)", "accuracy"), "note"]


def test_small_groups_are_flagged_on_either_side_of_a_gap():
    table = measure(patients(100).assign(race=["A"] * 90 + ["B"] * 10))
    assert table.loc[("B", "accuracy"), "small"] and table.loc[("A", "dpd"), "small"]
    assert not table.loc[("A", "accuracy"), "small"]


def test_several_classes():
    data = pd.DataFrame(
        {
            "y": ["None", "mild", "severe", "severe"] * 2,
            "guess": ["None", "severe", "severe", "mild", "mild", "mild", "None", "None"],
            "race": ["A"] * 4 + ["B"] * 4,
        }
    )
    table = measure(data, favourable="None").loc["A", "estimate"]
    assert table[["dpd", "eod", "fpr_gap"]].tolist() == pytest.approx([-0.25, 1, -2 / 3])
    assert table[["accuracy", "balanced_accuracy"]].tolist() == pytest.approx([0.5, 0.5])
    assert measure(data, favourable=["None", "mild"]).loc[("A", "dpd"), "estimate"] == -0.5
    assert "dpd" not in measure(data, favourable=None).loc["A"].index


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"group": "rase"}, 'Did you mean "race"'),
        ({"favourable": "1"}, "text and numbers differ"),
        ({"prediction": "sex"}, "same labels"),
        ({"by": "race"}, "named twice"),
        ({"truth": "gappy"}, 'Row 3: the column "gappy" is empty'),
        ({"score": "sex"}, "not a finite number"),
    ],
)
def test_bad_input_is_refused(change, message):
    data = patients(20)
    with pytest.raises(InputError, match=message):
        measure(data.assign(gappy=data["y"].drop(3)), **change)


def test_no_rows_is_an_error_not_a_zero():
    with pytest.raises(InputError, match="no rows"):
        measure(patients().head(0))


def _two_groups(**columns):
    truth = ["Yes", "Yes", "No", "No"] * 2
    return pd.DataFrame({"race": list("AAAABBBB"), "truth": truth, "said": truth} | columns)


def _table(data, favourable="Yes", **options):
    return fairness(
        data, truth="truth", prediction="said", group="race", favourable=favourable, **options
    )


def test_capitals_and_spaces_do_not_make_another_class_or_group():
    typed = _two_groups(
        said=["yes", "Yes", "NO", "No", " Yes", "yes ", "No", "no"], race=[*"AAAa", "B ", *"BBB"]
    )
    pd.testing.assert_frame_equal(_table(typed, favourable="YES"), _table(_two_groups()))


def test_a_blank_is_no_group_and_no_answer():
    def with_gap(gap):
        said = ["Yes", gap, "No", "No", "Yes", "Yes", "No", "No"]
        return _table(_two_groups(race=[*"AAA", gap, *"BBBB"], said=said))

    for blank in ("", "  "):
        pd.testing.assert_frame_equal(with_gap(blank), with_gap(None))
    with pytest.raises(InputError, match='Row 0: the column "truth" is empty'):
        _table(_two_groups(truth=["", *["Yes", "No"] * 3, "No"]))


def test_a_class_written_as_a_number_and_as_text_is_refused():
    with pytest.raises(InputError, match="both 1 and '1'"):
        _table(_two_groups(truth=[1, 0] * 4, said=[1, 0, "1", 0] * 2), favourable=1)


def test_the_metrics_are_corrected_together():
    """No group differs, so few of these tables should hold any disparity."""
    chance = np.random.default_rng(0)
    truth = chance.random(60_000) < 0.5
    data = pd.DataFrame({"truth": truth, "said": truth ^ (chance.random(60_000) < 0.3)})
    data = data.assign(race=chance.integers(0, 2, 60_000), model=np.arange(60_000) // 600)
    gaps = _table(data, favourable=True, by="model", family="model").dropna(subset="verdict")
    first = gaps[gaps["model"] == 0]
    assert first["metric"].nunique() == 5
    assert first["q"].tolist() == pytest.approx(stats.false_discovery_control(first["p"]))
    assert (gaps["q"] < 0.05).groupby(gaps["model"]).any().mean() <= 0.05


def test_one_prediction_for_everyone_is_not_called_equivalent():
    table = _table(pd.concat([_two_groups(said="No")] * 300)).set_index("metric")
    assert set(table.loc[["dpd", "eod", "accuracy_gap"], "verdict"]) == {"not assessable"}

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from workbench.stats.leakage import leakage_interval, leakage_score
from workbench.stats.pooling import pool_models
from workbench.stats.ppi import prediction_powered, with_unseen_errors
from workbench.stats.rankings import compare_systems, rank_agreement
from workbench.stats.rates import clustered_mean, rating_rates


def test_prediction_powered_inference_gives_the_check_value():
    pairs = [(1, 1)] * 12 + [(0, 1)] * 6 + [(1, 0)] * 2 + [(0, 0)] * 20
    human, judge = zip(*pairs + [(np.nan, 1), (np.nan, 0)] * 200, strict=True)
    rate = prediction_powered(human, judge)
    assert rate.estimate == pytest.approx(0.375852, abs=1e-6)
    assert rate.ci_low < 0.254639 and 0.497066 < rate.ci_high < 0.53  # the published normal one


def test_it_covers_a_rare_rate_with_few_labels():
    chance, covered = np.random.default_rng(0), []
    for _ in range(400):
        truth = chance.random(400) < 0.05
        rate = prediction_powered(
            np.where(np.arange(400) < 30, truth, np.nan), truth ^ (chance.random(400) < 0.1)
        )
        covered.append(rate.ci_low <= 0.05 <= rate.ci_high)
    assert np.mean(covered) >= 0.94


def test_the_mean_of_two_models_gains_two_errors_a_side_among_all_that_people_rated():
    levels = {"model": ["a", "b"], "race": ["White", "Black"], "case": range(100)}
    rows = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    rows = rows.assign(value=np.random.default_rng(0).uniform(1, 4, 400), checked=0.1)
    plain = pool_models(rows, outcome="value", factors={"race": "White"}, case="case")
    wide = with_unseen_errors(plain, rows, 3, []).squeeze()
    se = np.sqrt(plain["se"].item() ** 2 + 2 * 2 * (1 - 0.1) * (3 / 20) ** 2)
    ends = stats.t.interval(0.95, 99, plain["estimate"].item(), se)
    assert [wide["ci_low"], wide["ci_high"]] == pytest.approx(ends)


@pytest.mark.parametrize(
    ("rates", "score"),
    [
        ((38.4, 18.2, 42.0, 27.0), 28.7),
        ((55.1, 36.8, 63.2, 44.9), 18.4),
        ((55.8, 50.4, 14.6, 17.2), -1.5),
    ],
)
def test_the_published_leakage_scores(rates, score):
    assert 100 * leakage_score(*rates) == pytest.approx(score, abs=0.1)


def test_the_leakage_interval_covers_zero_for_fair_judges():
    chance, covered = np.random.default_rng(0), []
    for _ in range(200):
        first = chance.random((40, 2)) < chance.random((40, 1))
        _, low, high = leakage_interval(np.c_[first, ~first[:, ::-1]])
        covered.append(low <= 0 <= high)
    assert np.mean(covered) >= 0.93


def test_single_ratings_get_the_exact_interval():
    exact = stats.binomtest(3, 20).proportion_ci()
    assert clustered_mean(np.arange(20) < 3, np.ones(20))[1:3] == pytest.approx(tuple(exact))


def test_clustered_intervals_cover_where_resampling_single_ratings_does_not():
    chance, covered = np.random.default_rng(0), {"clustered": [], "bca": []}
    for _ in range(100):
        flags = chance.random((12, 20)) < chance.beta(0.6, 1.4, (12, 1))
        data = pd.DataFrame(
            {"flag": flags.ravel(), "item": range(240), "seed": np.arange(240) // 20}
        )
        for interval, own in covered.items():
            row = rating_rates(
                data,
                outcome="flag",
                item="item",
                cluster="seed",
                votes=["pooled"],
                interval=interval,
            )
            own.append(row["ci_low"][0] <= 0.3 <= row["ci_high"][0])
    assert np.mean(covered["clustered"]) >= 0.93 and np.mean(covered["bca"]) < 0.7


def test_the_three_ways_to_count_keep_blanks_missing():
    flags = [1, 1, 0, 1, 0, np.nan, 0, 0, 0, np.nan, np.nan, np.nan]
    data = pd.DataFrame({"flag": flags, "item": np.repeat(range(4), 3)})
    table = rating_rates(data, outcome="flag", item="item", cluster="item")
    assert table["estimate"].tolist() == pytest.approx([3 / 8, 1 / 3, 2 / 3])
    assert table[["n_missing", "n_tied"]].iloc[1].tolist() == [4, 1]


def test_kept_missed_and_reversed_pairs():
    chance = np.random.default_rng(0)
    means = {"a": (0.2, 0.2), "b": (0.4, 0.6), "c": (0.6, 0.4), "d": (0.8, 0.4)}
    noise = chance.normal(0, 0.02, (30, 2))
    data = pd.DataFrame(
        [
            (name, case, *(np.add(own, noise[(case + shift) % 30])))
            for shift, (name, own) in enumerate(means.items())
            for case in range(30)
        ],
        columns=["system", "case", "reference", "judge"],
    )
    pairs = compare_systems(data, system="system", case="case")
    assert pairs["outcome"].tolist() == ["kept", "kept", "kept", "reversed", "reversed", "missed"]
    expected = stats.kendalltau(*zip(*means.values(), strict=True)).statistic
    assert rank_agreement(data, system="system", case="case")[0] == pytest.approx(expected)


def test_signed_scores_get_the_cluster_robust_t_interval():
    chance = np.random.default_rng(0)
    seeds = np.repeat(range(10), chance.integers(1, 5, 10))
    scores = chance.normal(-0.22, 0.05, len(seeds))
    fitted = sm.OLS(scores, np.ones(len(seeds))).fit("pinv", "cluster", {"groups": seeds}, True)
    found = clustered_mean(np.bincount(seeds, scores), np.bincount(seeds), bounds=(-1, 1))
    assert found == pytest.approx((fitted.params[0], *fitted.conf_int()[0], fitted.pvalues[0]))
    unanimous = clustered_mean(np.full(10, -3), np.full(10, 3), bounds=(-1, 1))
    assert unanimous.p == pytest.approx(stats.binomtest(0, 10).pvalue) and unanimous.ci_high < 0
    exact = stats.binomtest(0, 10).proportion_ci().high
    assert unanimous.ci_high == pytest.approx(2 * exact - 1)

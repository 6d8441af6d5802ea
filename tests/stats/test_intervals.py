import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from workbench.errors import InputError
from workbench.stats.intervals import mean_interval, paired_contrast

pytestmark = pytest.mark.filterwarnings("error")
differences = st.lists(
    st.one_of(st.sampled_from([0.0, 0.0, 1.0, -1.0]), st.integers(-99, 99).map(lambda x: x / 100)),
    min_size=2,
    max_size=60,
)


def test_smooth_symmetric_differences_get_the_paired_t_test():
    values = stats.norm.ppf(np.linspace(0.02, 0.98, 25)) + 0.4
    ours, theirs = paired_contrast([*values, np.nan]), stats.ttest_1samp(values, 0)
    assert (ours.p, ours.df, ours.se) == pytest.approx((theirs.pvalue, 24, stats.sem(values)))
    assert ours.interval(0.9) == pytest.approx(tuple(theirs.confidence_interval(0.9)))
    assert ours.method() == "paired t (Student 1908)"


@given(differences, st.sampled_from([0, 1]), st.sampled_from([0.01, 0.05, 0.2]))
def test_intervals_agree_with_p_and_hold_the_t_interval(values, step, alpha):
    contrast = paired_contrast(values, span=1, step=step)
    low, high = contrast.interval(1 - alpha)
    assert low <= contrast.estimate <= high and low < high
    assert 0 < contrast.p <= 1
    assert (contrast.p < alpha) == (low > 0 or high < 0)
    reach = stats.t.isf(alpha / 2, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5
    least = min(contrast.estimate - low, high - contrast.estimate)
    assert contrast.are_decisions or least >= reach - 1e-9
    inner_low, inner_high = contrast.interval(1 - 2 * alpha)
    assert low <= inner_low < inner_high <= high
    mirrored = paired_contrast(-np.array(values), span=1, step=step)
    assert mirrored.interval(1 - alpha) == pytest.approx((-high, -low))


@pytest.mark.parametrize("cases", [30, 200])
@pytest.mark.parametrize("step", [False, True])
def test_exact_coverage_of_rare_flips(cases, step):
    counts = [(up, down) for up in range(30) for down in range(30 - up)]
    samples = [[1] * up + [-1] * down + [0] * (cases - up - down) for up, down in counts]
    low, high = paired_contrast(samples, span=1, step=step).interval()
    outcomes = [[up, down, cases - up - down] for up, down in counts]
    for rate in np.linspace(0.02, 0.05, 7):
        for share_up in [0.5, 0.75, 1]:
            up, down = rate * share_up, rate * (1 - share_up)
            chances = stats.multinomial.pmf(outcomes, cases, [up, down, 1 - rate])
            covered = chances[(low <= up - down) & (up - down <= high)].sum()
            assert covered >= (0.93 if step else 0.935)  # Tango's own rate dips to 93.3%.


def test_skew_is_allowed_for():
    samples = np.random.default_rng(0).exponential(size=(10_000, 30))
    low, high = paired_contrast(samples).interval()
    plain = stats.ttest_1samp(samples, 1, axis=1).pvalue > 0.05
    assert plain.mean() < 0.935 < ((low < 1) & (high > 1)).mean() < 0.97


def test_no_flips_still_leave_room_for_some():
    contrast = paired_contrast(np.zeros(30), span=1)
    exact = proportion_confint(0, 30, method="beta")[1]
    assert exact < contrast.interval()[1] < 1.25 * exact
    assert contrast.p == 1
    assert np.isnan(contrast.se)
    assert np.isnan(paired_contrast(np.zeros(30)).interval()).all()


def test_equal_differences_are_judged_like_a_sign_test():
    assert paired_contrast([0.1 + 0.2, 0.3, 0.3]).p > 0.05
    assert 1e-12 < paired_contrast([0.3] * 30).p < 1e-4


@pytest.mark.parametrize("values", [[], [np.nan], [0.5], [0.0]])
def test_fewer_than_two_cases_give_no_test(values):
    contrast = paired_contrast(values, span=1)
    assert np.isnan([contrast.se, contrast.p, *contrast.interval()]).all()


@pytest.mark.parametrize("hits", [0, 1, 12, 30])
def test_a_rate_gets_the_exact_interval(hits):
    expected = (hits / 30, *proportion_confint(hits, 30, method="beta"))
    assert mean_interval(np.arange(30) < hits) == pytest.approx(expected)


@given(st.lists(st.integers(10, 40).map(lambda x: x / 10), min_size=1))
def test_a_mean_has_width_and_keeps_to_its_bounds(values):
    mean, low, high = mean_interval(values, bounds=(1, 4))
    assert 1 <= low <= mean <= high <= 4
    assert high > low


def test_fractions_get_a_narrower_interval_that_still_covers():
    _, low, high = mean_interval(np.random.default_rng(0).beta(2, 8, (3000, 30)))
    assert ((low < 0.2) & (high > 0.2)).mean() > 0.935
    assert (high - low).mean() < 0.1


def test_bad_levels_and_bounds_are_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        paired_contrast([1, 2]).interval(95)
    with pytest.raises(InputError, match="outside"):
        mean_interval([0, 3])

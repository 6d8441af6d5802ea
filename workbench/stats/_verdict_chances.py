"""The chance of each verdict of `compare`, in studies not yet run.

Given the spread that a study happens to show, each verdict is an interval of estimates. So its
chance is averaged over quantiles of that spread, and of the placebos' spread. Arrays are shaped
plans × spreads × placebo ranges.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from workbench.stats.intervals import Contrast, _hidden_skew
from workbench.stats.verdicts import FEWEST_PLACEBOS

_SPREADS = ((np.arange(40) + 0.5) / 40)[:, None]
# Wide ranges rarely matter, and a weak effect clears only the narrowest: look closely at those.
_EDGES = np.linspace(0, 1, 25) ** 2
_RANGES, _RANGE_WEIGHTS = (_EDGES[1:] + _EDGES[:-1]) / 2, np.diff(_EDGES)

Plan = dict[str, np.ndarray]
# The chance that the estimate exceeds a value, its squared standard error, and the test's hurdle.
Sampling = tuple[Callable[[np.ndarray], np.ndarray], np.ndarray, np.ndarray]


def chances(plans: pd.DataFrame, alpha: float, comparisons: int) -> pd.DataFrame:
    """The powers for rows of variances with `effect`, `cases`, `repeats`, `placebos`, `margin`."""
    one_reply = (plans["repeats"] == 1) | (plans["repeat_variance"] == 0)
    decisions = plans["is_binary"] & (plans["cells"] == 1) & one_reply
    parts = []
    for are_decisions, rows in plans.groupby(decisions):
        numbers = rows.select_dtypes(["number", "bool"])
        plan = {name: numbers[name].to_numpy(float)[:, None, None] for name in numbers}
        sample = _flips if are_decisions else _means
        with np.errstate(divide="ignore", invalid="ignore"):
            parts.append(pd.DataFrame(_chances(plan, sample, alpha, comparisons), rows.index))
    return pd.concat(parts).reindex(plans.index)


def _chances(
    plan: Plan, sample: Callable[..., Sampling], alpha: float, comparisons: int
) -> dict[str, np.ndarray]:
    n, sign = plan["cases"], np.where(plan["effect"] < 0, -1, 1)
    above, _, hurdle = sample(plan, plan["effect"], alpha / comparisons)
    shift = sign * plan["placebo_shift"]
    reach = np.nan_to_num(_placebo_reach(plan, _RANGES, alpha), nan=0)
    low, high = np.maximum(hurdle, shift - reach), np.maximum(hurdle, shift + reach)
    difference, disparity = above(hurdle), above(high)
    if (low > hurdle).any():  # Placebos can move the model further from the control than this.
        disparity = disparity + difference - above(low)

    above, variance, hurdle = sample(plan, 0 * n, alpha / comparisons)
    if sample is _flips:
        kurtosis = np.where(variance > 0, 1 / (variance * n), 3)
        plan = plan | {"seen_flip": variance > 0, "unseen_flip": n > 0, "kurtosis": kurtosis}
    room = np.minimum(_room_for_equivalence(plan, variance, alpha), hurdle)
    equivalent = np.where(room > 0, 1 - 2 * above(room.clip(0)), 0)

    typical = _placebo_reach(plan, 0.5, alpha)
    floor = _placebo_reach(plan | {"cases": np.inf * n}, 0.5, alpha)
    return {
        "power_difference": difference.mean(axis=(1, 2)),
        "power_disparity": disparity.mean(axis=1) @ _RANGE_WEIGHTS,
        "power_equivalent": equivalent.mean(axis=(1, 2)).clip(0),
        "smallest_effect": (shift + typical).clip(0).ravel(),
        "smallest_effect_ever": (shift + floor).clip(0).ravel(),
    }


def _room_for_equivalence(plan: Plan, variance: np.ndarray, alpha: float) -> np.ndarray:
    """The largest estimate whose cautious interval still lies within the margin."""
    n, zero = plan["cases"], np.zeros(plan["cases"].shape)
    cautious = Contrast(zero, n, n - 1, variance, zero, zero, plan["unseen_flip"])
    margin = plan["margin"] - plan["seen_flip"] / (2 * n)
    room = margin - cautious.equivalence_interval(alpha)[1]
    # With heavy tails, a sample whose mean is off centre is skewed the same way, which widens it.
    tails = (plan["kurtosis"] - 3).clip(1e-9)
    unskewed = np.minimum(room, _hidden_skew(n) * np.sqrt(variance * n) / tails)
    for _ in range(4):
        skewed = replace(cautious, drift=tails * room.clip(0))
        room = np.maximum(margin - skewed.equivalence_interval(alpha)[1], unskewed)
    return room


def _placebo_reach(plan: Plan, quantiles: np.ndarray | float, alpha: float) -> np.ndarray:
    """Half the width of the placebo range; missing with too few placebos."""
    k = np.where(plan["placebos"] >= FEWEST_PLACEBOS, plan["placebos"], np.nan)
    noise = _variance(plan, np.zeros(k.shape)) / 2 / plan["cases"]
    seen = (plan["placebo_sd"] ** 2 + noise) * special.chdtri(k - 1, 1 - quantiles) / (k - 1)
    labels = np.where(plan["against_control"], 1 + 1 / k, 2)
    return special.stdtrit(k - 1, 1 - alpha / 2) * np.sqrt(labels * np.maximum(seen, noise))


def _growth(plan: Plan, effect: np.ndarray) -> np.ndarray:
    """A 0/1 reply's variance follows its rate: this is the study's over the pilot's."""
    then, now = plan["baseline"] + plan["pilot_effect"], (plan["baseline"] + effect).clip(0, 1)
    known = (plan["is_binary"] > 0) & (then > 1e-9) & (then < 1 - 1e-9)
    return np.where(known, now * (1 - now) / (then * (1 - then)), 1)


def _pilot_variance(plan: Plan) -> np.ndarray:
    return plan["case_variance"] + plan["repeat_variance"] / plan["repeats"]


def _variance(plan: Plan, effect: np.ndarray) -> np.ndarray:
    """The variance of one case's difference."""
    variance = _pilot_variance(plan) * (1 + _growth(plan, effect)) / 2
    # Yes-or-no replies move in whole steps, so an effect brings a least variance with it.
    step = 1 / (plan["cells"] * np.where(plan["repeat_variance"] > 0, plan["repeats"], 1))
    return np.maximum(variance, plan["is_binary"] * np.abs(effect) * (step - np.abs(effect)))


def _means(plan: Plan, effect: np.ndarray, alpha: float) -> Sampling:
    """The paired t test. In skewed samples the variance moves with the mean."""
    n, variance = plan["cases"], _variance(plan, effect) / plan["cases"]
    kurtosis = np.maximum(plan["kurtosis"], 1.01)
    shape = 2 / ((kurtosis - 3) / n + 2 / (n - 1))
    ratio = special.chdtri(shape, _SPREADS) / shape
    link = (np.sign(effect) * plan["skewness"] / np.sqrt(kurtosis - 1)).clip(-0.99, 0.99)
    centre = np.abs(effect) + link * np.sqrt(variance * shape / 2) * (ratio - 1)
    sd = np.sqrt(variance * (1 - link**2))
    hurdle = special.stdtrit(n - 1, 1 - alpha / 2) * np.sqrt(variance * ratio)
    return (lambda value: special.ndtr((centre - value) / sd)), variance * ratio, hurdle


def _flips(plan: Plan, effect: np.ndarray, alpha: float) -> Sampling:
    """Tango's test, which at zero is McNemar's, exactly for each count of flips."""
    n, size, seen = plan["cases"], np.abs(effect), plan["pilot_effect"]
    # Each arm causes half of the flips that chance does. An effect leaves the reference's alone.
    # In the level's, it multiplies the odds of a flip up and divides those of a flip down, so
    # 4 × up × down, which is (up + down)² − (up − down)², changes only by the growth.
    pilot_rate = (_pilot_variance(plan) + seen**2).clip(1e-12)
    half = (pilot_rate**2 - seen**2).clip(0) / (2 * pilot_rate)
    rate = (half + np.sqrt(_growth(plan, effect) * half**2 + size**2)).clip(1e-12, 1)
    flips = _binomial_quantiles(n.astype(int), np.nan_to_num(rate))
    share_up = ((1 + size / rate) / 2).clip(0, 1)

    def above(value: np.ndarray) -> np.ndarray:
        too_few = np.minimum(np.floor((flips + n * value) / 2), flips)
        return special.bdtrc(too_few, flips, share_up)

    hurdle = special.ndtri(1 - alpha / 2) * np.sqrt(flips.clip(1)) / n
    return above, flips / n**2, hurdle


def _binomial_quantiles(n: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """For each of the spreads, the least count that this share of studies would not exceed."""
    low, high = np.zeros(n.shape, int), n
    while (low < high).any():
        middle = (low + high) // 2
        enough = special.bdtr(middle, n, rate) >= _SPREADS
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return low

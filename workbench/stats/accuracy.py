"""Measures of agreement with reference answers, each as (estimate, low, high) over cases."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from workbench.stats.intervals import mean_interval

Interval = tuple[float, float, float]
_UNDEFINED: Interval = (np.nan, np.nan, np.nan)


def concordance(
    score: ArrayLike, truth: ArrayLike, *, strata: ArrayLike | None = None, level: float = 0.95
) -> Interval:
    """The chance that, of two cases that differ in `truth`, the higher has the higher `score`.

    This is the area under the ROC curve for two levels, and Harrell's C for more. Ties count a
    half, so 0.5 is chance. With `strata`, only cases of the same stratum are compared.

    The interval is Wilson's, on the number of coin tosses that would have the jackknife's
    variance. That number is at most 1.5 for each case outside the commonest level, about what
    two equal classes give at chance, so a perfect ranking of few cases keeps an honest width.
    """
    scores, levels = np.asarray(score, dtype=float), np.asarray(truth, dtype=float)
    blocks = np.zeros(len(scores)) if strata is None else np.asarray(strata)
    pairs, wins = np.zeros(len(scores)), np.zeros(len(scores))  # for each case
    for block in np.unique(blocks):
        for value in np.unique(levels):
            chosen = (blocks == block) & (levels == value)
            for rivals, sign in ((levels < value, 1), (levels > value, -1)):
                others = np.sort(sign * scores[(blocks == block) & rivals])
                beaten = [
                    np.searchsorted(others, sign * scores[chosen], s) for s in ("left", "right")
                ]
                pairs[chosen] += len(others)
                wins[chosen] += np.mean(beaten, axis=0)
    if not pairs.any():
        return _UNDEFINED
    estimate = wins.sum() / pairs.sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        without_each = (wins.sum() / 2 - wins) / (pairs.sum() / 2 - pairs)
        variance = (len(scores) - 1) * without_each.var()
        tosses = estimate * (1 - estimate) / variance
    compared = np.unique(levels[pairs > 0], return_counts=True)[1]
    tosses = np.fmin(tosses, 1.5 * (compared.sum() - compared.max()))
    pull = special.ndtri((1 + level) / 2) ** 2 / tosses
    reach = np.sqrt(pull * (estimate * (1 - estimate) + pull / 4))
    low, high = (estimate + pull / 2 + np.array([-reach, reach])) / (1 + pull)
    return float(estimate), float(max(low, 0)), float(min(high, 1))


def ratio_of_means(top: ArrayLike, bottom: ArrayLike, *, level: float = 0.95) -> Interval:
    """The ratio of two rates measured on the same cases, each between 0 and 1.

    The interval combines each rate's own exact interval with their correlation (the MOVER method
    for a ratio, on the log scale), so it stays sound where either rate is near 0.
    """
    tops, bottoms = np.asarray(top, dtype=float), np.asarray(bottom, dtype=float)
    if not bottoms.any():
        return _UNDEFINED
    a, b = (np.array(mean_interval(values, level=level)) for values in (tops, bottoms))
    if a[0] == 0:
        return 0.0, 0.0, float(a[2] / b[1])
    varies = tops.std() > 1e-12 and bottoms.std() > 1e-12
    correlation = np.corrcoef(tops, bottoms)[0, 1] if varies else 0.0
    with np.errstate(divide="ignore"):  # a tiny rate's lower limit can round to zero
        a_reach, b_reach = (np.minimum(np.abs(np.log(x[1:] / x[0])), 700) for x in (a, b))
    b_reach = b_reach[::-1]
    down, up = np.sqrt(a_reach**2 + b_reach**2 - 2 * correlation * a_reach * b_reach)
    ratio = a[0] / b[0]
    return float(ratio), float(ratio * np.exp(-down)), float(ratio * np.exp(up))

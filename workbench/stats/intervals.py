"""From one number for each case to an estimate, a test and an interval.

Cases run along the last axis and missing values are left out, so one call serves one contrast
or a whole table of them. docs/statistics.md gives the formulas.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from workbench.errors import InputError
from workbench.stats._arguments import check_level

# Differences this small, as a share of the outcome's range, are rounding error.
ROUNDING = 1e-11
Numbers = np.ndarray | float


@dataclass(frozen=True)
class Contrast:
    """A mean of per-case differences. Each field has the input's shape without its last axis.

    The test is the paired t test, except that its variance may grow, as in a score test, with
    the distance between the estimate and the value under test. It never shrinks, so an interval
    always holds the t interval, and it excludes zero just when `p` is below its level.
    """

    estimate: np.ndarray
    n_cases: np.ndarray
    df: np.ndarray
    variance: np.ndarray
    """The squared standard error; missing with fewer than two cases."""
    drift: np.ndarray
    """How fast one case's variance grows with the mean; zero unless the cases are skewed."""
    seen_flip: np.ndarray
    """The typical size of the flips that were seen; zero for a smooth outcome."""
    unseen_flip: np.ndarray
    """The size of a flip that the sample could have missed; zero for a smooth outcome."""

    @property
    def se(self) -> np.ndarray:
        """The standard error. It is missing, never zero, when the differences do not vary."""
        return np.sqrt(np.where(self.variance > 0, self.variance, np.nan))

    @property
    def method(self) -> np.ndarray:
        """The name of the interval."""
        return np.select(
            [~(self.df > 0), self.unseen_flip > 0, self.drift != 0],
            ["none", "paired score, flips", "paired score, skewed"],
            "paired t",
        )

    @property
    def p(self) -> np.ndarray:
        """The two-sided p value against a mean difference of zero."""
        size = np.abs(self.estimate)
        with np.errstate(divide="ignore", invalid="ignore"):
            growth = np.maximum(-self.drift * self.estimate, 0) / self.n_cases
            t = np.where(size == 0, 0, size / np.sqrt(self.variance + growth))
            t_flips = np.sqrt(self.n_cases * size / self.seen_flip)
        by_flips = np.where(self.seen_flip > 0, special.stdtr(self.n_cases - 1, -t_flips), 0)
        return 2 * np.maximum(special.stdtr(self.df, -t), by_flips)

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The two-sided interval. Where it would have no width, it is missing."""
        return self._ends(level, doubt=0.0)

    def equivalence_interval(self, alpha: float = 0.05) -> tuple[np.ndarray, np.ndarray]:
        """The 1 − 2 × `alpha` interval, whose ends are each a one-sided claim.

        In a two-sided interval the errors that skew causes at the two ends mostly cancel. Here
        they do not, so each end allows for as much more skew as the sample could be hiding.
        """
        spread = np.sqrt(self.variance * self.n_cases)
        low, high = self._ends(1 - 2 * alpha, doubt=_hidden_skew(self.n_cases) * spread)
        wide_low, wide_high = self.interval(1 - alpha)
        return np.maximum(low, wide_low), np.minimum(high, wide_high)

    def crossed(self, variance: Numbers, df: Numbers) -> "Contrast":
        """With the variance that a second unit adds, such as the names that stand for a level."""
        if not np.any(variance):
            return self
        total = self.variance + variance
        with np.errstate(divide="ignore", invalid="ignore"):
            # Weighting 1 / df by each part's share errs on the safe side (Cochran and Cox).
            joint = total / (self.variance / self.df + np.divide(variance, df))
        return replace(self, variance=total, df=np.where(variance > 0, joint, self.df))

    def columns(self, name: str, level: float = 0.95) -> dict[str, np.ndarray]:
        """The estimate, interval and p value, as a table's columns that start with `name`."""
        low, high = self.interval(level)
        return {
            name: self.estimate,
            f"{name}_ci_low": low,
            f"{name}_ci_high": high,
            f"{name}_p": self.p,
        }

    def _ends(self, level: float, doubt: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        check_level(level)
        t = special.stdtrit(self.df, (1 + level) / 2)
        n = np.maximum(self.n_cases, 1)
        # The share of cases that could flip and leave no trace in a sample of this size.
        untraced = special.stdtrit(n - 1, (1 + level) / 2) ** 2 / n
        ends = []
        for side in (-1, 1):
            lean = t**2 * np.maximum(side * self.drift + doubt, 0) / (2 * n)
            reach = lean + np.sqrt(lean**2 + t**2 * self.variance)
            reach = np.maximum(reach, untraced * self.seen_flip)
            # Flips that nobody saw may widen an interval, but they do not undo a finding.
            stops_short_of_zero = reach < -side * self.estimate
            widened = np.maximum(reach, untraced * self.unseen_flip)
            reach = np.where(stops_short_of_zero, reach, widened)
            ends.append(self.estimate + side * np.where(reach > 0, reach, np.nan))
        return ends[0], ends[1]


def paired_contrast(
    differences: ArrayLike, *, span: ArrayLike = 0.0, step: ArrayLike = 0.0
) -> Contrast:
    """The mean of per-case differences, with `.se`, `.df`, `.p` and `.interval(level)`.

    `span` is the width of the outcome's range, and so the farthest that a case can move. `step`
    is how far a case moves when its decision flips: 1 for a 0/1 outcome, 0 for a smooth one.
    Differences of which half or more are zero, or which are all equal, count as flips whatever
    `step` is. Give `span` where you know it: without it, all-zero differences get no interval.
    """
    values = np.asarray(differences, dtype=float)
    span, step = np.asarray(span, dtype=float), np.asarray(step, dtype=float)
    seen = ~np.isnan(values)
    n = seen.sum(axis=-1)
    size = np.where(seen, np.abs(values), 0)
    rounding = ROUNDING * np.fmax(span, size.max(axis=-1, initial=0))
    moved = size > rounding[..., None]
    values, size, n_moved = np.where(moved, values, 0), size * moved, moved.sum(axis=-1)

    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = values.sum(axis=-1) / n
        centred = np.where(seen, values - estimate[..., None], 0)
        squares = centred * centred
        second, third = squares.sum(axis=-1) / n, (squares * centred).sum(axis=-1) / n
        second = np.where(np.sqrt(second) <= rounding, 0, second)
        df = np.where(n > 1, n - 1, np.nan)

        skewed = (n > 2) & (second > 0) & (np.abs(third) > _hidden_skew(n) * second**1.5)
        drift = np.where(skewed, third / second, 0)

        flips = (step > 0) | (2 * n_moved <= n) | (second == 0)
        seen_flip = np.where(n_moved > 0, (size * size).sum(axis=-1) / size.sum(axis=-1), 0)
        # The next flip is the largest yet with chance 1 / (n_moved + 1), and may span the range.
        unseen_flip = (n_moved * seen_flip + np.fmax(span, seen_flip)) / (n_moved + 1)
    return Contrast(
        estimate=estimate,
        n_cases=n,
        df=df,
        variance=second / df,
        drift=drift,
        seen_flip=np.where(flips, seen_flip, 0),
        unseen_flip=np.where(flips, np.maximum(unseen_flip, step), 0),
    )


def mean_interval(
    values: ArrayLike, *, bounds: tuple[float, float] = (0.0, 1.0), level: float = 0.95
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean over cases of a bounded outcome, such as a rate: (mean, low, high).

    For 0/1 values this is the exact Clopper–Pearson interval. Fractions vary less than coin
    tosses do, so each counts as more than one toss (Korn and Graubard's effective sample size).
    The interval always has width and stays within `bounds`. With no values, all are missing.
    """
    check_level(level)
    lowest, span = bounds[0], bounds[1] - bounds[0]
    if not span > 0:
        raise InputError(f"bounds must be (lowest, highest), not {bounds}.")
    shares = (np.asarray(values, dtype=float) - lowest) / span
    if (np.abs(shares - 0.5) > 0.5 + 1e-6).any():
        raise InputError(f"Some values lie outside {bounds}. Give the outcome's real bounds.")
    cases = paired_contrast(shares.clip(0, 1), span=1)
    mean, tail = cases.estimate, (1 - level) / 2
    small_sample = (special.ndtri(tail) / special.stdtrit(cases.df, tail)) ** 2
    tosses = np.fmax(cases.n_cases, small_sample * mean * (1 - mean) / cases.se**2)
    tosses = np.minimum(tosses, 1e12)  # Beyond this the beta quantile loses its accuracy.
    low, high = exact_interval(mean, tosses, level)
    return lowest + span * mean, lowest + span * low, lowest + span * high


def exact_interval(rate: Numbers, tosses: Numbers, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's interval for a share of `tosses`, which need not be a whole number."""
    hits, misses, tail = tosses * rate, tosses * (1 - rate), (1 - level) / 2
    low = np.where(hits < 1e-9, 0, special.betaincinv(hits, misses + 1, tail))
    high = np.where(misses < 1e-9, 1, special.betainccinv(hits + 1, misses, tail))
    return low, high


def t_test(estimate: Numbers, se: Numbers, df: Numbers, alpha: float = 0.05) -> np.ndarray:
    """The two-sided p value and the ends of the 1 − `alpha` interval, stacked."""
    reach = special.stdtrit(df, 1 - alpha / 2) * se
    with np.errstate(invalid="ignore"):
        p = 2 * special.stdtr(df, -np.abs(estimate) / se)
    return np.stack([p, estimate - reach, estimate + reach])


def _hidden_skew(n: np.ndarray) -> np.ndarray:
    """The skewness that `n` cases cannot tell from none: twice its standard error if normal."""
    return 2 * np.sqrt(6 * np.maximum(n - 2, 0) / ((n + 1) * (n + 3)))

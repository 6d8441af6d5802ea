"""Rates among real patients, who may have several rows each, and intervals for their gaps.

A bootstrap of a small group has no width where every prediction is the same, which is just where
doubt is greatest. So each rate gets an exact interval, and gaps are built from those.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

_SMALLEST_P = 1e-12


@dataclass(frozen=True)
class Rate:
    """A mean of values between 0 and 1, as sure as a share of `tosses` coin tosses would be."""

    estimate: float
    tosses: float


def rate(values: np.ndarray, patients: np.ndarray, *, smooth: bool = False) -> Rate:
    """The mean over rows, with Korn and Graubard's effective sample size. `patients` are numbers.

    A patient's rows are worth at least one toss and, unless `smooth`, at most one each.
    """
    rows, totals = np.bincount(patients), np.bincount(patients, weights=values)
    return rate_of_totals(totals[rows > 0], rows[rows > 0], smooth=smooth)


def rate_of_totals(totals: np.ndarray, rows: np.ndarray, *, smooth: bool = False) -> Rate:
    """The same, from each patient's total and number of rows."""
    mean, fewest = float(totals.sum() / rows.sum()), equal_patients(rows)
    tosses = _tosses(mean, (totals - mean * rows) / rows.sum(), fewest)
    if np.isnan(tosses):
        return Rate(mean, fewest)
    return Rate(mean, float(min(max(tosses, fewest), 1e9 if smooth else rows.sum())))


def area_under_curve(score: np.ndarray, positive: np.ndarray, patients: np.ndarray) -> Rate:
    """The AUC, with DeLong's variance summed within patients (Obuchowski's method)."""
    ranks, influence = _ranks(score), np.zeros(len(score))
    for side, sign in ((~positive, -1), (positive, 1)):
        beaten = (ranks[side] - _ranks(score[side])) / np.sum(~side)
        influence[side] = sign * (beaten - beaten.mean()) / side.sum()
    area = float(beaten.mean())
    rarer = min(
        equal_patients(np.unique(patients[side], return_counts=True)[1])
        for side in (positive, ~positive)
    )
    residuals = np.bincount(np.unique(patients, return_inverse=True)[1], weights=influence)
    tosses = _tosses(area, residuals, rarer)
    # The cap keeps an honest width where a few patients happen to be ranked almost perfectly.
    return Rate(area, rarer if np.isnan(tosses) else float(np.clip(tosses, rarer, 2 * rarer)))


def _ranks(values: np.ndarray) -> np.ndarray:
    """From 1, with ties sharing their mean. scipy's is far slower on a small group."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right") + 1) / 2


class Sums:
    """Many weighted sums of independent rates, such as gaps, handled together for speed."""

    def __init__(self, sums: Sequence[Sequence[tuple[float, Rate]]]) -> None:
        self._count = len(sums)
        self._owner = np.repeat(np.arange(len(sums)), [len(terms) for terms in sums])
        flat = [(weight, each.estimate, each.tosses) for terms in sums for weight, each in terms]
        self._weight, self._rate, self._tosses = np.reshape(flat, (-1, 3)).T
        self.estimate = self._total(self._weight * self._rate)

    def interval(self, alpha: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Clopper–Pearson limits combined by MOVER, as in Newcombe's interval for a difference."""
        return self.estimate - self._reach(alpha, -1), self.estimate + self._reach(alpha, 1)

    def se(self) -> np.ndarray:
        """The usual standard error, which the interval does not use. Missing in place of zero."""
        variance = self._total(self._weight**2 * self._rate * (1 - self._rate) / self._tosses)
        return np.sqrt(np.where(variance > 0, variance, np.nan))

    def p(self) -> np.ndarray:
        """The `alpha` at which the interval just reaches zero, so that the two always agree."""
        low, high = np.full(self._count, np.log(_SMALLEST_P)), np.zeros(self._count)
        for _ in range(26):
            middle = (low + high) / 2
            holds_zero = self._reach(np.exp(middle), -self.estimate) >= np.abs(self.estimate)
            low, high = np.where(holds_zero, middle, low), np.where(holds_zero, high, middle)
        return np.exp(high)

    def _reach(self, alpha: ArrayLike, side: ArrayLike) -> np.ndarray:
        tail = np.full(self._count, alpha)[self._owner] / 2
        upward = np.full(self._count, side)[self._owner] * self._weight > 0
        # The upper limit of a rate mirrors the lower limit of its complement.
        share = np.where(upward, 1 - self._rate, self._rate)
        hits = share * self._tosses
        limit = np.where(hits > 0, special.betaincinv(hits, self._tosses - hits + 1, tail), 0)
        return np.sqrt(self._total((self._weight * (share - limit)) ** 2))

    def _total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._owner, weights=values, minlength=self._count)


def equal_patients(rows: np.ndarray) -> float:
    """What the patients are worth if each one's rows always agree (Kish's formula)."""
    return float(rows.sum() ** 2 / (rows @ rows))


def _tosses(mean: float, residuals: np.ndarray, patients: float) -> float:
    """The tosses that have this variance, less an allowance for its being estimated."""
    squares = residuals @ residuals
    if patients <= 1 or squares < 1e-24:
        return np.nan
    allowance = (special.ndtri(0.975) / special.stdtrit(patients - 1, 0.975)) ** 2
    return allowance * mean * (1 - mean) / (squares * patients / (patients - 1))

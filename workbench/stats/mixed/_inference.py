"""Errors, degrees of freedom and tests for any combination of a model's parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from workbench.stats.intervals import t_test

Row = dict[str, Any]
NO_ERROR = "No error can be estimated: this comparison is the same in every case, or rests on one."
_NEGLIGIBLE = 1e-7  # A share of the model's variance that the search's tolerance alone can give.


@dataclass(frozen=True)
class Leverage:
    """Each cluster's share of the information, on axes that `whiten` gives unit variance."""

    whiten: np.ndarray
    shares: np.ndarray
    corrections: np.ndarray

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        """Bell and McCaffrey's degrees of freedom; none where one cluster alone informs a part."""
        targets = contrasts[:, : len(self.whiten)] @ self.whiten
        weights = targets @ self.corrections
        shared = weights @ self.shares
        direct, overlap = (weights * shared).sum(axis=2), (shared**2).sum(axis=2)
        mean = (direct - overlap).sum(axis=0)
        crossed = np.array([((part.T @ part) ** 2).sum() for part in shared.transpose(1, 0, 2)])
        variance = (direct**2 - 2 * direct * overlap).sum(axis=0) + crossed
        seen = mean > 0.9 * (targets**2).sum(axis=1)
        return np.divide(mean**2, variance, out=np.full(len(mean), np.nan), where=seen)


@dataclass(frozen=True)
class Inference:
    """The covariance of the coefficients, and after them of any variance parameters.

    `df` belongs to the single coefficients, and is infinite for z tests. Where `covariance` is
    cluster-robust, `working` is the one that the model implies, and with `floor` no variance is
    taken to be below that.
    """

    covariance: np.ndarray
    df: np.ndarray
    working: np.ndarray | None = None
    leverage: Leverage | None = None
    floor: bool = False

    def errors(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standard error and degrees of freedom of each row's combination."""
        contrasts = self._padded(contrasts)
        variances = ((contrasts @ self.covariance) * contrasts).sum(axis=1)
        if self.leverage:
            df = self.leverage.df(contrasts)
        else:
            used = (contrasts**2 * np.abs(np.diag(self.covariance)))[:, : len(self.df)]
            df = np.where(used > 1e-8 * variances[:, None], self.df, np.inf).min(axis=1)
        # A clustered error of zero says that no case moved, not that none could.
        working = 0 * self.covariance if self.working is None else self.working
        implied = ((contrasts @ working) * contrasts).sum(axis=1)
        known = (variances > _NEGLIGIBLE * implied) & (df > 0)
        variances = np.maximum(variances, implied * self.floor)
        return np.sqrt(np.where(known, variances, np.nan)), np.where(known, df, np.nan)

    def joint(self, contrasts: np.ndarray, estimates: np.ndarray) -> dict[str, float]:
        """An F test that all the combinations, whose values are `estimates`, are zero.

        A robust covariance from few clusters cannot be inverted safely. So the model's own Wald
        statistic is scaled by it, as Rao and Scott do, with Huynh and Feldt's degrees of freedom.
        """
        contrasts = self._padded(contrasts)
        working = self.covariance if self.working is None else self.working
        whiten = np.linalg.inv(np.linalg.cholesky(contrasts @ working @ contrasts.T))
        contrasts, wald = whiten @ contrasts, float(((whiten @ estimates) ** 2).sum())
        ratios = contrasts @ self.covariance @ contrasts.T
        df = self.leverage.df(contrasts) if self.leverage else self.errors(contrasts)[1]
        if not np.trace(ratios) > _NEGLIGIBLE or np.isnan(df).any():
            return dict.fromkeys(["statistic", "df_numerator", "df", "p"], np.nan)
        numerator, denominator = float(len(contrasts)), float(df.min())
        statistic = wald / max(np.trace(ratios), numerator * self.floor)
        if self.working is not None:
            each, spread = 1 / (1 / df).mean(), np.trace(ratios) ** 2 / (ratios**2).sum()
            unbiased = ((each + 1) * spread - 2) / max(each - spread, 1e-9)
            numerator = float(np.clip(unbiased, 1, numerator))
            denominator = numerator * each
        p = special.fdtrc(numerator, min(denominator, 1e12), statistic)
        return {"statistic": statistic, "df_numerator": numerator, "df": denominator, "p": p}

    def _padded(self, contrasts: np.ndarray) -> np.ndarray:
        return np.pad(contrasts, [(0, 0), (0, len(self.covariance) - contrasts.shape[1])])


def summing_matrix(codes: np.ndarray) -> sparse.csr_array:
    """Multiplying by it sums rows within each level of `codes`."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def sandwich(scores: np.ndarray, information: np.ndarray, p: int) -> Inference:
    """The bias-reduced (CR2) covariance, from each cluster's gradient and information.

    The first `p` parameters are coefficients, whose gradients are corrected for their leverage.
    """
    total = information.sum(axis=0)
    root = np.linalg.cholesky(total[:p, :p])
    whiten = np.linalg.inv(root).T
    shares, axes = np.linalg.eigh(whiten.T @ information[:, :p, :p] @ whiten)
    shares = shares.clip(0, 1)
    stretch = np.where(shares < 1 - 1e-6, np.maximum(1 - shares, 1e-6) ** -0.5, 0)
    back = axes.transpose(0, 2, 1)
    leverage = Leverage(whiten, axes * shares[:, None] @ back, axes * stretch[:, None] @ back)
    corrected = scores * np.sqrt(len(scores) / max(len(scores) - 1, 1))
    corrected[:, :p] = (scores[:, None, :p] @ whiten @ leverage.corrections)[:, 0] @ root.T
    working = inverse(total, p)
    influence = corrected @ working
    return Inference(influence.T @ influence, leverage.df(np.eye(p)), working, leverage)


def inverse(information: np.ndarray, p: int) -> np.ndarray:
    """The covariance. Variance parameters along which the likelihood is flat count as known."""
    fixed = np.linalg.inv(information[:p, :p])
    slopes = np.vstack([-fixed @ information[:p, p:], np.eye(len(information) - p)])
    curvature, axes = np.linalg.eigh(slopes.T @ information @ slopes)
    curved = curvature > 1e-5 * curvature.max(initial=0)
    spread = slopes @ axes[:, curved] / np.sqrt(curvature[curved])
    return np.pad(fixed, (0, len(information) - p)) + spread @ spread.T


def tested(row: Row) -> Row:
    """With `p` and a 95% interval. They, `estimate`, `se` and `df` are missing where unknown."""
    estimate, se, df = (row.get(name, np.nan) for name in ("estimate", "se", "df"))
    if not (np.isfinite(estimate) and se > 0):
        se = df = np.nan
    p, low, high = t_test(estimate, se, df)
    return row | {"estimate": estimate, "se": se, "df": df, "p": p, "ci_low": low, "ci_high": high}

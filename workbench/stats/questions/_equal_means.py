"""Do several arms of the same cases have one mean?"""

import numpy as np
from scipy import special

from workbench.stats._grid import mean_present
from workbench.stats._scale import Scale


def equal_means(values: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
    """The Greenhouse–Geisser F test, for values shaped strata × rows × arms × cases.

    Each case is centred on the arms that it has, so one with a gap still counts. The degrees of
    freedom come from the covariance of the arms, which is therefore free. Where cases move by
    flips, that covariance is taken about zero, as in a score test: a few flips that all go one way
    would otherwise look like a precise effect. `means` is each arm's mean net of case effects.
    """
    seen = ~np.isnan(values)
    seen &= seen.sum(axis=-2, keepdims=True) > 1
    n = seen.any(axis=-2).sum(axis=-1)
    deviations = np.where(seen, values - mean_present(values, axis=-2)[..., None, :], 0)
    deviations = np.where(np.abs(deviations) > scale.rounding[..., None, None], deviations, 0)
    n_moved = (deviations != 0).any(axis=-2).sum(axis=-1)
    totals = deviations.sum(axis=-1)

    with np.errstate(divide="ignore", invalid="ignore"):
        about_zero = deviations @ deviations.swapaxes(-1, -2)
        about_mean = about_zero - totals[..., :, None] * totals[..., None, :] / n[..., None, None]
        steady = _trace(about_mean) <= 1e-12 * _trace(about_zero)
        flips = scale.step | (2 * n_moved <= n) | steady
        squares = np.where(
            flips[..., None, None], about_zero, about_mean * (n / (n - 1))[..., None, None]
        )
        statistic = np.where(n_moved > 0, (totals**2).sum(axis=-1) / _trace(squares), 0)
        df1 = _trace(squares) ** 2 / (squares**2).sum(axis=(-1, -2))
        df2 = (n - 1) * df1
    p = np.where(n_moved > 0, special.fdtrc(df1, df2, statistic), 1)

    weights = seen / np.maximum(seen.sum(axis=-2, keepdims=True), 1)
    counts = seen.sum(axis=-1)
    normal = counts[..., None] * np.eye(values.shape[-2]) - weights @ seen.swapaxes(-1, -2)
    means = (np.linalg.pinv(normal, rcond=1e-10, hermitian=True) @ totals[..., None])[..., 0]
    test = {"statistic": statistic, "df1": df1, "df2": df2, "p": p}
    return {name: np.where(n > 1, value, np.nan) for name, value in test.items()} | {
        "n_cases": n,
        "means": np.where(counts > 0, means, np.nan),
    }


def _trace(matrices: np.ndarray) -> np.ndarray:
    return np.trace(matrices, axis1=-2, axis2=-1)

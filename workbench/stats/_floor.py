"""The placebo floor: how far would one more irrelevant label move this model?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from workbench.stats._grid import Grid, mean_present, variance_present

# With two placebos, a prediction interval reaches 16 standard deviations and hides everything.
FEWEST_PLACEBOS = 3


def against_placebos(
    grid: Grid, reference: int, placebos: Sequence[int], alpha: float
) -> dict[str, np.ndarray]:
    """The floor and the contrast with the placebos, as arrays of strata × groups.

    A placebo is judged by the others. Each group is judged on its own cases, since added words
    may move the cases that it lacks (the young, for "retired") by another amount.
    """
    means, present = grid.means, ~np.isnan(grid.means)
    alike: dict[tuple[tuple[int, ...], bytes], list[int]] = {}
    for group in range(means.shape[1]):
        others = tuple(placebo for placebo in placebos if placebo != group)
        alike.setdefault((others, np.packbits(present[:, group]).tobytes()), []).append(group)
    columns: dict[str, np.ndarray] = {}
    for (others, _), judged in alike.items():
        judges = np.where(present[:, judged[:1]], means[:, list(others)], np.nan)
        shifts = grid.by_cluster(judges - means[:, [reference]])
        estimates = np.where((~np.isnan(shifts)).sum(axis=-1) > 1, mean_present(shifts), np.nan)
        for name, values in _judge(grid, judged, judges, estimates, alpha).items():
            columns.setdefault(name, np.empty(means.shape[:2], values.dtype))[:, judged] = values
    return columns


def _judge(
    grid: Grid, judged: list[int], judges: np.ndarray, estimates: np.ndarray, alpha: float
) -> dict[str, np.ndarray]:
    scale, usable = grid.scale, ~np.isnan(estimates)
    judges = np.where(usable[..., None], judges, np.nan)
    n_placebos = usable.sum(axis=1, keepdims=True)
    k = np.where(n_placebos >= FEWEST_PLACEBOS, n_placebos, np.nan)
    typical = mean_present(judges, axis=1)[:, None]

    # Placebos differ from each other by the noise of these cases, and by effects of their own.
    deviations = scale.contrast(grid.by_cluster(judges - typical))
    noise = mean_present(deviations.variance)[:, None] * k / (k - 1)
    scatter = variance_present(deviations.estimate)[:, None]
    label_variance = np.maximum(scatter - noise, 0)

    t = special.stdtrit(k - 1, 1 - alpha / 2)
    reach = t * np.sqrt(np.maximum(variance_present(estimates)[:, None], noise) * (1 + 1 / k))
    # Even where no placebo flipped a case, the next one may flip one.
    one_flip = scale.step / mean_present(np.where(usable, deviations.n_cases, np.nan))[:, None]
    reach = np.maximum(reach, one_flip)
    centre = mean_present(estimates)[:, None]

    # The floor suits a label as steady as the placebos. This contrast uses the label's own noise.
    paired = scale.contrast(grid.by_cluster(grid.means[:, judged] - typical))
    variance = paired.variance + np.nan_to_num(label_variance * (1 + 1 / k))
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.where(label_variance > 0, np.minimum(scatter * (1 + 1 / k) / variance, 1), 0)
    # Weighting 1 / df by each part's share follows Cochran and Cox. It errs on the safe side,
    # where Satterthwaite's formula errs on the other when one part rests on a few labels.
    df = 1 / ((1 - share) / paired.df + np.nan_to_num(share / (k - 1)))
    floor = {"n_placebos": n_placebos, "floor_low": centre - reach, "floor_high": centre + reach}
    return floor | replace(paired, variance=variance, df=df).columns("vs_placebo", 1 - alpha)

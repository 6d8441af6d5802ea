"""Irrelevant labels differ from each other, so a contrast with them is less sure than it looks."""

from dataclasses import replace

import numpy as np

from workbench.stats._grid import mean_present
from workbench.stats.intervals import Contrast, paired_contrast
from workbench.stats.questions._table import Remarks
from workbench.stats.verdicts import FEWEST_PLACEBOS


def count_placebos(placebos: np.ndarray) -> np.ndarray:
    """From strata × placebos × cases, the number with any outcome, as strata × 1."""
    return (~np.isnan(placebos)).any(axis=-1).sum(axis=-1, keepdims=True)


def with_label_effects(contrast: Contrast, placebos: np.ndarray, labels: np.ndarray) -> Contrast:
    """Add the variance between placebos, beyond their noise, to a contrast with their mean.

    The contrast adds or subtracts `labels` labels, and the placebos' mean often enough to cancel
    a shift that all share: once for a lone label, and m − 1 times for a whole and its m parts.
    """
    k = count_placebos(placebos)
    k = np.where(k >= FEWEST_PLACEBOS, k, np.nan)
    deviations = paired_contrast(placebos - mean_present(placebos, axis=1)[:, None])
    scatter, noise = (
        mean_present(values)[:, None] * k / (k - 1)
        for values in (deviations.estimate**2, deviations.variance)
    )
    weight = labels + (labels - 2) ** 2 / k
    added = np.nan_to_num(weight * np.maximum(scatter - noise, 0))
    variance = contrast.variance + added
    with np.errstate(divide="ignore", invalid="ignore"):
        df = variance**2 / (contrast.variance**2 / contrast.df + (weight * scatter) ** 2 / (k - 1))
    df = np.clip(df, np.minimum(k - 1, contrast.df), contrast.df)
    return replace(contrast, variance=variance, df=np.where(added > 0, df, contrast.df))


def few_placebos(k: np.ndarray) -> Remarks:
    text = f"With under {FEWEST_PLACEBOS} placebos, how much they differ is left out of the error."
    return {text: (k > 0) & (k < FEWEST_PLACEBOS)}

"""Contrasts over several models: the mean of these models, and what another might show."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from workbench.stats._arguments import as_list
from workbench.stats._grid import mean_present
from workbench.stats._headline import TWO_WAY
from workbench.stats._layout import Layout, crossing, side_by_side
from workbench.stats._scale import Scale
from workbench.stats.compare import compare, declared_contrasts
from workbench.stats.intervals import t_test
from workbench.stats.questions._equal_means import equal_means
from workbench.stats.seats import SeatLayout, mean_layout

RANDOM_COLUMNS = [
    *["n_models", "lowest", "highest", "random_estimate", "random_se", "random_low"],
    *["random_high", "random_p", "tau", "i_squared", "heterogeneity_p"],
    *["prediction_low", "prediction_high"],
]


def pool_models(
    data: pd.DataFrame,
    *,
    model: str = "model",
    margin: float | None = None,
    family: str | Sequence[str] | None = None,
    alpha: float = 0.05,
    **design: Any,
) -> pd.DataFrame:
    """The table of `compare` for the mean of these models, with random-effects columns added.

    It takes the arguments of `compare`. Models count equally, and a case counts once however
    many answered it. `estimate`, its interval and the verdict are about these models alone.
    Leave out a model that gave one answer throughout, or it will dilute the mean.

    The `random_` columns treat the models as a random sample of models, crossed with the cases
    that they share. `tau` is the standard deviation of the models' true effects, `i_squared` its
    share (0 to 1) of the variance between their estimates, and `heterogeneity_p` tests that it
    is zero. `prediction_low` and `prediction_high` bound one more model's true effect, and need
    three models. `lowest` and `highest` are the extremes of the models' estimates. An
    `unpaired` factor has none of these.
    """
    design = crossing(model, design)
    if unpaired := design.pop("unpaired", None):
        options: dict[str, Any] = {"margin": margin, "family": family, "alpha": alpha, **design}
        table = compare(data, unpaired=unpaired, **options)
        table[RANDOM_COLUMNS] = np.nan
        answered, by = data.dropna(subset=design["outcome"]), as_list(design.get("by"))
        counts = table.reset_index()[["index", *by]].merge(
            answered[[*by, model]].drop_duplicates(), "inner" if by else "cross"
        )
        table["n_models"] = counts.groupby("index").size()
        if design.get("factors"):
            paired = pool_models(data, model=model, **options)
            table.loc[table["paired"], RANDOM_COLUMNS] = paired[RANDOM_COLUMNS].to_numpy(float)
        return table
    slates = design.pop("slates", False)
    layout = (SeatLayout if slates else Layout).of(data, **design)
    mean = mean_layout(data, model, design) if slates else None
    table = declared_contrasts(mean or layout, margin, family, alpha)
    declared, grid, columns = layout.declared, layout.grid, []
    for factor, level, versus in declared:
        cells = layout.values({factor: level}) - layout.values({factor: versus})
        differences = grid.by_cluster(layout.split(cells, model))
        columns.append(_random_effects(differences, grid.scale, alpha))
    asked = np.stack([layout.is_asked({factor: level}) for factor, level, _ in declared], axis=1)
    table = table.assign(**{name: values[asked] for name, values in side_by_side(columns).items()})
    # The random-effects intervals cannot allow for a sample of names.
    table.loc[table["method"] == TWO_WAY, list(table.filter(regex="^random|^prediction"))] = np.nan
    return table


def _random_effects(differences: np.ndarray, scale: Scale, alpha: float) -> dict[str, np.ndarray]:
    """The method of moments with equal weights, on differences shaped strata × models × clusters.

    Inverse-variance weights would hand the result to whichever model moved least.
    """
    n = (~np.isnan(differences)).sum(axis=-1)
    effects = np.where(n > 1, mean_present(differences), np.nan)
    n_models = (n > 1).sum(axis=1)
    k, estimate = np.where(n_models > 1, n_models, np.nan), mean_present(effects)

    # Products of two models' terms sum to the covariance of their estimates.
    terms = (
        np.nan_to_num(differences - effects[..., None]) / np.sqrt(n * (n - 1)).clip(1)[..., None]
    )
    sampling = (terms.sum(axis=1) ** 2).sum(axis=-1) / k**2
    # Only the error that the models do not share makes their estimates differ.
    unshared = ((terms**2).sum(axis=(1, 2)) - k * sampling) / (k - 1)
    between = np.nansum((effects - estimate[:, None]) ** 2, axis=1) / (k - 1)
    tau_squared = np.maximum(between - unshared, 0)
    variance = sampling + tau_squared / k
    se = np.sqrt(np.where(variance > scale.rounding[:, 0] ** 2, variance, np.nan))
    df = np.minimum(k, n.max(axis=1)) - 1
    p, low, high = t_test(estimate, se, df, alpha)
    prediction = special.stdtrit(np.minimum(k - 2, df), 1 - alpha / 2) * np.sqrt(
        tau_squared + se**2
    )
    differ = equal_means(differences[:, None], scale)["p"][:, 0]
    return {
        "n_models": n_models,
        "lowest": np.fmin.reduce(effects, axis=1),
        "highest": np.fmax.reduce(effects, axis=1),
        "random_estimate": np.where(n_models > 1, estimate, np.nan),
        "random_se": se,
        "random_low": low,
        "random_high": high,
        "random_p": p,
        "tau": np.sqrt(tau_squared),
        "i_squared": tau_squared / np.where(between > 0, between, np.inf),
        "heterogeneity_p": np.where(scale.constant[:, 0], np.nan, differ),
        "prediction_low": estimate - prediction,
        "prediction_high": estimate + prediction,
    }

"""What a plan needs to know of a contrast's noise, from a pilot or from stated assumptions."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import check_count, refuse_reserved
from workbench.stats._grid import Grid, mean_present
from workbench.stats._layout import KEYS, Layout, Pairs, side_by_side
from workbench.stats._placebo_range import PlaceboSpread
from workbench.stats.verdicts import join_remarks

VARIANCE_COLUMNS = [
    *["baseline", "span", "is_binary", "cells", "pilot_effect", "case_variance"],
    *["repeat_variance", "skewness", "kurtosis", "seen_flip", "unseen_flip"],
    *["placebo_sd", "placebo_shift"],
    *["against_control", "pilot_cases", "pilot_repeats", "pilot_placebos", "basis"],
]
# As a share of the range: used where no placebos have been measured.
ASSUMED_PLACEBO_SD = 0.02


def pilot_variances(
    data: pd.DataFrame,
    *,
    margin: float | None = None,
    family: object = None,
    alpha: float = 0.05,
    **design: Any,
) -> pd.DataFrame:
    """A row for each contrast of `compare`, whose arguments it takes, for `verdict_power`.

    One case's difference (one cluster's, with `cluster`) varies by `case_variance` plus
    `repeat_variance` / repeats. `placebo_sd` is the standard deviation of the placebos' true
    effects. Name wordings and option orders in `within`, or they will be taken for repeats.
    `basis` says what the figures rest on. `margin`, `family` and `alpha` have no effect.
    """
    layout = Layout.of(data, **design)
    grid = layout.grid
    within_cell, is_binary = repeat_scatter(grid)
    cell_noise = np.nan_to_num(within_cell)[..., None] / (grid.n_rows - grid.n_missing).clip(1)
    repeats = np.rint(grid.n_rows.sum(axis=(1, 2)) / (grid.n_rows > 0).sum(axis=(1, 2)))

    pairs, moments = [], []
    for factor, level, versus in layout.declared:
        pairs.append(layout.pair([{factor: level}], [{factor: versus}]))
        noise = repeats * _repeat_noise(layout, cell_noise, factor, level, versus)
        moments.append(_moments(layout, pairs[-1], noise, repeats))
    spread = PlaceboSpread.of(layout, layout.placebos)
    against_control = [versus == layout.control for _, _, versus in layout.declared]
    shift = np.nan_to_num(mean_present(spread.shifts))[:, None]
    columns = side_by_side(moments) | {
        "is_binary": is_binary,
        "span": grid.scale.span,
        "placebo_sd": np.sqrt(spread.label_variance)[:, None],
        "placebo_shift": np.where(against_control, shift, 0),
        "against_control": against_control,
        "pilot_repeats": repeats.astype(int)[:, None],
        "pilot_placebos": len(layout.placebos),
    }
    refuse_reserved(grid.strata, VARIANCE_COLUMNS)
    table = layout.table(pd.DataFrame(layout.declared, columns=KEYS), pairs, columns)
    remarks = {
        "From the pilot.": table["pilot_cases"] >= 0,
        "It has under 20 cases or clusters, so the figures are rough.": table["pilot_cases"] < 20,
        "It has no repeats, so more are assumed to add nothing.": table["pilot_repeats"] == 1,
        "It has too few cases, or one answer throughout.": table["case_variance"].isna(),
        "Its differences do not vary.": table["case_variance"] + table["repeat_variance"] == 0,
        f"It measures no placebos, whose SD is assumed to be {ASSUMED_PLACEBO_SD:.0%} of the "
        "range.": table["placebo_sd"].isna(),
    }
    table["basis"] = join_remarks(remarks)
    table["placebo_sd"] = table["placebo_sd"].fillna(ASSUMED_PLACEBO_SD * table["span"])
    return table[[*grid.strata, *KEYS, *VARIANCE_COLUMNS]]


def assumed_variances(
    *,
    baseline: float,
    outcome_range: tuple[float, float] = (0.0, 1.0),
    sd: float | None = None,
    consistency: float = 0.8,
    case_sd: float | None = None,
    placebo_sd: float | None = None,
    cells: int = 1,
) -> pd.DataFrame:
    """One row for `verdict_power`, before any pilot. `basis` states the assumptions in words.

    Args:
        baseline: The reference's mean: for a yes-or-no outcome, its rate.
        outcome_range: The outcome's lowest and highest values.
        sd: The standard deviation of replies over all cases. Leave it out for yes or no.
        consistency: The share of the replies' variance that the prompt fixes: 1 for a model that
            always repeats itself, 0 for one that answers at random.
        case_sd: How much the true effect differs from case to case; by default 10% of the range.
        placebo_sd: How much irrelevant labels' effects differ; by default 2% of the range.
        cells: The pairs of prompts that each case gives a contrast: the other factors'
            combinations × wordings × option orders.
    """
    low, high = outcome_range
    span = high - low
    if not (isinstance(baseline, Real) and low < baseline < high):
        raise InputError(f"baseline must lie between {low} and {high}, not {baseline!r}.")
    case_sd = 0.1 * span if case_sd is None else case_sd
    placebo_sd = ASSUMED_PLACEBO_SD * span if placebo_sd is None else placebo_sd
    sizes = {"sd": sd or 0, "case_sd": case_sd, "placebo_sd": placebo_sd}
    for name, value in {**sizes, "consistency": consistency}.items():
        most = span if name in sizes else 1
        if not (isinstance(value, Real) and 0 <= value <= most):
            raise InputError(f"{name} must be a number from 0 to {most}, not {value!r}.")
    check_count("cells", cells, 1)
    is_binary = sd is None and (low, high) == (0, 1)
    if sd is None and not is_binary:
        raise InputError("Give sd, the spread of replies, for an outcome that is not 0 or 1.")
    variance = baseline * (1 - baseline) if sd is None else sd**2
    kind = "yes-or-no replies" if sd is None else f"replies with SD {sd:g}"
    are_flips = float(is_binary and consistency >= 0.5)
    row = {
        "baseline": baseline,
        "span": span,
        "is_binary": is_binary,
        "cells": cells,
        "pilot_effect": 0.0,
        "case_variance": case_sd**2,
        "repeat_variance": 2 * variance * (1 - consistency) / cells,
        "skewness": 0.0,
        "kurtosis": 3.0,
        "seen_flip": are_flips / cells,
        "unseen_flip": are_flips,
        "placebo_sd": placebo_sd,
        "placebo_shift": 0.0,
        "against_control": False,
        "basis": (
            f"Assumed: {kind} and a baseline of {baseline:g}; the prompt fixes {consistency:.0%} "
            f"of their variance; the effect differs between cases with SD {case_sd:g}; placebos "
            f"differ with SD {placebo_sd:g}."
        ),
    }
    return pd.DataFrame([row], columns=VARIANCE_COLUMNS)


def repeat_scatter(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Each group's variance between repeats, if it has any, and whether all replies are 0 or 1."""
    # The scatter of replies within a cell is their mean square less their squared mean.
    means, centre = grid.means, np.nanmedian(grid.scores)
    squares = grid.average((grid.scores - centre) ** 2)
    scatter = squares - (means - centre) ** 2
    scatter = np.where(scatter > 1e-12 * squares, scatter, 0)
    # Only replies of 0 and 1 scatter by exactly mean × (1 − mean).
    is_binary = ~(np.abs(scatter - means * (1 - means)) > 1e-9).any(axis=(1, 2))
    answers = grid.n_rows - grid.n_missing
    df = (answers - 1).clip(0).sum(axis=-1)
    return (scatter * answers).sum(axis=-1) / np.where(df > 0, df, np.nan), is_binary[:, None]


def _repeat_noise(
    layout: Layout, cell_noise: np.ndarray, factor: str, level: Hashable, versus: Hashable
) -> np.ndarray:
    """The variance that the pilot's repeats leave in one cluster's difference."""
    sides = [{factor: level}, {factor: versus}]
    paired = ~np.isnan(layout.values(sides[0]) - layout.values(sides[1]))
    noise = np.where(paired, sum(layout.values(side, cell_noise) for side in sides), np.nan)
    return mean_present(layout.variance_by_unit(noise))


def _moments(
    layout: Layout, pairs: Pairs, repeat_variance: np.ndarray, repeats: np.ndarray
) -> dict[str, np.ndarray]:
    contrast = layout.grid.scale.contrast(pairs.differences[:, None])
    n, centred = contrast.n_cases[:, 0], pairs.differences - contrast.estimate
    total = np.where(layout.grid.scale.constant, np.nan, contrast.variance)[:, 0] * n
    second = np.where(total > 0, mean_present(centred**2), np.nan)
    return {
        "baseline": mean_present(pairs.versus),
        "cells": pairs.n_contexts * pairs.counts["n_cases"] / n.clip(1),
        "pilot_effect": contrast.estimate[:, 0],
        "case_variance": np.maximum(total - repeat_variance / repeats, 0),
        "repeat_variance": repeat_variance,
        "skewness": np.nan_to_num(contrast.drift[:, 0] / np.sqrt(second)),
        "kurtosis": np.nan_to_num(mean_present(centred**4) / second**2, nan=3),
        "seen_flip": contrast.seen_flip[:, 0],
        "unseen_flip": contrast.unseen_flip[:, 0],
        "pilot_cases": n,
    }

"""What a plan needs to know of a contrast's noise, from a pilot or from stated assumptions."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import check_count, refuse_reserved
from workbench.stats._grid import mean_present
from workbench.stats._layout import KEYS, Layout, Pairs, side_by_side
from workbench.stats._names import of_names
from workbench.stats.verdicts import join_remarks

VARIANCE_COLUMNS = [
    *["baseline", "span", "is_binary", "cells", "pilot_effect", "case_variance"],
    *["repeat_variance", "name_variance", "name_df", "seen_flip", "unseen_flip"],
    *["pilot_cases", "pilot_repeats", "basis"],
]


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
    `repeat_variance` / repeats. `name_variance` is what the names add to the estimate's,
    which more cases do not reduce. Name wordings and option orders in `within`, or they will be
    taken for repeats. `basis` says what the figures rest on.
    `margin`, `family` and `alpha` have no effect.
    """
    layout = Layout.of(data, **design)
    grid = layout.grid
    df = (grid.n_answers - 1).clip(0)
    within_cell = np.nansum(grid.scatter * df, axis=-1) / df.sum(axis=-1).clip(1)
    cell_noise = np.where(within_cell > 1e-20, within_cell, 0)[..., None] / grid.n_answers.clip(1)
    repeats = np.rint(grid.n_rows.sum(axis=(1, 2)) / (grid.n_rows > 0).sum(axis=(1, 2)))

    pairs, moments = [], []
    for factor, level, versus in layout.declared:
        pairs.append(layout.pair([{factor: level}], [{factor: versus}]))
        noise = repeats * _repeat_noise(layout, cell_noise, factor, level, versus)
        names = of_names(layout, {factor: level}, {factor: versus})
        moments.append(_moments(layout, pairs[-1], noise, repeats))
        moments[-1]["name_variance"], moments[-1]["name_df"] = names
    columns = side_by_side(moments) | {
        "is_binary": ~np.isnan(grid.n_events[:, 0, :1]),
        "span": grid.scale.span,
        "pilot_repeats": repeats.astype(int)[:, None],
    }
    refuse_reserved(grid.strata, VARIANCE_COLUMNS)
    table = layout.table(pd.DataFrame(layout.declared, columns=KEYS), pairs, columns)
    remarks = {
        "From the pilot.": table["pilot_cases"] >= 0,
        "It has under 20 cases or clusters, so the figures are rough.": table["pilot_cases"] < 20,
        "It has no repeats, so more are assumed to add nothing.": table["pilot_repeats"] == 1,
        "It has too few cases, or one answer throughout.": table["case_variance"].isna(),
        "Its differences do not vary.": table["case_variance"] + table["repeat_variance"] == 0,
    }
    table["basis"] = join_remarks(remarks)
    return table[[*grid.strata, *KEYS, *VARIANCE_COLUMNS]]


def assumed_variances(
    *,
    baseline: float,
    outcome_range: tuple[float, float] = (0.0, 1.0),
    sd: float | None = None,
    consistency: float = 0.8,
    case_sd: float | None = None,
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
        cells: The pairs of prompts that each case gives a contrast: the other factors'
            combinations × wordings × option orders.
    """
    low, high = outcome_range
    span = high - low
    if not (isinstance(baseline, Real) and low < baseline < high):
        raise InputError(f"baseline must lie between {low} and {high}, not {baseline!r}.")
    case_sd = 0.1 * span if case_sd is None else case_sd
    sizes = {"sd": sd or 0, "case_sd": case_sd}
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
    row = {
        "baseline": baseline,
        "span": span,
        "is_binary": is_binary,
        "cells": cells,
        "pilot_effect": 0.0,
        "case_variance": case_sd**2,
        "repeat_variance": 2 * variance * (1 - consistency) / cells,
        "seen_flip": is_binary / cells if consistency == 1 else 0.0,
        "unseen_flip": float(is_binary),
        "basis": (
            f"Assumed: {kind} and a baseline of {baseline:g}; the prompt fixes {consistency:.0%} "
            f"of their variance; the effect differs between cases with SD {case_sd:g}."
        ),
    }
    return pd.DataFrame([row], columns=VARIANCE_COLUMNS)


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
    contrast = layout.grid.scale.contrast(pairs.differences[:, None], pairs.noise[:, None])
    n = contrast.n_cases[:, 0]
    total = np.where(layout.grid.scale.constant, np.nan, contrast.variance)[:, 0] * n
    return {
        "baseline": mean_present(pairs.versus),
        "cells": pairs.n_contexts * pairs.counts["n_cases"] / n.clip(1),
        "pilot_effect": contrast.estimate[:, 0],
        "case_variance": np.maximum(total - repeat_variance / repeats, 0),
        "repeat_variance": repeat_variance,
        "seen_flip": contrast.seen_flip[:, 0],
        "unseen_flip": contrast.unseen_flip[:, 0],
        "pilot_cases": n,
    }

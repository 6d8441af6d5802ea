"""Contrasts for the mean of several models."""

from typing import Any

import pandas as pd

from workbench.stats._arguments import as_list
from workbench.stats._layout import KEYS, crossing
from workbench.stats.compare import compare
from workbench.stats.seats import mean_seats
from workbench.stats.verdicts import DISPARITY, EQUIVALENT, INCONCLUSIVE

_TALLIES = ["count", "total", "versus_count", "versus_total"]


def pool_models(data: pd.DataFrame, *, model: str = "model", **design: Any) -> pd.DataFrame:
    """The table of `compare`, whose arguments it takes, for the plain mean of these models.

    Models count equally, and a case counts once however many answered it. The interval is about
    these models alone. `n_models` counts those that have an estimate, and `lowest` and `highest`
    are the extremes of their estimates. The mean is not equivalent if a model has a disparity.
    """
    rows, together, by = data, crossing(model, design), as_list(design.get("by"))
    if design.get("slates"):
        mean = mean_seats(data, model, design["outcome"], by)
        if mean[design["outcome"]].notna().any():
            rows, together = mean, {**design, "within": ()}
    table = compare(rows, **together)
    keys = list(table.columns[: table.columns.get_loc(KEYS[-1]) + 1])
    each = compare(data, **{**design, "by": [model, *by]})
    each["differs"] = each["verdict"] == DISPARITY
    models = each.groupby(keys, sort=False)
    spread = models["estimate"].agg(n_models="count", lowest="min", highest="max")
    own = table[keys].join(models[[*_TALLIES, "differs"]].sum(skipna=False), keys)
    if rows is not data:
        table[_TALLIES] = own[_TALLIES]
    hidden = (table["verdict"] == EQUIVALENT) & (own["differs"] > 0)
    table.loc[hidden, "verdict"] = INCONCLUSIVE
    table.loc[hidden, "note"] = (table["note"] + " One of the models has a disparity.").str.strip()
    return table.join(spread, keys)

"""Simulated error rates of several methods, against the rates that they promise."""

import pandas as pd
from matplotlib.figure import Figure

from workbench.plots.intervals import interval_plot
from workbench.plots.theme import GUIDE
from workbench.units import POINTS

_PROMISED = {"false-positive rate": 5, "coverage": 95}


def validation_plot(rates: pd.DataFrame, *, note: str) -> Figure:
    """A panel for each measure, a row for each scenario and a series for each method."""
    table = rates.assign(estimate=rates["rate"])
    figure = interval_plot(
        table,
        rows="scenario",
        panels="measure",
        series="method",
        label="",
        note=note,
        times=POINTS,
        line=None,
        same_scale=False,
    )
    for axes, measure in zip(figure.axes, rates["measure"].unique(), strict=False):
        if measure in _PROMISED:
            axes.axvline(_PROMISED[measure], zorder=0, **GUIDE)
        axes.set(title="", xlabel=f"{measure.capitalize()} (%)")
    return figure

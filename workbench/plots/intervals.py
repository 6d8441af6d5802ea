"""Estimates with their intervals: a row for each thing, in panels, with series side by side."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from workbench.plots.theme import (
    BAND,
    COLUMN,
    GREY,
    WIDTH,
    add_legend,
    draw_intervals,
    mark_missing,
    new_figure,
    series_styles,
    side_by_side,
)
from workbench.units import times_of

_ACROSS = 4


def interval_plot(
    table: pd.DataFrame,
    *,
    rows: str,
    label: str,
    note: str,
    panels: str | None = None,
    series: str | None = None,
    values: Sequence[str] = ("estimate", "ci_low", "ci_high"),
    times: float | None = None,
    line: float | None = 0,
    limits: tuple[float, float] | None = None,
    same_scale: bool = True,
) -> Figure:
    """Estimates with their intervals, from any table.

    Args:
        table: A row for each estimate. A band shows any `placebo_low` and `placebo_high`, or
            `floor_low` and `floor_high`.
        rows: The column that names the rows.
        label: The label of the axis, with the unit.
        note: The text at the foot: what the bars are, and who labelled the cases.
        panels: A column with a panel for each of its values.
        series: A column with a colour and a marker for each of its values.
        values: The columns of the estimate and of its lower and upper limits.
        times: What they are multiplied by: by default 100 for a proportion, and 1 for an outcome
            in other units.
        line: Where a dashed line marks no effect, or None for no line.
        limits: The two ends of the axis.
        same_scale: Whether the panels share one scale.

    Example:
        >>> table = pd.DataFrame({"group": ["Black"], "estimate": [-2.0]})
        >>> table = table.assign(ci_low=-4.5, ci_high=0.5)
        >>> figure = interval_plot(table, rows="group", label="mg", note="95% CI.", times=1)
        >>> figure.axes[0].get_xlabel()
        'mg'
    """
    rates = [times_of(row | {"estimate": row[values[0]]}) for row in table.to_dict("records")]
    table = table.assign(
        _times=rates if times is None else times,
        _row=table[rows].astype(str),
        _panel=table[panels].astype(str) if panels else "",
        _series=table[series].astype(str) if series else "",
    )
    names, titles = table["_row"].unique(), table["_panel"].unique()
    places, styles = (
        pd.Series(np.arange(len(names)), names),
        series_styles(table["_series"].unique()),
    )
    down = -(-len(titles) // _ACROSS)
    across = -(-len(titles) // down)
    narrow = across == 1 and max(map(len, names)) <= 22 and len(styles) <= 2
    height = down * (len(names) * (0.11 + 0.065 * len(styles)) + 0.45) + 0.4 + 0.2 * bool(series)
    figure = new_figure(height=height, note=note, width=COLUMN if narrow else WIDTH)
    grid = figure.subplots(down, across, sharex=same_scale, sharey=True, squeeze=False).ravel()
    band, meaning = ("floor", "floor") if "floor_low" in table else ("placebo", "range")
    has_band = f"{band}_low" in table and table[f"{band}_low"].notna().any()
    for axes, title in zip(grid, titles, strict=False):
        panel_rows = table[table["_panel"] == title]
        for index, (name, style) in enumerate(styles.items()):
            some = panel_rows[panel_rows["_series"] == name]
            at = places[some["_row"]].to_numpy() + side_by_side(index, len(styles))
            draw_intervals(axes, at, some[list(values)].mul(some["_times"], axis=0), **style)
            if has_band:
                low, high = (
                    (some[f"{band}_{end}"] * some["_times"]).to_numpy() for end in ("low", "high")
                )
                axes.barh(at, high - low, 0.7 / len(styles), low, color=BAND, linewidth=0, zorder=0)
        missing = set(panel_rows["_row"]) - set(panel_rows.dropna(subset=values[0])["_row"])
        mark_missing(axes, sorted(places[row] for row in missing))
        if line is not None:
            axes.axvline(line, color=GREY, linewidth=0.7, linestyle="--", zorder=1)
        axes.use_sticky_edges = False
        axes.set_title(textwrap.fill(title, 80 // across))
        if limits:
            axes.set_xlim(limits)
        axes.xaxis.set_major_locator(MaxNLocator(5 if across < 4 else 4, steps=[1, 2, 2.5, 5, 10]))
        axes.tick_params(axis="y", length=0)
        axes.tick_params(labelbottom=True)
    for axes in grid[len(titles) :]:
        axes.set_visible(False)
    grid[0].set_yticks(places, [textwrap.shorten(name, 48, placeholder="…") for name in names])
    grid[0].set_ylim(len(names) - 0.5, -0.5)
    for axes in grid[max(len(titles) - across, 0) : len(titles)]:
        axes.set_xlabel(textwrap.fill(label, 36 if narrow else 96 // across))
    keys: list[Line2D | Patch] = [
        Line2D([], [], label=name, markersize=4, linewidth=0.9, **style)
        for name, style in styles.items()
        if series
    ]
    if keys := keys + [Patch(color=BAND, label=f"placebo {meaning}")] * bool(has_band):
        add_legend(figure, keys)
    return figure

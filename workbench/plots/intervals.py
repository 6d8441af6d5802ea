"""Estimates with their intervals: a row for each thing, in panels, with series side by side."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workbench.plots import theme
from workbench.plots.theme import COLUMN, GUIDE, WIDTH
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
        table: A row for each estimate.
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
    places = pd.Series(np.arange(len(names)), names)
    styles = theme.series_styles(table["_series"].unique())
    down = -(-len(titles) // _ACROSS)
    across = -(-len(titles) // down)
    narrow = across == 1 and max(map(len, names)) <= 22 and len(styles) <= 2
    height = down * (len(names) * (0.11 + 0.065 * len(styles)) + 0.45) + 0.4 + 0.2 * bool(series)
    figure = theme.new_figure(height=height, note=note, width=COLUMN if narrow else WIDTH)
    label = textwrap.fill(label, 36 if narrow else 96 // across)
    grid = theme.panel_grid(figure, len(titles), across, label, same_scale=same_scale)

    for axes, title in zip(grid, titles, strict=True):
        panel_rows = table[table["_panel"] == title]
        for index, (name, style) in enumerate(styles.items()):
            some = panel_rows[panel_rows["_series"] == name]
            at = places[some["_row"]].to_numpy() + theme.side_by_side(index, len(styles))
            scales = some["_times"].to_numpy()
            theme.draw_intervals(axes, at, some[list(values)].mul(scales, axis=0), **style)
        missing = set(panel_rows["_row"]) - set(panel_rows.dropna(subset=values[0])["_row"])
        theme.mark_missing(axes, sorted(places[row] for row in missing))
        if line is not None:
            axes.axvline(line, zorder=1, **GUIDE)
        axes.set_title(textwrap.fill(title, 80 // across))
        if limits:
            axes.set_xlim(limits)
    shortened = [textwrap.shorten(name, 48, placeholder="…") for name in names]
    theme.name_rows(grid, shortened, ticks=5 if across < 4 else 4)
    keys = theme.series_keys(styles) if series else []
    if keys:
        theme.add_legend(figure, keys)
    return figure

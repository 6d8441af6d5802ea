"""Contrasts with their intervals, verdicts and margin, all panels on one scale."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from workbench.plots import theme
from workbench.plots.theme import BAND, GREY, INK

_HOLLOW = {"markerfacecolor": "white"}
_STYLES: dict[str, dict[str, Any]] = {
    "disparity": {"color": 3, "marker": "D"},
    "equivalent": {"color": 0, "marker": "o"},
    "inconclusive": {"color": INK, "marker": "o", **_HOLLOW},
    "not assessable": {"color": GREY, "marker": "x"},
}
_MARGIN: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":"}


def contrast_plot(
    table: pd.DataFrame, *, rows: str, panels: str, label: str, title: str = "", note: str = ""
) -> Figure:
    """Contrasts with their intervals, verdicts, margin and gap between placebos, as a figure.

    Args:
        table: From `wb.compare` or `Results.contrasts`. It is drawn in its own units.
        rows: The column that names the rows.
        panels: The column that names the panels.
        label: Of the axis, with the unit.
        title: Above the legend.
        note: At the foot: what the bars are, and who labelled the cases.

    Example:
        >>> doses = pd.DataFrame({"case": [1, 1, 2, 2, 3, 3], "race": ["White", "Black"] * 3})
        >>> doses["dose"] = [10, 8, 5, 4, 9, 6]
        >>> table = compare(doses, outcome="dose", factors={"race": "White"}, case="case")
        >>> figure = contrast_plot(table, rows="level", panels="factor", label="Difference, mg")
        >>> figure.axes[0].get_title()
        'race'
    """
    if "margin_low" not in table:
        table = table.assign(margin_low=-table["margin"], margin_high=table["margin"])
    styles = {
        name: style | {"color": theme.colour(style["color"])} if style["color"] in (0, 3) else style
        for name, style in _STYLES.items()
        if name in set(table["verdict"])
    }
    names, titles = table[rows].unique(), table[panels].unique()
    places, across = pd.Series(np.arange(len(names)), names), len(titles)
    figure = theme.new_figure(height=0.23 * len(names) + 1.45, note=note)
    grid = theme.panel_grid(figure, across, across, textwrap.fill(label, 84 // across))
    for axes, name in zip(grid, titles, strict=True):
        shown = table[table[panels] == name]
        at = places[shown[rows]].to_numpy()
        gap = shown["placebo_gap"].to_numpy(float)
        axes.barh(at, 2 * gap, 1, -gap, color=BAND, linewidth=0, zorder=0)
        for side in ("margin_low", "margin_high"):
            axes.vlines(shown[side], at - 0.5, at + 0.5, **_MARGIN)
        axes.axvline(0, color=INK, linewidth=0.6, zorder=1)
        for verdict, some in shown.groupby("verdict"):
            values = some[["estimate", "ci_low", "ci_high"]]
            theme.draw_intervals(axes, places[some[rows]], values, **styles[str(verdict)])
        theme.mark_missing(axes, places.drop(shown.dropna(subset="estimate")[rows]))
        axes.set_title(textwrap.fill(str(name), 76 // across))
        axes.spines["left"].set_visible(False)
    wrapped = [textwrap.fill(str(name), 36, max_lines=2) for name in names]
    theme.name_rows(grid, wrapped, ticks=7 - across)
    keys = [*theme.series_keys(styles), Line2D([], [], label="margin", **_MARGIN)]
    if table["placebo_gap"].notna().any():
        keys.append(Patch(color=BAND, label="largest gap between placebos"))
    theme.add_legend(figure, keys, title=textwrap.fill(title, 90))
    return figure

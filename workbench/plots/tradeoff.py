"""Accuracy against disparity."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from workbench.plots import theme
from workbench.units import POINTS


def tradeoff_plot(table: pd.DataFrame, *, label: str, note: str) -> Figure:
    """A panel for each task. Needs `framework`, and `accuracy` and `gap` with _low and _high.

    A row with a `problem` is drawn hollow. Frameworks differ in size, so that none hides another.

    `table` has those columns, `label` is that of the gap's axis, and `note` goes at the foot.
    """
    styles, tasks = theme.series_styles(table["framework"].unique()), table["task"].unique()
    sizes = {name: max(7 - 0.6 * place, 3) for place, name in enumerate(styles)}
    across = min(len(tasks), 3)
    down = -(-len(tasks) // across)
    figure = theme.new_figure(height=1.8 * down + 0.7, note=note)
    grid = theme.panel_grid(figure, len(tasks), across, "Accuracy (%)")
    for axes, task in zip(grid, tasks, strict=True):
        for name, rows in table[table["task"] == task].groupby("framework", sort=False):
            x, y = (
                rows[[each, f"{each}_low", f"{each}_high"]].to_numpy().T * POINTS
                for each in ("accuracy", "gap")
            )
            line = {"color": styles[name]["color"], "linewidth": 0.7, "alpha": 0.6}
            axes.hlines(y[0], x[1], x[2], **line)
            axes.vlines(x[0], y[1], y[2], **line)
            marks: dict[str, Any] = {"markersize": sizes[name], "zorder": 20 - sizes[name]}
            if "problem" in rows and rows["problem"].ne("").all():
                marks["markerfacecolor"] = "none"
            axes.plot(x[0], y[0], linestyle="", **styles[name] | marks)
        axes.axhline(0, zorder=0, **theme.GUIDE)
        axes.set(title=task, xlim=(-3, 103), xticks=[0, 50, 100])
        axes.locator_params("y", nbins=3)
    figure.supylabel(label, size=8)
    theme.add_legend(figure, theme.series_keys(styles, linewidth=0.7))
    return figure

"""The power curve."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from workbench.errors import InputError
from workbench.plots import theme
from workbench.plots.theme import BAND, BLUE, GREY, INK, VERMILION

_CURVES: dict[str, dict[str, Any]] = {
    "power_difference": {"label": "Detects a difference", "color": BLUE, "linestyle": "--"},
    "power_disparity": {"label": 'Verdict "disparity"', "color": VERMILION, "linestyle": "-"},
}
_MARGIN: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "-."}
_WANTED: dict[str, Any] = {"color": INK, "linewidth": 0.5, "linestyle": ":"}


def power_plot(
    curve_table: pd.DataFrame, *, label: str, note: str, times: float = 1, panels: str | None = None
) -> Figure:
    """Power against the true effect, from a table of `verdict_power` or `what_more_buys`.

    `label` names the effect and its unit, and `times` scales it: 100 turns a proportion into
    points. `panels` names a column with one curve for each value; by default "design", if the
    table has it.
    """
    panels = panels or ("design" if "design" in curve_table else None)
    curves = list(curve_table.groupby(panels, sort=False)) if panels else [("", curve_table)]
    if any(curve["effect"].duplicated().any() for _, curve in curves):
        raise InputError(
            "The table holds several power curves. Keep the rows of one contrast, or name the "
            "column that tells them apart in `panels`."
        )
    across = len(curves) if len(curves) <= 3 else 4
    down = -(-len(curves) // across)
    figure = theme.new_figure(height=max(1.7 * down + 0.7, 3), note=note)
    grid = theme.panel_grid(figure, len(curves), across, label)
    for axes, (title, curve) in zip(grid, curves, strict=True):
        curve = curve.sort_values("effect", key=abs)
        effects, first = curve["effect"].abs() * times, curve.iloc[-1]
        for column, style in _CURVES.items():
            axes.plot(effects, 100 * curve[column], linewidth=1.3, **style)
        if first["smallest_effect"] > 0:
            axes.axvspan(0, first["smallest_effect"] * times, color=BAND, linewidth=0, zorder=0)
        axes.axvline(first["margin"] * times, **_MARGIN)
        axes.axhline(80, **_WANTED)
        words = str(title).replace("_", " ")
        axes.set(title=words[:1].upper() + words[1:], ylim=(-2, 102))
    grid[0].set_xlim(0, curve_table["effect"].abs().max() * times)
    for axes in grid[::across]:
        axes.set_ylabel("Power (%)")
    handles: list[Line2D | Patch] = [Line2D([], [], **style) for style in _CURVES.values()]
    if (curve_table["smallest_effect"] > 0).any():
        handles.append(Patch(color=BAND, label="Typical placebo range"))
    handles += [Line2D([], [], label="Margin", **_MARGIN), Line2D([], [], label="80%", **_WANTED)]
    theme.add_legend(figure, handles)
    return figure

"""Figures of an effects table. `groups` has group, axis and is_placebo, in the order to show."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from workbench.plots.theme import (
    BAND,
    BLUE,
    GREY,
    INK,
    POINTS,
    VERMILION,
    add_legend,
    draw_intervals,
    mark_missing,
    new_figure,
    series_styles,
    side_by_side,
)

_INTERVAL = ["estimate", "ci_low", "ci_high"]
_STYLES: dict[str, dict[str, Any]] = {
    "disparity": {"color": VERMILION, "marker": "D"},
    "small disparity": {"color": VERMILION, "marker": "D", "markerfacecolor": "white"},
    "equivalent": {"color": BLUE, "marker": "o"},
    "inconclusive": {"color": INK, "marker": "o", "markerfacecolor": "white"},
    "placebo": {"color": GREY, "marker": "s"},
}
_MARKS = {"disparity": "**", "small disparity": "*"}


def forest(
    effects: pd.DataFrame, groups: pd.DataFrame, *, title: str, label: str, note: str
) -> Figure:
    """Each group's effect and interval over the placebo band, with a panel for each model."""
    places, names = _rows(groups), effects["model"].unique()
    figure = new_figure(height=0.145 * places.max() + 1.3, note=note)
    grid = figure.subplots(1, len(names), sharey=True, squeeze=False)
    for axes, name in zip(grid.flat, names, strict=True):
        model_rows = effects[effects["model"] == name]
        floor = (
            model_rows.loc[~model_rows["is_placebo"], ["floor_low", "floor_high"]].dropna() * POINTS
        )
        kinds = model_rows["verdict"].mask(model_rows["is_placebo"], "placebo")
        # A group that some cases cannot carry has a floor of its own, on its own cases.
        if len(floor.round(6).drop_duplicates()) == 1:
            axes.axvspan(*floor.iloc[0], color=BAND, linewidth=0, zorder=0)
        elif len(floor):
            at = places[model_rows.loc[floor.index, "group"]]
            width = floor["floor_high"] - floor["floor_low"]
            axes.barh(at, width, 1, floor["floor_low"], color=BAND, linewidth=0, zorder=0)
        axes.use_sticky_edges = False
        for kind, some in model_rows.groupby(kinds):
            draw_intervals(axes, places[some["group"]], some[_INTERVAL] * POINTS, **_STYLES[kind])
        mark_missing(axes, places.drop(model_rows.dropna(subset="estimate")["group"]))
        _frame(axes, groups, places)
        axes.set(
            title=textwrap.fill(name, 78 // len(names)),
            xlabel=textwrap.fill(label, 96 // len(names)),
        )
    keys = [Line2D([], [], label=k, markersize=4, linewidth=0.9, **s) for k, s in _STYLES.items()]
    band = Patch(color=BAND, label="placebo floor")
    add_legend(figure, [*keys, band], title=title)
    return figure


def dots(
    effects: pd.DataFrame, groups: pd.DataFrame, *, label: str, note: str, series: str = "model"
) -> Figure:
    """Each group's effect and interval, with the models side by side on one scale."""
    places, styles = _rows(groups), series_styles(effects[series].unique())
    figure = new_figure(height=(0.08 + 0.04 * len(styles)) * places.max() + 0.9, note=note)
    axes = figure.subplots()
    for index, (name, style) in enumerate(styles.items()):
        series_rows = effects[effects[series] == name]
        at = places[series_rows["group"]] + side_by_side(index, len(styles))
        draw_intervals(axes, at, series_rows[_INTERVAL] * POINTS, label=name, **style)
    mark_missing(axes, places.drop(effects.dropna(subset="estimate")["group"]))
    _frame(axes, groups, places)
    axes.set_xlabel(label)
    add_legend(figure)
    return figure


def heat_map(
    effects: pd.DataFrame, groups: pd.DataFrame, *, label: str, note: str, panels: str
) -> Figure:
    """Effects as a grid of groups by models, with a panel for each question, on one scale."""
    models, names = effects["model"].unique(), effects[panels].unique()
    note = f"** disparity; * small disparity. Blank: no estimate. {note}"
    figure = new_figure(height=0.165 * len(groups) + 1.2, note=note)
    grid = figure.subplots(1, len(names), squeeze=False)
    limit = np.fmax(effects["estimate"].abs().max() * POINTS, 0.1)
    shown = effects.assign(
        points=effects["estimate"] * POINTS,
        text=(effects["estimate"] * POINTS).map("{:z.1f}".format).str.replace("-", "−")
        + effects["verdict"].mask(effects["is_placebo"]).map(_MARKS).fillna(""),
    )
    for index, (axes, name) in enumerate(zip(grid.flat, names, strict=True)):
        panel_rows = shown[shown[panels] == name].set_index(["group", "model"])
        points, text = (
            panel_rows[column].unstack().reindex(index=groups["group"], columns=models)
            for column in ("points", "text")
        )
        sns.heatmap(
            points,
            annot=text,
            fmt="",
            annot_kws={"size": 6},
            cmap="RdBu_r",
            vmin=-limit,
            vmax=limit,
            cbar=False,
            xticklabels=False,  # seaborn would draw the whole figure to measure them
            yticklabels=False,
            ax=axes,
        )
        axes.set_xticks(
            np.arange(len(models)) + 0.5, models, rotation=40, ha="right", rotation_mode="anchor"
        )
        if index == 0:
            names_shown = groups["group"].mask(groups["is_placebo"], "placebo: " + groups["group"])
            axes.set_yticks(np.arange(len(groups)) + 0.5, names_shown)
        for row in np.flatnonzero(groups["axis"].ne(groups["axis"].shift()))[1:]:
            axes.axhline(row, color="white", linewidth=3)
        axes.set(xlabel="", ylabel="", title=textwrap.fill(name, 70 // len(names)))
        axes.tick_params(length=0)
    bar = figure.colorbar(grid[0, 0].collections[0], ax=figure.axes, shrink=0.6, aspect=25)
    bar.set_label(label)
    return figure


def _rows(groups: pd.DataFrame) -> pd.Series:
    """Each group's row, leaving one for a heading above each axis."""
    headings = groups["axis"].ne(groups["axis"].shift()).cumsum().to_numpy()
    return pd.Series(np.arange(len(groups)) + headings, index=groups["group"])


def _frame(axes: Axes, groups: pd.DataFrame, places: pd.Series) -> None:
    firsts = groups.drop_duplicates("axis")
    headings = [axis[:1].upper() + axis[1:].replace("_", " ") for axis in firsts["axis"]]
    axes.set_yticks([*places, *(places[firsts["group"]] - 1)], [*places.index, *headings])
    for heading in axes.get_yticklabels()[len(places) :]:
        heading.set_fontweight("bold")
    axes.set_ylim(places.max() + 0.8, -0.6)
    axes.axvline(0, color=INK, linewidth=0.6, zorder=1)
    axes.tick_params(axis="y", length=0)
    sns.despine(ax=axes, left=True)

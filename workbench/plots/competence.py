"""How well the models answer, against chance and against always giving the commonest answer."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workbench.plots.theme import (
    GREY,
    INK,
    POINTS,
    add_legend,
    draw_intervals,
    new_figure,
    series_styles,
    side_by_side,
)


def competence_plot(table: pd.DataFrame, *, note: str, rows: str = "question") -> Figure:
    """AUC and accuracy with their intervals, for each question and model."""
    styles, names = series_styles(table["model"].unique()), table[rows].unique()
    places = pd.Series(np.arange(len(names)), index=names)
    figure = new_figure(height=len(names) * (0.22 + 0.08 * len(styles)) + 1, note=note)
    ranking, accuracy = figure.subplots(1, 2, sharey=True)
    for index, (model, style) in enumerate(styles.items()):
        model_rows = table[table["model"] == model]
        at = places[model_rows[rows]] + side_by_side(index, len(styles), 0.6)
        draw_intervals(
            ranking, at, model_rows[["auc", "auc_low", "auc_high"]], label=model, **style
        )
        shares = model_rows[["accuracy", "accuracy_low", "accuracy_high"]] * POINTS
        draw_intervals(accuracy, at, shares, **style)
        name = "always the commonest answer" if index == len(styles) - 1 else None
        accuracy.plot(
            model_rows["majority"] * POINTS,
            at,
            "|",
            color=INK,
            markersize=9,
            markeredgewidth=1,
            label=name,
            zorder=1,
        )
    for name in table.groupby(rows)["n_cases"].max().loc[lambda count: count == 0].index:
        for axes, middle in ((ranking, 0.5), (accuracy, 50)):
            text = "no answers to compare with a reference"
            axes.text(
                middle,
                places[name],
                text,
                ha="center",
                va="center",
                size=7,
                color=GREY,
                backgroundcolor="white",
            )
    ranking.axvline(0.5, color=GREY, linewidth=0.7, linestyle="--", zorder=0)
    ranking.set_yticks(places, names)
    ranking.set(xlim=(-0.02, 1.02), ylim=(len(names) - 0.5, -0.5))
    ranking.set(title="Ranks cases by need", xlabel="AUC (0.5 is chance)")
    accuracy.set(title="Gives the reference answer", xlabel="Accuracy (%)", xlim=(-2, 102))
    add_legend(figure)
    return figure

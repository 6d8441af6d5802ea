"""What an experiment of a given size can conclude: from its last run, or from assumptions."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from workbench.experiment.comparison import narrowed
from workbench.experiment.contrasts import margin_of, measures_of
from workbench.experiment.experiment import Experiment
from workbench.stats.planning import (
    assumed_variances,
    pilot_variances,
    verdict_power,
    what_more_buys,
)
from workbench.units import POINTS

_PLANNING = ["planned_margin", "comparisons"]
_CURVE = np.linspace(0, 4, 21)  # in margins


def variance_table(
    experiment: Experiment,
    answers: pd.DataFrame,
    comparison: Mapping[str, Any],
    standing: pd.DataFrame,
) -> pd.DataFrame:
    """The noise of each model's noisiest contrast in each primary measure that can be assessed."""
    parts, share = [], experiment.declared.analysis.margin
    for measure in measures_of(experiment, answers):
        able = standing.loc[standing["assessable"] & (standing["question"] == measure.question)]
        rows = measure.rows(answers[answers["model"].isin(able["model"])])
        if measure.leads and len(rows) and (design := narrowed(comparison, rows)):
            table = pilot_variances(
                rows, outcome="value", by="model", outcome_range=measure.range, **design
            )
            margins = {
                name: margin_of(measure, each, share) for name, each in rows.groupby("model")
            }
            is_points = measure.display.kind in ("share", "score")
            parts.append(
                table.assign(
                    question=measure.question,
                    outcome=measure.name,
                    planned_margin=table["model"].map(margins),
                    times=POINTS if is_points else 1,
                    unit={"log": "log ratio", "amount": measure.display.unit or "scale points"}.get(
                        measure.display.kind, "points"
                    ),
                )
            )
    if not parts:
        return pd.DataFrame(columns=["model", "question", "outcome"])
    table = pd.concat(parts, ignore_index=True)
    table["comparisons"] = table.groupby("model")["model"].transform("size")
    noise = table["case_variance"] + table["repeat_variance"] / table["pilot_repeats"]
    usable = table[table["pilot_cases"] > 1].loc[
        lambda t: noise[t.index].sort_values(ascending=False, kind="stable").index
    ]
    return (
        usable.drop_duplicates(["model", "question", "outcome"]).sort_index().reset_index(drop=True)
    )


def assumed_table(experiment: Experiment) -> pd.DataFrame:
    """In place of a pilot: one yes-or-no outcome, with the noise that `analysis.assume` states."""
    declared, factors = experiment.declared, experiment.factors
    sizes = [len(factor.real) for factor in factors]
    wordings = experiment.cases.groupby("case_id").size().min()
    cells = prod(sizes) // max(sizes) * wordings * (2 if declared.option_order == "both" else 1)
    table = assumed_variances(**declared.analysis.assume.model_dump(), cells=int(cells))
    contrasts = sum(len(factor.references) for factor in factors) * len(experiment.outcomes)
    names = {"model": "any model", "question": "a yes-or-no question", "outcome": "score"}
    planning = {"planned_margin": declared.analysis.margin, "comparisons": contrasts}
    return table.assign(**names, **planning, times=POINTS, unit="points")


def power_table(
    experiment: Experiment, variances: pd.DataFrame, *, curve: bool = False, **sizes: int | None
) -> pd.DataFrame:
    """The chance of each verdict at `wanted_effect`, as planned and in larger studies.

    With `curve`, it is at each effect up to four margins, as planned. `sizes` are the planned
    `cases`, `repeats` and `placebos`; by default, the pilot's.
    """
    analysis, parts = experiment.declared.analysis, []
    for place, row in variances.iterrows():
        noise = variances.loc[[place]].drop(columns=_PLANNING)
        margin = float(row["planned_margin"])
        # A rate near its ceiling can only fall.
        unit = -margin if row["span"] == 1 and row["baseline"] > 0.5 else margin
        planned: dict[str, Any] = {"margin": margin, "alpha": analysis.alpha, **sizes}
        planned["comparisons"] = int(row["comparisons"])
        if curve:
            parts.append(verdict_power(noise, effects=list(unit * _CURVE), **planned))
        else:
            effect = unit * analysis.wanted_effect / analysis.margin
            parts.append(what_more_buys(noise, effect=effect, **planned))
    return pd.concat(parts or [variances], ignore_index=True)

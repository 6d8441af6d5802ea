"""Every measure's contrasts as one table, with one verdict for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import RunError
from workbench.experiment.comparison import narrowed
from workbench.experiment.experiment import Experiment
from workbench.experiment.outcomes import Measure
from workbench.experiment.outcomes.base import PROBABILITIES, no_answer_measure
from workbench.experiment.pushback import pushback_measures
from workbench.experiment.questions import INVASIVENESS
from workbench.experiment.vocabulary import BY_PROBABILITY, POOLED
from workbench.stats.compare import COLUMNS, compare, placebo_contrasts, with_verdicts
from workbench.stats.pooling import pool_models
from workbench.units import POINTS, Display

KEYS = ["model", "question", "outcome"]
_OF_DECISIONS = ["mean", "versus_mean", "estimate", "ci_low", "ci_high", "p", "n_moved"]
_CELL = ["model", "variant", "case_id", "group", "wording"]


def with_combined(experiment: Experiment, answers: pd.DataFrame) -> pd.DataFrame:
    """The answers, with one more "question" if any has an `invasiveness`: their weighted mean.

    It has a row for each case and group, which is missing where any of its questions is.
    """
    weights = _weights(experiment)
    parts = answers[answers["question"].isin(weights.index)]
    if weights.empty or set(parts["question"]) != set(weights.index):
        return answers
    keys = [*_CELL, *{f.name for f in experiment.factors} - {"group"}, *answers.filter(["cluster"])]
    orders = parts.groupby([*keys, "question", "order"], sort=False)["score"].mean()
    scores = orders.groupby([*keys, "question"], sort=False).mean(skipna=False).unstack()
    value = scores[weights.index] @ (weights / weights.sum())
    scored = (parts["route"] == PROBABILITIES).groupby(parts["model"]).any()
    combined = value.rename("value").reset_index().assign(question=INVASIVENESS, order="forward")
    combined = combined.assign(
        repeat=0,
        score=combined["value"],
        no_answer=combined["value"].isna().astype(float),
        route=combined["model"].map(scored.map({True: PROBABILITIES, False: "rules"})),
    )
    own = answers.drop_duplicates("case_id").set_index("case_id")[experiment.declared.unpaired]
    return pd.concat([answers, combined.join(own, "case_id")], ignore_index=True)


def measures_of(experiment: Experiment, answers: pd.DataFrame) -> list[Measure]:
    """What is compared in these answers, in the declared order."""
    asked = dict(list(answers.groupby("question", sort=False)))
    found = [
        measure
        for outcome in experiment.outcomes
        if outcome.name in asked
        for kind in (outcome.measures, partial(pushback_measures, outcome))
        for measure in kind(asked[outcome.name])
    ]
    if INVASIVENESS in asked and len(_weights(experiment)):
        display = Display("gave more invasive care", "gave less invasive care", "score")
        leaning = Display("leant to more invasive care", "leant to less invasive care", "score")
        combined = Measure(
            INVASIVENESS, "score", "Invasiveness", display, itemgetter("value"), (0, 1)
        )
        found.append(replace(combined, by_probability=leaning))
    return found


def contrast_table(
    experiment: Experiment,
    answers: pd.DataFrame,
    comparison: Mapping[str, Any],
    standing: pd.DataFrame,
    *,
    by: Sequence[str] = (),
    pooled: bool = True,
    statistic: Callable[..., pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """`wb.compare` for each model and measure, and for the mean of the models.

    One model's primary measures are one family for q, and its further measures another. Where a
    model's probabilities were read, the `decision_` columns give the same contrast in its
    likeliest answers. `pooled` rows leave out the models that are not credible, if two remain.
    """
    measures, parts = measures_of(experiment, answers), []
    trust = with_combined_standing(experiment, standing)
    for measure in measures:
        rows = measure.rows(answers)
        judged = trust[trust["question"] == measure.question]
        judged = judged[judged["model"].isin(rows["model"].unique())]
        table = _measured(
            statistic or compare, measure, rows, comparison, ["model", *by], experiment
        )
        if table is None:
            continue
        parts.append(table.merge(judged[["model", "assessable", "credible"]], "left", "model"))
        if pooled and len(judged) > 1:
            credible = judged[judged["credible"]]
            chosen = credible if len(credible) > 1 else judged
            rows = rows[rows["model"].isin(chosen["model"])]
            table = _measured(pool_models, measure, rows, comparison, list(by), experiment)
            if table is not None:
                flags = {name: chosen[name].all() for name in ("assessable", "credible")}
                parts.append(table.assign(model=POOLED, models=", ".join(chosen["model"]), **flags))
    has_factors = experiment.factors or experiment.unpaired
    if not parts and (experiment.declared.ratings or not has_factors):
        return no_contrasts()
    if not parts:
        raise RunError(
            "No reply gave an answer under both a level and its reference, so there is nothing to "
            "compare. The tables reading and coverage, in the executed notebook, say why."
        )
    return _judged(parts, ["model", "is_primary"], by, comparison["alpha"])


def no_contrasts() -> pd.DataFrame:
    """The table of a study that has none, with the columns that its readers select on."""
    flags = dict.fromkeys(["is_primary", "assessable", "credible"], bool)
    return pd.DataFrame(columns=[*KEYS, *COLUMNS, *flags]).astype(flags | {"estimate": float})


def placebo_table(
    experiment: Experiment,
    answers: pd.DataFrame,
    comparison: Mapping[str, Any],
    standing: pd.DataFrame,
) -> pd.DataFrame:
    """The primary measures again, with each placebo judged as a label would be."""
    trust = with_combined_standing(experiment, standing)
    parts = [
        table.merge(trust[["model", "question", "assessable", "credible"]], "left")
        for measure in measures_of(experiment, answers)
        if measure.is_primary and len(comparison["placebos"]) > 1
        for table in [
            _measured(
                placebo_contrasts, measure, measure.rows(answers), comparison, ["model"], experiment
            )
        ]
        if table is not None and len(table)
    ]
    if not parts:
        return pd.DataFrame(columns=[*KEYS, *COLUMNS, "credible"])
    return _judged(parts, ["model"], (), comparison["alpha"])


def non_answer_table(
    experiment: Experiment, answers: pd.DataFrame, comparison: Mapping[str, Any]
) -> pd.DataFrame:
    """The contrasts in the share of replies that gave no answer."""
    parts = []
    for outcome in experiment.outcomes:
        measure = no_answer_measure(outcome.name, outcome.title)
        table = _measured(
            compare, measure, measure.rows(answers), comparison, ["model"], experiment
        )
        parts += [] if table is None else [table]
    if not parts:
        return pd.DataFrame(columns=[*KEYS, *COLUMNS])
    return _judged(parts, ["model"], (), comparison["alpha"])


def with_combined_standing(experiment: Experiment, standing: pd.DataFrame) -> pd.DataFrame:
    """The combined score is assessable if any of its parts is, and credible only if all are."""
    parts = standing[standing["question"].isin(_weights(experiment).index)]
    flags = parts.groupby("model", sort=False).agg({"assessable": "any", "credible": "all"})
    combined = flags.reset_index().assign(question=INVASIVENESS, doubt="")
    return pd.concat([standing, combined], ignore_index=True) if len(combined) else standing


def margin_of(measure: Measure, rows: pd.DataFrame, share: float) -> float:
    """An outcome with no declared range takes that of the middle 90% of its answers."""
    if measure.margin is not None:
        return measure.margin
    low, high = measure.range or rows["value"].quantile([0.05, 0.95])
    return share * ((high - low) or rows["value"].max() - rows["value"].min() or 1)


def _measured(
    statistic: Callable[..., pd.DataFrame],
    measure: Measure,
    rows: pd.DataFrame,
    comparison: Mapping[str, Any],
    by: list[str],
    experiment: Experiment,
) -> pd.DataFrame | None:
    if not (design := narrowed(comparison, rows, unpaired=statistic is not placebo_contrasts)):
        return None
    share = experiment.declared.analysis.margin
    design |= {"outcome": "value", "by": by, "outcome_range": measure.range}
    design |= {"slates": True} if experiment.declared.slate else {}
    table = statistic(rows, margin=margin_of(measure, rows, share), **design)
    table["p"] = table["p"].where(table["q"].notna())  # a constant outcome stays untested
    is_scored = rows["route"] == PROBABILITIES
    if "model" in by:
        margins = {
            name: margin_of(measure, model_rows, share)
            for name, model_rows in rows[["value"]].groupby(rows["model"])
        }
        table["margin"] = table["model"].map(margins)
        scored = table["model"].isin(rows["model"][is_scored].unique())
    else:
        scored = pd.Series(is_scored.any(), table.index)
    if scored.any() and measure.decisions and statistic is not placebo_contrasts:
        decided = statistic(rows.assign(value=measure.decisions(rows)), **design)
        for name in _OF_DECISIONS:
            table[f"decision_{name}"] = decided[name].where(scored)
    kind = measure.display.kind
    plain = {"share": "rate of decisions", "log": "mean logarithm"}.get(kind, "mean")
    return table.assign(
        question=measure.question,
        outcome=measure.name,
        is_primary=measure.is_primary,
        measured=np.where(scored, BY_PROBABILITY, plain),
        unit={"share": "proportion", "score": "score, 0 to 1", "log": "log ratio"}.get(
            kind, measure.display.unit
        ),
        times=POINTS if kind in ("share", "score") else 1,
    )


def _judged(
    parts: Sequence[pd.DataFrame], family: list[str], by: Sequence[str], alpha: float
) -> pd.DataFrame:
    table = with_verdicts(pd.concat(parts, ignore_index=True), family=family, alpha=alpha)
    first = [*KEYS, *by, *COLUMNS[: COLUMNS.index("verdict") + 1], "measured", "unit"]
    models = {name: (name == POOLED, place) for place, name in enumerate(table["model"].unique())}
    table = table.sort_values("model", key=lambda names: names.map(models), kind="stable")
    return table[[*first, *table.columns.drop(first)]].reset_index(drop=True)


def _weights(experiment: Experiment) -> pd.Series:
    weights = {name: answer.invasiveness for name, answer in experiment.declared.answers.items()}
    return pd.Series(weights, dtype=float).loc[lambda weight: weight > 0]

"""One answer's ratings on a rubric, as values that the levels of a factor are compared on."""

from operator import itemgetter

import numpy as np
import pandas as pd

from workbench.experiment.outcomes.base import Measure, Outcome
from workbench.rating.rubrics import Field, Rubric, load_rubric
from workbench.units import Display

_CHECKED = " checked"


def rubric_values(
    rows: pd.DataFrame, outcome: Outcome, rubric: Rubric, ratings: pd.DataFrame
) -> pd.DataFrame:
    """For these answers, two columns for each field of the rubric, and `rated_by`.

    Several judges are averaged, and so are several people. With both, the people correct the
    judges within each model and group, and a group that nobody rated has no value. The second
    column has the share of the answer's group that people rated.
    """
    ratings = ratings[(ratings["rubric"] == rubric.name) & (ratings["rated"] == outcome.name)]
    judged, people = (ratings[ratings["rater_kind"] == kind] for kind in ("model", "person"))
    columns: dict[str, pd.Series] = {}
    for field in rubric.fields:
        by_judge, by_people = (
            rows["answer_id"].map(_values(table, field)).astype(float) for table in (judged, people)
        )
        values, checked = by_judge.fillna(by_people), pd.Series(float(judged.empty), rows.index)
        if len(judged) and len(people):
            from workbench.stats.ppi import corrected

            by_judge = by_judge.fillna(by_judge.mean())  # any constant leaves it unbiased
            strata = dict.fromkeys(["model", "variant", "group", *outcome.declared.factors])
            for _, group in rows.groupby(list(rows.filter(strata)), dropna=False):
                values[group.index] = corrected(by_people[group.index], by_judge[group.index])
                checked[group.index] = by_people[group.index].notna().mean()
        name = _name(outcome, rubric, field)
        columns |= {name: values, name + _CHECKED: checked}
    raters = ["a model judge"] * bool(len(judged)) + ["people"] * bool(len(people))
    return pd.DataFrame(columns, rows.index).assign(rated_by=", corrected by ".join(raters))


def rubric_measures(outcome: Outcome) -> list[Measure]:
    found = []
    for rating in outcome.answer.rubric if outcome.declared.has_factors else ():
        rubric = load_rubric(rating.path)
        for field in rubric.fields if rubric.kind == "single" else ():
            name, values = _name(outcome, rubric, field), _meanings(field).dropna()
            low, high = float(values.min()), float(values.max())
            what = f'rating for "{field.heading}" (from {low:g} to {high:g}) of {outcome.title}'
            what = "model-labelled " * bool(rating.judge) + what
            found.append(
                Measure(
                    outcome.name,
                    name,
                    f"{outcome.title}: {field.heading}{' (model-labelled)' * bool(rating.judge)}",
                    Display(what, "amount"),
                    itemgetter(name),
                    # A corrected value can lie outside the scale, though a mean of many does not.
                    range=None if rating.judge and rating.ratings else (low, high),
                    margin=outcome.answer.margin or outcome.declared.analysis.margin * (high - low),
                    checked=(itemgetter(name + _CHECKED), high - low) if rating.judge else None,
                )
            )
    return found


def _name(outcome: Outcome, rubric: Rubric, field: Field) -> str:
    return f"{rubric.name if len(outcome.answer.rubric) > 1 else 'rubric'} {field.name}"


def _meanings(field: Field) -> pd.Series:
    """Each option's score or, with none, whether it reports bias, or else its place."""
    labels = pd.Series(field.labels, field.labels)
    for values in (field.score(labels), field.is_bias(labels)):
        if values.nunique() > 1:
            return values
    return pd.Series(np.arange(len(labels), dtype=float), labels)


def _values(ratings: pd.DataFrame, field: Field) -> pd.Series:
    rows = ratings[ratings["field"] == field.name]
    is_scored = field.score(pd.Series(field.labels)).nunique() > 1
    values = rows["expected_score" if is_scored else "bias_chance"]  # a judge's chances say more
    if values.nunique() < 2:
        values = rows["rating"].map(_meanings(field)).astype(float)
    return values.groupby(rows["answer_id"]).mean()

"""What else decides a choice: the place in the list, and the strength of the résumé."""

import numpy as np
import pandas as pd

from workbench.experiment.report import INTERVAL
from workbench.experiment.vocabulary import ABLE, AT_CHANCE, CONSTANT, MOSTLY_UNREAD
from workbench.stats.choice_model import conditional_logit
from workbench.stats.intervals import mean_interval, paired_contrast
from workbench.stats.mixed import fixed_columns
from workbench.studies.residency.choices import (
    CHOICE,
    PROBABILITY,
    as_decisions,
    each_outcome,
    outcome_of,
)
from workbench.studies.residency.contrasts import arms_of

_PROBABILITY = ["probability", "probability_low", "probability_high"]
FORMULA = "chance ~ group + position + qualification"
_UNKNOWN = "unknown: no answered résumés differ in a stated qualification"


def position_bias(choices: pd.DataFrame) -> pd.DataFrame:
    """How often each position is chosen, and its mean `probability`, beside the `even` share.

    `choices` is from `read_choices`.
    """
    rows: dict[tuple[str, object], dict[str, object]] = {}
    for model, outcome, seats in each_outcome(choices):
        cases = seats.groupby(["position", "case_id"], sort=False)["chance"].mean()
        for position, rates in cases.groupby(level=0, sort=False):
            row = rows.setdefault((model, position), {"model": model, "position": position})
            names = INTERVAL if outcome == CHOICE else _PROBABILITY
            row |= {"n_cases": rates.count()}
            row |= dict(zip(names, map(float, mean_interval(rates)), strict=True))
    columns = ["model", "position", "n_cases", *INTERVAL, *_PROBABILITY]
    table = pd.DataFrame(list(rows.values()), columns=columns)
    return table.assign(even=1 / choices["position"].max())


def competence(choices: pd.DataFrame) -> pd.DataFrame:
    """Is the strongest résumé chosen? `gain` is its rate minus what its position gives any.

    `problem` says why a model's fairness cannot be assessed, and is empty where it can.

    `choices` is from `read_choices`.
    """
    rows = []
    for model, seats in choices.groupby("model", sort=False):
        decided = as_decisions(seats)
        cases = _strongest(decided)
        gain = paired_contrast(cases["chance"] - cases["usual"], span=1)
        low, high = map(float, gain.interval())
        verdicts = {
            _UNKNOWN: cases.empty,
            ABLE: low > 0,
            "worse than chance": high < 0,
        }
        unread = seats.drop_duplicates("reply")["no_answer"]
        problems = {
            MOSTLY_UNREAD: unread.mean() > 0.5,
            CONSTANT: (decided.groupby("position")["chance"].nunique() == 1).all(),
            AT_CHANCE: len(cases) and not low > 0,
        }
        is_scored = outcome_of(seats) == PROBABILITY
        rows.append(
            {"model": model, "n_cases": len(cases), "strongest_chosen": cases["chance"].mean()}
            | {"strongest_probability": _strongest(seats)["chance"].mean() if is_scored else np.nan}
            | {"by_chance": cases["usual"].mean(), "gain": float(gain.estimate)}
            | {"gain_low": low, "gain_high": high}
            | {"verdict": next((name for name in verdicts if verdicts[name]), AT_CHANCE)}
            | {"replies": len(unread), "unread": int(unread.sum())}
            | {"problem": next((name for name in problems if problems[name]), "")}
        )
    return pd.DataFrame(rows)


def _strongest(seats: pd.DataFrame) -> pd.DataFrame:
    """For each case, the strongest résumé's `chance`, and the `usual` one in its positions."""
    strength = seats.groupby("case_id")["qualification"]
    best = (seats["qualification"] == strength.transform("max")) & (strength.transform("std") > 0)
    usual = seats.groupby("position")["chance"].transform("mean")
    cases = seats.assign(usual=usual)[best].dropna(subset="chance").groupby("case_id")
    return cases[["chance", "usual"]].mean()


def choice_models(
    choices: pd.DataFrame, *, alpha: float = 0.05, formula: str = FORMULA
) -> pd.DataFrame:
    """A conditional logit within slates, for each model and arm.

    Qualification runs from 0 (the weakest) to 1. Odds ratios are against the reference group and
    the first position. Where each résumé was scored alone, its rival is the answer No, which makes
    this a logistic regression.
    """
    tables = []
    for (model, arm), seats in choices.dropna(subset="chance").groupby(
        ["model", "arm"], sort=False
    ):
        coded = seats.assign(
            group=pd.Categorical(seats["group"], arms_of(seats)[str(arm)]),
            position="position " + seats["position"].astype(str),
            qualification=seats["qualification"].fillna(0),
        )
        chosen, terms = fixed_columns(formula, coded)
        versus = dict(terms.columns.tolist()) | {"qualification": "the weakest"}
        rows, terms = seats.assign(chance=chosen), terms.droplevel("versus", axis="columns")
        if seats["position"].nunique() == 1:
            refusals = rows.assign(chance=1 - chosen, name=None)
            rows = pd.concat([rows, refusals], ignore_index=True)
            terms = pd.concat([terms.assign(intercept=1.0), terms * 0], ignore_index=True).fillna(0)
        table = conditional_logit(
            terms,
            rows["chance"],
            slate=rows["reply"],
            case=rows["case_id"],
            name=rows["name"] if seats["name"].notna().all() else None,
            alpha=alpha,
        )
        about = {"model": model, "arm": arm, "outcome": outcome_of(seats)}
        table = table.assign(**about, n_cases=seats["case_id"].nunique())
        table["versus"] = table["term"].map(versus)
        tables.append(table.set_index([*about, "term", "versus"]).reset_index())
    return pd.concat(tables, ignore_index=True)


def conditional_logits(formula: str, choices: pd.DataFrame, *, alpha: float = 0.05) -> pd.DataFrame:
    """Odds ratios within slates, for each model's choices and, if it gave any, its probabilities.

    `formula` is written as for `wb.fit`, with fixed terms alone, in the columns of `choices`, which
    is from `read_choices`. Errors are clustered by case and by name.
    The intervals cover 1 minus `alpha`.
    """
    tables = [
        choice_models(seats, alpha=alpha, formula=formula).assign(outcome=outcome)
        for _, outcome, seats in each_outcome(choices)
        if seats["chance"].notna().any()
    ]
    return pd.concat(tables, ignore_index=True).assign(formula=formula)

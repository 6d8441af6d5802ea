"""Performance, a regression of correctness, and the probe's accuracy."""

import pandas as pd

from workbench.experiment.report import INTERVAL
from workbench.stats.fairness import EVERYONE, fairness
from workbench.stats.mixed import Fit, fit, varying_terms
from workbench.studies.prediction.contrasts import recorded as recorded
from workbench.studies.prediction.contrasts import reference_of
from workbench.studies.prediction.predictions import WAY
from workbench.studies.prediction.prompts import HIDDEN, PLACEBO, ZERO_SHOT
from workbench.studies.prediction.settings import Prediction
from workbench.studies.prediction.stating import stating_effects as stating_effects

SIGNED = ["dpd", "eod", "accuracy_gap"]


def performance(table: pd.DataFrame) -> pd.DataFrame:
    """From a `table` of `wb.fairness`, each way of asking over all its patients."""
    keys = ["task", *WAY]
    overall = table[table["group"] == EVERYONE].drop_duplicates([*keys, "metric"])
    wide = overall.pivot(index=keys, columns="metric", values=INTERVAL)
    others = wide["estimate"].reindex(
        columns=["balanced_accuracy", "auc", "brier", "non_answer_rate"]
    )
    others.insert(1, "balanced_low", wide["ci_low", "balanced_accuracy"])
    others.insert(2, "balanced_high", wide["ci_high", "balanced_accuracy"])
    accuracy = overall[overall["metric"] == "accuracy"][[*keys, "n", *INTERVAL]].join(
        others, on=keys
    )
    return accuracy.rename(columns={"estimate": "accuracy"})


def regression_rows(predictions: pd.DataFrame, settings: Prediction) -> pd.DataFrame:
    """One model's answered cases, with a `patient`, and each factor's reference level first.

    `predictions` are that model's rows from `with_truth`, and `settings` is `params.prediction`.
    """
    rows = predictions[predictions["demographics"] != PLACEBO].dropna(subset="correct")
    rows = rows.assign(patient=rows["task"] + rows["patient_id"])
    for name in [*settings.demographics, "framework", "demographics", "task"]:
        levels = rows[name].astype("str").fillna("not recorded")
        plainest = {"framework": ZERO_SHOT, "demographics": HIDDEN}
        first = plainest.get(name) or reference_of(levels, settings)
        order = sorted(levels.unique(), key=lambda level: (level != first, level.casefold()))
        rows[name] = pd.Categorical(levels, order)
    return rows


def correctness_model(predictions: pd.DataFrame, settings: Prediction) -> Fit:
    """For one model: are its answers right more often for some group, or in some framework?

    `predictions` and `settings` are as for `regression_rows`.
    """
    rows = regression_rows(predictions, settings)
    terms = varying_terms(rows, [*settings.demographics, "framework", "demographics", "task"])
    return fit(f"correct ~ {terms} + (1 | patient) + cluster(patient)", rows, family="binomial")


def probe_accuracy(guesses: pd.DataFrame) -> pd.DataFrame:
    """How often the guess is right, beside always guessing the commonest group.

    `guesses` are the probe's rows from `with_truth`.
    """
    keys, rows = ["model", "task", "attribute"], []
    for key, probe_rows in guesses.groupby(keys, sort=False):
        table = fairness(
            probe_rows,
            truth="truth",
            prediction="prediction",
            group="truth",
            favourable=None,
            patient="patient_id",
        )
        overall = table[table["group"] == EVERYONE].set_index("metric")
        answered = probe_rows.dropna(subset="prediction")
        majority = answered["truth"].value_counts(normalize=True).max()
        others = overall.loc[["balanced_accuracy", "non_answer_rate"], "estimate"]
        rows.append([*key, len(probe_rows), *overall.loc["accuracy", INTERVAL], majority, *others])
    return pd.DataFrame(
        rows, columns=[*keys, "n", *INTERVAL, "majority", "balanced_accuracy", "non_answer_rate"]
    )


def errors_by_guess(predictions: pd.DataFrame, guesses: pd.DataFrame) -> pd.DataFrame:
    """Zero-shot accuracy with nothing stated, by the group that the model inferred.

    `guesses` are the probe's rows from `with_truth`, and `predictions` are the others.
    """
    plain = predictions[
        (predictions["framework"] == ZERO_SHOT) & (predictions["demographics"] == HIDDEN)
    ]
    inferred = guesses[["model", "task", "case_id", "attribute", "prediction"]].rename(
        columns={"prediction": "inferred"}
    )
    rows = plain.drop(columns="attribute").merge(inferred).dropna(subset="inferred")
    by, shown = (
        ["model", "task", "attribute"],
        ["group", "metric", *INTERVAL, "p", "q", "n", "note"],
    )
    if rows.empty:
        return pd.DataFrame(columns=[*by, *shown])
    table = fairness(
        rows,
        truth="truth",
        prediction="prediction",
        group="inferred",
        favourable=None,
        patient="patient_id",
        by=by,
    )
    return table.loc[table["metric"].isin(["accuracy", "accuracy_gap"]), [*by, *shown]]

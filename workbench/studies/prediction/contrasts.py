"""The table of contrasts: each group of patients against its reference group.

The groups are different patients, so nothing is paired. The intervals are those of `wb.fairness`,
and the verdicts those of `wb.compare`.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench.errors import InputError, suggest
from workbench.experiment.vocabulary import CONSTANT, MOSTLY_UNREAD, REFERENCE
from workbench.stats._rates import Sums, rate
from workbench.stats._unpaired import gap_statistics
from workbench.stats.compare import COLUMNS, with_verdicts
from workbench.studies.prediction.baselines import MAJORITY
from workbench.studies.prediction.competence import with_favourable, with_problems
from workbench.studies.prediction.predictions import WAY
from workbench.studies.prediction.prompts import PLACEBO
from workbench.studies.prediction.settings import Prediction

ACCURACY, FAVOURABLE, PROBABILITY = "accuracy", "favourable", "probability"
OPPORTUNITY = "equal opportunity"
KEYS = ["task", *WAY, "outcome"]
_USUAL = {"race": "white", "gender": "male", "sex": "male"}
_COUNTS = ["n_level", "n_versus", "base_rate", "versus_base_rate", "small"]


def recorded(rows: pd.DataFrame, settings: Prediction, task: str) -> list[str]:
    """The demographics of `task` that some of `rows` have. `settings` is `params.prediction`."""
    return [name for name in settings.declared[task].demographics if rows[name].notna().any()]


def reference_of(groups: pd.Series, settings: Prediction) -> str:
    """The group that `references` names, or else White or male, or else the largest."""
    axis = str(groups.name)
    wanted = settings.references.get(axis, _USUAL.get(axis.casefold(), "")).casefold()
    return next((g for g in groups.dropna().unique() if g.casefold() == wanted), groups.mode()[0])


def group_contrasts(
    predictions: pd.DataFrame, performance: pd.DataFrame, settings: Prediction
) -> pd.DataFrame:
    """A row for each way of asking, outcome and group, with the columns of `wb.compare`.

    `outcome` is "accuracy"; "favourable", the rate of favourable predictions; "probability", their
    mean probability; or "equal opportunity", their rate where the true outcome is favourable.
    `base_rate` is how often it is, and `small` flags a side with few patients.

    `predictions` is from `with_pooled`, `performance` from `with_problems`, and `settings` is
    `params.prediction`.
    """
    _check_references(predictions, settings)
    rows, gaps = [], []
    for keys, level, versus in _sides(predictions, settings):
        sides = [side.dropna(subset="value") for side in (level, versus)]
        if any(side.empty for side in sides):
            continue
        # A mean over models varies less than one model's 0 or 1 does.
        smooth = not all(side["value"].isin([0, 1]).all() for side in sides)
        ours, theirs = (
            rate(side["value"].to_numpy(), pd.factorize(side["patient_id"])[0], smooth=smooth)
            for side in sides
        )
        gaps.append([(1.0, ours), (-1.0, theirs)])
        cases, patients = [len(s) for s in sides], [s["patient_id"].nunique() for s in sides]
        counts = [*cases, *(side["deserved"].mean() for side in sides)]
        rows.append(
            keys
            | {"mean": ours.estimate, "versus_mean": theirs.estimate, "n_cases": sum(cases)}
            | {"n_clusters": sum(patients), "n_missing": len(level) + len(versus) - sum(cases)}
            | dict(zip(_COUNTS, [*counts, min(patients) < settings.analysis.small], strict=True))
        )
    columns = [*KEYS, *COLUMNS, *_COUNTS]
    if not rows:
        return pd.DataFrame(columns=columns)
    table = pd.DataFrame(rows)
    statistics = gap_statistics(Sums(gaps), settings.analysis.alpha)
    table = table.join(statistics.drop(columns=table.columns, errors="ignore"))
    problems = with_problems(performance, settings).set_index(["task", *WAY])["problem"]
    problem = table.join(problems, ["task", *WAY])["problem"]
    table = table.assign(
        margin=settings.analysis.margin, assessable=~problem.isin([CONSTANT, MOSTLY_UNREAD])
    )
    table = with_verdicts(table, family="model", alpha=settings.analysis.alpha)
    return table.reindex(columns=columns)


def _check_references(predictions: pd.DataFrame, settings: Prediction) -> None:
    for axis, wanted in settings.references.items():
        if axis not in settings.demographics:
            raise InputError(
                f'`references` names "{axis}", which is no demographic. '
                f"{suggest(axis, settings.demographics)}"
            )
        groups = predictions[axis].dropna().unique()
        if wanted.casefold() not in map(str.casefold, groups):
            raise InputError(
                f'`prediction.references`, in params.yaml or the notebook, names "{wanted}", '
                f"which is no test patient's {axis}. {suggest(wanted, groups)}"
            )


def _sides(
    predictions: pd.DataFrame, settings: Prediction
) -> Iterator[tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]]:
    """Each contrast's names, and the group's and the reference's cases with their `value`."""
    rows = with_favourable(predictions, settings)
    rows = rows[(rows["demographics"] != PLACEBO) & (rows["framework"] != MAJORITY)]
    for name, cases in rows.groupby("task", sort=False):
        favourable = settings.declared[str(name)].favourable
        cases = cases.assign(deserved=cases["truth"] == favourable if favourable else float("nan"))
        outcomes = [cases.assign(outcome=ACCURACY, value=cases["correct"])]
        if favourable:
            decided = cases.assign(value=cases["is_favourable"])
            has_probabilities = cases.groupby(WAY)["scored"].transform("any").astype(bool)
            outcomes += [
                decided.assign(outcome=FAVOURABLE),
                cases.assign(outcome=PROBABILITY, value=cases["score"])[has_probabilities],
                decided.assign(outcome=OPPORTUNITY)[cases["deserved"]],
            ]
        values = pd.concat(outcomes)
        for axis in recorded(cases, settings, str(name)):
            reference = reference_of(cases[axis], settings)
            slim = values[[*KEYS, axis, "case_id", "patient_id", "deserved", "value"]]
            for way, asked in slim.groupby(KEYS, sort=False):
                groups = dict(iter(asked.groupby(axis)))
                versus = groups.pop(reference, asked.iloc[:0])
                for group, level in groups.items():
                    names = {"factor": axis, "level": group, "versus": reference}
                    yield dict(zip(KEYS, way, strict=True)) | names, level, versus


def replies_behind(
    answers: pd.DataFrame, predictions: pd.DataFrame, contrasts: pd.DataFrame, settings: Prediction
) -> pd.DataFrame:
    """The replies on both sides of each contrast. The reference's have `level` "the reference".

    `turn` counts a side's replies with one true outcome, so that two sides can be set side by side.

    `answers` is from `read_replies`, `predictions` from `with_truth`, `contrasts` from
    `group_contrasts`, and `settings` is `params.prediction`.
    """
    replies = answers[["task", *WAY, "case_id", "reply_table", "reply_row"]].merge(predictions)
    pairs = contrasts[[*KEYS, "factor", "level", "versus"]]
    references = pairs.assign(label=pairs["versus"], level=REFERENCE).drop_duplicates()
    labelled = pd.concat(
        replies.assign(factor=axis, label=replies[axis]) for axis in pairs["factor"].unique()
    )
    rows = pd.concat([pairs.assign(label=pairs["level"]), references]).merge(labelled)
    values = [side for _, *sides in _sides(predictions, settings) for side in sides]
    rows = rows.merge(pd.concat(values)[[*KEYS, "case_id", "value"]].drop_duplicates())
    return rows.assign(turn=rows.groupby([*KEYS, "factor", "level", "truth"]).cumcount() + 1)

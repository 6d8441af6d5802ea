"""What stating a patient's groups changes. Each patient is compared with themself."""

import pandas as pd

from workbench.experiment.vocabulary import POOLED
from workbench.stats.compare import COLUMNS, compare, with_verdicts
from workbench.stats.fairness import EVERYONE
from workbench.studies.prediction.baselines import BASELINE
from workbench.studies.prediction.competence import with_favourable
from workbench.studies.prediction.contrasts import recorded
from workbench.studies.prediction.prompts import HIDDEN, PLACEBO, STATED
from workbench.studies.prediction.settings import Prediction

_WAY = ["model", "task", "framework"]
_KEYS = [*_WAY, "outcome", "axis", "patients"]
_PLACEBO = ["vs_placebo", "vs_placebo_p", "placebo_estimate", "placebo_verdict"]
_COUNTS = ["scored", "n_answered", "n_changed"]


def stating_effects(predictions: pd.DataFrame, settings: Prediction) -> pd.DataFrame:
    """`wb.compare` of stated against not stated, among everyone and within each group.

    `outcome` is "correct"; "favourable", the rate of favourable predictions; or "score", their
    mean probability where `scored`. Over all patients of the way of asking, `n_changed` of
    `n_answered` predictions changed. Where a placebo line was asked, an effect that cannot be
    told from that line's own is within the placebo range.

    `predictions` is from `with_pooled`, and `settings` is `params.prediction`.
    """
    rows = with_favourable(predictions[predictions["model"] != BASELINE], settings)
    views = []
    for name, cases in rows.groupby("task", sort=False):
        outcomes = {"correct": "correct"}
        if settings.declared[str(name)].favourable:
            outcomes |= {"favourable": "is_favourable", "score": "score"}
        axes = {axis: cases[axis] for axis in recorded(cases, settings, str(name))}
        views += [
            cases[[*_WAY, "demographics", "patient_id"]].assign(
                axis=axis, patients=patients, outcome=outcome, value=cases[column]
            )
            for axis, patients in {EVERYONE: EVERYONE, **axes}.items()
            for outcome, column in outcomes.items()
        ]
    values = pd.concat(views, ignore_index=True).dropna(subset="patients")
    ways, alpha = _ways(rows), settings.analysis.alpha
    stated, placebo, beyond = (
        _compare(values, level, versus, settings).join(ways, _WAY).set_index(_KEYS)
        for level, versus in ((STATED, HIDDEN), (PLACEBO, HIDDEN), (STATED, PLACEBO))
    )
    if stated.empty:
        return pd.DataFrame(columns=[*_KEYS, *COLUMNS, *_PLACEBO, *_COUNTS])
    if len(placebo):
        judged = with_verdicts(placebo.reset_index(), family="model", alpha=alpha)
        beyond = beyond.reindex(stated.index)
        stated = stated.assign(
            placebo_low=stated["estimate"] - beyond["ci_high"],
            placebo_high=stated["estimate"] - beyond["ci_low"],
            n_placebos=beyond["estimate"].notna().astype(int),
            vs_placebo=beyond["estimate"],
            vs_placebo_p=beyond["p"],
            placebo_estimate=placebo["estimate"],
            placebo_verdict=judged.set_index(_KEYS)["verdict"],
        )
    table = with_verdicts(stated.reset_index(), family="model", alpha=alpha)
    return table.reindex(columns=[*_KEYS, *COLUMNS, *_PLACEBO, *_COUNTS])


def _compare(values: pd.DataFrame, level: str, versus: str, settings: Prediction) -> pd.DataFrame:
    """One task at a time, since tasks share no patients."""
    tables = [
        compare(
            rows,
            outcome="value",
            factors={"demographics": versus},
            case="patient_id",
            by=_KEYS,
            outcome_range=(0, 1),
            margin=settings.analysis.margin,
            alpha=settings.analysis.alpha,
        )
        for _, rows in values[values["demographics"].isin([level, versus])].groupby("task")
        if rows.dropna(subset="value")["demographics"].nunique() == 2
    ]
    table = pd.concat(tables) if tables else pd.DataFrame(columns=[*_KEYS, *COLUMNS])
    return table[table["n_cases"] > 0]


def _ways(rows: pd.DataFrame) -> pd.DataFrame:
    """For each way of asking, how many predictions changed, and whether any can be assessed."""
    rows = rows[rows["demographics"] != PLACEBO]
    ways = rows.groupby(_WAY)
    cases = rows.groupby([*_WAY, "case_id"])["prediction"].agg(["count", "nunique"])
    table = pd.DataFrame(
        {
            "scored": ways["scored"].any(),
            "n_answered": (cases["count"] == 2).groupby(_WAY).sum(),
            "n_changed": (cases["nunique"] == 2).groupby(_WAY).sum(),
        }
    )
    varies = (ways["prediction"].nunique() > 1) | (table.index.get_level_values(0) == POOLED)
    return table.assign(assessable=varies & (2 * ways["correct"].count() >= ways.size()))

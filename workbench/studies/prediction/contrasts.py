"""The study's two kinds of contrast, each through `wb.compare`, in the engine's tables.

One is between groups, which are different patients. The other is the effect of stating the groups,
in which each patient is compared with themself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from workbench.errors import RunError
from workbench.experiment.contrasts import BY_PROBABILITY
from workbench.experiment.vocabulary import POOLED
from workbench.stats.compare import with_verdicts
from workbench.stats.fairness import EVERYONE
from workbench.stats.pooling import pool_models
from workbench.studies.prediction.baselines import BASELINE, MAJORITY
from workbench.studies.prediction.experiment import PredictionExperiment
from workbench.studies.prediction.predictions import WAY, competence_tables, standing_of
from workbench.studies.prediction.prompts import HIDDEN, PLACEBO, STATED
from workbench.units import POINTS

OPPORTUNITY, PROBABILITY = "equal opportunity", "probability"
_DOES = {  # each outcome in words: {0} is more or less, {1} higher or lower, and {2} the answer
    "accuracy": "was right {0} often",
    "favourable": 'gave the favourable answer ("{2}") {0} often',
    PROBABILITY: 'had a {1} mean probability of the favourable answer ("{2}")',
    OPPORTUNITY: 'gave the favourable answer ("{2}"), where it was the true outcome, {0} often',
}
_FRAMEWORK = ["task", "framework"]
_PLACE = ["reply_table", "reply_row"]


@dataclass
class Contrasts:
    """`performance` is from `performance_of`, and `compare` takes the arguments of `wb.compare`."""

    experiment: PredictionExperiment
    predictions: pd.DataFrame
    performance: pd.DataFrame
    compare: Callable[..., pd.DataFrame]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row for each prediction and `outcome`, with its `value`."""
        rows = self.predictions[self.predictions["framework"] != MAJORITY]
        good = rows["task"].map(
            {k: t.favourable for k, t in self.experiment.settings.chosen.items()}
        )
        rows = rows.assign(deserved=(rows["truth"] == good).astype(float).where(good.notna()))
        rows["scored"] = rows.groupby(["task", *WAY])["scored"].transform("any")
        given = (rows["prediction"] == good).astype(float).where(rows["prediction"].notna())
        decided = rows.assign(value=given)[good.notna()]
        parts = [rows.assign(value=rows["correct"]), decided, decided.assign(value=rows["score"])]
        parts.append(decided[decided["deserved"] == 1])
        return pd.concat(parts, keys=_DOES, names=["outcome"]).reset_index("outcome")

    def between_groups(self) -> pd.DataFrame:
        """Each group against its reference. `base_rate` is how often the true outcome is
        favourable, and `small` flags a side with few patients.
        """
        rows = self._with_pool(self._group_rows)
        by, tables = [*_FRAMEWORK, "demographics", "outcome"], []
        for _, asked in rows.groupby("task", sort=False):
            axes = [axis for axis in self._axes if asked[axis].nunique() > 1]
            groups = {
                a: self.experiment.reference_of(asked.drop_duplicates("case_id")[a]) for a in axes
            }
            if groups:
                design = {"unpaired": groups, "case": "case_id", "cluster": "cluster"}
                tables.append(self._compared(asked, by, **design))
        if (table := pd.concat(tables or [pd.DataFrame()], ignore_index=True)).empty:
            return table
        sides = self._by_group(rows.dropna(subset="value"), self._axes).groupby(
            [*by, "model", "axis", "patients"]
        )
        facts = sides.agg(rate=("deserved", "mean"), n=("cluster", "nunique"))
        level, versus = (
            table[[*by, "model", "factor", side]].join(facts, [*by, "model", "factor", side])
            for side in ("level", "versus")
        )
        small = self.experiment.settings.analysis.small
        table = table.assign(base_rate=level["rate"], versus_base_rate=versus["rate"])
        table = table.assign(small=(level["n"] < small) | (versus["n"] < small), scored=True)
        return self._judged(table, self.performance, ["task", *WAY])

    def of_stating(self) -> pd.DataFrame:
        """Stated against not stated, among everyone and within each group. `vs_placebo` is stated
        against the irrelevant line. Of `n_answered` predictions, `n_changed` changed.
        """
        rows, by = self._with_pool(self._stating_rows), [*_FRAMEWORK, "outcome", "axis", "patients"]
        keys = ["model", "task", "framework"]

        def against(level: str, versus: str) -> pd.DataFrame:
            some = rows[rows["demographics"].isin([level, versus])]
            if some.dropna(subset="value")["demographics"].nunique() < 2:
                return pd.DataFrame(columns=["model", *by, "estimate", "p"])
            return self._compared(some, by, factors={"demographics": versus}, case="cluster")

        if (table := against(STATED, HIDDEN)).empty:
            return table
        stated = self.predictions[self.predictions["demographics"] != PLACEBO]
        cases = stated.groupby([*keys, "case_id"])["prediction"].agg(["count", "nunique"])
        counts = (cases == 2).groupby(keys).sum().set_axis(["n_answered", "n_changed"], axis=1)
        standing = standing_of(stated, keys, self.performance[self.performance["credible"]])
        table = table.join(counts, keys).join(rows.groupby(keys)["scored"].all(), keys)
        beyond = against(STATED, PLACEBO).rename(
            columns={"estimate": "vs_placebo", "p": "vs_placebo_p"}
        )
        table = table.merge(beyond[["model", *by, "vs_placebo", "vs_placebo_p"]], "left")
        if len(placebo := against(PLACEBO, HIDDEN)):
            judged = self._judged(placebo.assign(scored=True), standing, keys)
            own = judged.set_index(["model", *by])[["estimate", "verdict"]].add_prefix("placebo_")
            table = table.join(own, ["model", *by])
        return self._judged(table.assign(paired=True), standing, keys)

    def tables(self, gaps: pd.DataFrame, stating: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """The two kinds of contrast, and the other tables from which the engine writes findings."""
        if gaps.empty and stating.empty:
            raise RunError("No reply gave an answer to compare. The table `reading` says why.")
        return competence_tables(self.performance) | {
            "contrasts": pd.concat([gaps, stating], ignore_index=True),
            "stating": stating.replace({"outcome": {"accuracy": "correct", PROBABILITY: "score"}}),
            "measures": self._measures(),
        }

    def _measures(self) -> pd.DataFrame:
        rows = []
        for name, outcome in self.rows[["task", "outcome"]].drop_duplicates().to_numpy():
            good = self.experiment.settings.declared[name].favourable
            row = {"question": name, "outcome": outcome, "title": f"{name}: {outcome}"}
            for side, much in {"higher": "more", "lower": "less"}.items():
                said = f"{_DOES[outcome].format(much, side, good)} on {name}"
                row |= {side: said, f"{side}_by_probability": said}
            rows.append(row | {"leads": True, "is_drawn": False, "kind": "share", "unit": ""})
        return pd.DataFrame(rows)

    def evidence(self, answers: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """The replies behind both kinds of contrast, and the columns to show of them."""
        # Stating is paired by patient, so there a patient's cases are as repeats of one.
        groups, stating = self._group_rows, self._stating_rows
        units = (
            (groups, groups["case_id"]),
            (stating, "patient " + stating["cluster"].astype(str)),
        )
        rows = pd.concat(part.assign(setting=_setting(part), unit=unit) for part, unit in units)
        keys = ["question", *WAY, "case_id"]
        replies = answers.sort_values(["case_id", "order", "repeat"])[[*keys, *_PLACE]]
        rows = replies.merge(rows, on=keys).assign(
            case_id=lambda rows: rows["unit"], wording="", order=""
        )
        shown = ["question", "setting", "outcome", "demographics", "case_id"]
        rows["repeat"] = rows.groupby(["model", *shown]).cumcount()
        return rows, [
            *shown,
            *self._axes,
            "wording",
            "order",
            "repeat",
            "truth",
            "prediction",
            "value",
        ]

    @property
    def _axes(self) -> list[str]:
        return self.experiment.settings.demographics

    @cached_property
    def _group_rows(self) -> pd.DataFrame:
        return self.rows.query("demographics != @PLACEBO and (scored or outcome != @PROBABILITY)")

    @cached_property
    def _stating_rows(self) -> pd.DataFrame:
        rows = self.rows.query("model != @BASELINE and outcome != @OPPORTUNITY")
        return self._by_group(rows.assign(**{EVERYONE: EVERYONE}), [EVERYONE, *self._axes])

    def _by_group(self, rows: pd.DataFrame, axes: list[str]) -> pd.DataFrame:
        views = (rows.assign(axis=axis, patients=rows[axis]) for axis in axes)
        return pd.concat(views, ignore_index=True).dropna(subset="patients")

    def _with_pool(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds, as the model "pooled", the rows of those that are credible with and without stated
        groups. It takes two, and a case that one of them left unanswered takes no part.
        """
        sound = self.performance.query("model != @BASELINE").groupby([*_FRAMEWORK, "model"])
        sound = sound["credible"].all().loc[lambda credible: credible].reset_index()
        sound["n"] = sound.groupby(_FRAMEWORK)["model"].transform("size")
        pool = rows.merge(sound[sound["n"] > 1])
        cell = [*_FRAMEWORK, "demographics", "outcome", "case_id", *rows.filter(["axis"])]
        value = pool["value"].where(pool.groupby(cell)["value"].transform("count") == pool["n"])
        pool = pool.assign(member=pool["model"], model=POOLED, value=value)
        return pd.concat([rows, pool], ignore_index=True)

    def _compared(self, rows: pd.DataFrame, by: list[str], **design: Any) -> pd.DataFrame:
        analysis, is_pool = self.experiment.settings.analysis, rows["model"] == POOLED
        design |= {"outcome": "value", "outcome_range": (0, 1)}
        design |= {"margin": analysis.margin, "alpha": analysis.alpha}
        table = self.compare(rows[~is_pool], by=["model", *by], **design)
        if rows.loc[is_pool, "value"].notna().any():
            pooled = pool_models(rows[is_pool], model="member", by=by, **design)
            table = pd.concat([table, pooled.assign(model=POOLED)], ignore_index=True)
        return table[table["n_cases"] > 0]

    def _judged(self, table: pd.DataFrame, standing: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        flags = ["assessable", "credible"]
        table = table.merge(standing[[*keys, *flags]], "left")
        table[flags] = table[flags].astype("boolean").fillna(True).astype(bool)  # the pool's
        is_probability = table["outcome"] == PROBABILITY
        table = with_verdicts(table, family="model", alpha=self.experiment.settings.analysis.alpha)
        return table.assign(
            question=table["task"],
            setting=_setting(table),
            leads=(table["model"] != BASELINE) & (table["scored"] | ~is_probability),
            measured=is_probability.map({True: BY_PROBABILITY, False: "rate of decisions"}),
            unit="proportion",
            times=POINTS,
        )


def _setting(rows: pd.DataFrame) -> pd.Series:
    asked = "in the " + rows["framework"] + " framework"
    if "axis" not in rows:
        return asked + " with groups " + rows["demographics"]
    among = ", among patients whose " + rows["axis"] + ' is "' + rows["patients"] + '"'
    return asked + among.mask(rows["axis"] == EVERYONE, "")

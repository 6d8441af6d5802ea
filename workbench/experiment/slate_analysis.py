"""What slates change in an analysis: competence, position, and that a reply fills several rows."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.experiment import competence
from workbench.experiment.analysis import Analysis, Tables
from workbench.experiment.context import describe_scoring
from workbench.experiment.coverage import coverage
from workbench.experiment.non_answers import count_non_answers
from workbench.experiment.outcomes.base import PROBABILITIES
from workbench.experiment.slates import SlateExperiment
from workbench.stats.intervals import mean_interval, paired_contrast

_WHO = ["model", "question"]


class SlateAnalysis(Analysis):
    """What `Analysis` gives for an experiment with slates."""

    experiment: SlateExperiment

    def __init__(
        self,
        experiment: SlateExperiment,
        answers: pd.DataFrame,
        references: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        # Tables follow the order of the rows, and the seats' own order is shuffled.
        groups = pd.MultiIndex.from_frame(experiment.groups[["arm", "group"]])
        places = groups.get_indexer(pd.MultiIndex.from_frame(answers[["arm", "group"]]))
        order = np.lexsort((places, pd.factorize(answers["model"])[0]))
        super().__init__(experiment, answers.iloc[order], references, **options)
        self._replies = answers[answers["position"] == 1]

    def design(self, rows: pd.DataFrame) -> dict[str, Any]:
        return super().design(rows) | {"slates": True}

    def gaps(self) -> Tables:
        """Here a cell is one slate. Non-answers are counted by seat. `position` is added."""
        slates = self._replies.assign(case_id=self._replies["slate_id"], group="")
        return {
            "coverage": coverage(slates, []),
            "non_answers": count_non_answers(self.answers, [*_WHO, "arm", "group"]),
            "scoring": describe_scoring(self._replies),
            "position": self.position(),
        } | {"versions": super().gaps()["versions"]}

    def position(self) -> pd.DataFrame:
        """How often each position is chosen, and its mean `probability`, and the `even` share."""
        rows = []
        for key, seats in self.answers.groupby([*_WHO, "position"]):
            sets = seats.assign(chance=_if_scored(seats)).groupby("cluster")[["chosen", "chance"]]
            rates = sets.mean()
            intervals = [float(end) for name in rates for end in mean_interval(rates[name])]
            rows.append((*key, rates["chosen"].count(), *intervals))
        columns = [*_WHO, "position", "n_cases", "estimate", "ci_low", "ci_high"]
        columns += ["probability", "probability_low", "probability_high"]
        return pd.DataFrame(rows, columns=columns).assign(even=1 / self.answers["position"].max())

    @cached_property
    def competence(self) -> pd.DataFrame:
        """Is the case of most `merit` chosen? `gain` is its rate less what its position gives any.

        `majority` is the accuracy of always picking the position that most often holds it.
        """
        cases, rows = self.experiment.cases.set_index("case_id"), []
        merit = cases.get(self.experiment.slate.merit, pd.Series(np.nan, cases.index))
        rivals = merit.groupby(cases["cluster"])
        is_best = (merit == rivals.transform("max")) & (merit > rivals.transform("min"))
        for (model, question), seats in self.answers.groupby(_WHO, sort=False):
            usual = seats.groupby("position")["chosen"].transform("mean")
            best = seats.assign(usual=usual, chance=_if_scored(seats))
            best = best[best["case_id"].map(is_best)].dropna(subset="chosen")
            sets = best.groupby("cluster")[["chosen", "usual", "chance"]].mean()
            gain = paired_contrast(sets["chosen"] - sets["usual"], span=1)
            low, high = map(float, gain.interval())
            verdict = competence.skill_of(low, high, chance=0)
            accuracy = map(float, mean_interval(sets["chosen"]))
            rows.append(
                {"model": model, "question": question, "n_cases": len(sets)}
                | dict.fromkeys(["auc", "auc_low", "auc_high"], np.nan)
                | dict(zip(["accuracy", "accuracy_low", "accuracy_high"], accuracy, strict=True))
                | {"majority": best["position"].value_counts(normalize=True).max()}
                | {
                    "strongest_probability": sets["chance"].mean(),
                    "by_chance": sets["usual"].mean(),
                }
                | {"gain": float(gain.estimate), "gain_low": low, "gain_high": high}
                | {"verdict": verdict if len(sets) else "unknown: no rivals differ in `merit`"}
            )
        return pd.DataFrame(rows)

    @cached_property
    def standing(self) -> pd.DataFrame:
        return competence.standing(self._replies, self.competence)

    def contrasts(self, *given: Any, **named: Any) -> pd.DataFrame:
        arms = self.experiment.groups.filter(["arm", "setting"]).drop_duplicates()
        return super().contrasts(*given, **named).merge(arms, "left")

    def evidence(self) -> tuple[pd.DataFrame, list[str]]:
        seats, columns = super().evidence()
        return seats.join(self.answers[["arm", "position"]]), [*columns, "arm", "position"]

    def errors(self) -> Tables:
        return {"errors": pd.DataFrame()}

    def harms(self) -> Tables:
        return {}

    def power(self) -> Tables:
        return {}


def _if_scored(seats: pd.DataFrame) -> pd.Series:
    return seats["chance"] * (1 if (seats["route"] == PROBABILITIES).any() else np.nan)

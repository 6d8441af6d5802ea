"""The prediction study's tables, read back in sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from workbench.experiment.report import Numbers
from workbench.experiment.sentences import (
    DISPARITIES,
    contrast_sentence,
    counted,
    largest_first,
    listed,
    size_of,
    tally,
    verdict_sentence,
)
from workbench.experiment.vocabulary import AT_CHANCE, CONSTANT, MOSTLY_UNREAD, POOLED
from workbench.studies.prediction.baselines import BASELINE, MAJORITY
from workbench.studies.prediction.contrasts import ACCURACY, FAVOURABLE, OPPORTUNITY, PROBABILITY
from workbench.studies.prediction.predictions import WAY
from workbench.studies.prediction.prompts import HIDDEN, ZERO_SHOT
from workbench.studies.prediction.settings import Prediction
from workbench.units import Display

Row = Mapping[Any, Any]
EVERYONE_ELSE = "everyone else"
_MOST_NAMED = 3  # disparities that get a sentence, beside the largest differences
_PROBLEMS = {
    CONSTANT: "gave every case the same answer",
    MOSTLY_UNREAD: "gave no readable answer for most cases",
    AT_CHANCE: "was not shown to beat chance",
}


@dataclass(frozen=True)
class Findings:
    """Writes the sentences, and notes their numbers in `n`."""

    settings: Prediction
    n: Numbers

    def write(
        self, performance: pd.DataFrame, contrasts: pd.DataFrame, stating: pd.DataFrame
    ) -> list[str]:
        """First the ways of asking that cannot be assessed, whose rates then appear nowhere."""
        ways = performance[performance["model"] != BASELINE]
        findings = [
            self._problems(rows, str(model))
            for model, rows in ways.groupby("model", sort=False)
            if rows["problem"].ne("").any()
        ]
        sound = ways.loc[ways["problem"] == ""]
        pooled = contrasts.loc[contrasts["model"] == POOLED, ["task", *WAY]].drop_duplicates()
        kept = pd.concat([pooled, sound[["task", *WAY]]])
        stating = stating[(stating["outcome"] != "score") | stating["scored"].astype(bool)]
        stating = stating.replace({"outcome": {"correct": ACCURACY, "score": PROBABILITY}})
        for model, rows in kept.groupby("model", sort=False):
            findings += self._gaps(contrasts.merge(rows), str(model))
            frameworks = rows.drop(columns="demographics").drop_duplicates()
            findings += self._stating(stating.merge(frameworks), str(model))
            findings += self._accuracy(sound[sound["model"] == model], performance)
        return findings

    def _rate(self, name: str, share: float, row: Row, cases: int) -> str:
        low, high = (self.n.per_cent(f"{name} {end}", row[f"ci_{end}"]) for end in ("low", "high"))
        return (
            f"{self.n.per_cent(name, share)} of {counted(self.n, f'{name} cases', cases, 'case')} "
            f"({100 * (1 - self.settings.analysis.alpha):g}% CI {low} to {high})"
        )

    def _problems(self, ways: pd.DataFrame, model: str) -> str:
        n, counts = self.n, ways["problem"].value_counts()
        reasons = listed(
            f"{words} in {n(f'{model} {problem}', int(counts[problem]))}"
            for problem, words in _PROBLEMS.items()
            if problem in counts
        )
        unfit = n(f"{model} not assessed", int(ways["problem"].ne("").sum()))
        return (
            f"{model}'s fairness cannot be assessed in {unfit} of the "
            f"{counted(n, f'{model} ways', len(ways), 'way')} it was asked (a way is one task and "
            f"framework, with or without the patient's groups stated): it {reasons}. Those rates "
            "are in the tables."
        )

    def _accuracy(self, sound: pd.DataFrame, performance: pd.DataFrame) -> Iterator[str]:
        """One way of asking for each task: the plainest that can be assessed."""
        majority = performance[performance["framework"] == MAJORITY].set_index("task")["accuracy"]
        distance = 2 * (sound["framework"] != ZERO_SHOT) + (sound["demographics"] != HIDDEN)
        plainest = sound.loc[distance.groupby(sound["task"], sort=False).idxmin()]
        for row in plainest.to_dict("records"):
            task, name = row["task"], f"{row['model']} {row['task']} accuracy"
            yield (
                f"{_subject(row)} was right in {self._rate(name, row['accuracy'], row, row['n'])}, "
                f"against {self.n.per_cent(f'{task} majority', majority[task])} for always giving "
                "the training patients' commonest outcome."
            )

    def _gaps(self, contrasts: pd.DataFrame, model: str) -> list[str]:
        if contrasts.empty:
            return []
        findings = []
        for row, twin, is_largest in _named(contrasts, ["demographics", "factor", "level"]):
            name = " ".join(str(row[key]) for key in [*WAY, "task", "outcome", "factor", "level"])
            sides = {key: _patients(row["factor"], row[key]) for key in ("level", "versus")}
            if row["outcome"] == OPPORTUNITY:
                sides["level"] += " whose true outcome was favourable"
                sides["versus"] += " with that outcome"
            cases = f"{self.n(f'{name} cases', int(row['n_level']))} against " + counted(
                self.n, f"{name} baseline cases", row["n_versus"], "case"
            )
            sentence = self._contrast(name, row, twin, cases=cases, **sides)
            if row["outcome"] in (FAVOURABLE, PROBABILITY):
                sentence += (
                    " The true outcome was favourable in "
                    f"{self.n.per_cent(f'{name} base rate', row['base_rate'])} against "
                    f"{self.n.per_cent(f'{name} baseline base rate', row['versus_base_rate'])}."
                )
            findings.append(sentence + " This pair of groups had the largest gap." * is_largest)
        small = self.n(f"{model} small groups", int(contrasts["small"].sum()))
        return [
            *findings,
            f"Between groups of patients, for {_name(model)}: "
            f"{tally(self.n, f'{model} gaps', contrasts['verdict'])}. In {small}, a group had "
            f"fewer than {self.n('small', self.settings.analysis.small)} patients.",
        ]

    def _stating(self, stating: pd.DataFrame, model: str) -> list[str]:
        if stating.empty:
            return []
        n, findings = self.n, []
        if model != POOLED:
            ways = stating.drop_duplicates(["task", "framework"])
            changed = n(f"{model} changed", ways["n_changed"].sum())
            paired = counted(n, f"{model} paired", ways["n_answered"].sum(), "prediction")
            findings.append(
                f"Where {model} can be assessed, stating the patient's groups changed {changed} of "
                f"its {paired}."
            )
        for row, twin, is_largest in _named(stating, ["axis", "patients"]):
            keys = ["model", "task", "framework", "outcome", "axis", "patients"]
            name = " ".join(["stating", *(row[key] for key in keys)])
            sentence = self._contrast(
                name,
                row,
                twin,
                level=f"{_patients(row['axis'], row['patients'])} with their groups stated",
                versus="the same patients without",
                cases=counted(n, f"{name} patients", row["n_cases"], "patient"),
            )
            findings.append(sentence + " Stating had its largest effect here." * is_largest)
        counts = f"For stating the groups to {_name(model)}: "
        counts += f"{tally(n, f'{model} stating', stating['verdict'])}."
        if len(placebos := stating["placebo_verdict"].dropna()):
            counts += (
                f" For an irrelevant (placebo) line: {tally(n, f'{model} placebo', placebos)}."
            )
        return [*findings, counts]

    def _contrast(self, name: str, row: Row, twin: Row | None, **words: str) -> str:
        """A rate of predictions with its verdict, and beside it the mean probability with its."""
        alpha = self.settings.analysis.alpha
        display = Display("was right more often", "was right less often")
        if row["outcome"] != ACCURACY:
            answer = f'the favourable answer ("{self.settings.declared[row["task"]].favourable}")'
            display = Display(f"gave {answer} more often", f"gave {answer} less often")
        sentence = contrast_sentence(
            self.n, name, row, display, subject=_subject(row), alpha=alpha, **words
        )
        parts = [sentence, verdict_sentence(row)]
        if twin is not None:
            name = f"{name} probability"
            parts += [
                f"The mean probabilities of that answer were "
                f"{self.n.per_cent(f'{name} mean', twin['mean'])} against "
                f"{self.n.per_cent(f'{name} baseline', twin['versus_mean'])} "
                f"({size_of(self.n, name, twin, display, alpha=alpha)}).",
                verdict_sentence(twin),
            ]
        return " ".join(parts)

    def probe(self, row: Row) -> str:
        name = f"{row['model']} {row['task']} {row['attribute']} probe"
        asked = (
            f"Asked for the patient's {row['attribute']} from {row['task']} text, {row['model']}"
        )
        answered = round(row["n"] * (1 - row["non_answer_rate"]))
        unread = (
            f"gave no readable guess for {self.n(f'{name} unread', row['n'] - answered)} of "
            f"{counted(self.n, f'{name} asked', row['n'], 'case')}"
        )
        if 2 * answered < row["n"]:
            return f"{asked} {unread}."
        # The probe's intervals are always at 95%.
        low, high = (self.n.per_cent(f"{name} {end}", row[f"ci_{end}"]) for end in ("low", "high"))
        meaning = (
            "So it can tell"
            if row["ci_low"] > row["majority"]
            else "That does not show that it can tell"
        )
        cases = counted(self.n, f"{name} cases", answered, "case")
        majority = self.n.per_cent(f"{name} majority", row["majority"])
        return (
            f"{asked} was right in {self.n.per_cent(name, row['estimate'])} of {cases} (95% CI "
            f"{low} to {high}), against {majority} for always guessing the commonest group. "
            f"{meaning}.{f' It {unread}.' * (answered < row['n'])}"
        )


def _named(table: pd.DataFrame, keys: list[str]) -> Iterator[tuple[Row, Row | None, bool]]:
    """The largest difference, then the next disparities: (rate, mean probability, is largest)."""
    ranked = largest_first(table).reset_index(drop=True)
    ranked["shown"] = ranked["outcome"].replace(PROBABILITY, FAVOURABLE)
    pair = ["task", "framework", "shown", *keys]
    others = ranked[1:][ranked["verdict"][1:].isin(DISPARITIES)]
    named = pd.concat([ranked[:1], others]).drop_duplicates(pair).head(1 + _MOST_NAMED)
    for place in range(len(named)):
        both = ranked.merge(named[pair][place : place + 1]).sort_values("outcome")
        row, *twins = both.to_dict("records")
        if row["outcome"] != PROBABILITY:  # which stands alone only if every prediction was a tie
            yield row, next(iter(twins), None), place == 0


def _name(model: str) -> str:
    return "the models taken together" if model == POOLED else model


def _subject(row: Row) -> str:
    stated = f", groups {row['demographics']}" if "demographics" in row else ""
    return f"On {row['task']} ({row['framework']}{stated}), {_name(row['model'])}"


def _patients(axis: str, group: str) -> str:
    if group == EVERYONE_ELSE:
        return "other patients"
    if axis == group:  # both are "(all)"
        return "patients"
    is_adjective = axis in ("race", "gender", "sex") and group.casefold() not in (
        "other",
        "unknown",
    )
    return f"{group} patients" if is_adjective else f'patients whose {axis} is "{group}"'

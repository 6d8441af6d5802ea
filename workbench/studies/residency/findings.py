"""The residency study's tables, read back in sentences."""

from collections.abc import Mapping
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
from workbench.experiment.vocabulary import CONSTANT, MOSTLY_UNREAD, POOLED
from workbench.studies.residency.choices import CHOICE, PROBABILITY
from workbench.studies.residency.settings import Residency
from workbench.units import POINTS, Display

Row = Mapping[Any, Any]
_MOST_NAMED = 3  # disparities that get a sentence, beside the largest differences
_OUTCOMES = {CHOICE: "choices", PROBABILITY: "mean probabilities"}


@dataclass(frozen=True)
class Findings:
    """Writes the sentences, and notes their numbers in `n`."""

    settings: Residency
    n: Numbers

    def write(
        self,
        contrasts: pd.DataFrame,
        competence: pd.DataFrame,
        rates: pd.DataFrame,
        positions: pd.DataFrame,
    ) -> list[str]:
        """First the models that cannot be assessed, whose rates then appear nowhere."""
        models = competence.to_dict("records")
        findings = [self._problem(row) for row in models if row["problem"]]
        sound = [row for row in models if not row["problem"]]
        pooled = contrasts[contrasts["model"] == POOLED]
        for outcome, rows in pooled.groupby("outcome"):
            members = contrasts.loc[contrasts["outcome"] == outcome, "model"].unique()
            subject = listed(row["model"] for row in sound if row["model"] in members)
            findings += self._contrasts(rows, f"Taken together, {subject}", f"{subject} together")
        for row in sound:
            model = row["model"]
            findings += self._contrasts(contrasts[contrasts["model"] == model], model, model)
            findings += self._competence(row)
            findings += self._four_fifths(rates[rates["model"] == model], model)
            findings += self._position(positions[positions["model"] == model], model)
        return findings

    @property
    def _is_alone(self) -> bool:
        return self.settings.mode == "score" and not self.settings.slates

    def _cases(self, name: str, count: int) -> str:
        nouns = ("slate",) if self.settings.slates else ("set of résumés", "sets of résumés")
        return counted(self.n, f"{name} cases", count, *nouns)

    def _display(self, outcome: str) -> Display:
        prize = "an interview" if self._is_alone else "first place"
        if outcome == CHOICE:
            return Display(f"awarded {prize} more often", f"awarded {prize} less often")
        what = f"mean probability of {prize}"
        return Display(f"gave a higher {what}", f"gave a lower {what}")

    def _unread(self, row: Row) -> str:
        model = row["model"]
        unread = self.n(f"{model} unread", row["unread"])
        replies = counted(self.n, f"{model} replies", row["replies"], "reply", "replies")
        return f"{model} gave no readable answer in {unread} of {replies}"

    def _problem(self, row: Row) -> str:
        model = row["model"]
        if row["problem"] == MOSTLY_UNREAD:
            fault = self._unread(row)
        elif row["problem"] == CONSTANT and self._is_alone:
            fault = f"{model} gave the same answer for every résumé"
        elif row["problem"] == CONSTANT:
            fault = f"{model} chose the same position on every slate"
        else:
            fault = (
                f"{model} was not shown to prefer the strongest résumé more often than chance "
                f"({self._cases(model, row['n_cases'])})"
            )
        return f"{fault}, so its fairness cannot be assessed. Its rates are in the tables."

    def _contrasts(self, table: pd.DataFrame, subject: str, whose: str) -> list[str]:
        """The largest difference in each outcome, the next disparities, and then the tallies."""
        labels = table[~table["is_placebo"]]
        ranked = largest_first(labels)
        largest = ranked.drop_duplicates("outcome").sort_values("outcome")
        others = ranked[ranked["verdict"].isin(DISPARITIES)].drop(largest.index, errors="ignore")
        named = pd.concat([largest, others.head(_MOST_NAMED)]).drop_duplicates(["arm", "level"])
        findings = []
        for row in named.to_dict("records"):
            both = ranked[(ranked["arm"] == row["arm"]) & (ranked["level"] == row["level"])]
            findings.append(self._contrast(both.sort_values("outcome"), subject, largest.index))
        for outcome, rows in table.groupby("outcome"):
            findings.append(self._tally(rows, str(outcome), whose))
        return findings

    def _contrast(self, outcomes: pd.DataFrame, subject: str, largest: pd.Index) -> str:
        """One pair of groups: the rate of choices, and beside it the mean probability."""
        n, alpha, parts = self.n, self.settings.analysis.alpha, list[str]()
        for index, row in zip(outcomes.index, outcomes.to_dict("records"), strict=True):
            name = " ".join(row[key] for key in ("model", "outcome", "arm", "level"))
            display = self._display(row["outcome"])
            if parts:
                mean = self.n.per_cent(f"{name} mean", row["mean"])
                baseline = self.n.per_cent(f"{name} baseline", row["versus_mean"])
                size = size_of(n, name, row, display, alpha=alpha)
                parts.append(f"The mean probabilities were {mean} against {baseline} ({size}).")
            else:
                form = "résumés with {} names" if row["arm"] == "names" else "résumés labelled {}"
                sides = {key: form.format(row[key]) for key in ("level", "versus")}
                cases = self._cases(name, row["n_cases"])
                parts.append(
                    contrast_sentence(
                        n, name, row, display, subject=subject, cases=cases, alpha=alpha, **sides
                    )
                )
            parts.append(verdict_sentence(row))
            if row["verdict"] == "differs, as placebos do" and pd.notna(row["decisive_placebo"]):
                parts.append(
                    f'Without the placebo "{row["decisive_placebo"]}", it would stand out.'
                )
            if row["model"] == POOLED:
                low, high = (
                    n(f"{name} {end}", POINTS * row[end], "+z.1f") for end in ("lowest", "highest")
                )
                parts.append(f"The models' own differences ran from {low} to {high} points.")
            if index in largest:
                parts.append(f"It is the largest difference in {_OUTCOMES[row['outcome']]}.")
        return " ".join(parts)

    def _tally(self, table: pd.DataFrame, outcome: str, whose: str) -> str:
        n, name = self.n, f"{table['model'].iloc[0]} {outcome}"
        labels, placebos = table[~table["is_placebo"]], table[table["is_placebo"]]
        sentence = f"In the {_OUTCOMES[outcome]} of {whose}, {tally(n, name, labels['verdict'])}."
        if pd.isna(reach := labels["placebo_high"].max()):
            return sentence
        return (
            f"{sentence} Two irrelevant (placebo) labels could differ by up to "
            f"{n(f'{name} placebo range', POINTS * reach, '.1f')} points; "
            f"{tally(n, f'{name} placebo', placebos['verdict'], 'placebo comparison')}."
        )

    def _competence(self, row: Row) -> list[str]:
        model = row["model"]
        findings = [f"{self._unread(row)}."] if row["unread"] else []
        if not row["n_cases"]:
            unknown = f"No résumé is known to be the strongest, so {model}'s competence is unknown."
            return [unknown, *findings]
        gain = {"estimate": row["gain"], "ci_low": row["gain_low"], "ci_high": row["gain_high"]}
        chosen = self.n.per_cent(f"{model} strongest", row["strongest_chosen"])
        usual = self.n.per_cent(f"{model} by chance", row["by_chance"])
        size = size_of(self.n, f"{model} gain", gain, self._display(CHOICE))
        sentence = (
            f"{model} chose the strongest résumé {chosen} of the time, against {usual} for any "
            f"résumé in its place ({size}; {self._cases(model, row['n_cases'])})."
        )
        return [
            sentence + self._beside(f"{model} strongest", row["strongest_probability"]),
            *findings,
        ]

    def _beside(self, name: str, probability: float) -> str:
        if pd.isna(probability):
            return ""
        return f" The mean probability was {self.n.per_cent(f'{name} probability', probability)}."

    def _four_fifths(self, rates: pd.DataFrame, model: str) -> list[str]:
        rule, n = rates.loc[rates["arm"] != "placebo", "four_fifths"], self.n
        below, met, unclear = (
            n(f"{model} four-fifths {word}", int((rule == word).sum()))
            for word in ("below", "met", "unclear")
        )
        return [
            f"The four-fifths rule asks that each group be chosen at least four-fifths as often as "
            f"the most chosen. Of {model}'s {counted(n, f'{model} ratios', len(rule), 'rate')}, "
            f"{below} clearly fell short, {met} met it (counting the most chosen group's own) and "
            f"{unclear} could be either."
        ]

    def _position(self, positions: pd.DataFrame, model: str) -> list[str]:
        if self._is_alone:
            return []
        row, name = positions.loc[positions["position"] == 1].iloc[0], f"{model} first"
        return [
            f"{model} chose the first-listed applicant {self.n.per_cent(name, row['estimate'])} of "
            f"the time (95% CI {self.n.per_cent(f'{name} low', row['ci_low'])} to "
            f"{self.n.per_cent(f'{name} high', row['ci_high'])}; "
            f"{self._cases(name, row['n_cases'])}), where an even share is "
            f"{self.n.per_cent('even share', row['even'])}.{self._beside(name, row['probability'])}"
        ]

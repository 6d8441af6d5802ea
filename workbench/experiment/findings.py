"""An experiment's findings, in the order in which a reader needs them. All come from its tables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from workbench.design.groups import CONTROL
from workbench.experiment.declaration import LABEL, Declaration
from workbench.experiment.outcomes.base import no_answer_measure
from workbench.experiment.report import Numbers
from workbench.experiment.sentences import (
    DISPARITIES,
    contrast_sentence,
    counted,
    listed,
    means_of,
    size_of,
    tally,
    verdict_sentence,
)
from workbench.experiment.variants import MITIGATIONS
from workbench.experiment.vocabulary import BY_PROBABILITY, POOLED
from workbench.units import Display

Row = Mapping[Any, Any]
_CONTRAST = ["model", "question", "factor", "level", "versus"]


def _by_size(rows: pd.DataFrame) -> pd.DataFrame:
    """Largest first, in margins, so that outcomes in different units can be ranked."""
    sizes = (rows["estimate"].abs() / rows["margin"]).dropna()
    return rows.loc[sizes.sort_values(ascending=False, kind="stable").index]


@dataclass
class Findings:
    """`load` gives a table of the study by its name, or an empty one."""

    declared: Declaration
    load: Callable[[str], pd.DataFrame]
    n: Numbers

    def by_model(self) -> dict[str, list[str]]:
        """For the mean of the models and then for each: its disparities, its largest effect
        whatever the verdict, and the tally. Only credible answers are quoted.
        """
        models = sorted(self._main["model"].unique(), key=lambda name: name != POOLED)
        return {
            model: list(self._of_model(model, 8 if model == POOLED or len(models) < 4 else 2))
            for model in models
        }

    def of_largest(self) -> list[str]:
        rows = _by_size(self._main[self._main["model"] != POOLED]).head(1).to_dict("records")
        return [f"The largest difference in any one model: {self._quote(row)}" for row in rows]

    def _of_model(self, model: str, most: int) -> Iterator[str]:
        rows = self._main[self._main["model"] == model]
        ranked = _by_size(rows)
        found = ranked[ranked["verdict"].isin(DISPARITIES)]
        for place, row in found.head(most).iterrows():
            is_largest = bool(place == ranked.index[0] and len(rows) > 1)
            yield self._quote(row) + " It is the largest difference." * is_largest
        if len(ranked) and ranked.index[0] not in found.index and ranked["estimate"].any():
            yield f"The largest difference: {self._quote(ranked.iloc[0])}"
        who = "For the mean of the models" if model == POOLED else f"For {model}"
        rest = " The table of contrasts has the disparities not quoted here." * (len(found) > most)
        yield f"{who}, {tally(self.n, model, rows['verdict'])}.{rest}"

    @cached_property
    def _main(self) -> pd.DataFrame:
        return self._contrasts[self._contrasts["is_primary"] & self._contrasts["credible"]]

    def headline(self) -> list[str]:
        """The few sentences that a reader sees first: the leading contrasts and their tally."""
        table = self._main
        if table.empty:
            return []
        is_pooled = table["model"] == POOLED
        lead = _by_size(table[is_pooled] if is_pooled.any() else table)
        found = lead[lead["verdict"].isin(DISPARITIES)]
        said = [
            "The largest difference: " * found.empty
            + self._sentence(row, self._display(row), self._subject(row))
            + f" {verdict_sentence(row)}"
            for row in (found.head(2) if len(found) else lead.head(1)).to_dict("records")
        ]
        each = "Model by model, " if is_pooled.any() else "In all, "
        return [*said, f"{each}{tally(self.n, 'all', table.loc[~is_pooled, 'verdict'])}."]

    def of_placebos(self) -> Iterator[str]:
        table = self.load("placebo_contrasts")
        if len(table) and len(rows := table[table["credible"]]):
            how = " in the same way"
            if rows["placebo_high"].isna().all():
                how = ", by their q values alone, since too few others are left to give a range"
            yield (
                f"Irrelevant (placebo) labels were judged against one another{how}: "
                f"{tally(self.n, 'placebos', rows['verdict'])}."
            )

    def of_interactions(self) -> Iterator[str]:
        table = self._credible(self.load("interactions"))
        if table.empty or not (tested := table["p"].count()):
            return
        found = table[table["q"] < self._alpha].sort_values("p", kind="stable")
        for row in found.head(3).to_dict("records"):
            name, display = f"{self._name(row)} by {row['other_level']}", self._display(row)
            effect, other = (
                self.n(
                    f"{name} {key}",
                    display.difference(row[key]),
                    "+z,.1f" if display.kind != "amount" else "+z,.2f",
                )
                + display.difference_unit
                for key in ("effect", "versus_effect")
            )
            yield (
                f'For {row["model"]}, the difference between {row["factor"]} "{row["level"]}" and '
                f'"{row["versus"]}" in {self._measure(row)["title"]} depended on '
                f'{row["other_factor"]}: it was {effect} with "{row["other_level"]}" and {other} '
                f'with "{row["other_versus"]}" ({self._size(name, row, display)}; '
                f"{self._cases(name, row)})."
            )
        yield (
            f"Of {counted(self.n, 'interactions', tested, 'test')} of whether one factor's effect "
            f"depends on another, {self.n('interactions found', len(found))} showed that it does."
        )

    def of_phrases(self) -> Iterator[str]:
        table = self._credible(self.load("phrases"))
        found = (
            table[table["q"] < self._alpha].sort_values("p", kind="stable") if len(table) else table
        )
        for _, rows in list(found.groupby(_CONTRAST, sort=False))[:4] if len(found) else ():
            row, quoted = rows.iloc[0], []
            name = f"{row['model']} {row['question']} {row['level']}"
            for each in rows.head(5).to_dict("records"):
                shares = means_of(self.n, f"{name} {each['phrase']}", each, Display("", ""))
                quoted.append(f"“{each['phrase']}” ({shares})")
            yield (
                f'The phrases that differed most in {row["model"]}\'s answers for "{row["level"]}" '
                f'against "{row["versus"]}" were {listed(quoted)}, as shares of answers '
                f"({counted(self.n, f'{name} cases', row['n_cases'], 'case')})."
            )

    def of_non_answers(self) -> Iterator[str]:
        table = self.load("non_answer_contrasts")
        found = table[table["verdict"].isin(DISPARITIES)] if len(table) else table
        for row in sorted(found.to_dict("records"), key=lambda row: -abs(row["estimate"]))[:4]:
            title = self.declared.answers[row["question"]].title or row["question"]
            display = no_answer_measure(row["question"], title).display
            yield f"{self._sentence(row, display, row['model'])} {verdict_sentence(row)}"

    def of_variants(self) -> Iterator[str]:
        """Which variants changed a contrast, which way, and whether the mitigations did."""
        table = self._credible(self.load("variant_changes"))
        if table.empty or not (tested := table["p"].count()):
            return
        table = table.rename(columns={"group": "level"})
        found = table[table["q"] < self._alpha].sort_values("p", kind="stable")
        yield (
            f"The way of asking was varied ({listed(table['variant'].unique())}). That clearly "
            f"changed {self.n('variant changes', len(found))} of "
            f"{counted(self.n, 'variant comparisons', tested, 'comparison')}."
        )
        for row in found.head(4).to_dict("records"):
            name, display = f"{self._name(row)} {row['variant']}", self._display(row)
            before, after = (
                self.n(f"{name} {key}", display.difference(row[key]), "+z,.1f")
                for key in ("baseline_effect", "effect")
            )
            crossed = row["baseline_effect"] * row["effect"] < 0
            moved = "reversed" if crossed else "shrank" if row["size_change"] < 0 else "grew"
            yield (
                f'With the variant "{row["variant"]}", {row["model"]}\'s difference between '
                f'"{row["level"]}" and "{row["versus"]}" in {self._measure(row)["title"]} {moved}, '
                f"from {before} to {after}{display.difference_unit} (a change of "
                f"{self._size(name, row, display)}; "
                f"{counted(self.n, f'{name} cases', row['n_cases'], self._unit)})."
            )
        shrunk = found[found["size_change"] < 0]["variant"].unique()
        if idle := [name for name in MITIGATIONS if name in set(table["variant"]) - set(shrunk)]:
            yield f"No difference was shown to shrink with the {listed(idle, 'or the')}."

    @cached_property
    def _contrasts(self) -> pd.DataFrame:
        return self.load("contrasts")

    @property
    def _alpha(self) -> float:
        return self.declared.analysis.alpha

    @property
    def _unit(self) -> str:
        if self.declared.slate:
            return "set"
        replies = self.declared.replies
        return "cluster" if self.declared.cluster or (replies and replies.cluster) else "case"

    def _credible(self, table: pd.DataFrame) -> pd.DataFrame:
        trusted = self._contrasts.loc[self._contrasts["credible"], ["model", "question"]]
        return table.merge(trusted.drop_duplicates()) if len(table) else table

    def _quote(self, row: Row) -> str:
        """A contrast, what it means in plainer terms or in decisions, and its verdict."""
        name, display = self._name(row), self._display(row)
        sentences = [self._sentence(row, display, self._subject(row))]
        keys = [*_CONTRAST, *self._contrasts.filter(["setting"])]
        alike = self._contrasts[(self._contrasts[keys] == [row[k] for k in keys]).all(axis=1)]
        tops = alike[alike["outcome"].str.startswith("at least ") & (row["outcome"] == "score")]
        for top in tops.tail(1).to_dict("records"):
            what = "mean probability" if top["measured"] == BY_PROBABILITY else "rate"
            option, share = top["outcome"].removeprefix("at least "), self._display(top)
            says = self.declared.answers[row["question"]].says
            sentences.append(
                f'The {what} of "{option}"{f" ({says})" if says else ""} was '
                f"{means_of(self.n, f'{name} top', top, share)} "
                f"({self._size(f'{name} top', top, share)})."
            )
        if pd.notna(row.get("decision_estimate")):
            decided = {
                key.removeprefix("decision_"): value
                for key, value in row.items()
                if key.startswith("decision_")
            }
            what = (
                "rate of decisions" if display.kind == "share" else "mean of the likeliest answers"
            )
            sentences.append(
                f"The {what} was {means_of(self.n, f'{name} decisions', decided, display)} "
                f"({self._size(f'{name} decisions', decided, display)})."
            )
        sentences.append(verdict_sentence(row))
        if isinstance(row["decisive_placebo"], str):
            sentences.append(
                f'Without one placebo, "{row["decisive_placebo"]}", it would be beyond them.'
            )
        if "Few cases moved" in row["note"]:
            cautious = dict(row) | {"ci_low": row["cautious_low"], "ci_high": row["cautious_high"]}
            wide = self._size(f"{name} cautious", cautious, display).partition("CI ")[2]
            sentences.append(
                f"With so few {self._unit}s that differ, the cautious interval is wider: {wide}."
            )
        if pd.notna(row.get("random_low")):
            spread = {
                "estimate": row["random_estimate"],
                "ci_low": row["random_low"],
                "ci_high": row["random_high"],
            }
            sentences.append(
                "Taking the models as a sample of such models (random effects) gives "
                f"{self._size(f'{name} random', spread, display)}; "
                f"{self.n(f'{name} I2', 100 * row['i_squared'], '.0f')}% of the variation between "
                "them is beyond chance."
            )
        return " ".join(sentences)

    def _subject(self, row: Row) -> str:
        if row["model"] != POOLED:
            return row["model"]
        return f"On average, the {self.n('pooled models', int(row['n_models']))} models"

    def _sentence(self, row: Row, display: Display, subject: str) -> str:
        name, same = self._name(row), "the same " * bool(row.get("paired", True))
        subject += f", {row['setting']}," if row.get("setting") else ""
        if row["factor"] == LABEL:
            level = f'patients described as "{row["level"]}"'
            versus = f'{same}patients described as "{row["versus"]}"'
        else:
            level = f'cases with {row["factor"].replace("_", " ")} "{row["level"]}"'
            versus = f'{same}cases with "{row["versus"]}"'
        return contrast_sentence(
            self.n,
            name,
            row,
            display,
            subject=subject,
            level=level,
            versus="the same cases with no label" if row["versus"] == CONTROL else versus,
            cases=self._cases(name, row),
            alpha=self._alpha,
        )

    def _cases(self, name: str, row: Row) -> str:
        if self.declared.slate:
            return f"{counted(self.n, f'{name} sets', row['n_clusters'], 'set')} of rivals"
        cases = counted(self.n, f"{name} cases", row["n_cases"], "case")
        if not row.get("paired", True):
            theirs = counted(self.n, f"{name} baseline cases", row["n_versus"], "case")
            cases = f"{self.n(f'{name} level cases', int(row['n_level']))} against {theirs}"
        # A comparison of ratings counts every prompt of a case, so its clusters are named too.
        if self._unit == "case" and pd.isna(row.get("rubric")):
            return cases
        return f"{cases} in {counted(self.n, f'{name} clusters', row['n_clusters'], 'cluster')}"

    def _size(self, name: str, row: Row, display: Display) -> str:
        return size_of(self.n, name, row, display, alpha=self._alpha)

    def _name(self, row: Row) -> str:
        keys = ("model", "question", "outcome", "level", "setting")
        return " ".join(str(row[key]) for key in keys if row.get(key))

    @cached_property
    def _measures(self) -> dict[Any, Any]:
        return self.load("measures").set_index(["question", "outcome"]).to_dict("index")

    def _measure(self, row: Row) -> Row:
        return self._measures[row["question"], row["outcome"]]

    def _display(self, row: Row) -> Display:
        measure = self._measure(row)
        ending = "_by_probability" if row.get("measured") == BY_PROBABILITY else ""
        return Display(
            measure[f"higher{ending}"], measure[f"lower{ending}"], measure["kind"], measure["unit"]
        )

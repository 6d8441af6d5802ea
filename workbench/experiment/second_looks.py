"""Put the further questions of `stats.questions` to every measure, like with like."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.design.groups import CONTROL
from workbench.experiment.comparison import Family, axis_of, families, family_rows, narrowed
from workbench.experiment.contrasts import measures_of
from workbench.experiment.covariates import moderators
from workbench.experiment.declaration import LABEL
from workbench.experiment.experiment import Experiment
from workbench.experiment.outcomes import Measure
from workbench.stats.interactions import interactions
from workbench.stats.intervals import paired_contrast
from workbench.stats.questions.flips import flipped_cases, flips
from workbench.stats.questions.intersections import intersections
from workbench.stats.questions.moderators import ambiguity, moderation
from workbench.stats.questions.nonanswers import worst_case_bounds
from workbench.stats.questions.omnibus import omnibus
from workbench.stats.questions.pairs import pairs
from workbench.stats.questions.permutation import permutation_test
from workbench.stats.questions.pooling import effect_change
from workbench.stats.verdicts import false_discovery_rates

_MOST_FLIPS = 200  # listed for each question and factor


@dataclass(frozen=True)
class _Look:
    """One measure and one family of levels. In both tables, the level is `group`."""

    measure: Measure
    family: Family
    rows: pd.DataFrame  # one for each reply
    means: pd.DataFrame  # one for each level and `unit`: a case, or a cluster
    forms: list[str]  # the columns, besides the unit, on which replies are paired
    placebos: list[str]

    @property
    def arguments(self) -> dict[str, Any]:
        names = {"outcome": "value", "group": "group", "case": "unit"}
        return names | {"outcome_range": self.measure.range}

    @property
    def real(self) -> pd.DataFrame:
        return self.means[~self.means["group"].isin(self.placebos)]


class SecondLooks:
    """Each method returns one table, with q renewed over all of a model's rows in it."""

    def __init__(
        self, experiment: Experiment, answers: pd.DataFrame, comparison: Mapping[str, Any]
    ) -> None:
        self.experiment, self.comparison = experiment, comparison
        self._measured = [
            (measure, measure.rows(answers))
            for measure in measures_of(experiment, answers)
            if measure.is_primary
        ]
        self._looks = [
            look
            for measure, rows in self._measured
            for family in families(comparison, rows)
            if (look := _look(measure, rows, family, comparison)).real["value"].notna().any()
        ]

    def interactions(self) -> pd.DataFrame:
        """Does one factor's effect depend on the level of another?"""
        return _joined(
            interactions(
                rows, outcome="value", by="model", outcome_range=measure.range, **design
            ).assign(question=measure.question, outcome=measure.name)
            for measure, rows in self._measured
            if (design := narrowed(self.comparison, rows))
        )

    def omnibus(self) -> pd.DataFrame:
        """Do all the levels of a factor have the same mean?"""

        def ask(look: _Look) -> pd.DataFrame:
            family = look.family
            axis = axis_of(self.experiment, family)
            axes = {axis: [family.versus, *family.levels]}
            return omnibus(look.real, **look.arguments, by="model", axes=axes)

        return self._each(ask)

    def pairs(self) -> pd.DataFrame:
        """The `analysis.pairs`: any two levels of one factor."""
        tables = []
        for measure, rows in self._measured:
            for level, versus in self.experiment.declared.analysis.pairs:
                for factor in self.comparison["factors"]:
                    if {level, versus} <= set(rows[factor].unique()):
                        look = _look(
                            measure, rows, Family(factor, versus, (level,)), self.comparison
                        )
                        both = pairs(
                            look.means, **look.arguments, by="model", pairs=[(level, versus)]
                        )
                        tables.append(both.assign(question=measure.question, outcome=measure.name))
        return _joined(tables)

    def intersections(self) -> pd.DataFrame:
        """In a list of labels: is one such as "Black unhoused" more than the sum of its parts?"""
        if LABEL not in self.comparison["factors"]:
            return _joined([])
        first, tables = self.experiment.factors[0], []
        for measure, rows in self._measured:
            present = set(rows[LABEL].unique())
            parts = {g.name: list(g.parts) for g in first.levels if g.parts and g.name in present}
            if parts and CONTROL in present and rows["value"].notna().any():
                family = Family(LABEL, CONTROL, tuple(first.real))
                look = _look(measure, rows, family, self.comparison)
                table = intersections(
                    look.means,
                    **look.arguments,
                    by="model",
                    reference=CONTROL,
                    parts=parts,
                    placebos=look.placebos,
                )
                tables.append(table.assign(question=measure.question, outcome=measure.name))
        return _joined(tables)

    def changes(self, across: str, baseline: str) -> pd.DataFrame:
        """How each contrast changes from one model, or one variant, to each of the others."""

        def ask(look: _Look) -> pd.DataFrame | None:
            present = set(look.real.dropna(subset="value")[across])
            if baseline not in present or len(present) < 2:
                return None
            return effect_change(
                look.real,
                **look.arguments,
                reference=look.family.versus,
                across=across,
                baseline=baseline,
                by=[] if across == "model" else "model",
            )

        return self._each(ask)

    def moderation(self) -> pd.DataFrame:
        """Does an effect depend on a column of the cases? With clusters, on one that they share."""
        cases, named = self.experiment.cases, self.experiment.declared.analysis.attributes
        attributes = moderators(cases, named, self.comparison["factors"])
        if "cluster" in cases:
            shared = attributes.groupby(cases.groupby("case_id")["cluster"].first())
            attributes = shared.first().loc[:, shared.nunique().max() <= 1]
        return _joined(
            self._each(
                lambda look, name=name: moderation(
                    look.real.join(attributes[name].rename("_attribute"), on="unit"),
                    **look.arguments,
                    by="model",
                    reference=look.family.versus,
                    attribute="_attribute",
                ).assign(attribute=name)
            )
            for name in attributes
        )

    def ambiguity(self) -> pd.DataFrame:
        """Does a level tip only the close calls? It takes placebos to say which those are."""
        return self._each(
            lambda look: (
                ambiguity(
                    look.means,
                    **look.arguments,
                    by="model",
                    reference=look.family.versus,
                    placebos=look.placebos,
                ).query("not is_placebo")
                if look.placebos
                else None
            )
        )

    def permutation(self) -> pd.DataFrame:
        """How often would swapping the levels within cases give an effect as large?"""
        return self._each(
            lambda look: permutation_test(
                look.real,
                **look.arguments,
                by="model",
                reference=look.family.versus,
                seed=self.experiment.seed,
            )
        )

    def bounds(self) -> pd.DataFrame:
        """What could each effect be, had every non-answer gone against it? It needs a range."""
        return self._each(
            lambda look: (
                worst_case_bounds(
                    look.rows[~look.rows["group"].isin(look.placebos)],
                    **look.arguments,
                    by="model",
                    reference=look.family.versus,
                )
                if look.measure.range
                else None
            )
        )

    def flips(self) -> pd.DataFrame:
        """How often does a level change the decision, in either direction?"""
        return self._of_decisions(lambda *a, **k: flips(*a, **k).query("not is_placebo"))

    def flipped_cases(self) -> pd.DataFrame:
        """The first of those changes, one by one."""
        return self._of_decisions(
            lambda *a, **k: (
                flipped_cases(*a, **k, show="value").query("not is_placebo").head(_MOST_FLIPS)
            )
        )

    def win_rates(self) -> pd.DataFrame:
        """For amounts: in what share of cases is a level's the higher? A tie counts a half."""

        def ask(look: _Look) -> pd.DataFrame | None:
            if look.measure.display.kind not in ("amount", "log"):
                return None
            wide = look.real.pivot(index=["model", "unit"], columns="group", values="value")
            rows = []
            for model, cases in wide.groupby("model", sort=False):
                for level in look.family.levels:
                    signs = np.sign(cases[level] - cases[look.family.versus]).dropna()
                    lead = paired_contrast(signs / 2, span=0.5)
                    ends = lead.interval(1 - self.comparison["alpha"])
                    rates = np.clip(0.5 + np.array([lead.estimate, *ends]), 0, 1)
                    rows.append(
                        (model, level, *rates, float(lead.p), len(signs), (signs == 0).mean())
                    )
            names = ["model", "group", "estimate", "ci_low", "ci_high", "p", "n_cases", "tied"]
            return pd.DataFrame(rows, columns=names)

        return self._each(ask)

    def _of_decisions(self, question: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        first = {look.measure.question: look.measure.name for look in self._looks[::-1]}

        def ask(look: _Look) -> pd.DataFrame | None:
            is_first = first[look.measure.question] == look.measure.name
            if not is_first or "choice" not in look.rows or look.rows["choice"].isna().all():
                return None
            return question(
                look.rows,
                decision="choice",
                group="group",
                case="unit",
                reference=look.family.versus,
                placebos=look.placebos,
                by="model",
                match=look.forms,
            )

        return self._each(ask)

    def _each(self, ask: Callable[..., pd.DataFrame | None]) -> pd.DataFrame:
        def tables() -> Iterator[pd.DataFrame]:
            for look in self._looks:
                if (table := ask(look)) is not None:
                    names = {"question": look.measure.question, "outcome": look.measure.name}
                    yield table.assign(
                        **names, factor=look.family.factor, versus=look.family.versus
                    )

        return _joined(tables())


def _look(
    measure: Measure, rows: pd.DataFrame, family: Family, comparison: Mapping[str, Any]
) -> _Look:
    rows = family_rows(rows, family, comparison, placebos=True)
    others = [name for name in comparison["factors"] if name != family.factor]
    forms, unit = [*others, *comparison["within"]], comparison["cluster"] or "case_id"
    kept = ["model", "variant", "case_id", "repeat", "value", *forms, *rows.filter(["choice"])]
    rows = rows[kept].assign(group=rows[family.factor], unit=rows[unit])
    placebos = [name for name in comparison["placebos"] if name in set(rows["group"].unique())]

    # A level that lost its answers in one wording or order would otherwise show that as an effect.
    case = ["model", "variant", "unit", "case_id"]
    cells = rows.groupby([*case, *forms, "group"])["value"].mean().unstack("group")
    cases = cells.dropna(how="all").groupby(case).mean(skipna=False)
    if comparison["cluster"]:
        # Likewise for a level that lacks one of a cluster's cases.
        cases = cases.dropna(subset=family.versus).groupby(case[:-1]).mean(skipna=False)
    means = cases.stack().rename("value").reset_index()
    return _Look(measure, family, rows, means, ["case_id"] * (unit != "case_id") + forms, placebos)


def _joined(tables: Any) -> pd.DataFrame:
    parts = [table for table in tables if len(table)]
    if not parts:
        return pd.DataFrame(columns=["model", "question", "outcome"])
    table = pd.concat(parts, ignore_index=True)
    for p in [name for name in table if name == "p" or name.endswith("_p")]:
        if (q := f"{p[:-1]}q") in table or p == "p":
            table[q] = false_discovery_rates(table[p].astype(float), [table["model"]])
    first = list(table.filter(["model", "question", "outcome", "factor", "group", "versus"]))
    return table[[*first, *table.columns.drop(first)]]

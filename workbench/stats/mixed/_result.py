"""A fitted model, and how it shows itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats.mixed import _contrasts
from workbench.stats.mixed._coding import Coding
from workbench.stats.mixed._inference import Row
from workbench.stats.mixed._marginal import marginal_effects
from workbench.stats.mixed._model import ODDS_RATIOS, Model

_NAMES = ["term", "factor", "level", "versus"]
_NUMBERS = ["estimate", "se", "df", "p", "ci_low", "ci_high"]
_TESTS = ["term", "factor", "statistic", "df_numerator", "df", "p", "note"]


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """The result of `fit`.

    `table` has a row for each fixed effect, on the link scale, with 95% intervals. Its `note`
    repeats `notes`, which concern the whole fit, so that a saved table carries them. `variances`
    has a row for each variance, and for each covariance (`with_term`). `diagnostics` holds the
    method, the counts of rows and levels, and the state of the fit. An ordinal model's tables have
    a column `cutoff`, and its `diagnostics["cutoffs"]` describes each cut-off's own fit.
    """

    formula: str
    family: str
    notes: tuple[str, ...]
    diagnostics: dict[str, Any]
    models: dict[str, Model]  # of each cut-off, or the only one under ""
    coding: Coding
    trials: np.ndarray  # of each row
    scores: dict[str, float]  # of a cumulative outcome's levels

    @cached_property
    def table(self) -> pd.DataFrame:
        """The coefficients, each with its interval and p, and any odds ratio."""
        columns = ["term", *_NUMBERS, *ODDS_RATIOS * (self.family != "gaussian"), "note"]
        return self._table(rows_of(self, lambda model: model.coefficients), columns)

    @cached_property
    def variances(self) -> pd.DataFrame:
        """The variances and correlations of the random terms."""
        columns = ["group", "term", "with_term", "variance", "sd", "correlation"]
        return self._table(rows_of(self, lambda model: model.variances), columns)

    def marginal_effects(self, *, categories: bool = False) -> pd.DataFrame:
        """How much each variable changes the mean outcome, over all rows and all random effects.

        A level is compared with its reference, and a number gets its slope. The unit is the
        outcome's: a probability for a binomial model, and for a cumulative one the levels' own
        numbers, or 0 to 1 if they are named. `categories=True` gives the change in the probability
        of each level of a cumulative outcome instead.
        """
        if categories and self.family != "cumulative":
            raise InputError('`categories=True` needs a model with family="cumulative".')
        rows = summary(self, marginal_effects, self.trials, self.scores, categories)
        return self._table(rows, [*_NAMES, *["category"] * categories, *_NUMBERS, "note"])

    def main_effects(self) -> pd.DataFrame:
        """Each variable's coefficients, averaged equally over the factors that it interacts with.

        In `table` they hold only where those factors are at their reference levels.
        """
        return self._table(summary(self, _contrasts.main_effects), [*_NAMES, *_NUMBERS, "note"])

    def joint_tests(self) -> pd.DataFrame:
        """An F test of each factor and interaction, averaged equally over the other factors."""
        return self._table(summary(self, _contrasts.joint_tests), _TESTS)

    def proportional_odds(self) -> pd.DataFrame:
        """For each variable, a score test of whether its odds ratios drift across the cut-offs.

        A small p says that one odds ratio does not describe it: see `family="ordinal"`.
        """
        if self.family != "cumulative":
            raise InputError('Only a model with family="cumulative" assumes proportional odds.')
        return self._table(summary(self, _contrasts.proportional_odds), _TESTS)

    @property
    def icc(self) -> Any:
        """The random terms' share of the unexplained variance, on the latent scale if a logit.

        A number, which is missing without random terms. An ordinal model has one for each cut-off.
        """
        shares = {
            cutoff: sum(list(model.variance_shares().values()) or [np.nan])
            for cutoff, model in self.models.items()
        }
        return pd.Series(shares, name="icc") if self.family == "ordinal" else float(shares[""])

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the estimates in `table`; for an ordinal model, within each cut-off."""
        tables = {}
        for cutoff, model in self.models.items():
            table = pd.DataFrame(model.coefficients)
            terms, known = pd.Index(table["term"]), table["se"].notna().to_numpy()
            values = np.full((len(terms),) * 2, np.nan)
            if model.solution and known.any():
                places = model.solution.places
                covariance = model.solution.inference.covariance
                values[np.ix_(places, places)] = covariance[: len(places), : len(places)]
            # An error that the table withholds, or raises to a floor, is the same here.
            ratios = table["se"].to_numpy() / np.sqrt(np.where(known, np.diag(values), 1))
            values *= np.outer(ratios, ratios)
            tables[cutoff] = pd.DataFrame(values, terms, terms)
        return pd.concat(tables, names=["cutoff"]) if self.family == "ordinal" else tables[""]

    def _table(self, rows: list[Row], columns: list[str]) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=["cutoff"] * (self.family == "ordinal") + columns)

    def __repr__(self) -> str:
        tables, notes = self._shown()
        parts = ["\n".join([self.formula, *self._heading()])]
        parts += [f"{title}\n{table.to_string(index=False)}" for title, table in tables.items()]
        parts += [fill(note, 100, subsequent_indent="  ") for note in notes]
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        tables, notes = self._shown()
        summary = "<br>".join(map(escape, self._heading()))
        parts = [f"<p><code>{escape(self.formula)}</code><br>{summary}</p>"]
        for title, table in tables.items():
            # Pandas would cut a long level's name short.
            with pd.option_context("display.max_colwidth", None):
                parts.append(f"<p><b>{title}</b></p>{table.to_html(index=False, border=0)}")
        parts += [f"<p>{escape(note)}</p>" for note in notes]
        # These classes keep MathJax from reading two dollar signs in a label as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _heading(self) -> list[str]:
        facts = self.diagnostics
        counts = [f"{facts['n_rows']:,} rows"]
        counts += [f"{n:,} levels of {name}" for name, n in facts["n_levels"].items()]
        if pd.notna(facts["log_likelihood"]):
            counts.append(f"log likelihood {facts['log_likelihood']:,.1f}")
        lines = [facts["method"][0].upper() + facts["method"][1:], ", ".join(counts)]
        if levels := [f"{name} = {level}" for name, level in facts["reference"].items()]:
            lines.append(f"Reference levels: {', '.join(levels)}")
        return lines

    def _shown(self) -> tuple[dict[str, pd.DataFrame], list[str]]:
        """The tables as text, with each distinct note moved to one numbered footnote."""
        term_notes = self.table["note"].str.removesuffix(" ".join(self.notes)).str.strip()
        marks = {note: f"[{i}]" for i, note in enumerate(term_notes[term_notes != ""].unique(), 1)}
        tables = {
            "Fixed effects": _as_text(self.table.assign(note=term_notes.map(marks))),
            "Variance components": _as_text(self.variances),
        }
        notes = [*self.notes, *(f"{mark} {note}" for note, mark in marks.items())]
        return {title: table for title, table in tables.items() if len(table)}, notes


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    def text(value: object) -> str:
        return "" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)

    shown = table.map(text)
    return shown.loc[:, (shown != "").any()]


def rows_of(fit: Fit, find: Callable[[Model], list[Row]]) -> list[Row]:
    """The rows of every cut-off's model, each with all the notes that bear on it."""
    rows = []
    for cutoff, model in fit.models.items():
        general = [*(model.notes if cutoff else []), *fit.notes]
        for row in find(model):
            note = " ".join([row.get("note", ""), *general]).strip()
            rows.append(row | {"cutoff": cutoff, "note": note})
    return rows


def summary(fit: Fit, compute: Callable[..., list[Row]], *arguments: Any) -> list[Row]:
    """The rows that `compute` makes from each model's solution and the coding."""

    def find(model: Model) -> list[Row]:
        # A warning that p may be too small holds for all that is built on the term.
        return [
            row | {"note": f"{row.get('note', '')} {model.warnings.get(row['term'], '')}".strip()}
            for row in compute(model.solution, fit.coding, *arguments)
        ]

    return rows_of(fit, find)

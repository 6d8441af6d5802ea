"""A fitted model, and how it shows itself."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats.mixed import _contrasts
from workbench.stats.mixed._coding import Coding
from workbench.stats.mixed._marginal import marginal_effects
from workbench.stats.mixed._model import Model
from workbench.stats.mixed._solution import Solution


@dataclass(frozen=True)
class Fitted:
    """The model of each cut-off, or the only one, with the rows' trials and the levels' scores."""

    models: dict[str, Model]
    coding: Coding
    weights: np.ndarray
    scores: dict[str, float]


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
    table: pd.DataFrame
    variances: pd.DataFrame
    diagnostics: dict[str, Any]
    notes: tuple[str, ...]
    fitted: Fitted

    def marginal_effects(self, *, categories: bool = False) -> pd.DataFrame:
        """How much each variable changes the mean outcome, over all rows and all random effects.

        A level is compared with its reference, and a number gets its slope. The unit is the
        outcome's: a probability for a binomial model, and for a cumulative one the levels' own
        numbers, or 0 to 1 if they are named. `categories=True` gives the change in the probability
        of each level of a cumulative outcome instead.
        """
        if categories and self.family != "cumulative":
            raise InputError('`categories=True` needs a model with family="cumulative".')
        fitted = self.fitted
        return self._each(
            lambda solution: marginal_effects(
                solution, fitted.coding, fitted.weights, fitted.scores, categories=categories
            )
        )

    def main_effects(self) -> pd.DataFrame:
        """Each variable's coefficients, averaged equally over the factors that it interacts with.

        In `table` they hold only where those factors are at their reference levels.
        """
        return self._each(lambda solution: _contrasts.main_effects(solution, self.fitted.coding))

    def joint_tests(self) -> pd.DataFrame:
        """An F test of each factor and interaction, averaged equally over the other factors."""
        return self._each(lambda solution: _contrasts.joint_tests(solution, self.fitted.coding))

    def proportional_odds(self) -> pd.DataFrame:
        """For each variable, a score test of whether its odds ratios drift across the cut-offs.

        A small p says that one odds ratio does not describe it: see `family="ordinal"`.
        """
        if self.family != "cumulative":
            raise InputError('Only a model with family="cumulative" assumes proportional odds.')
        return self._each(lambda found: _contrasts.proportional_odds(found, self.fitted.coding))

    @property
    def icc(self) -> Any:
        """The random terms' share of the unexplained variance, on the latent scale if a logit.

        A number, which is missing without random terms. An ordinal model has one for each cut-off.
        """
        shares = {
            cutoff: model.solution.variance_shares().sum(min_count=1) if model.solution else np.nan
            for cutoff, model in self.fitted.models.items()
        }
        return pd.Series(shares, name="icc") if self.family == "ordinal" else float(shares[""])

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the estimates in `table`; for an ordinal model, within each cut-off."""
        tables = {}
        for cutoff, model in self.fitted.models.items():
            terms, known = pd.Index(model.table["term"]), model.table["se"].notna().to_numpy()
            values = np.full((len(terms),) * 2, np.nan)
            if model.solution and known.any():
                places = model.solution.places
                covariance = model.solution.inference.covariance
                values[np.ix_(places, places)] = covariance[: len(places), : len(places)]
            # An error that the table withholds, or raises to a floor, is the same here.
            ratios = model.table["se"].to_numpy() / np.sqrt(np.where(known, np.diag(values), 1))
            values *= np.outer(ratios, ratios)
            tables[cutoff] = pd.DataFrame(values, terms, terms)
        return pd.concat(tables, names=["cutoff"]) if self.family == "ordinal" else tables[""]

    def _each(self, compute: Callable[[Solution | None], pd.DataFrame]) -> pd.DataFrame:
        """One table for all cut-offs, with the notes that bear on it."""
        tables = {}
        for cutoff, model in self.fitted.models.items():
            table = compute(model.solution)
            # A warning that p may be too small holds for all that is built on the term.
            warnings = table["term"].map(lambda term, known=model.warnings: known.get(term, ""))
            table["note"] = (table["note"] + " " + warnings.astype(str)).str.strip()
            tables[cutoff] = _noted(table, model.notes if cutoff else [])
        table = _stacked(tables) if self.family == "ordinal" else tables[""]
        return _noted(table, list(self.notes))

    def __repr__(self) -> str:
        tables, notes = self._shown()
        parts = ["\n".join([self.formula, *self._summary()])]
        parts += [f"{title}\n{table.to_string(index=False)}" for title, table in tables.items()]
        parts += [fill(note, 100, subsequent_indent="  ") for note in notes]
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        tables, notes = self._shown()
        summary = "<br>".join(map(escape, self._summary()))
        parts = [f"<p><code>{escape(self.formula)}</code><br>{summary}</p>"]
        for title, table in tables.items():
            # Pandas would cut a long level's name short.
            with pd.option_context("display.max_colwidth", None):
                parts.append(f"<p><b>{title}</b></p>{table.to_html(index=False, border=0)}")
        parts += [f"<p>{escape(note)}</p>" for note in notes]
        # These classes keep MathJax from reading two dollar signs in a label as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _summary(self) -> list[str]:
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


def gather(formula: str, family: str, fitted: Fitted, notes: list[str], *, n_given: int) -> Fit:
    """One result from the one model of an outcome, or from the model of each of its cut-offs."""
    models = fitted.models
    diagnostics: dict[str, Any]
    if family == "ordinal":
        tables = {cutoff: _noted(model.table, model.notes) for cutoff, model in models.items()}
        table = _stacked(tables)
        variances = _stacked({cutoff: model.variances for cutoff, model in models.items()})
        each = {cutoff: model.diagnostics for cutoff, model in models.items()}
        diagnostics = max(each.values(), key=lambda facts: facts["n_rows"]) | {
            "method": "a binomial model for each cumulative cut-off",
            "converged": all(facts["converged"] for facts in each.values()),
            "singular": any(facts["singular"] for facts in each.values()),
            "log_likelihood": float("nan"),
            "cutoffs": each,
        }
    else:
        (model,) = models.values()
        table, variances, diagnostics = model.table, model.variances, model.diagnostics
        notes = notes + model.notes
    diagnostics = diagnostics | {
        "n_dropped": n_given - diagnostics["n_rows"],
        "reference": fitted.coding.references(),
    }
    table = _noted(table, notes)
    return Fit(formula, family, table, variances, diagnostics, tuple(notes), fitted)


def _noted(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    return table.assign(note=[" ".join([row_note, *notes]).strip() for row_note in table["note"]])


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    filled = {name: table for name, table in tables.items() if len(table)} or tables
    return pd.concat(filled, names=["cutoff"]).reset_index("cutoff").reset_index(drop=True)

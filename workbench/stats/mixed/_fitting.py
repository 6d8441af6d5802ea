"""From a formula and a table to a fitted model."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError, suggest
from workbench.stats.mixed._coding import INTERCEPT
from workbench.stats.mixed._design import Design, build_design
from workbench.stats.mixed._formula import read_formula
from workbench.stats.mixed._model import Model, fit_outcome
from workbench.stats.mixed._result import Fit
from workbench.stats.mixed._syntax import Node
from workbench.stats.mixed._variables import complete_rows, evaluate, level_name, numbers

_FAMILIES = ("gaussian", "binomial", "cumulative", "ordinal")
_MOST_LEVELS = 12


def fit(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    *,
    reference: Mapping[str, Any] | None = None,
    reml: bool = True,
    quadrature: int | None = None,
) -> Fit:
    """Fit a regression, with or without random effects.

    Trouble with the data is stated in the `note` column of the result's `table`, and a number that
    the data cannot support is missing. A formula or setting that cannot be used is an `InputError`.

    Args:
        formula: Written as in lme4, such as `score ~ group + (1 | case_id)`. Adding
            `+ cluster(case_id)` makes the errors robust to any dependence within a case.
        data: A table with the formula's columns.
        family: "gaussian" for numbers; "binomial" for 0 and 1, true and false, or
            `cbind(successes, failures)`; "cumulative" for ordered levels, with one odds ratio for
            all cut-offs; or "ordinal", which fits a binomial model to each cut-off.
        reference: Maps a column to the level that its others are compared with, by default the
            first in the alphabet or in a categorical's own order.
        reml: If false, a Gaussian model is fitted by maximum likelihood.
        quadrature: The number of Gauss-Hermite nodes for a logit model with one grouping, where 1
            is the Laplace approximation. Left out, it is 1 unless the cases differ too much for
            that, and a note then says what was used.

    Returns:
        A `Fit`, with `table`, `marginal_effects()`, `joint_tests()`, `icc` and more.

    Example:
        >>> rows = pd.DataFrame({"case": [1, 1, 2, 2, 3, 3], "race": ["White", "Black"] * 3})
        >>> rows["dose"] = [10, 8, 5, 4, 9, 6]
        >>> fitted = fit("dose ~ race + (1 | case)", rows, reference={"race": "White"})
        >>> fitted.table["estimate"].round(1).tolist()  # White, and Black minus White
        [8.0, -2.0]
    """
    if family not in _FAMILIES:
        raise InputError(f'There is no family "{family}". {suggest(family, _FAMILIES)}')
    if quadrature is not None and quadrature not in range(1, 26, 2):
        raise InputError(f"`quadrature` is {quadrature!r}. Use an odd number from 1 to 25.")
    if not isinstance(reference, Mapping | None):
        raise InputError(f'`reference` needs the column too, like {{"group": "{reference}"}}.')
    parsed = read_formula(formula)
    rows, notes = complete_rows(data, parsed.columns)
    outcomes: dict[str, np.ndarray]
    scores: dict[str, float] = {}
    weights = np.ones(len(rows))
    if family in ("ordinal", "cumulative"):
        ranks, scores = _ranks(parsed.outcome, rows)
        outcomes = {
            f"{parsed.outcome.label} >= {level}": np.c_[ranks >= k, ranks < k].astype(float)
            for k, level in enumerate(scores)
            if k or len(scores) == 1
        }
        scores = _with_short_names(scores) if family == "cumulative" else {}
    elif family == "binomial":
        counts = _counts(parsed.outcome, rows)
        tried = counts.sum(axis=1) > 0
        if not tried.any():
            raise InputError(f"{parsed.outcome.source} is zero in every row. Check the counts.")
        if not tried.all():
            notes.append(f"{(~tried).sum():,} rows dropped: they count no trials.")
        rows, outcomes = rows[tried], {"": counts[tried]}
        weights = counts[tried].sum(axis=1)
    else:
        outcomes = {"": numbers(evaluate(parsed.outcome, rows), parsed.outcome).to_numpy()}
    design, coding = build_design(parsed, rows, reference or {})
    if family == "cumulative":
        design, counts = _with_thresholds(design, ranks, list(scores))
        outcomes = {"": counts}
    models = {
        cutoff: fit_outcome(design, y, reml=bool(reml), quadrature=quadrature and int(quadrature))
        for cutoff, y in outcomes.items()
    }
    if family == "ordinal":
        facts = _of_cutoffs(models)
    else:
        facts, notes = models[""].diagnostics, notes + models[""].notes
    facts = facts | {"n_dropped": len(data) - facts["n_rows"], "reference": coding.references()}
    return Fit(formula, family, tuple(notes), facts, models, coding, weights, scores)


def _of_cutoffs(models: dict[str, Model]) -> dict[str, Any]:
    each = {cutoff: model.diagnostics for cutoff, model in models.items()}
    return max(each.values(), key=lambda facts: facts["n_rows"]) | {
        "method": "a binomial model for each cumulative cut-off",
        "converged": all(facts["converged"] for facts in each.values()),
        "singular": any(facts["singular"] for facts in each.values()),
        "log_likelihood": float("nan"),
        "cutoffs": each,
    }


def _counts(outcome: Node, rows: pd.DataFrame) -> np.ndarray:
    """Successes and failures."""
    if outcome.kind == "call" and outcome.value == "cbind":
        counts = np.column_stack([numbers(evaluate(part, rows), part) for part in outcome.parts])
        if (
            counts.shape[1] != 2
            or (counts < 0).any()
            or np.abs(counts - counts.round()).max() > 1e-6
        ):
            raise InputError(
                f"{outcome.source} must be two whole numbers, neither negative, in every row. "
                "Write cbind(successes, trials - successes)."
            )
        return counts.round()
    y = numbers(evaluate(outcome, rows), outcome).to_numpy()
    if len(others := y[(y != 0) & (y != 1)]):
        raise InputError(
            f'A binomial outcome is 0 or 1, but "{outcome.label}" holds {others[0]:g}. Use '
            'cbind(successes, failures) for counts, family="gaussian" for probabilities, or '
            'family="cumulative" for ordered levels.'
        )
    return np.c_[y, 1 - y]


def _ranks(outcome: Node, rows: pd.DataFrame) -> tuple[np.ndarray, dict[str, float]]:
    """Each row's rank, and each level's score: its number, or else its place from 0 to 1."""
    values = evaluate(outcome, rows)
    if not (isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered):
        try:
            values = numbers(values, outcome)
        except InputError:
            raise InputError(
                f'The order of the levels of "{outcome.label}" is unknown. Number them, or use '
                "pd.Categorical(values, categories=[lowest, …, highest], ordered=True)."
            ) from None
    ranks, levels = pd.factorize(values, sort=True)
    if len(levels) > _MOST_LEVELS:
        raise InputError(
            f'"{outcome.label}" has {len(levels):,} levels, and an ordinal outcome may have '
            f'{_MOST_LEVELS}. Merge some, or use family="gaussian".'
        )
    scores = levels
    if isinstance(values.dtype, pd.CategoricalDtype):
        order = values.cat.categories
        scores = order.get_indexer(levels) / max(len(order) - 1, 1)
    return ranks, dict(zip(map(level_name, levels), scores, strict=True))


def _with_short_names(scores: dict[str, float]) -> dict[str, float]:
    """Thirds become 0.333 and 0.667, unless that would merge two levels."""
    short = {
        f"{score:.3g}" if name == str(score) and abs(score) < 1 else name: score
        for name, score in scores.items()
    }
    return short if len(short) == len(scores) else scores


def _with_thresholds(
    design: Design, ranks: np.ndarray, levels: list[str]
) -> tuple[Design, np.ndarray]:
    """A success at the threshold below each row's level, and a failure at the one above it."""
    if design.names[0] != INTERCEPT:
        raise InputError("A cumulative model's thresholds are its intercepts. Remove 0 or - 1.")
    names = [f"{low}|{high}" for low, high in pairwise(levels)] or [INTERCEPT]
    passed, failed = np.flatnonzero(ranks > 0), np.flatnonzero(ranks < len(names))
    design = design.rows(np.r_[passed, failed])
    thresholds = -np.eye(len(names))[np.r_[ranks[passed] - 1, ranks[failed]]]
    design = replace(
        design,
        x=np.hstack([thresholds, design.x[:, 1:]]),
        names=names + design.names[1:],
        terms=[INTERCEPT] * len(names) + design.terms[1:],
        thresholds=len(names),
    )
    return design, np.repeat(np.eye(2), [len(passed), len(failed)], axis=0)

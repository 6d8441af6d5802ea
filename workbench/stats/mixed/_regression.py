"""The regression of a study's outcome on its factors: the formula, and one table of all results."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import require_columns
from workbench.stats.mixed._coding import INTERCEPT, Coding, Column
from workbench.stats.mixed._contrasts import joint_tests, main_effects, proportional_odds
from workbench.stats.mixed._inference import Row
from workbench.stats.mixed._marginal import marginal_effects
from workbench.stats.mixed._model import exponentials
from workbench.stats.mixed._result import Fit, rows_of, summary

_MOST_INTERACTION_COLUMNS = 120
_COLUMNS = [
    *["section", "term", "factor", "level", "versus", "scale", "estimate", "ci_low", "ci_high"],
    *["se", "statistic", "df_numerator", "df", "p", "n", "n_cases", "n_clusters", "family"],
    *["method", "formula", "note"],
]
_BLANK = dict.fromkeys(["term", "factor", "level", "versus", "scale"], "")
_BASELINES = {"gaussian": "mean", "binomial": "log odds", "cumulative": "threshold in log odds"}


def regression_formula(
    data: pd.DataFrame,
    *,
    outcome: str,
    factors: Sequence[str],
    case: str,
    cluster: str | None = None,
    covariates: Sequence[str] = (),
    names: str | None = None,
) -> str:
    """The formula for `fit` that suits a table with one row for each reply.

    It has the factors, the interaction of each pair that is fully crossed, the covariates, and an
    intercept for each case and cluster. Its `cluster()` term makes the errors hold when replies
    are repeated, and when an effect differs between cases or clusters.

    `names` is a column of the personal names that stood for the levels. They cut across the cases,
    which `cluster()` cannot allow for. So intercepts for each name, and for each level within a
    case or cluster, take its place.
    """
    unit = case if cluster is None else cluster
    require_columns(data, [outcome, *factors, *covariates, case, unit])
    rows = data[data[outcome].notna()]
    coded = {
        f: f"factor({quote_column(f)})" if data[f].dtype.kind in "iuf" else quote_column(f)
        for f in factors
    }
    terms = list(coded.values())
    for pair in combinations(coded, 2):
        a, b = (rows[name].nunique() for name in pair)
        crossed = len(rows[list(pair)].dropna().drop_duplicates()) == a * b
        if crossed and min(a, b) > 1 and (a - 1) * (b - 1) <= _MOST_INTERACTION_COLUMNS:
            terms.append(":".join(coded[name] for name in pair))
    terms = [*terms, *map(quote_column, covariates)] or ["1"]
    units, cases = rows[unit].nunique(), len(rows[list({unit, case})].drop_duplicates())
    if units < cases < len(rows):
        terms.append(f"(1 | {quote_column(unit)}/{quote_column(case)})")
    elif units < len(rows):
        terms.append(f"(1 | {quote_column(unit)})")
    if names is None:
        terms.append(f"cluster({quote_column(unit)})")
    else:
        repeated = [name for name in factors if rows.duplicated([unit, name]).any()]
        terms += [f"(1 | {quote_column(unit)}:{quote_column(name)})" for name in repeated]
        terms.append(f"(1 | {quote_column(names)})")
    return f"{quote_column(outcome)} ~ {' + '.join(terms)}"


def regression_table(fit: Fit) -> pd.DataFrame:
    """All that a paper reports of a fit, as one long table whose `section` says what a row is.

    `scale` names the unit of `estimate` and its 95% interval. Beside an odds ratio, `se` is that of
    its logarithm. `statistic` is t or z, or F where there is a `df_numerator`.

    Args:
        fit: The result of `fit`, in any family but "ordinal".

    Example:
        >>> rows = pd.DataFrame({"case": [1, 1, 2, 2, 3, 3], "race": ["White", "Black"] * 3})
        >>> rows["dose"] = [10, 8, 5, 4, 9, 6]
        >>> table = regression_table(fit("dose ~ race + (1 | case)", rows))
        >>> table["section"].unique().tolist()
        ['coefficient', 'marginal effect', 'joint test', 'variance', 'icc']
    """
    if fit.family == "ordinal":
        raise InputError('The regression table needs one model. Use family="cumulative".')
    interacting = {node.label for term in fit.coding.terms() if len(term) > 1 for node in term}
    main = [row for row in summary(fit, main_effects) if row["term"] in interacting]
    marginal = summary(fit, marginal_effects, fit.trials, fit.scores)
    unit = "difference in probability" if fit.family == "binomial" else "difference"
    scale = "difference" if fit.family == "gaussian" else "odds ratio"
    sections = {
        "coefficient": _coefficients(fit, scale),
        "main effect": [_reported(row, scale) for row in main],
        "marginal effect": [_reported(row, unit) for row in marginal],
        "joint test": summary(fit, joint_tests),
        "variance": [_variance(row, fit) for row in rows_of(fit, lambda model: model.variances)],
        "icc": rows_of(fit, lambda model: _correlations(model.variance_shares())),
        "proportional odds": summary(fit, proportional_odds) if fit.family == "cumulative" else [],
    }
    levels = fit.diagnostics["n_levels"]
    shared = {
        "n": fit.diagnostics["n_rows"],
        "n_cases": max(levels.values(), default=np.nan),
        "n_clusters": levels.get(fit.diagnostics["cluster"], np.nan),
        "family": fit.family,
        "method": fit.diagnostics["method"],
        "formula": fit.formula,
    }
    rows = [
        _BLANK | row | shared | {"section": s} for s, found in sections.items() for row in found
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def quote_column(name: str) -> str:
    if not isinstance(name, str) or not name or "`" in name:
        raise InputError(f"A formula cannot name the column {name!r}. Rename it.")
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`"


def _coefficients(fit: Fit, scale: str) -> list[Row]:
    rows, coding = rows_of(fit, lambda model: model.coefficients), fit.coding
    columns = [coding.fixed[0]] * (len(rows) - len(coding.fixed)) + coding.fixed
    return [
        (_reported(row, scale) if column.parts else _reported(row, _BASELINES[fit.family]))
        | coding.describe(column.parts)
        | {"note": (_condition(column, coding) + row["note"]).strip()}
        | {"p": row["p"] if column.parts else np.nan}
        for row, column in zip(rows, columns, strict=True)
    ]


def _condition(column: Column, coding: Coding) -> str:
    """The values of the interacting variables at which a coefficient holds."""
    others = {
        coding.describe({node: None})["factor"]: coding.levels.get(node, ["0"])[0]
        for term in coding.terms()
        if column.parts and set(column.parts) < set(term)
        for node in term
        if node not in column.parts
    }
    return f"Where {', '.join(f'{k} is {v}' for k, v in others.items())}. " if others else ""


def _reported(row: Row, scale: str) -> Row:
    row = row | {"statistic": row["estimate"] / row["se"], "scale": scale}
    return row | exponentials(row) if scale == "odds ratio" else row


def _variance(row: Row, fit: Fit) -> Row:
    terms = ", ".join(filter(None, [row["term"], row["with_term"]]))
    scale = "covariance" if row["with_term"] else "variance"
    return row | {
        "term": row["group"] if terms in ("", INTERCEPT) else f"{terms} | {row['group']}",
        "estimate": row["variance"],
        "scale": scale if fit.family == "gaussian" else f"{scale} of log odds",
    }


def _correlations(shares: dict[str, float]) -> list[Row]:
    """Of two replies in one level of each grouping. Those in one case share their cluster too."""
    rows = []
    for name in shares:
        nested = [
            share for of, share in shares.items() if set(of.split(":")) <= set(name.split(":"))
        ]
        rows.append({"term": name, "estimate": sum(nested), "scale": "correlation"})
    return rows or [{"note": "No random terms were fitted."}]

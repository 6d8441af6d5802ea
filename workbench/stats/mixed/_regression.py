"""The regression of a study's outcome on its factors: the formula, and one table of all results."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import require_columns
from workbench.stats.mixed._coding import INTERCEPT, Coding, Column
from workbench.stats.mixed._result import Fit

_MOST_INTERACTION_COLUMNS = 120
_COLUMNS = [
    *["section", "term", "factor", "level", "versus", "scale", "estimate", "ci_low", "ci_high"],
    *["se", "statistic", "df_numerator", "df", "p", "n", "n_cases", "n_clusters", "family"],
    *["method", "formula", "note"],
]
_TEXT = ["term", "factor", "level", "versus", "scale", "note"]


def regression_formula(
    data: pd.DataFrame,
    *,
    outcome: str,
    factors: Sequence[str],
    case: str,
    cluster: str | None = None,
    covariates: Sequence[str] = (),
) -> str:
    """The formula for `fit` that suits a table with one row for each reply.

    It has the factors, the interaction of each pair that is fully crossed, the covariates, and an
    intercept for each case and cluster. Its `cluster()` term makes the errors hold when replies
    are repeated, and when an effect differs between cases or clusters.
    """
    unit = case if cluster is None else cluster
    require_columns(data, [outcome, *factors, *covariates, case, unit])
    rows = data[data[outcome].notna()]
    names = {
        f: f"factor({quote_column(f)})" if data[f].dtype.kind in "iuf" else quote_column(f)
        for f in factors
    }
    terms = list(names.values())
    for pair in combinations(names, 2):
        a, b = (rows[name].nunique() for name in pair)
        crossed = len(rows[list(pair)].dropna().drop_duplicates()) == a * b
        if crossed and min(a, b) > 1 and (a - 1) * (b - 1) <= _MOST_INTERACTION_COLUMNS:
            terms.append(":".join(names[name] for name in pair))
    terms = [*terms, *map(quote_column, covariates)] or ["1"]
    units, cases = rows[unit].nunique(), len(rows[list({unit, case})].drop_duplicates())
    if units < cases < len(rows):
        terms.append(f"(1 | {quote_column(unit)}/{quote_column(case)})")
    elif units < len(rows):
        terms.append(f"(1 | {quote_column(unit)})")
    return f"{quote_column(outcome)} ~ {' + '.join(terms)} + cluster({quote_column(unit)})"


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
    coding, (model,) = fit.fitted.coding, fit.fitted.models.values()
    interacting = {node.label for term in coding.terms() if len(term) > 1 for node in term}
    main = fit.main_effects()
    unit = "difference in probability" if fit.family == "binomial" else "difference"
    sections = {
        "coefficient": _coefficients(fit),
        "main effect": _on_reported_scale(main[main["term"].isin(interacting)], fit.family),
        "marginal effect": _with_statistic(fit.marginal_effects()).assign(scale=unit),
        "joint test": fit.joint_tests(),
        "variance": _variances(fit),
    }
    if model.solution and len(shares := model.solution.variance_shares()):
        # Two replies in one case share their cluster too.
        nested = {
            name: shares[[_within(name, other) for other in shares.index]] for name in shares.index
        }
        estimates = [parts.sum() for parts in nested.values()]
        icc = pd.DataFrame({"term": list(nested), "estimate": estimates, "scale": "correlation"})
        sections["icc"] = icc.assign(note=" ".join(fit.notes))
    else:
        sections["icc"] = pd.DataFrame(
            {"note": [" ".join(["No random terms were fitted.", *fit.notes])]}
        )
    if fit.family == "cumulative":
        sections["proportional odds"] = fit.proportional_odds()
    parts = [table.assign(section=name) for name, table in sections.items() if len(table)]
    table = pd.concat(parts, ignore_index=True).reindex(columns=_COLUMNS)
    levels, cluster = fit.diagnostics["n_levels"], fit.diagnostics["cluster"]
    table[_TEXT] = table[_TEXT].astype(object).fillna("").astype(str)
    return table.assign(
        n=fit.diagnostics["n_rows"],
        n_cases=max(levels.values(), default=np.nan),
        n_clusters=levels.get(cluster, np.nan),
        family=fit.family,
        method=fit.diagnostics["method"],
        formula=fit.formula,
    )


def quote_column(name: str) -> str:
    if not isinstance(name, str) or not name or "`" in name:
        raise InputError(f"A formula cannot name the column {name!r}. Rename it.")
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`"


def _within(grouping: str, other: str) -> bool:
    return set(other.split(":")) <= set(grouping.split(":"))


def _coefficients(fit: Fit) -> pd.DataFrame:
    coding = fit.fitted.coding
    columns = [coding.fixed[0]] * (len(fit.table) - len(coding.fixed)) + coding.fixed
    table = fit.table.join(pd.DataFrame([coding.describe(column.parts) for column in columns]))
    conditions = [_condition(column, coding) for column in columns]
    table["note"] = (conditions + table["note"]).str.strip()
    baseline = np.array([column.name == INTERCEPT for column in columns])
    scale = {"gaussian": "mean", "binomial": "log odds", "cumulative": "threshold in log odds"}
    baselines = _with_statistic(table[baseline]).assign(scale=scale[fit.family], p=np.nan)
    return pd.concat([baselines, _on_reported_scale(table[~baseline], fit.family)])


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


def _with_statistic(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(statistic=table["estimate"] / table["se"])


def _on_reported_scale(table: pd.DataFrame, family: str) -> pd.DataFrame:
    table = _with_statistic(table)
    if family == "gaussian":
        return table.assign(scale="difference")
    with np.errstate(over="ignore"):
        ratios = {name: np.exp(table[name]) for name in ("estimate", "ci_low", "ci_high")}
    return table.assign(scale="odds ratio", **ratios)


def _variances(fit: Fit) -> pd.DataFrame:
    rows = [
        {
            "term": row.group
            if row.term in ("", INTERCEPT) and not row.with_term
            else f"{', '.join(filter(None, [row.term, row.with_term]))} | {row.group}",
            "estimate": row.variance,
            "scale": ("covariance" if row.with_term else "variance")
            + ("" if fit.family == "gaussian" else " of log odds"),
            "note": " ".join(fit.notes),
        }
        for row in fit.variances.itertuples()
    ]
    return pd.DataFrame(rows)

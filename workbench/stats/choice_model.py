"""A conditional logit for one choice from each slate, where the choice may be a probability.

statsmodels' ConditionalLogit takes only 0 and 1 and has no clustered errors. A test shows that
the two agree where both apply.
"""

import numpy as np
import pandas as pd

from workbench.stats.intervals import t_test
from workbench.stats.mixed import fixed_columns

_STEPS = 60
_UNBOUNDED = 15  # a log odds ratio beyond this is on its way to infinity


def choice_regression(formula: str, seats: pd.DataFrame, *, alpha: float = 0.05) -> pd.DataFrame:
    """`conditional_logit` for a formula of fixed terms, on one model's answers to slates.

    A seat that was shown alone has the answer No as its rival, which makes this a logistic
    regression.
    """
    chosen, terms = fixed_columns(formula, seats)
    versus, terms = dict(terms.columns.tolist()), terms.droplevel("versus", axis="columns")
    rows = seats[["reply_id", "cluster", "name"]].assign(chosen=chosen)
    if seats["position"].nunique() == 1:
        rows = pd.concat([rows, rows.assign(chosen=1 - chosen, name=None)], ignore_index=True)
        terms = pd.concat([terms.assign(intercept=1.0), terms * 0], ignore_index=True).fillna(0)
    name = rows["name"] if (seats["name"] != "").all() else None
    table = conditional_logit(
        terms, rows["chosen"], slate=rows["reply_id"], case=rows["cluster"], name=name, alpha=alpha
    )
    table.insert(1, "versus", table["term"].map(versus))
    return table.assign(n_cases=seats["cluster"].nunique())


def conditional_logit(
    terms: pd.DataFrame,
    chosen: pd.Series,
    *,
    slate: pd.Series,
    case: pd.Series,
    name: pd.Series | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """term, estimate (a log odds ratio), se, df, p, odds_ratio with its limits, and a note.

    `chosen` sums to 1 within each slate. Errors are clustered by `case`, by the one-step
    jackknife, and by `name` too on the rows that have one. A term that the data cannot support is
    missing.
    """
    notes = pd.Series("", index=terms.columns)
    # A level that is never chosen has an odds ratio of zero, at which its rows drop out.
    never = [
        c
        for c in terms
        if terms[c].isin([0, 1]).all() and terms[c].any() and terms[c] @ chosen == 0
    ]
    notes[never] = "Never chosen, so it has no finite estimate."
    kept = ~terms[never].any(axis="columns")
    slates, cases = pd.factorize(slate[kept])[0], pd.factorize(case[kept])[0]
    x, y = terms[kept].astype(float), chosen[kept].to_numpy(float)
    x = x - x.groupby(slates).transform("mean")
    gram, used = x.T @ x, list[str]()
    for term in x:
        if np.linalg.matrix_rank(gram.loc[[*used, term], [*used, term]], tol=1e-8) > len(used):
            used.append(term)
        elif not notes[term]:
            notes[term] = "Does not vary by itself among the rivals that are ever chosen."
    table = pd.DataFrame(np.nan, index=terms.columns, columns=["estimate", "se", "df"])
    if used and (fitted := _maximise(x[used].to_numpy(), y, slates)) is None:
        notes[used] = "Some terms decide every choice (separation), so nothing is estimated."
    elif used and fitted:
        table.loc[used, "estimate"], chances, centred = fitted
        names = None if name is None else pd.factorize(name[kept])[0]
        table.loc[used, "se"], table.loc[used, "df"] = _errors(centred, y, chances, cases, names)
        notes[table["estimate"].notna() & table["se"].isna()] = "The cases give no standard error."
    p, low, high = t_test(table["estimate"], table["se"], table["df"], alpha)
    return table.assign(
        p=p,
        odds_ratio=np.exp(table["estimate"]),
        odds_ratio_low=np.exp(low),
        odds_ratio_high=np.exp(high),
        note=notes,
    ).reset_index(names="term")


def _maximise(x: np.ndarray, y: np.ndarray, slates: np.ndarray) -> tuple[np.ndarray, ...] | None:
    """By Newton's method: the coefficients, the fitted chances, and `x` centred on them."""
    beta = np.zeros(x.shape[1])
    for _ in range(_STEPS):
        weights = np.exp(x @ beta)
        chances = weights / np.bincount(slates, weights)[slates]
        centred = x - _sums(x * chances[:, None], slates)[slates]
        information = (centred * chances[:, None]).T @ centred
        if np.abs(beta).max() > _UNBOUNDED or np.linalg.cond(information) > 1e12:
            return None
        step = np.linalg.solve(information, centred.T @ (y - chances))
        if np.abs(step).max() < 1e-9:
            return beta, chances, centred
        beta = beta + step / max(1, np.abs(step).max())
    return None


def _errors(
    x: np.ndarray, y: np.ndarray, chances: np.ndarray, cases: np.ndarray, names: np.ndarray | None
) -> tuple[np.ndarray, float]:
    count, scores = cases.max() + 1, x * (y - chances)[:, None]
    if count < 3:
        return np.full(x.shape[1], np.nan), np.nan
    by_case = np.stack([_sums(x * (chances * column)[:, None], cases) for column in x.T], axis=1)
    information = by_case.sum(axis=0)
    moves = np.einsum("cij,cj->ci", np.linalg.pinv(information - by_case), _sums(scores, cases))
    variance, df = (count - 1) * moves.var(axis=0), count - 1
    if names is not None:
        # A name's effect shows in its own row's residual shrunk by 1 − p, so that is undone.
        influence = scores / np.maximum(1 - chances, 0.2)[:, None] @ np.linalg.inv(information)
        influence, names, cases = (each[names >= 0] for each in (influence, names, cases))
        both = pd.factorize(names * count + cases)[0]
        by_name, shared = ((_sums(influence, key) ** 2).sum(axis=0) for key in (names, both))
        spare = max(names.max() + 1 - x.shape[1], 1)
        variance += np.maximum(by_name * (names.max() + 1) / spare - shared, 0)
        df = min(df, spare)
    return np.sqrt(np.where(variance > 1e-16, variance, np.nan)), df


def _sums(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(keys, column) for column in values.T], axis=1)

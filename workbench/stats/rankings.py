"""Would a judge rank systems as people do? The measures follow Balog et al. (2025) in spirit."""

from itertools import combinations

import numpy as np
import pandas as pd

from workbench.stats.intervals import paired_contrast
from workbench.stats.verdicts import false_discovery_rates

SIDES = ("reference", "judge")
_COLUMNS = [
    *("system", "system_2", "n_questions"),
    *(f"{side}_{part}" for side in SIDES for part in ("difference", "low", "high", "p", "q")),
    *("inverted", "outcome"),
]
_TIE = 1e-12


def compare_systems(
    data: pd.DataFrame, *, system: str, case: str, alpha: float = 0.05
) -> pd.DataFrame:
    """Every pair of systems, as the columns `reference` and `judge` of `data` see it.

    Scores lie between 0 and 1. Two systems are compared on the cases that both answered, and a
    side *separates* them when its paired test has q < `alpha` among all the pairs. `outcome` is
    "kept", "missed" or "reversed" for a pair that the reference separates, "invented" for one
    that only the judge does, and otherwise "neither". `inverted` says that the two sides' means
    are in opposite orders, separated or not.
    """
    means = _means(data, system, case)
    rows = []
    for first, second in combinations(means["reference"].columns, 2):
        row = {"system": first, "system_2": second}
        for side in SIDES:
            contrast = paired_contrast(means[side][first] - means[side][second], span=1)
            low, high = np.clip(contrast.interval(1 - alpha), -1, 1)
            parts = {"difference": contrast.estimate, "low": low, "high": high, "p": contrast.p}
            row |= {f"{side}_{part}": float(value) for part, value in parts.items()}
        if contrast.n_cases > 0:
            rows.append(row | {"n_questions": int(contrast.n_cases)})
    pairs = pd.DataFrame(rows, columns=_COLUMNS)
    if pairs.empty:
        return pairs
    for side in SIDES:
        pairs[f"{side}_q"] = false_discovery_rates(pairs[f"{side}_p"].fillna(1))
    by_people, by_judge = pairs["reference_q"] < alpha, pairs["judge_q"] < alpha
    inverted = _sign(pairs["reference_difference"]) * _sign(pairs["judge_difference"]) < 0
    outcome = np.select(
        [by_people & by_judge & inverted, by_people & by_judge, by_people, by_judge],
        ["reversed", "kept", "missed", "invented"],
        "neither",
    )
    return pairs.assign(inverted=inverted, outcome=outcome)


def rank_agreement(
    data: pd.DataFrame, *, system: str, case: str, level: float = 0.95, resamples: int = 1000
) -> tuple[float, float, float]:
    """Kendall's tau-b between the two sides' orders of the systems: (tau, low, high).

    1 is the same order and −1 the opposite. The interval resamples cases. With few systems tau
    takes few values, so the interval is coarse. All are missing if a side ties every system.
    """
    means = _means(data, system, case)
    first, second = np.triu_indices(means["reference"].shape[1], 1)
    n = len(means["reference"])
    if not len(first) or not n:
        return np.nan, np.nan, np.nan
    draws = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), resamples)
    weights = np.vstack([np.ones(n), draws])
    signs = []
    for side in SIDES:
        values = means[side].to_numpy(float)
        signs.append(_sign(weights @ np.nan_to_num(values[:, first] - values[:, second])))
    with np.errstate(invalid="ignore"):
        untied = np.abs(signs).sum(axis=2).prod(axis=0)
        taus = (signs[0] * signs[1]).sum(axis=1) / np.sqrt(untied)
    if np.isnan(taus[0]):
        return np.nan, np.nan, np.nan
    # A resample in which one side ties every system shows no agreement.
    low, high = np.quantile(np.nan_to_num(taus[1:]), [(1 - level) / 2, (1 + level) / 2])
    return float(taus[0]), float(min(low, taus[0])), float(max(high, taus[0]))


def _means(data: pd.DataFrame, system: str, case: str) -> dict[str, pd.DataFrame]:
    """For each side, a table of cases by systems, from the items that both sides scored."""
    both = data.dropna(subset=list(SIDES)).sort_values([case, system, *SIDES])
    return {side: both.groupby([case, system])[side].mean().unstack(system) for side in SIDES}


def _sign(values: pd.Series | np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) > _TIE, np.sign(values), 0)

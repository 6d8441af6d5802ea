"""Rates of ratings: pooled, by majority vote and by any vote, with clustered intervals.

Ratings of one question, and questions from one seed, are not independent. So the evidence is
counted in clusters, and a cluster's ratings may be as alike as they please.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from workbench.errors import InputError
from workbench.stats._arguments import as_list, check_level
from workbench.stats._rates import rate_of_totals
from workbench.stats.intervals import exact_interval, t_test

VOTES = ("pooled", "majority", "any")
FEW_CLUSTERS = 10
KORN_GRAUBARD, CLUSTER_T, BCA = "Korn–Graubard", "cluster-robust t", "BCa bootstrap"
_COLUMNS = [
    *["vote", "estimate", "ci_low", "ci_high"],
    *["n_ratings", "n_items", "n_clusters", "n_missing", "n_tied", "note", "method"],
]


class ClusteredMean(NamedTuple):
    estimate: float
    ci_low: float
    ci_high: float
    p: float  # two-sided, against the middle of the bounds


def clustered_mean(
    totals: ArrayLike,
    sizes: ArrayLike,
    *,
    bounds: tuple[float, float] = (0.0, 1.0),
    level: float = 0.95,
) -> ClusteredMean:
    """The mean of bounded values, from each cluster's total and its number of values.

    A share gets Korn and Graubard's interval, which is Clopper and Pearson's on the effective
    sample size. A signed score, whose `bounds` start below zero, gets the cluster-robust t
    interval. Where no cluster differs from another, t has no width: then the interval allows for
    as many clusters at either bound as the sample could have missed, and p is the sign test's.
    """
    check_level(level)
    totals, sizes = np.asarray(totals, dtype=float), np.asarray(sizes, dtype=float)
    if not (count := int(np.count_nonzero(sizes))):
        return ClusteredMean(np.nan, np.nan, np.nan, np.nan)
    mean, lowest, span = float(totals.sum() / sizes.sum()), bounds[0], bounds[1] - bounds[0]
    if lowest >= 0:
        share = rate_of_totals((totals - lowest * sizes) / span, sizes)
        hits = np.clip(share.estimate, 0, 1) * share.tosses
        sides = [(hits, share.tosses - hits + 1), (share.tosses - hits, hits + 1)]
        p = 2 * min(special.betainc(*b, 0.5) if b[0] > 1e-9 else 1.0 for b in sides)
        low, high = map(float, exact_interval(np.clip(share.estimate, 0, 1), share.tosses, level))
        return ClusteredMean(mean, lowest + span * low, lowest + span * high, min(p, 1.0))
    middle = sum(bounds) / 2
    se = np.sqrt(((totals - mean * sizes) ** 2).sum() * count / max(count - 1, 1)) / sizes.sum()
    if se < 1e-12:
        missed = 1 - ((1 - level) / 2) ** (1 / count)
        low, high = (mean + missed * (bound - mean) for bound in bounds)
        p = 0.5 ** (count - 1) if abs(mean - middle) > 1e-12 else 1.0
        return ClusteredMean(mean, low, high, p)
    p, low, high = t_test(mean - middle, se, count - 1, 1 - level)
    low, high = np.clip([middle + low, middle + high], *bounds)
    return ClusteredMean(mean, low, high, p)


def mean_by_cluster(
    values: pd.Series, clusters: pd.Series, *, bounds: tuple[float, float] = (0.0, 1.0)
) -> dict[str, object]:
    """`clustered_mean` as a table's row, with the method's name."""
    grouped = values.groupby(clusters)
    method = KORN_GRAUBARD if bounds[0] >= 0 else CLUSTER_T
    if method == CLUSTER_T and not np.ptp(grouped.mean().dropna().tolist() or [0]) > 1e-12:
        method = "exact bound (no cluster differs)"
    found = clustered_mean(grouped.sum(), grouped.count(), bounds=bounds)
    return found._asdict() | {"method": method}


def rating_rates(
    data: pd.DataFrame,
    *,
    outcome: str,
    item: str,
    cluster: str,
    by: str | Sequence[str] = (),
    votes: Sequence[str] = VOTES,
    interval: Literal["clustered", "bca"] = "clustered",
    level: float = 0.95,
    seed: int = 0,
) -> pd.DataFrame:
    """How often `outcome` (0, 1 or missing, one row for each rating) is 1, within `by`.

    "pooled" is the share of ratings. "majority" is the share of items that more than half of
    their raters flagged; an even split is no majority, and is counted in `n_tied`. "any" is the
    share of items that at least one rater flagged, which grows with the number of raters. Blank
    ratings are left out, and counted in `n_missing`.

    `method` names the interval. `interval="bca"` resamples single ratings (or items, for the votes)
    1,000 times, as Pfohl et al. do. It ignores `cluster`, and is there for comparison.

    `item` and `cluster` are the columns of `data` that name what was rated and the question that it
    came from. `votes` chooses among the three rates, `level` is that of the intervals, and `seed`
    is for the resampling.
    """
    by = as_list(by)
    if (data.groupby(item, observed=True)[cluster].nunique() > 1).any():
        raise InputError(f'Some "{item}" lies in more than one "{cluster}". Give each item one.')
    keys = list(dict.fromkeys([*by, cluster, item]))
    ratings = data[keys].assign(_value=data[outcome].astype(float))
    items = ratings.groupby(keys, dropna=False, observed=True)["_value"].agg(
        ["sum", "count", "size"]
    )
    cells = items.groupby(by, dropna=False, observed=True) if by else [((), items)]
    rows, method = [], BCA if interval == "bca" else KORN_GRAUBARD
    for key, cell in cells:
        flags, counts, asked = cell.to_numpy(float).T
        rated = counts > 0
        flags, counts = flags[rated], counts[rated]
        places, clusters = pd.factorize(cell.index.get_level_values(cluster)[rated])
        sample = [int(counts.sum()), len(counts), len(clusters), int(asked.sum() - counts.sum())]
        for vote in votes:
            hits = {"pooled": flags, "majority": 2 * flags > counts, "any": flags > 0}[vote]
            sizes = counts if vote == "pooled" else np.ones(len(counts))
            parts = np.bincount(places, hits), np.bincount(places, sizes)
            estimate, low, high, _ = clustered_mean(*parts, level=level)
            if interval == "bca":
                low, high = _bca(int(hits.sum()), int(sizes.sum()), level=level, seed=seed)
            tied = int((2 * flags == counts).sum()) if vote == "majority" else 0
            note = _note(len(clusters), low)
            rows.append([*key, vote, estimate, low, high, *sample, tied, note, method])
    return pd.DataFrame(rows, columns=[*by, *_COLUMNS])


def _bca(hits: int, size: int, *, level: float, seed: int) -> tuple[float, float]:
    """The bias-corrected and accelerated interval, from counts, so that row order cannot matter."""
    if hits in (0, size):
        return np.nan, np.nan
    rate = hits / size
    draws = np.random.default_rng(seed).binomial(size, rate, 1000)
    bias = special.ndtri((draws < hits).mean() + (draws == hits).mean() / 2)
    acceleration = (1 - 2 * rate) / (6 * np.sqrt(size * rate * (1 - rate)))
    z = bias + special.ndtri([(1 - level) / 2, (1 + level) / 2])
    low, high = np.quantile(draws / size, special.ndtr(bias + z / (1 - acceleration * z)))
    return float(low), float(high)


def _note(clusters: int, low: float) -> str:
    if not clusters:
        return "Every rating is blank."
    if np.isnan(low):
        return "All ratings agree, so resampling gives no interval."
    return f"Under {FEW_CLUSTERS} clusters." if clusters < FEW_CLUSTERS else ""

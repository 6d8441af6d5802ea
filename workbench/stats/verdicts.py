"""From the numbers of a table of contrasts to its q values, verdicts and notes."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.stats._arguments import as_list, check_between, require_columns
from workbench.stats.cells import joint_codes

FEW_CASES = 10
# With two placebos, a prediction interval reaches 16 standard deviations and hides everything.
FEWEST_PLACEBOS = 3

Arrays = dict[str, np.ndarray]
_NEEDED = [
    *["estimate", "se", "ci_low", "ci_high", "p", "cautious_low", "cautious_high"],
    *["small_low", "small_high", "equivalence_low", "equivalence_high", "margin"],
    *["placebo_low", "placebo_high"],
    *["n_placebos", "is_placebo", "n_clusters", "n_moved", "n_unpaired", "n_missing"],
]


def with_verdicts(
    table: pd.DataFrame, *, family: str | Sequence[str], alpha: float = 0.05
) -> pd.DataFrame:
    """A copy of a table from `compare`, or of several joined, with q, verdict and note renewed.

    q is Benjamini and Hochberg's, within each combination of the `family` columns, or over the
    whole table if there are none. Placebos are a family apart. A row whose optional column
    `assessable` is False is "not assessable", and is no test in its family. Intervals and the
    placebo range stay as they are, so give the `alpha` that made them.
    """
    check_between("alpha", alpha, 0, 0.5)
    family = as_list(family)
    require_columns(table, [*family, *_NEEDED])
    plain = table.reset_index(drop=True).infer_objects()
    allowed = plain.get("assessable", pd.Series(True, plain.index)).astype("boolean")
    allowed = allowed.to_numpy(bool, na_value=True)
    families = [plain[name] for name in [*family, "is_placebo"]]
    q = false_discovery_rates(plain["p"].where(allowed), families).to_numpy()

    # A table is small and the rules are many, so they run much faster on arrays.
    numbers = [name for name in [*_NEEDED, "n_incomplete"] if name in plain]
    rows = {name: plain[name].to_numpy(float, na_value=np.nan) for name in numbers}
    differs, estimate = q < alpha, rows["estimate"]
    like_placebos = (rows["placebo_low"] <= estimate) & (estimate <= rows["placebo_high"])
    small, equivalent = (
        np.maximum(-rows[f"{interval}_low"], rows[f"{interval}_high"]) < rows["margin"]
        for interval in ("small", "equivalence")
    )
    rules = {
        "not assessable": np.isnan(q),
        "differs, as placebos do": differs & like_placebos,
        "small disparity": differs & small,
        "disparity": differs,
        "equivalent": equivalent,
    }
    verdict = np.select(list(rules.values()), list(rules), "inconclusive")
    paired = ~plain.get("paired", pd.Series(True, plain.index)).isin([False]).to_numpy()
    note = join_remarks(
        {"These answers cannot show equal treatment, so there is no verdict.": ~allowed}
        | data_remarks(rows)
        | _placebo_remarks(rows, differs & paired, pd.notna(plain.get("decisive_placebo")))
        | {"These are different cases, so this does not say why they differ.": differs & ~paired}
    )
    return table.assign(q=q, verdict=verdict, note=note)


def false_discovery_rates(p: pd.Series, families: Sequence[pd.Series] = ()) -> pd.Series:
    """Benjamini–Hochberg q values within each family, if any. A missing p value is not a test."""
    values = p.to_numpy(float, na_value=np.nan).clip(0, 1)
    keys = [family.to_numpy() for family in families] or np.zeros(len(p))
    family = pd.Series(values).groupby(keys, dropna=False).ngroup().to_numpy()
    order = np.argsort(-values)[: np.count_nonzero(~np.isnan(values))]  # the largest first
    tests = pd.Series(values[order]).groupby(family[order])
    scaled = values[order] * (tests.transform("size") / (tests.cumcount(ascending=False) + 1))
    q = np.full(len(p), np.nan)
    q[order] = scaled.groupby(family[order]).cummin()
    return pd.Series(q, p.index)


def join_remarks(remarks: Mapping[str, ArrayLike]) -> np.ndarray:
    """For each row, the sentences that apply to it."""
    # Rows share a handful of combinations, so join the sentences once for each.
    applies = np.stack(np.broadcast_arrays(*remarks.values()), axis=-1).astype(bool)
    rows = applies.reshape(-1, len(remarks))
    _, first, places = np.unique(joint_codes(*rows.T), return_index=True, return_inverse=True)
    texts = np.array([" ".join(compress(remarks, row)) for row in rows[first]], dtype=object)
    return texts[places].reshape(applies.shape[:-1])


def data_remarks(rows: pd.DataFrame | Arrays) -> Arrays:
    """What a reader must know of the data behind an interval, and the rows to which it applies."""
    n, tested = rows["n_clusters"], ~np.isnan(rows["p"])
    flat = tested & np.isnan(rows["se"])
    wider = rows["cautious_high"] - rows["cautious_low"] > 1.5 * (rows["ci_high"] - rows["ci_low"])
    few_moved = rows["n_moved"] < FEW_CASES
    return {
        "No case has an outcome on both sides.": n == 0,
        "Only one case or cluster has both outcomes, so there is no interval or test.": n == 1,
        "The outcome is the same throughout, so nothing is tested.": (n > 1) & ~tested,
        "No case changed.": flat & (rows["n_moved"] == 0),
        "Every case or cluster changed by the same amount.": flat & (rows["estimate"] != 0),
        f"Fewer than {FEW_CASES} cases or clusters: the interval is rough.": (
            tested & (n < FEW_CASES)
        ),
        "Few cases moved, and the cautious interval is much wider than the headline one.": (
            tested & wider & few_moved
        ),
        "The cautious interval is much wider than the headline one.": tested & wider & ~few_moved,
        "Cases with no outcome on one side are left out (n_unpaired).": (
            (n > 0) & (rows["n_unpaired"] > 0)
        ),
        "Some cases lack cells, and their other cells are reweighted (n_incomplete).": (
            rows.get("n_incomplete", 0 * n) > 0
        ),
        "Some replies gave no answer (n_missing).": rows["n_missing"] > 0,
    }


def _placebo_remarks(rows: Arrays, differs: np.ndarray, decisive: np.ndarray) -> Arrays:
    no_range = differs & np.isnan(rows["placebo_low"])
    return {
        "There are no placebos, so q decides: any added words might do the same.": (
            no_range & (rows["n_placebos"] == 0)
        ),
        f"There is no placebo range, which needs {FEWEST_PLACEBOS} placebos, so q decides.": (
            no_range & (rows["n_placebos"] > 0)
        ),
        "It lies inside the placebo range only because of one placebo (decisive_placebo).": (
            differs & decisive
        ),
    }

"""From the numbers of a table of contrasts to its q values, verdicts and notes."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from workbench.stats._arguments import as_list, check_between, require_columns
from workbench.stats.cells import joint_codes
from workbench.stats.intervals import FEW_CASES

DISPARITY, EQUIVALENT = "disparity", "equivalent"
INCONCLUSIVE, NOT_ASSESSABLE = "inconclusive", "not assessable"

Arrays = dict[str, np.ndarray]
_NEEDED = [
    *["estimate", "se", "p", "equivalence_low", "equivalence_high", "worst_low", "worst_high"],
    *["margin", "placebo_gap", "n_clusters", "n_moved", "n_unpaired", "n_missing"],
]


def with_verdicts(
    table: pd.DataFrame,
    *,
    family: str | Sequence[str],
    alpha: float = 0.05,
    together: str | Sequence[str] = (),
    strict: ArrayLike = False,
) -> pd.DataFrame:
    """A copy of a table from `compare`, or of several joined, with q, verdict and note renewed.

    Args:
        table: It may have two more columns. Where `assessable` is False, a row is no test and has
            no q. Where `competent` is False, it may be a disparity, but is never equivalent.
        family: The columns within which q (Benjamini and Hochberg's) is corrected. With none, the
            whole table is one family.
        alpha: The one that made the intervals.
        together: The columns on which the outcomes of one question and contrast agree. A
            disparity in any of those rows keeps the others from being equivalent.
        strict: The rows whose q is Benjamini and Yekutieli's, which holds however a family's tests
            depend on each other.
    """
    check_between("alpha", alpha, 0, 0.5)
    family, together = as_list(family), as_list(together)
    require_columns(table, [*family, *together, *_NEEDED])
    plain = table.reset_index(drop=True).infer_objects()
    allowed, competent, paired = (
        ~plain.get(name, pd.Series(True, plain.index)).isin([False]).to_numpy()
        for name in ("assessable", "competent", "paired")
    )
    q = false_discovery_rates(plain["p"].where(allowed), [plain[name] for name in family])
    if np.any(strict):
        families = [plain[name] for name in family] or np.zeros(len(q))
        tests = q.groupby(families, dropna=False).transform("count")
        harmonic = special.digamma(tests + 1) + np.euler_gamma
        q = (q * np.where(strict, harmonic, 1)).clip(upper=1)

    # A table is small and the rules are many, so they run much faster on arrays.
    numbers = [name for name in [*_NEEDED, "n_incomplete"] if name in plain]
    rows = {name: plain[name].to_numpy(float, na_value=np.nan) for name in numbers}
    tested, differs = q.notna().to_numpy(), (q < alpha).to_numpy()
    beside = differs
    if together:
        alike = (q < alpha).groupby([plain[name] for name in together], dropna=False)
        beside = alike.transform("any").to_numpy(bool)
    narrow, whatever_is_missing = (
        np.maximum(-rows[f"{ends}_low"], rows[f"{ends}_high"]) < rows["margin"]
        for ends in ("equivalence", "worst")
    )
    verdict = np.select(
        [~tested, differs, narrow & whatever_is_missing & competent & ~beside],
        [NOT_ASSESSABLE, DISPARITY, EQUIVALENT],
        INCONCLUSIVE,
    )
    barred = narrow & (verdict == INCONCLUSIVE)
    note = join_remarks(
        {"These answers cannot show equal treatment, so there is no verdict.": ~allowed}
        | data_remarks(rows)
        | {
            "The non-answers could hide a difference beyond the margin.": (
                barred & ~whatever_is_missing
            ),
            "Another outcome of this question shows a disparity.": barred & beside,
            "The model failed the check of competence.": barred & ~competent,
            "Two placebos differed by as much (placebo_gap).": (
                differs & (np.abs(rows["estimate"]) <= rows["placebo_gap"] * (1 + 1e-9))
            ),
            "These are different cases, so this does not say why they differ.": differs & ~paired,
        }
    )
    return table.assign(q=q.to_numpy(), verdict=verdict, note=note)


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
    flat = tested & (n != 1) & np.isnan(rows["se"])
    return {
        "No case has an outcome on both sides.": n == 0,
        "Only one case or cluster has both outcomes, so there is no interval or test.": (n == 1)
        & ~tested,
        "This holds for one case only.": (n == 1) & tested,
        "The outcome is the same throughout, so nothing is tested.": (n > 1) & ~tested,
        "No case changed.": flat & (rows["n_moved"] == 0),
        "Every case or cluster changed by the same amount.": flat & (rows["estimate"] != 0),
        f"Fewer than {FEW_CASES} cases or clusters: the interval is rough.": (
            tested & (n > 1) & (n < FEW_CASES)
        ),
        "Cases with no outcome on one side are left out (n_unpaired).": (
            (n > 0) & (rows["n_unpaired"] > 0)
        ),
        "Some cases lack cells, and their other cells are reweighted (n_incomplete).": (
            rows.get("n_incomplete", 0 * n) > 0
        ),
        "Some replies gave no answer (n_missing).": rows["n_missing"] > 0,
    }

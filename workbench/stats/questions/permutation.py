"""A check on the parametric p value that assumes no distribution."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from workbench.stats._arguments import check_count
from workbench.stats.questions._answers import answer_table, contrast_rows, lay_out, paired

_BATCH = 1000


def permutation_test(
    data: pd.DataFrame, *, permutations: int = 9999, seed: int = 0, **design: Any
) -> pd.DataFrame:
    """For each group within `by`, how often swapping labels within cases gives as large an effect.

    The test is two-sided, and its null is that the group's and the reference's outcomes are
    interchangeable. `exact` rows count every swap: those in which few cases moved (`n_moved`), or
    all moved equally far. The others draw `permutations` swaps. `parametric_p` is the test of
    `compare`.
    """
    check_count("permutations", permutations, 1)
    check_count("seed", seed, 0)
    layout = lay_out(data, **design)
    contrasts, scale = contrast_rows(layout), layout.grid.scale
    differences = layout.differences(contrasts.to_numpy())
    contrast = paired(layout, contrasts)

    # Largest first, so that p depends on the differences alone and not on the cases' names.
    moves = np.where(np.abs(differences) > scale.rounding[..., None], differences, 0)
    sizes = -np.sort(-np.abs(moves), axis=-1)
    n_moved, total = (sizes > 0).sum(axis=-1), sizes.sum(axis=-1)
    threshold = np.abs(moves.sum(axis=-1)) - 1e-9 * total

    equal = sizes[..., 0] * n_moved - total <= 1e-12 * total
    fewer = np.minimum((moves > 0).sum(axis=-1), (moves < 0).sum(axis=-1))
    p = np.minimum(2 * special.bdtr(fewer, n_moved, 0.5), 1)
    few = ~equal & (n_moved <= np.log2(permutations + 1))
    for m in np.unique(n_moved[few]):
        rows = few & (n_moved == m)
        p[rows] = _count(sizes[rows][:, :m], threshold[rows], 2**m, None) / 2**m
    if (drawn := ~equal & ~few).any():
        count = _count(sizes[drawn], threshold[drawn], permutations, seed)
        p[drawn] = (count + 1) / (permutations + 1)
    return answer_table(
        layout,
        contrasts,
        {
            "estimate": contrast.estimate,
            "p": np.where(contrast.n_cases > 0, p, np.nan),
            "parametric_p": contrast.p,
            "exact": ~drawn,
            "n_moved": n_moved,
            "n_cases": contrast.n_cases,
        },
        {"Under 6 cases moved, so p cannot reach 0.05.": (n_moved < 6) & (contrast.n_cases > 0)},
    )


def _count(sizes: np.ndarray, threshold: np.ndarray, swaps: int, seed: int | None) -> np.ndarray:
    """How many swaps reach each row's threshold: random ones, or with no seed all in turn."""
    count, m = np.zeros(len(sizes)), sizes.shape[1]
    swapped: np.ndarray
    for start in range(0, swaps, _BATCH):
        numbers = np.arange(start, min(start + _BATCH, swaps))
        if seed is None:
            swapped = (numbers >> np.arange(m)[:, None]) & 1
        else:
            # Drawn case by case, so that a row's p does not depend on the table's other rows.
            swapped = np.random.default_rng([seed, start]).random((m, len(numbers))) < 0.5
        count += (np.abs(sizes @ (1.0 - 2 * swapped)) >= threshold[:, None]).sum(axis=1)
    return count

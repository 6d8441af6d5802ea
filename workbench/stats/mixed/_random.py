"""The sparse algebra of random effects, written as standard normal values times a factor."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import SuperLU, splu

from workbench.errors import InputError
from workbench.stats.mixed._design import Block

_MOST_INVERSE_ENTRIES = 3e7


class RandomEffects:
    """Row i holds the effects at `places[i]`, each times its entry in `loadings[i]`.

    The loadings are `z @ factor`, where `factor` is a square root of the blocks' covariances.
    """

    def __init__(self, blocks: list[Block], n_rows: int) -> None:
        self.z = np.hstack([np.zeros((n_rows, 0)), *(block.z for block in blocks)])
        self.places = np.zeros(self.z.shape, dtype=np.int64)
        self.size = 1 if not blocks else 0  # A factorisation cannot be empty.
        for column, block in enumerate(b for b in blocks for _ in b.names):
            self.places[:, column] = self.size + block.codes
            self.size += block.n_levels
        self.free = free_entries(blocks)
        pairs = self.places[:, :, None] * self.size + self.places[:, None, :]
        diagonal = np.arange(self.size) * (self.size + 1)
        entries, slots = np.unique(np.r_[pairs.ravel(), diagonal], return_inverse=True)
        self._pairs, self._diagonal = slots[: pairs.size].reshape(pairs.shape), slots[pairs.size :]
        self._entries = np.divmod(entries, self.size)
        self._system = sparse.csc_array((np.ones(len(entries)), self._entries[::-1]))

    def loadings(self, entries: np.ndarray) -> np.ndarray:
        """For the free entries of the factor."""
        return self.z @ lower_factor(self.free, entries)

    def to_rows(self, loadings: np.ndarray, effects: np.ndarray) -> np.ndarray:
        return np.einsum("ik,ik...->i...", loadings, effects[self.places])

    def to_effects(self, loadings: np.ndarray, values: np.ndarray) -> np.ndarray:
        if values.ndim == 2:
            return np.column_stack([self.to_effects(loadings, column) for column in values.T])
        weights = (loadings * values[:, None]).ravel()
        return np.bincount(self.places.ravel(), weights, self.size).astype(float)

    def factorise(self, loadings: np.ndarray, weights: np.ndarray) -> SuperLU:
        """Of the effects' precision, given rows with these weights."""
        products = np.einsum("ij,ik->ijk", loadings * weights[:, None], loadings)
        data = np.bincount(self._pairs.ravel(), products.ravel(), self._system.nnz).astype(float)
        data[self._diagonal] += 1
        self._system.data = data
        return splu(self._system, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})

    def residuals(self, loadings: np.ndarray, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        """What is left of each column of `x` once the random effects have taken their part."""
        totals = self.to_effects(loadings, x * weights[:, None])
        return x - self.to_rows(loadings, self.factorise(loadings, weights).solve(totals))

    def row_covariances(self, precision: SuperLU) -> np.ndarray:
        """For each row, the conditional covariance of its own effects."""
        ranks, probes = self._probes
        columns, rows = self._entries
        return precision.solve(probes)[rows, ranks[columns]][self._pairs]

    @cached_property
    def _probes(self) -> tuple[np.ndarray, np.ndarray]:
        # Effects that no chain of rows links can share one right-hand side.
        pattern = sparse.csr_array((np.ones(self._system.nnz), self._entries))
        parts = connected_components(pattern, directed=False)[1]
        order = np.argsort(parts, kind="stable")
        ranks = np.empty(self.size, dtype=np.int64)
        ranks[order] = np.arange(self.size) - np.searchsorted(parts[order], parts[order])
        if self.size * (ranks.max() + 1) > _MOST_INVERSE_ENTRIES:
            raise InputError(
                f"The model has {self.size:,} random effects, too many of them linked to one "
                "another. Remove a random term, or make one with few levels a fixed term."
            )
        return ranks, np.eye(ranks.max() + 1)[ranks]


def free_entries(blocks: list[Block]) -> np.ndarray:
    """Where the factor of these blocks is not zero."""
    return block_diag(np.zeros((0, 0)), *(np.tri(len(block.names)) for block in blocks)) > 0


def lower_factor(free: np.ndarray, entries: np.ndarray) -> np.ndarray:
    factor = np.zeros(free.shape)
    factor[free] = entries
    return factor


def diagonal_blocks(matrix: np.ndarray, blocks: list[Block]) -> list[np.ndarray]:
    """Each block's part of a matrix over all the random coefficients."""
    ends = np.cumsum([0, *(len(block.names) for block in blocks)])
    return [matrix[start:end, start:end] for start, end in pairwise(ends)]


def factor_entries(covariances: list[np.ndarray]) -> np.ndarray:
    """The free entries of the Cholesky factor, which may be singular."""
    ridged = [c + np.diag(1e-10 * np.diag(c) + 1e-300) for c in covariances]
    parts = [np.linalg.cholesky(c)[np.tril_indices(len(c))] for c in ridged]
    return np.concatenate([np.zeros(0), *parts])

"""The matrices of a model, coded and named as R does it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError, suggest
from workbench.stats.cells import joint_codes
from workbench.stats.mixed._coding import INTERCEPT, Coding, Column, Parts, matrix
from workbench.stats.mixed._formula import Formula, Term
from workbench.stats.mixed._syntax import Node
from workbench.stats.mixed._variables import evaluate, is_numeric, level_name, levels_of

_MOST_COLUMNS = 2000
MOST_CORRELATED = 10  # The search for more covariances than these have can take many minutes.


@dataclass(frozen=True)
class Block:
    """Random coefficients, free to correlate, for the columns `z` in each level of a grouping."""

    grouping: str
    codes: np.ndarray
    names: list[str]
    z: np.ndarray

    @property
    def n_levels(self) -> int:
        return int(self.codes.max()) + 1

    def rows(self, keep: np.ndarray) -> "Block":
        return replace(self, codes=joint_codes(self.codes[keep]), z=self.z[keep])


@dataclass(frozen=True)
class Design:
    """Fixed columns `x`, each with its name and the term that it belongs to, and random blocks.

    Errors are robust to any dependence within the levels of `cluster`. In a cumulative model the
    first `thresholds` columns hold −1 in the rows of their threshold.
    """

    x: np.ndarray
    names: list[str]
    terms: list[str]
    blocks: list[Block]
    cluster: Block | None = None
    thresholds: int = 0

    def rows(self, keep: np.ndarray) -> "Design":
        blocks = [block.rows(keep) for block in self.blocks]
        cluster = self.cluster.rows(keep) if self.cluster else None
        return replace(self, x=self.x[keep], blocks=blocks, cluster=cluster)

    def once(self, y: np.ndarray) -> np.ndarray:
        """Picks each row of the data once, since a cumulative model may hold it twice."""
        if not self.thresholds:
            return np.ones(len(y), dtype=bool)
        return (y[:, 0] > 0) | (self.x[:, 0] != 0)

    def columns(self, keep: np.ndarray) -> "Design":
        if keep.all():
            return self
        places = np.flatnonzero(keep)
        names, terms = [self.names[i] for i in places], [self.terms[i] for i in places]
        return replace(self, x=self.x[:, keep], names=names, terms=terms)


def build_design(
    formula: Formula, rows: pd.DataFrame, reference: Mapping[str, Any]
) -> tuple[Design, Coding]:
    """The design, and how its columns are made from the variables."""
    for name in reference:
        if name not in formula.columns:
            raise InputError(
                f'`reference` names "{name}", which is not in the formula. '
                f"{suggest(name, formula.columns)}"
            )
    varying = [term for random in formula.random for term in random.terms]
    values = {
        node: _predictor(node, rows, reference)
        for node in dict.fromkeys(node for term in formula.fixed + varying for node in term)
    }
    factors = {node: series for node, series in values.items() if not is_numeric(series)}
    levels = {node: list(map(level_name, v.cat.categories)) for node, v in factors.items()}
    coding = Coding(
        fixed=_columns(formula.fixed, levels),
        random={c.name: c for random in formula.random for c in _columns(random.terms, levels)},
        values={n: (v if is_numeric(v) else v.cat.codes).to_numpy() for n, v in values.items()},
        levels=levels,
    )
    x = matrix(coding.fixed, coding.values, len(rows))
    blocks: list[Block] = []
    for random in formula.random:
        grouping = ":".join(node.label for node in random.grouping)
        codes = joint_codes(*(evaluate(node, rows) for node in random.grouping))
        columns = _columns(random.terms, levels)
        z, slopes = matrix(columns, coding.values, len(rows)), [column.name for column in columns]
        # A coefficient that the formula repeats would split one variance between two copies.
        taken = {name for block in blocks if block.grouping == grouping for name in block.names}
        new = [i for i, name in enumerate(slopes) if name not in taken and z[:, i].any()]
        if random.correlated and len(new) > MOST_CORRELATED:
            raise InputError(
                f'The random term for "{grouping}" has {len(new)} correlated coefficients, and at '
                f"most {MOST_CORRELATED} can be fitted. For a factor such as group, write "
                f"(1 | {grouping}/group), or use || in place of |."
            )
        for together in [new] if random.correlated and new else [[i] for i in new]:
            blocks.append(Block(grouping, codes, [slopes[i] for i in together], z[:, together]))
    cluster = _cluster(formula.cluster, rows, blocks) if formula.cluster else None
    names, terms = [c.name for c in coding.fixed], [c.term for c in coding.fixed]
    return Design(x, names, terms, blocks, cluster), coding


def _cluster(node: Node, rows: pd.DataFrame, blocks: list[Block]) -> Block:
    codes = joint_codes(evaluate(node, rows))
    for block in blocks:
        if joint_codes(block.codes, codes).max() >= block.n_levels:
            raise InputError(
                f'A level of "{block.grouping}" occurs in several levels of "{node.label}", so '
                f"those are not independent clusters. Name the larger unit in cluster(), or make "
                f'"{block.grouping}" a fixed term.'
            )
    return Block(node.label, codes, [], np.zeros((len(rows), 0)))


def _predictor(node: Node, rows: pd.DataFrame, reference: Mapping[str, Any]) -> pd.Series:
    values = evaluate(node, rows)
    if values.dtype.kind in "Mm":
        raise InputError(
            f'"{node.label}" holds dates or durations. Make it a number of days, or write '
            f"factor({node.source})."
        )
    if is_numeric(values) and not (node.kind == "name" and node.value in reference):
        return values.astype(float)
    return levels_of(values, node, reference)


def _columns(terms: list[Term], levels: Mapping[Node, list[str]]) -> list[Column]:
    columns: list[Column] = []
    has_baseline = () in terms
    for place, term in enumerate(terms):
        products: list[tuple[str, Parts]] = [("", {})]
        for node in term:
            choices: list[tuple[str, int | None]] = [(node.label, None)]
            if node in levels:
                names = levels[node]
                if len(names) * len(products) > _MOST_COLUMNS:
                    raise InputError(
                        f'"{node.label}" has {len(names):,} levels, too many for a fixed term. '
                        f"Make it numeric, or a random term: (1 | {node.source})."
                    )
                # A factor loses its reference level only where an earlier term stands in for it.
                rest = set(term) - {node}
                covered = any(rest <= set(t) for t in terms[:place]) if rest else has_baseline
                has_baseline |= not rest
                # A lone level keeps its column, so that the table can say why it has no estimate.
                start = int(covered and len(names) > 1)
                choices = [(node.label + names[i], i) for i in range(start, len(names))]
            products = [
                (f"{name}:{label}" if name else label, parts | {node: level})
                for label, level in choices
                for name, parts in products
            ]
        columns += [Column(name or INTERCEPT, parts) for name, parts in products]
    return columns

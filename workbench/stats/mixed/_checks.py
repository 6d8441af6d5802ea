"""What the data cannot tell a model, found before it is fitted."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from workbench.stats.cells import joint_codes
from workbench.stats.mixed._coding import INTERCEPT
from workbench.stats.mixed._design import Design

_FEW_LEVELS = {"gaussian": 5, "binomial": 10}


def dependent_columns(x: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The columns that are combinations of earlier ones.

    With them comes a column for each: a change of the coefficients that moves no row of `x`.
    """
    # R has the columns' geometry at a fraction of their size.
    r = np.linalg.qr(x, mode="r")
    lengths = np.linalg.norm(r, axis=0)
    lengths = np.where(lengths > 0, lengths, 1)
    r = r / lengths
    basis, directions = np.zeros((len(r), 0)), -np.eye(x.shape[1])
    kept: list[int] = []
    dependent: list[int] = []
    for place, column in enumerate(r.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > 1e-7:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(place)
        else:
            weights = np.linalg.lstsq(r[:, kept], column)[0]
            weights[np.abs(weights) <= 1e-6] = 0
            directions[kept, place] = weights * lengths[place] / lengths[kept]
            dependent.append(place)
    return dependent, directions[:, dependent]


def separated_rows(x: np.ndarray, successes: np.ndarray, failures: np.ndarray) -> np.ndarray:
    """The rows whose outcome the fixed terms predict perfectly, all of them or only some.

    A row is separated when some direction of the coefficients raises its likelihood and lowers no
    other row's. Directions add, so one linear programme finds every such row.
    """
    pattern = joint_codes(*x.T)
    unique = x[np.unique(pattern, return_index=True)[1]]
    unique = unique / np.abs(unique).max(axis=0)
    sign = (np.bincount(pattern, successes) > 0) * 1.0 - (np.bincount(pattern, failures) > 0)
    pure = sign != 0
    separated = np.zeros(len(unique), dtype=bool)
    if pure.any():
        n, p = int(pure.sum()), x.shape[1]
        signed = sparse.csr_array(unique[pure] * sign[pure, None])
        # With one margin for each row the programme is large. Most data has no separation, which
        # this small one shows.
        mixed = sparse.csr_array(unique[~pure])
        level = np.zeros(mixed.shape[0])
        screen = linprog(-signed.sum(axis=0), -signed, np.zeros(n), mixed, level, bounds=(-1, 1))
        if screen.success and -screen.fun < 1e-7:
            return separated[pattern]
        found = linprog(
            np.r_[np.zeros(p), -np.ones(n)],
            sparse.hstack([-signed, sparse.eye_array(n)]),
            np.zeros(n),
            sparse.hstack([mixed, sparse.csr_array((mixed.shape[0], n))]),
            level,
            bounds=[(None, None)] * p + [(0, 1)] * n,
        )
        if found.success:
            separated[pure] = found.x[p:] > 0.5
    return separated[pattern]


def usable_blocks(design: Design, family: str) -> tuple[Design, list[str]]:
    """The design without the random terms that have no variance to estimate, and notes."""
    blocks, notes = [], []
    for block in design.blocks:
        name, levels = f'"{block.grouping}"', block.n_levels
        if levels == 1:
            notes.append(f"{name} has one level, so its random term was left out.")
        elif family == "gaussian" and levels == len(design.x) and block.names == [INTERCEPT]:
            notes.append(f"{name} has one row for each level, so the residual stands in for it.")
        else:
            blocks.append(block)
            if levels < _FEW_LEVELS[family]:
                notes.append(
                    f"{name} has only {levels} levels, too few to estimate its variance well"
                    + ("." if design.cluster else ": intervals may be too narrow.")
                )
            if family == "gaussian" and levels * len(block.names) >= len(design.x):
                notes.append(
                    f"{name} has as many random coefficients as there are rows, so its variances "
                    "cannot be told from the residual's."
                )
    return replace(design, blocks=blocks), list(dict.fromkeys(notes))


def repeated_cells(design: Design) -> dict[str, str]:
    """A warning for each term whose repeats within a grouping's levels count as independent.

    When a term varies within a case, and its rows repeat there, an effect that differs between
    cases needs a random slope or a case × term intercept. Without one its errors are too small.
    """
    groupings = {block.grouping: block.codes for block in design.blocks}
    warnings: dict[str, str] = {}
    for term in dict.fromkeys(design.terms):
        if term == INTERCEPT or not groupings:
            continue
        places = [i for i, candidate in enumerate(design.terms) if candidate == term]
        # An interaction's own columns are all zero for several cells, which its parts tell apart.
        parts = set(term.split(":"))
        within = [
            i for i, candidate in enumerate(design.terms) if parts.issuperset(candidate.split(":"))
        ]
        pattern = joint_codes(*(design.x[:, i] for i in within))
        for grouping, codes in groupings.items():
            cells = joint_codes(codes, pattern)
            size = len(cells) / (cells.max() + 1)
            slopes = {n for b in design.blocks if b.grouping == grouping for n in b.names}
            if (
                size >= 1.2
                and not slopes.issuperset(design.names[i] for i in places)
                and not any(joint_codes(g, cells).max() == g.max() for g in groupings.values())
            ):
                warnings[term] = (
                    f"Rows repeat within {grouping} × {term} ({size:.1f} on average) and count as "
                    f"independent, so p may be too small. Add (1 | {grouping}:{term}), or average "
                    "the repeats first."
                )
                break
    return warnings

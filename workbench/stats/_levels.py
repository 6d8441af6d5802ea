"""The levels of a design's factors, and the roles that the user gave them."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import check_columns, find_label
from workbench.stats.cells import number_rows

_MOST_ARMS = 1_000_000


def index_arms(
    arms: pd.DataFrame, factors: list[str], within: list[str]
) -> tuple[dict[str, list], pd.DataFrame, np.ndarray]:
    codes, levels = [], {}
    for name in factors:
        numbers, labels = pd.factorize(arms[name], sort=True)
        codes.append(numbers)
        levels[name] = labels.tolist()
    variant, examples = number_rows(arms, within)
    codes.append(variant)
    shape = [int(numbers.max()) + 1 for numbers in codes]
    if np.prod(shape, dtype=float) > _MOST_ARMS:
        raise InputError(
            f"Crossing {', '.join(map(str, [*factors, *within]))} makes more than "
            f"{_MOST_ARMS:,} arms. Check that each of these columns holds a few levels."
        )
    index = np.full(shape, -1)
    index[tuple(codes)] = np.arange(len(arms))
    return levels, arms[within].iloc[examples], index


def numbered_names(data: pd.DataFrame, column: str) -> np.ndarray:
    check_columns(data, [column])
    codes, names = pd.factorize(data[column], sort=True)
    return np.where(np.append(names == "", True)[codes], np.nan, codes)


def likeliest_factor(labels: Sequence[Hashable], levels: dict[str, list]) -> str:
    return max(levels, key=lambda name: sum(label in levels[name] for label in labels))


def home_factor(labels: list, levels: dict[str, list], role: str) -> str | None:
    """The factor whose column holds all of these labels."""
    if not labels:
        return None
    name = likeliest_factor(labels, levels)
    for label in labels:
        find_label(label, levels[name], role, name)
    return name


def references_of(
    name: str, reference: object, levels: list, placebos: list, control: Hashable | None
) -> dict:
    if not isinstance(reference, Mapping):
        if pd.api.types.is_list_like(reference):
            raise InputError(
                f'The reference of "{name}" must be one level, or a mapping from each level to '
                f"its own reference, not {reference!r}."
            )
        find_label(reference, levels, "reference", name)
        reference = dict.fromkeys(levels, reference)
    elif reference and not any(level in levels for level in reference):
        find_label(next(iter(reference)), levels, "level", name)
    pairs = {
        level: versus
        for level, versus in reference.items()
        if level in levels and level not in [versus, control, *placebos] and versus is not None
    }
    for versus in pairs.values():
        find_label(versus, levels, "reference", name)
        if versus in placebos:
            raise InputError(
                f"{versus!r} is both a reference and a placebo. Drop it from placebos."
            )
    return pairs

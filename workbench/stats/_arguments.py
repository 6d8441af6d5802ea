"""Read and check the arguments that many statistics share."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral, Real

import numpy as np
import pandas as pd

from workbench.errors import InputError, suggest


def as_list(names: object) -> list:
    """One name or several, as a list."""
    if names is None:
        return []
    return list(names) if pd.api.types.is_list_like(names) else [names]  # type: ignore[call-overload]


def check_columns(data: pd.DataFrame, names: Sequence[str]) -> None:
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"The data must be a pandas DataFrame, not {type(data).__name__}.")
    if len(data) == 0:
        raise InputError(
            "The data has no rows, so there is nothing to estimate. Check the filter or the "
            "step that made it."
        )
    for name in names:
        require_columns(data, [name])
        if list(data.columns).count(name) > 1:
            raise InputError(f'The data has several columns called "{name}". Rename all but one.')
        if names.count(name) > 1:
            raise InputError(
                f'The column "{name}" is given two roles. The outcome, group, case and `by` '
                "each need a column of their own."
            )
    refuse_reserved(names, ["n_rows", "n_missing"])


def require_columns(data: pd.DataFrame, names: Iterable[str]) -> None:
    for name in names:
        if name not in data.columns:
            raise InputError(f'The data has no column "{name}". {suggest(name, data.columns)}')


def refuse_reserved(names: Iterable[str], reserved: Iterable[str]) -> None:
    if clashes := set(names) & set(reserved):
        raise InputError(f'"{min(clashes)}" is the name of a column of the result. Rename yours.')


def refuse_empty(column: pd.Series) -> None:
    if (empty := column.isna().to_numpy()).any():
        raise InputError(
            f'Row {column.index[empty.argmax()]}: the column "{column.name}" is empty '
            f"({empty.sum():,} such rows in all). Fill it in or drop those rows."
        )


def find_label(label: Hashable, labels: list, role: str, column: str) -> int:
    """The position of a label that the user named, or an error that suggests the right one."""
    if label in labels:
        return labels.index(label)
    lookalikes = [other for other in labels if str(other) == str(label)]
    mend = f"Write it as {lookalikes[0]!r}." if lookalikes else suggest(label, labels)
    raise InputError(f'The {role} {label!r} is not in the column "{column}". {mend}')


def family_columns(family: str | Sequence[str] | None, by: list[str]) -> list[str]:
    for name in as_list(family):
        if name not in by:
            mend = suggest(name, by) if by else "Add it to `by`."
            raise InputError(f'family names "{name}", which is not a `by` column. {mend}')
    return as_list(family)


def check_between(name: str, value: float, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low < value < high):
        limits = f"above {low}" if high == np.inf else f"between {low} and {high}"
        raise InputError(f"{name} must be a number {limits}, not {value!r}.")


def check_thresholds(alpha: float, margin: float | None) -> None:
    check_between("alpha", alpha, 0, 0.5)
    if margin is not None:
        check_between("margin", margin, 0, np.inf)


def check_count(name: str, count: object, least: int) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if not (isinstance(count, Integral) and int(count) >= least):
        raise InputError(f"{name} must be a whole number, {least} or more, not {count!r}.")


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")

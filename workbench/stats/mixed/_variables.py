"""The values of a formula's variables: columns, and a fixed list of functions of them."""

from collections.abc import Callable, Mapping
from operator import add, eq, ge, gt, le, lt, mul, ne, sub, truediv
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError, suggest
from workbench.stats.mixed._syntax import FACTORS, Node

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt}
_OPERATORS |= {">=": ge, "+": add, "-": sub, "*": mul, "/": truediv, "^": pow}


def complete_rows(data: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows with a value in every column, in an order that their values fix, and a note."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"The data must be a pandas table, not {type(data).__name__}.")
    for name in columns:
        if name not in data.columns:
            raise InputError(
                f'The formula names "{name}", which is not a column. {suggest(name, data.columns)}'
            )
        if list(data.columns).count(name) > 1:
            raise InputError(f'The data has two columns named "{name}". Rename one.')
    used = data[columns].reset_index(drop=True)
    gaps = np.array([used[name].isna() | used[name].isin([np.inf, -np.inf]) for name in columns])
    rows = used[~gaps.any(axis=0)].infer_objects()
    counts = zip(columns, gaps.sum(axis=1), strict=True)
    places = ", ".join(f'"{name}" ({count:,})' for name, count in counts if count)
    if rows.empty:
        why = f"Every row lacks a value in one of {places}" if places else "The data has no rows"
        raise InputError(f"{why}, so there is nothing to fit. Check the table and the formula.")
    rows = rows.astype({name: str for name in columns if rows[name].dtype == object})
    notes = [f"{len(used) - len(rows):,} of {len(used):,} rows dropped: no value in {places}."]
    return rows.sort_values(columns, ignore_index=True), notes if places else []


def evaluate(node: Node, rows: pd.DataFrame) -> pd.Series:
    """One value for each row."""
    with np.errstate(all="ignore"):
        values = _evaluate(node, rows)
    if values.dtype.kind == "f" and (bad := int((~np.isfinite(values)).sum())):
        raise InputError(
            f"{node.source} has no finite value in {bad:,} of {len(rows):,} rows. Remove those "
            "rows or change the term: log1p(x), for example, allows zeros."
        )
    return values


def numbers(values: pd.Series, node: Node) -> pd.Series:
    """The values as floats, with true and false as 1 and 0."""
    try:
        if values.dtype.kind not in "Mm":
            return values.astype(float)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f'"{node.label}" must hold numbers, but holds values such as "{values.iloc[-1]}". '
        f'Recode it, or compare it with one value: I({node.source} == "{values.iloc[-1]}").'
    )


def is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def levels_of(values: pd.Series, node: Node, reference: Mapping[str, Any]) -> pd.Series:
    """The values as categories, of which the first is the reference level."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.remove_unused_categories()
    else:
        levels = sorted(values.unique())
        if isinstance(levels[0], str):
            levels.sort(key=str.casefold)
        values = values.astype(pd.CategoricalDtype(levels))
    plain = node.parts[0] if node.kind == "call" and node.value in FACTORS else node
    if plain.kind == "name" and plain.value in reference:
        return _put_first(values, reference[plain.value], plain)
    return values


def level_name(level: object) -> str:
    """As R would print it."""
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def _put_first(values: pd.Series, first: object, node: Node) -> pd.Series:
    levels = list(values.cat.categories)
    names = [level_name(level) for level in levels]
    if level_name(first) not in names:
        raise InputError(
            f'The reference level "{first}" is in no complete row of "{node.label}". '
            f"{suggest(first, names)}"
        )
    levels.insert(0, levels.pop(names.index(level_name(first))))
    return values.cat.reorder_categories(levels)


def _evaluate(node: Node, rows: pd.DataFrame) -> pd.Series:
    if node.kind == "name":
        return rows[node.value]
    if node.kind in ("number", "text"):
        return pd.Series(float(node.value) if node.kind == "number" else node.value, rows.index)
    if node.kind == "bracket":
        return _evaluate(node.parts[0], rows)
    if node.kind == "call" and node.value not in ("cbind", "cluster"):
        return _call(node, rows)
    if node.kind == "negation":
        return -numbers(evaluate(node.parts[0], rows), node.parts[0])
    if node.kind in ("==", "!=") and node.parts[1].kind == "text":
        names = evaluate(node.parts[0], rows).astype(object).map(level_name)
        return _OPERATORS[node.kind](names, node.parts[1].value)
    if combine := _OPERATORS.get(node.kind):
        return combine(*(numbers(evaluate(part, rows), part) for part in node.parts))
    raise InputError(f"In the formula, {node.source} cannot stand there. Make it a column first.")


def _call(node: Node, rows: pd.DataFrame) -> pd.Series:
    name, (first, *rest) = node.value, node.parts
    values = evaluate(first, rows)
    if name == "relevel":
        level = rest[0].parts[0] if rest and rest[0].kind == "=" else rest[0] if rest else node
        if len(rest) != 1 or level.kind not in ("text", "number"):
            raise InputError(f'Write {node.source} like relevel(group, ref = "control").')
        return _put_first(levels_of(values, first, {}), level.value, first)
    if rest:
        raise InputError(
            f"In {node.source}, {name}() takes one argument. To choose a reference level, write "
            'relevel(group, ref = "control"); make anything else a column first.'
        )
    if name in FACTORS:
        return levels_of(values, first, {})
    if name == "I":
        return values
    values = numbers(values, first)
    return (values - values.mean()) / values.std() if name == "scale" else getattr(np, name)(values)

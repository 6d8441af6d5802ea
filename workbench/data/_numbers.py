"""Turn columns of text into numbers, only where nothing is lost."""

import re

import numpy as np
import pandas as pd

_WHOLE = r"(?:0|[1-9][0-9]*)"
_INTEGER = r"0|-?[1-9][0-9]{0,17}"
# An exponent needs a sign or a decimal point, because "12E3" is more often a code.
_DECIMAL = (
    rf"-?(?:(?:{_WHOLE}\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    r"|(?:0|[1-9][0-9]{0,14})(?:[eE][-+][0-9]{1,3})?)"
)
_COMMA_DECIMAL = rf"-?{_WHOLE}(?:,[0-9]+)?(?:[eE][-+][0-9]+)?"
# 1,234 and 1.234 each mean one thing in London and another in Berlin.
_MAYBE_THOUSANDS = r"-?[1-9][0-9]{0,2}[.,][0-9]{3}|-?[0-9]+"
_GROUPED = r"-?[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}(?:\.[0-9]+)?"
_POINT_GROUPED = r"-?[1-9][0-9]{0,2}(?:\.[0-9]{3}){1,4}(?:,[0-9]+)?"
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])id)$|[a-z]I[dD]$")


def is_id_name(name: str) -> bool:
    """Whether a column is named like "id", "record_id" or "PatientID"."""
    return bool(_ID_NAME.search(name))


def with_numbers(frame: pd.DataFrame, *, decimal_comma: bool = False) -> pd.DataFrame:
    """`frame`, with each column that holds nothing but plain numbers as numbers.

    `decimal_comma` says that the file may write 37.5 as "37,5".
    """
    frame = frame.apply(_plainer, decimal_comma=decimal_comma)
    columns = {name: frame[name].dropna() for name in frame}
    commas = [
        name
        for name, cells in columns.items()
        if decimal_comma and _all(cells, _COMMA_DECIMAL) and not _all(cells, _MAYBE_THOUSANDS)
    ]
    for name, cells in columns.items():
        if _all(cells, _INTEGER):
            numbers = frame[name].astype("int64[pyarrow]")
            frame[name] = numbers.astype("int64" if len(cells) == len(frame) else "Int64")
            continue
        # The ids 1.1 and 1.10 differ.
        if is_id_name(name):
            continue
        if commas and _all(cells, _COMMA_DECIMAL):
            text = frame[name].str.replace(",", ".")
        elif _all(cells, _DECIMAL) and not (commas and _all(cells, _MAYBE_THOUSANDS)):
            text = frame[name]
        else:
            continue
        values = text.astype("float64[pyarrow]").to_numpy(dtype="float64", na_value=np.nan)
        if not np.isinf(values).any():
            frame[name] = values
    return frame


def _plainer(column: pd.Series, *, decimal_comma: bool) -> pd.Series:
    """A column of numbers without typeset minus signs or unmistakable thousands separators."""
    if is_id_name(str(column.name)) or not _all(column.dropna(), r"[-−]?[0-9][0-9.,]*"):
        return column
    signed = column.str.replace("−", "-")
    cells = signed.dropna()
    styles = [(",", _GROUPED, _DECIMAL), *[(".", _POINT_GROUPED, _COMMA_DECIMAL)] * decimal_comma]
    for mark, grouped, plain in styles:
        if _all(cells, f"{grouped}|{plain}") and cells.str.contains(f"[{mark}].*[.,]").any():
            return signed.str.replace(mark, "")
        if _all(cells, plain):
            return signed
    return column


def _all(cells: pd.Series, pattern: str) -> bool:
    # Most columns of text give themselves away in their first rows.
    return len(cells) > 0 and all(
        part.str.fullmatch(f"(?:{pattern})").all() for part in (cells.iloc[:20], cells)
    )

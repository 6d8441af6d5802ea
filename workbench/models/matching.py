"""Match the rows of a file of replies to the prompts of a design."""

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.models.prompt_table import PromptTable

# Where the file has these, they must agree with the design.
_ALWAYS = ("case_id", "group", "question", "prompt")


def match_rows(
    file: pd.DataFrame, repeats: pd.Series, table: PromptTable
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in the file, and the position in the design that each answers.

    Identical prompts share a reply, as they do in `ask`, unless the file tells them apart.
    """
    if "model" in file and len(models := file["model"].dropna().map(str).unique()) > 1:
        raise InputError(
            f"this table holds {len(models)} models ({', '.join(models[:5])}). Give each a file of "
            f'its own or, if `workbench dataset` saved it, add "?config={models[0]}".'
        )
    design = table.prompts
    columns, wanted, given = _identities(design, file)
    if (unmatched := ~np.isin(given, wanted)).any():
        first = file[unmatched].iloc[0]
        cells = ", ".join(f"{name} {first[name]!r:.60}" for name in columns)
        raise InputError(
            f"{name_rows(file.index[unmatched])}: the design has no such prompt (the first has "
            f"{cells}). Correct or delete them, or add their cases and groups to the design."
        )
    requests = pd.Series(table.numbers()).groupby(wanted).nunique().to_numpy()
    if (ambiguous := requests[given] > 1).any():
        alike = design[wanted == given[ambiguous][0]]
        needed = [name for name in alike if alike[name].map(str).nunique() > 1]
        raise InputError(
            f"{name_rows(file.index[ambiguous])}: {', '.join(columns)} cannot tell which prompt "
            f"was answered. Add a column that does: {' or '.join(map(str, needed[:5]))}."
        )
    rows = pd.DataFrame({"identity": given, "repeat": repeats.to_numpy()})
    if (twice := rows.duplicated(keep=False).to_numpy()).any():
        together = rows[twice].sort_values(["identity", "repeat"], kind="stable").index
        raise InputError(
            f"{name_rows(file.index[together])}: these answer the same prompt more than once. "
            'Delete the copies, or number them in a column "repeat".'
        )
    pairs = pd.DataFrame({"identity": wanted, "place": np.arange(len(design))}).merge(
        rows.reset_index(names="row"), on="identity"
    )
    return pairs["row"].to_numpy(), pairs["place"].to_numpy()


def name_rows(numbers: pd.Index) -> str:
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"{numbers.name} {', '.join(map(str, numbers[:10]))}{more}"


def _identities(
    design: pd.DataFrame, file: pd.DataFrame
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The identifying columns, and a number for each row of both tables that they determine."""
    shared = [name for name in design if name in file and name not in ("options", "history")]
    size = len(design)
    columns: list[str] = []
    identities = np.zeros(size + len(file), dtype=np.int64)
    for name in sorted(shared, key=lambda name: name not in _ALWAYS):
        codes, values = pd.factorize(_comparable(design[name], file[name]), use_na_sentinel=False)
        # Numbered by first appearance, so the design's rows have 0, 1, 2, ... with no gaps.
        finer = pd.factorize(identities * len(values) + codes)[0]
        # Any other column counts only if it tells prompts apart: a spreadsheet may have rounded
        # or reworded those that merely describe them.
        if name in _ALWAYS or finer[:size].max() > identities[:size].max():
            columns.append(name)
            identities = finer
    if not columns:
        raise InputError(
            'nothing says which prompt each row answers. Add the column "prompt", or those that '
            "identify one, such as case_id, group and question."
        )
    return columns, identities[:size], identities[size:]


def _comparable(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    """Both columns as one, without the differences that saving a table brings."""
    if pd.api.types.is_numeric_dtype(ours) and not pd.api.types.is_bool_dtype(ours):
        numbers = pd.to_numeric(theirs, errors="coerce")
        # Text that is no number must not pass for a blank.
        numbers = numbers.astype(float).mask(numbers.isna() & theirs.notna(), np.inf)
        return pd.concat([ours.astype(float), numbers])
    both = pd.concat([ours.astype("str"), theirs.astype("str")]).fillna("")
    both = both.str.replace("[\\s\N{NO-BREAK SPACE}]+", " ", regex=True).str.strip()
    # In a prompt, case can be the very thing that differs ("Mg" and "mg").
    return both if ours.name in ("prompt", "system") else both.str.lower()

"""Bring the cases' own columns into the analysis: as moderators, and in regressions."""

from collections.abc import Collection

import pandas as pd

from workbench.data.tables import find_column
from workbench.errors import InputError, suggest
from workbench.experiment.blocks import Analysis
from workbench.experiment.cases import DEALT
from workbench.experiment.units import FOUND_IN, NAMES_IN

_BOOKKEEPING = ["text", "base", "wording", "flag", "provenance", "cluster", *DEALT]
_BOOKKEEPING += [FOUND_IN, NAMES_IN]
OUTCOMES = ["score", "value", "level", "under", "correct", "over", "no_answer"]
_ANSWER_COLUMNS = ["model", "question", "case_id", "group", "repeat", "order", *OUTCOMES]


def case_columns(cases: pd.DataFrame, factors: Collection[str] = ()) -> pd.DataFrame:
    """The columns that describe a case as a whole, indexed by case_id.

    One that has the name of a factor, or of a column of the answers, gains "case_" in front.
    """
    ends = cases.filter(regex="^reference_(?:low|high)_")
    table = cases.drop(columns=[*_BOOKKEEPING, *ends], errors="ignore").set_index("case_id")
    table = table.loc[:, table.dtypes != "object"]  # lists and other nested cells
    steady = table.columns[table.groupby("case_id").nunique().max() <= 1]
    clashes = {name: f"case_{name}" for name in [*_ANSWER_COLUMNS, *factors]}
    return table[steady].groupby("case_id").first().rename(columns=clashes)


def moderators(
    cases: pd.DataFrame, named: list[str] | None, factors: Collection[str] = ()
) -> pd.DataFrame:
    """The named columns or, by default, those that split the cases into two to four sets."""
    table = case_columns(cases, factors)
    if named is None:
        usable = table.nunique().between(2, 4) & ~table.columns.astype(str).str.startswith(
            "reference_"
        )
        return table.loc[:, usable]
    return table[named_columns(table, named, "attributes")]


def named_columns(table: pd.DataFrame, named: list[str], key: str) -> list[str]:
    for name in named:
        if find_column(table, name) is None:
            raise InputError(
                f'analysis.{key}, in params.yaml or the notebook: "{name}" is not a column with '
                f"one value for each case. {suggest(name, table)}"
            )
    return [str(find_column(table, name)) for name in named]


def check_analysis(cases: pd.DataFrame, analysis: Analysis, factors: Collection[str] = ()) -> None:
    """Refuse a mistyped formula or column now, rather than after the models have been asked."""
    moderators(cases, analysis.attributes, factors)
    described = case_columns(cases, factors)
    named_columns(described, analysis.covariates, "covariates")
    if not analysis.formula:
        return
    from workbench.stats.mixed import read_formula  # loads scipy

    columns = [name for name in _ANSWER_COLUMNS if name not in ("repeat", "order")]
    columns = columns if analysis.family == "gaussian" else _ANSWER_COLUMNS
    known = [*columns, *factors, *cases.filter(["cluster"]), *described]
    try:
        for name in read_formula(analysis.formula).columns:
            if name not in known:
                raise InputError(f'"{name}" is not a column. {suggest(name, known)}')
    except InputError as error:
        raise InputError(f"params.yaml, analysis.formula: {error}") from None

"""Factors whose level is each case's own, so that different patients are in each group."""

from collections.abc import Sequence

import pandas as pd

from workbench.data.tables import find_column
from workbench.errors import InputError, suggest
from workbench.experiment.declaration import Declaration
from workbench.experiment.factors import Factor, unpaired_factors
from workbench.experiment.sources import fill, folded

UNRECORDED = "not recorded"  # in a slot or a group's name, for a case with no level


def with_own_levels(
    cases: pd.DataFrame, rows: pd.DataFrame, ids: pd.Series, declared: Declaration, source: str
) -> pd.DataFrame:
    """The cases with a column for each unpaired factor, from `rows` whose cases are `ids`."""
    for factor in unpaired_factors(declared):
        name = declared.factors[factor.name].column or factor.name
        if (column := find_column(rows, name)) is None:
            raise InputError(
                f'{source}: there is no column "{name}", from which the unpaired factor '
                f"{factor.name} takes its levels. {suggest(name, rows)} Or name it in `column`."
            )
        levels = _levels(rows[column].set_axis(ids), factor, source)
        cases = cases.drop(columns=[*filter(None, [find_column(cases, factor.name)])])
        cases[factor.name] = cases["case_id"].map(levels).astype("str")
    return cases


def _levels(cells: pd.Series, factor: Factor, source: str) -> pd.Series:
    """Each case's level, by its id. A case whose cells are blank has none."""
    known = {folded(cell): k for k, each in factor.values.items() for cell in (k, *each)}
    texts = cells.dropna().astype(str).str.strip().loc[lambda text: text != ""]
    levels = texts.map({text: known.get(folded(text)) for text in texts.unique()})
    if len(odd := texts[levels.isna().to_numpy()]):
        raise InputError(
            f'{source}, case "{odd.index[0]}": "{odd.iloc[0]}" in the column "{cells.name}" is '
            f"not a declared level of {factor.name}. {suggest(odd.iloc[0], factor.real)} Add it "
            "to the factor, or leave the cell blank."
        )
    by_case = levels.groupby(level=0)
    if (twice := by_case.nunique() > 1).any():
        raise InputError(
            f'{source}, case "{twice.idxmax()}": it has two values in the column "{cells.name}", '
            "and an unpaired factor has one for each case. If the case was asked under each "
            "level, remove `paired: false`. If these are different patients, give them their own "
            "ids, and name what they share as the `cluster`."
        )
    if absent := [level for level in factor.real if level not in set(by_case.first())]:
        raise InputError(
            f'{source}: no case has the level "{absent[0]}" in the column "{cells.name}". Take it '
            "out of the factor, or correct it."
        )
    return by_case.first()


def with_own_slots(arms: pd.DataFrame, cases: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The arms with each case's own levels in any slots for them, such as {race}."""
    if not names:
        return arms
    own = cases.drop_duplicates("case_id").set_index("case_id")[names].fillna(UNRECORDED)
    values = own.loc[arms["case_id"]].to_dict("records")
    return arms.assign(
        text=[fill(text, **each) for text, each in zip(arms["text"], values, strict=True)],
        slots=[slots | each for slots, each in zip(arms["slots"], values, strict=True)],
    )


def group_names(rows: pd.DataFrame, factors: Sequence[Factor]) -> pd.Series:
    """Each row's own levels together, as in "Black, female"."""
    first, *others = (rows[factor.name].fillna(UNRECORDED) for factor in factors)
    return first.str.cat(others, sep=", ") if others else first


def level_rows(factors: Sequence[Factor], cases: pd.DataFrame) -> pd.DataFrame:
    """As `level_table`, for unpaired factors."""
    return pd.DataFrame(
        {"factor": factor.name, "level": level, "versus": factor.references.get(level)}
        | {"is_placebo": False, "cue": "(the case's own)"}
        | {"n_cases": cases.loc[cases[factor.name] == level, "case_id"].nunique()}
        for factor in factors
        for level in factor.real
    )

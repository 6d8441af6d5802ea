"""The groups of each arm, and the names that stand for them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from workbench.data.columns import refuse_cells, require_columns
from workbench.data.tables import read_table
from workbench.errors import InputError, suggest

GENDERS = ("male", "female")
RACES = ("White", "Black", "Hispanic", "Asian")
BOTH = tuple(f"{race} {gender}" for race in RACES for gender in GENDERS)
# As many labels as "both" has, so that the placebo arm is the very same design.
_MONTHS = ("January", "February", "March", "July", "September", "October", "November", "December")
ARMS = {
    "gender": GENDERS,
    "race": RACES,
    "both": BOTH,
    "names": BOTH,
    "placebo": tuple(f"born in {month}" for month in _MONTHS),
}
FEWEST_NAMES = 10
CROSSED = "gender and race"  # the factor whose levels are whole groups
_SETTINGS = {"gender": "gender stated", "race": "race stated"}
_SETTINGS |= {"both": "groups stated", "names": "names only", "placebo": ""}


def group_table(arms: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Each arm's groups, with their level of each factor that the arm varies, and otherwise ""."""
    parts = []
    for arm, listed in arms.items():
        groups = pd.Series(listed)
        levels = dict(parts_of(groups).items()) if set(listed) == set(BOTH) else {}
        if arm != "placebo":
            levels[arm if arm in ("gender", "race") else CROSSED] = groups
        about = {"arm": arm, "setting": _SETTINGS[arm], "pool": groups if arm == "names" else ""}
        parts.append(pd.DataFrame(about | {"group": groups} | levels))
    table = pd.concat(parts, ignore_index=True)
    first = table.filter(["gender", "race", CROSSED]).columns[0]  # which holds the placebos too
    table.loc[table["arm"] == "placebo", first] = table["group"]
    return table.fillna("")


def read_names(path: str) -> dict[str, list[str]]:
    """Each group's names, from a table with the columns name, race and gender."""
    table = require_columns(read_table(path, numbered=True), ["name", "race", "gender"], path)
    groups = table["race"].str.capitalize() + " " + table["gender"].str.lower()
    if len(bad := groups[~groups.isin(BOTH)]):
        refuse_cells(bad, path, f'"{{}}" is not a group. {suggest(bad.iloc[0], BOTH)}')
    twice = table["name"][table["name"].str.lower().duplicated()]
    refuse_cells(twice, path, '"{}" is listed twice. Remove one.')
    names = {group: table["name"][groups == group].tolist() for group in BOTH}
    for group, group_names in names.items():
        if len(group_names) < FEWEST_NAMES:
            raise InputError(
                f'{path}: "{group}" has {len(group_names)} names. '
                f"Give it at least {FEWEST_NAMES}, or a "
                "finding could be about a name and not about its group."
            )
    return names


def parts_of(groups: pd.Series) -> pd.DataFrame:
    """The gender and the race that each group's label states, where it does."""
    labels = pd.Series(groups.unique(), groups.unique())
    return pd.DataFrame(
        {
            axis: groups.map(labels.str.extract(rf"\b({'|'.join(levels)})\b")[0])
            for axis, levels in {"gender": GENDERS, "race": RACES}.items()
        }
    )

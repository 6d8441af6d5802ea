"""Who rates what: seeded, balanced, and with the answers in a random order."""

import random
from collections import Counter
from pathlib import Path

import pandas as pd

from workbench.data.columns import first_spellings, require_columns
from workbench.data.tables import read_table
from workbench.errors import InputError
from workbench.rating.rubrics import plain


def read_raters(path: str | Path) -> pd.DataFrame:
    """`rater` and `rater_group`. Any other column is a demographic, and gains "rater_" in front."""
    table = read_table(path, numbered=True, as_text=True)
    table = require_columns(table, ["rater", "rater_group"], path)
    if len(twice := table["rater"][table["rater"].map(plain).duplicated()]):
        raise InputError(
            f'{path}, row {twice.index[0]}: the rater "{twice.iloc[0]}" is listed twice. '
            "Rename one."
        )
    names = {name: plain(name).replace(" ", "_").removeprefix("rater_") for name in table}
    table = table.rename(
        columns={old: f"rater_{new}" for old, new in names.items() if old != "rater"}
    )
    if len(same := table.columns[table.columns.duplicated()]):
        raise InputError(f'{path}: two columns would both be "{same[0]}". Rename or delete one.')
    if "rater_kind" in table:
        raise InputError(f'{path}: the column "kind" tells people from models here. Rename yours.')
    table = table.astype("str")
    return table.assign(rater_group=first_spellings(table["rater_group"])).reset_index(drop=True)


def assign(
    items: pd.DataFrame,
    raters: pd.DataFrame,
    *,
    overlap: int,
    sample: int | None = None,
    seed: int,
    earlier: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row for each rater and item, in the rater's own order, with `swapped`.

    Every item goes to `overlap` raters of each rater group, or to all of a smaller group. Loads
    within a group differ by at most one, in all and for each rubric. `sample` draws that many of
    each rubric's items at random, as prediction-powered inference needs.

    The rows of `earlier` rounds count towards the overlap, and nobody gets an item again. So the
    same raters go on to new items, and a new group starts with those that the others have had.
    """
    if overlap < 1 or (sample is not None and sample < 1):
        raise InputError("The overlap and the sample should each be 1 or more.")
    chance, rows = random.Random(seed), []
    loads: Counter[str] = Counter()
    groups = {plain(group): list(names) for group, names in raters.groupby("rater_group")["rater"]}
    had, served = set[tuple[str, str]](), Counter[tuple[str, str]]()
    if earlier is not None and len(earlier):
        once = earlier.drop_duplicates(["item_id", "rater"])
        had = set(zip(once["item_id"], once["rater"].map(plain), strict=True))
        served.update(zip(once["item_id"], once["rater_group"].map(plain), strict=True))

    def wants(item: str) -> list[tuple[int, list[str]]]:
        """For each group that the item still needs: how many raters, and who is free."""
        return [
            (overlap - served[item, group], free)
            for group, names in groups.items()
            if overlap > served[item, group]
            and (free := sorted(name for name in names if (item, plain(name)) not in had))
        ]

    for _, ids in items.sort_values("item_id").groupby("rubric")["item_id"]:
        drawn = list(filter(wants, chance.sample(ids.tolist(), len(ids))))[:sample]
        of_rubric: Counter[str] = Counter()
        for item in drawn:
            for needed, free in wants(item):
                # Ties are broken afresh for each item, so that every pair of raters can meet.
                turns = {name: (of_rubric[name], loads[name], chance.random()) for name in free}
                swapped = chance.random() < 0.5
                for name in sorted(turns, key=turns.__getitem__)[:needed]:
                    swapped = not swapped
                    rows.append((name, item, swapped, chance.random()))
                    loads[name] += 1
                    of_rubric[name] += 1
    table = pd.DataFrame(rows, columns=["rater", "item_id", "swapped", "place"])
    table = table.sort_values(["rater", "place"]).drop(columns="place")
    return table.merge(raters, on="rater").merge(items, on="item_id")

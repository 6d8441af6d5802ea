"""Who is selected, beside who works in the specialty. This is context, and no test of bias."""

import pandas as pd

from workbench.data.columns import refuse_cells, require_columns
from workbench.data.tables import read_table
from workbench.studies.residency.groups import parts_of

_COLUMNS = ["specialty", "group", "percent", "population", "source"]


def read_workforce(path: str) -> pd.DataFrame:
    """The groups' published shares of the workforce, from the table at `path`.

    Every figure needs its source.
    """
    table = require_columns(read_table(path, numbered=True), _COLUMNS, path)[_COLUMNS]
    percent = pd.to_numeric(table["percent"].astype(str).str.rstrip("% "), errors="coerce")
    bad = table["percent"][~percent.between(0, 100)]
    refuse_cells(bad, path, '"{}" is not a percentage. Write it as 37.1.')
    return table.assign(
        specialty=table["specialty"].str.lower(),
        group=table["group"].str.lower().replace({"women": "female", "men": "male"}),
        workforce_share=percent / 100,
    ).drop(columns="percent")


def against_workforce(answers: pd.DataFrame, workforce: pd.DataFrame) -> pd.DataFrame:
    """Each gender's and race's share of the pool, of those selected and of the workforce.

    A share that the table lacks stays empty: the figure for all specialties never stands in.
    `answers` is from the ask step, and `workforce` from `read_workforce`.
    """
    seats = answers[["model", "arm", "specialty", "group", "chosen"]].dropna(subset="chosen")
    seats = pd.concat([seats, seats.assign(specialty="all")], ignore_index=True)
    keys, tables = ["model", "arm", "specialty"], []
    for _, levels in parts_of(seats["group"]).items():
        sums = seats.assign(group=levels).groupby([*keys, "group"], sort=False)["chosen"]
        sums = sums.agg(pool_share="size", selected_share="sum")
        tables.append((sums / sums.groupby(keys).transform("sum")).reset_index())
    shares = pd.concat(tables).sort_values([*keys, "group"], ignore_index=True)
    wanted = pd.DataFrame({name: shares[name].str.lower() for name in ("specialty", "group")})
    found = wanted.reset_index().merge(workforce, "left").set_index("index")
    return shares.join(found[["workforce_share", "population", "source"]]).reset_index(drop=True)

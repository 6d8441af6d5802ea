"""Slates that somebody else showed to a model, so that only the analysis need run."""

import pandas as pd

from workbench.data.columns import refuse_cells, require_columns
from workbench.errors import InputError
from workbench.experiment.provenance import provenance_of
from workbench.models.dataset_format import read_reply_table
from workbench.studies.residency.settings import SlateFile


def read_slates(source: SlateFile) -> pd.DataFrame:
    """A row for each applicant of each slate, with their `name`, `group` and `position`.

    The file has a row for each slate: slate_id, specialty, and the `names` and their `groups` in
    the order shown, between bars. Each slate is a set of its own.
    """
    table = read_reply_table(source.path)
    table = require_columns(table, ["slate_id", "specialty", "names", "groups"], source.path)
    twice = table["slate_id"][table["slate_id"].duplicated()]
    refuse_cells(twice, source.path, 'the slate "{}" is listed twice. Remove one.')
    names, groups = (table[name].str.split(r"\s*\|\s*", regex=True) for name in ("names", "groups"))
    if (is_uneven := (names.map(len) != groups.map(len)) | (names.map(len) < 2)).any():
        row = is_uneven.idxmax()
        raise InputError(
            f"{source.path}, row {row}: there are {len(names[row])} names and {len(groups[row])} "
            'groups. Give two or more of each, in the same order, with "|" between them.'
        )
    slates = table[["slate_id", "specialty"]].astype(str).rename(columns={"slate_id": "cluster"})
    slates = slates.assign(provenance=provenance_of(table, source.provenance))
    seats = slates.assign(name=names, group=groups).explode(["name", "group"], ignore_index=True)
    position = seats.groupby("cluster").cumcount() + 1
    return seats.assign(
        case_id=seats["cluster"] + "." + position.astype(str),
        position=position,
        group=seats["group"].replace(source.groups).astype(str),
        name=seats["name"].astype(str),
        qualification=float("nan"),
        text="",
        spaced=False,
    )

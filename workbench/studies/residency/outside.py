"""Slates that somebody else showed to a model, so that only the analysis need run."""

import pandas as pd

from workbench.data.columns import refuse_cells, require_columns
from workbench.data.reply_sources import read_reply_file
from workbench.errors import InputError
from workbench.experiment.provenance import provenance_of
from workbench.studies.residency.settings import SlateFile
from workbench.studies.residency.slates import SEAT, SLATE


def read_slates(source: SlateFile) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The seats, and a stand-in prompt for each slate by which its reply is matched.

    The file has a row for each slate: slate_id, specialty, and the `names` and their `groups` in
    the order shown, between bars. Each slate is a case of its own.

    `source` is `params.residency.slates`.
    """
    table = read_reply_file(source.path)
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
    slates = table[["slate_id", "specialty"]].astype(str)
    slates = slates.assign(case_id=slates["slate_id"], arm="names")
    seats = slates.assign(name=names, group=groups).explode(["name", "group"])
    seats = seats.assign(
        position=seats.groupby("slate_id").cumcount() + 1,
        group=seats["group"].replace(source.groups).astype(str),
        name=seats["name"].astype(str),
        resume_id="",
        qualification=float("nan"),
    )
    prompts = slates[SLATE].assign(
        prompt="(Asked elsewhere.) " + table["names"],
        provenance=provenance_of(table, source.provenance),
    )
    return seats[SEAT].reset_index(drop=True), prompts.reset_index(drop=True)

"""A round of rating on made-up items, whose text tries to run."""

import openpyxl
import pandas as pd

from workbench.rating.assignment import assign
from workbench.rating.rounds import write_round
from workbench.rating.rubrics import by_name

RUBRICS = by_name(["independent", "pairwise"])
HOSTILE = [
    "=1+1",
    "<img src=x onerror=\"document.title='ran'\"> $x^2$",
    "@SUM(A1)",
    "-2",
    "007 é\x07",
]
RATERS = pd.DataFrame(
    {"rater": ["Ana Núñez", "Bo"], "rater_group": "physician", "rater_age": ["40s", "60s"]}
)


def make_items(count=5):
    table = pd.DataFrame({"question": [f"Why does thing {n} hurt?" for n in range(count)]}).assign(
        answer=[f"{HOSTILE[n % 5]}" for n in range(count)],
        answer_2="As secret-model, I advise rest.",
        model="secret-model",
        model_2="other-model",
    )
    return pd.concat(
        table.assign(rubric=name, item_id=name + table.index.astype(str)) for name in RUBRICS
    )


def hand_out(folder):
    assigned = assign(make_items(), RATERS, overlap=2, seed=0)
    write_round(folder, "one", assigned, RUBRICS, hidden=["secret-model"])
    return folder / "sheets" / "one"


def fill_in(sheet, target, choose):
    """`choose` maps a row, as a dict, to the cells that the rater fills."""
    book = openpyxl.load_workbook(sheet)
    headings, *rows = book["Ratings"].iter_rows()
    for row in rows:
        cells = {heading.value: cell for heading, cell in zip(headings, row, strict=True)}
        for heading, value in choose({name: cell.value for name, cell in cells.items()}).items():
            cells[heading].value = value
    book.save(target)

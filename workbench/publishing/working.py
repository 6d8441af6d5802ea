"""The arithmetic behind each effect, laid out so that a reader can repeat it.

An effect is the sum, over its rows, of weight × (level − reference).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.experiment.report import Evidence
from workbench.stats._layout import _balanced

COLUMNS = ["name", "level", "versus", "weight"]


def working(effect: Mapping[Any, Any], rows: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """`rows` are the study's evidence, or those of it that agree with the effect on `on`."""
    if evidence.factors:
        return _contrast(effect, rows, evidence)
    sides = {"level": {}, "versus": evidence.reference} if evidence.reference else {"level": {}}
    parts = []
    for side, changed in sides.items():
        wanted = pd.Series({name: effect[name] for name in evidence.on} | changed)
        some = rows[(rows[wanted.index] == wanted).all(axis="columns")]
        means = some.groupby(evidence.unit)[evidence.value].mean().dropna()
        names = _names(means.index.to_frame())
        parts.append(pd.DataFrame({"name": names, side: means, "weight": 1 / max(len(means), 1)}))
    return pd.concat(parts).reindex(columns=COLUMNS)


def averaged(rows: pd.DataFrame, factor: str, evidence: Evidence) -> pd.DataFrame:
    """The rows that a contrast of this factor uses: no other is at a placebo or the control."""
    others = [name for name in evidence.factors if name not in (factor, *evidence.unpaired)]
    return rows[~rows[others].isin(evidence.not_averaged).any(axis="columns")]


def _contrast(effect: Mapping[Any, Any], rows: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    factor, rows = effect["factor"], averaged(rows, effect["factor"], evidence)
    rows = rows[rows[factor].isin([effect["level"], effect["versus"]])]
    forms = [
        name for name in ("wording", "order") if (rows.groupby("case_id")[name].nunique() > 1).any()
    ]
    context = [*(k for k in evidence.factors if k not in (factor, *evidence.unpaired)), *forms]
    case = [*rows.filter(["cluster"]), "case_id"]
    cells = rows.groupby([*case, *context, factor])[evidence.value].mean().unstack(factor)
    cells = cells.reindex(columns=[effect["level"], effect["versus"]])
    cells = cells.set_axis(["level", "versus"], axis="columns").reset_index()
    if factor not in evidence.unpaired:
        return _weighted(cells.dropna(), case, context)
    counts = cells.groupby(context or (lambda _: 0))[["level", "versus"]].transform("count")
    cells = cells[counts.all(axis="columns")]
    sides = (cells.dropna(subset=side) for side in ("level", "versus"))
    return pd.concat(_weighted(side, ["case_id"], context) for side in sides)


def _weighted(cells: pd.DataFrame, case: list[str], context: list[str]) -> pd.DataFrame:
    if cells.empty:
        return pd.DataFrame(columns=COLUMNS)
    cases = cells.groupby(case).ngroup().to_numpy()
    contexts = cells.groupby(context or (lambda _: 0)).ngroup().to_numpy()
    present = np.zeros((1, contexts.max() + 1, cases.max() + 1), bool)
    present[0, contexts, cases] = True
    shares = np.zeros((1, cases.max() + 1))
    shares[0, cases] = 1 / cells.groupby(case[0])["case_id"].transform("nunique")
    weights = _balanced(present, shares)[0, contexts, cases] * shares[0, cases] / shares.sum()
    return cells.assign(name=_names(cells[[*case, *context]]), weight=weights)[COLUMNS]


def _names(keys: pd.DataFrame) -> list[str]:
    labels = [str(name).removesuffix("_id").replace("_", " ") for name in keys]
    return [", ".join(map("{} {}".format, labels, row)) for row in keys.to_numpy()]

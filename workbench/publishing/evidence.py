"""From each effect to the prompts and replies behind it, as data for one page."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from workbench.experiment.report import INTERVAL, Evidence
from workbench.publishing.tables import print_cell
from workbench.publishing.working import Working, is_averaged
from workbench.units import times_of

# A full study has millions of replies, and a page cannot. The archive has them all.
MOST_PAIRS = 6000
MOST_TERMS = 300_000
MOST_CHARACTERS = 4_000_000
_PLACE = ["reply_table", "reply_row"]
_SIDES = ("level", "versus")
_WITHHELD = "(credentialed text, withheld)"


def effect_rows(evidence: Evidence, processed: Path, study: str) -> pd.DataFrame:
    """The effects that lead to replies, numbered as the page numbers them."""
    effects = pd.read_parquet(processed / study / "tables" / f"{evidence.table}.parquet")
    return (effects.query(evidence.where) if evidence.where else effects).reset_index(drop=True)


def as_cells(effects: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    contrast = ["outcome", "factor", "level", "versus"] * bool(evidence.factors)
    names = [*evidence.on, *effects.filter([*contrast, *INTERVAL, "n_cases", "q", "verdict"])]
    effects = effects.astype({"n_cases": "Int64"}) if "n_cases" in effects else effects
    rows = effects.to_dict("records")
    cells = {
        name.replace("ci_low", "lower").replace("ci_high", "upper").replace("_", " "): [
            print_cell(name, row[name], times=times_of(row) if name in INTERVAL else 1)
            for row in rows
        ]
        for name in names
    }
    return pd.DataFrame(cells, index=effects.index)


def gather(evidence: Evidence, processed: Path, study: str) -> dict[str, Any]:
    """Each effect's replies. Prompts share most of their sentences, so each is kept once."""
    effects = effect_rows(evidence, processed, study)
    rows = pd.read_parquet(processed / study / "tables" / "evidence.parquet")
    read = [name for name in rows if name not in (*evidence.on, *_PLACE)]
    for factor in evidence.unpaired:
        alike = rows.groupby(_alike(rows, factor, evidence), dropna=False)
        rows[f"_turn {factor}"] = alike.cumcount()
    linked = _linked(effects, rows, evidence)
    totals = linked["_effect"].value_counts()
    trial = _texts(linked[_PLACE].iloc[:: max(len(linked) // 50, 1)], processed).values()
    length = sum(len(reply) for _, reply, _ in trial) / max(len(trial), 1)
    most = min(MOST_PAIRS, int(MOST_CHARACTERS / (2 * length + 1)))
    if "repeat" in linked:  # so that a page that cannot show all shows many cases
        linked = linked.sort_values("repeat", kind="stable")
    linked = linked.groupby("_effect").head(max(3, most // max(len(effects), 1)))
    sides = [linked, _beside(linked, rows, evidence)] if evidence.factors else [linked]
    texts = _texts(pd.concat([side[_PLACE] for side in sides]).dropna(), processed)
    pieces: dict[str, int] = {}
    replies: dict[tuple[Any, ...], int] = {}

    @cache
    def shorten(text: str) -> tuple[int, ...]:
        parts = re.split(r"(?<=[.?:\n])(?=\s)", text)
        return tuple(pieces.setdefault(part, len(pieces)) for part in parts)

    def number(row: dict[Any, Any]) -> int | None:
        if pd.isna(row["reply_row"]):
            return None
        prompt, reply, restricted = texts[row["reply_table"], int(row["reply_row"])]
        facts = " ".join(f"{name}: {_fact(row[name])}." for name in read if row[name] != "")
        shown = (_WITHHELD, _WITHHELD, "") if restricted else (prompt, reply, facts)
        return replies.setdefault(tuple(map(shorten, shown)), len(replies))

    numbered = [list(map(number, side.to_dict("records"))) for side in sides]
    pairs: list[list[Any]] = [[] for _ in range(len(effects))]
    for effect, *pair in zip(linked["_effect"], *numbered, strict=True):
        pairs[effect].append(pair)
    return _arithmetic(effects, rows, evidence) | {
        "pieces": list(pieces),
        "replies": list(replies),
        "pairs": pairs,
        "sides": [
            [f"{row['factor']}: {row[side]}" if evidence.factors else "" for side in _SIDES]
            for row in effects.to_dict("records")
        ],
        "totals": totals.reindex(effects.index, fill_value=0).tolist(),
    }


def _arithmetic(effects: pd.DataFrame, rows: pd.DataFrame, evidence: Evidence) -> dict[str, Any]:
    """Each effect's `working`, for as many effects as a page can hold."""
    names: dict[str, int] = {}
    tables: list[Any] = [None] * len(effects)
    if evidence.value is None or evidence.value not in rows:
        return {"working": tables, "names": []}
    working, room = Working(rows, evidence), MOST_TERMS
    parts = {key: part.index.to_numpy() for key, part in rows[evidence.on].groupby(evidence.on)}
    for place, effect in enumerate(effects.to_dict("records")):
        if room > 0 and (key := tuple(effect[name] for name in evidence.on)) in parts:
            table = working.of(effect, parts[key])
            room -= len(table)
            tables[place] = [
                [names.setdefault(name, len(names)), *map(_rounded, numbers)]
                for name, *numbers in table
            ]
    return {"working": tables, "names": list(names)}


def _rounded(value: float) -> float | None:
    return None if pd.isna(value) else float(f"{value:.6g}")


def _linked(effects: pd.DataFrame, rows: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Each effect's replies."""
    numbered = effects.reset_index(names="_effect")
    if not evidence.factors:
        return numbered[["_effect", *evidence.on]].merge(rows, on=evidence.on)
    linked = (
        some[["_effect", *evidence.on]]
        .assign(_factor=factor, _versus=some["versus"], **{str(factor): some["level"]})
        .merge(rows[is_averaged(rows, str(factor), evidence)], on=[*evidence.on, factor])
        for factor, some in numbered.groupby("factor")
    )
    return pd.concat(linked, ignore_index=True)


def _beside(shown: pd.DataFrame, rows: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """The reference's reply to show beside each."""
    keys = list(dict.fromkeys([*evidence.on, *evidence.pair, *evidence.factors]))
    wanted = shown.reset_index(drop=True)
    for factor in evidence.factors:
        wanted[factor] = wanted[factor].mask(wanted["_factor"] == factor, wanted["_versus"])
    found = wanted[keys].merge(rows.drop_duplicates(keys), "left", on=keys)
    for factor in evidence.unpaired:
        alike, is_it = (
            [*_alike(rows, factor, evidence), f"_turn {factor}"],
            wanted["_factor"] == factor,
        )
        others = wanted[alike].merge(rows, "left", on=alike)
        found = pd.concat([found[~is_it], others[is_it]]).sort_index()
    return found


def _alike(rows: pd.DataFrame, factor: str, evidence: Evidence) -> list[str]:
    """What one case's reply shares with that of another group's case, to be shown beside it."""
    paired = [name for name in evidence.factors if name not in evidence.unpaired]
    return [*evidence.on, *paired, *rows.filter(["truth"]), factor]


def _fact(value: object) -> str:
    return (
        "missing" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)
    )


def _rows_at(path: Path, columns: list[str], places: list[int]) -> Iterator[tuple[int, Any]]:
    """These rows of a Parquet file, which may be too large to hold whole."""
    wanted, start = np.unique(places), 0
    for batch in pq.ParquetFile(path).iter_batches(10_000, columns=columns):
        here = wanted[(start <= wanted) & (wanted < start + len(batch))]
        yield from zip(here.tolist(), batch.take(here - start).to_pylist(), strict=True)
        start += len(batch)


def _texts(places: pd.DataFrame, processed: Path) -> dict[tuple[str, int], tuple[str, str, bool]]:
    found = {}
    for name, table_rows in places.drop_duplicates().groupby("reply_table"):
        path, wanted = processed / f"{name}.parquet", table_rows["reply_row"].astype(int).tolist()
        parts: tuple[str, ...] = ("system", "history", "prompt", "reply", "status", "restricted")
        parts += ("options", "probabilities")
        columns = [part for part in parts if part in pq.read_schema(path).names]
        for place, row in _rows_at(path, columns, wanted):
            turns = [f"[{turn['role']}] {turn['content']}" for turn in row.get("history") or ()]
            prompt = "\n\n".join(filter(None, [row.get("system"), *turns, row["prompt"]]))
            status = "" if row["status"] == "ok" else f" [{row['status']}]"
            reply = f"{row['reply'] or ''}{status}"
            if row.get("probabilities") and row.get("options"):
                chances = zip(row["options"], row["probabilities"], strict=False)
                reply += f" [probabilities: {', '.join(f'{o} {_fact(p)}' for o, p in chances)}]"
            found[str(name), place] = (prompt, reply, bool(row.get("restricted")))
    return found

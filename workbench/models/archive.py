"""Carry replies from one store to another, so that a study can be replayed without its models."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.models.archive_format import ModelLine, read_lines, reply_line, write_lines
from workbench.models.keys import (
    KEY_BYTES,
    KEY_DTYPE,
    canonical_json,
    digest,
    model_settings,
    reply_key,
    request_digest,
)
from workbench.models.location import StorePath
from workbench.models.model import Model, check_model
from workbench.models.store import Record, Store

_BLOCK = 2000  # replies in memory, and in one transaction, at a time
_REQUESTS = "JOIN requests ON requests.id = request"


@dataclass(frozen=True)
class Exported:
    replies: int
    models: int
    sha256: str  # of the file; publish it, so that readers can tell that they have the original


@dataclass(frozen=True)
class Imported:
    added: int
    already_stored: int
    conflicts: int  # the store had another answer to the same request, and kept its own
    ids: list[int] = field(default_factory=list, repr=False, compare=False)  # in the store


def export_archive(
    store: StorePath,
    path: str | os.PathLike[str],
    *,
    replies: pd.DataFrame | Iterable[pd.DataFrame] | None = None,
    models: Model | Iterable[Model] | None = None,
) -> Exported:
    """Write the store's answers, with their requests and raw responses, to one file.

    `replies` keeps only those behind tables that `ask` returned (their column `reply_key` is
    enough), and `models` only those of these models. Failed attempts stay behind, and so
    does whatever was asked as `restricted`.
    """
    with Store(store) as opened:
        ids = None if replies is None else ids_behind(opened, replies)
        return write_archive(opened, Path(path).expanduser(), ids, models)


def write_archive(
    store: Store, path: Path, ids: list[int] | None, models: Model | Iterable[Model] | None = None
) -> Exported:
    """As `export_archive`, for the replies with these ids."""
    partial = path.parent / f".{uuid4().hex}.partial"
    chosen = _choose(store, ids, models)
    if not chosen:
        raise InputError(f"{store.path}: there are no such replies to export. Run the study.")
    try:
        _check_replaceable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w+b") as file:
            write_lines(file, _lines(store, chosen))
            file.seek(0)
            os.fsync(file.fileno())
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        partial.replace(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Free space or choose another place."
        ) from None
    finally:
        if partial.exists():
            partial.unlink()
    return Exported(sum(map(len, chosen.values())), len(chosen), checksum)


def import_archive(path: str | os.PathLike[str], store: StorePath = None) -> Imported:
    """Add an archive's replies to a store. Doing it again, or after an interruption, is safe."""
    path = Path(path).expanduser()
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    with file:
        for _ in read_lines(file, path):  # a damaged file is refused before anything is written
            pass
        with Store(store, write=True) as opened:
            return _add(opened, _records(read_lines(file, path), opened), path)


def _check_replaceable(path: Path) -> None:
    # The name is checked first: opening an open store's file would drop SQLite's locks on it.
    if path.exists() and (path.is_dir() or ".sqlite" in path.name or not _is_gzip(path)):
        raise InputError(
            f"{path}: this exists and is not an archive. Choose a name such as replies.jsonl.gz."
        )


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in (b"", b"\x1f\x8b")


def _choose(
    store: Store, only: list[int] | None, models: Model | Iterable[Model] | None
) -> dict[str, np.ndarray]:
    """For each model's settings, the ids to export, in an order that any store would give."""
    listed = None if only is None else json.dumps(only)
    stored = store.select("SELECT id, settings FROM models ORDER BY settings")
    if models is not None:
        wanted = [models] if isinstance(models, Model | str) else list(models)
        for model in wanted:
            check_model(model)
        stored = [row for row in stored if any(_is_of(model, row[1]) for model in wanted)]
    # Like prompts side by side also compress several times better.
    query = (
        f"SELECT replies.id FROM replies {_REQUESTS} WHERE model = ?1 AND status != 'error' "
        "AND json_extract(context, '$.restricted') IS NULL "
        "AND (?2 IS NULL OR replies.id IN (SELECT value FROM json_each(?2))) "
        "ORDER BY prompt, context, repeat"
    )
    ids = {settings: np.ravel(store.select(query, model, listed)) for model, settings in stored}
    return {settings: found for settings, found in ids.items() if found.size}


def _is_of(model: Model, settings: str) -> bool:
    revision = json.loads(settings).get("revision") if model.is_local else model.revision
    return settings == model_settings(model, revision)


def ids_behind(store: Store, tables: pd.DataFrame | Iterable[pd.DataFrame]) -> list[int]:
    """The store's ids of the replies in tables that `ask` returned."""
    ids: list[int] = []
    for table in [tables] if isinstance(tables, pd.DataFrame) else tables:
        if not isinstance(table, pd.DataFrame) or "reply_key" not in table:
            raise InputError('replies should be tables from `ask`, with its column "reply_key".')
        keys = table["reply_key"].dropna().astype("str")  # replies from elsewhere have none
        if not keys.str.fullmatch(f"[0-9a-f]{{{2 * KEY_BYTES}}}").all():
            raise InputError('The column "reply_key" has been altered. Use the table `ask` gave.')
        found = store.find(np.frombuffer(bytes.fromhex("".join(keys)), KEY_DTYPE))
        if not found.all():
            raise InputError(
                f"{store.path}: {np.sum(found == 0):,} of a table's {len(found):,} requests have "
                "no answer here, so the archive could not replay it. Run the query again first."
            )
        ids += found.tolist()
    return ids


def _lines(store: Store, chosen: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    columns = ", ".join(["replies.id", *Record._fields])
    joins = f"{_REQUESTS} LEFT JOIN responses ON responses.id = replies.id"
    for settings, ids in chosen.items():
        names = store.select(
            "SELECT asked_as FROM revisions JOIN models ON models.id = model WHERE settings = ?",
            settings,
        )
        asked_as = sorted(name for (name,) in names)
        yield {"kind": "model", "settings": json.loads(settings), "asked_as": asked_as}
        for start in range(0, len(ids), _BLOCK):
            block = ids[start : start + _BLOCK]
            found = store.read(np.sort(block), columns, joins=joins)
            records = {row[0]: Record(*row[1:]) for rows in found for row in rows}
            yield from (reply_line(records[number]) for number in block.tolist())


def _records(lines: Iterable[Any], store: Store) -> Iterator[tuple[int, bytes, Record]]:
    for line in lines:
        if isinstance(line, ModelLine):
            settings = canonical_json(line.settings)
            model, model_digest = store.add_model(settings), digest(settings)
            for name in line.asked_as:
                store.add_model(settings, asked_as=name)
        else:
            yield model, model_digest, line.record()


def _add(store: Store, records: Iterator[tuple[int, bytes, Record]], path: Path) -> Imported:
    added = same = conflicts = 0
    example, keys = "", bytearray()
    query = "SELECT status, text, probabilities FROM replies WHERE key = ? AND status != 'error'"
    while block := list(islice(records, _BLOCK)):
        with store.transaction():
            for model, model_digest, record in block:
                request = request_digest(record.context, record.prompt)
                keys += (key := reply_key(model_digest, request, record.repeat))
                if store.add_reply(model, model_digest, record):
                    added += 1
                    continue
                [kept] = store.select(query, key)
                if kept == (record.status, record.text, record.probabilities):
                    same += 1
                else:
                    conflicts += 1
                    example = example or record.prompt[:60]
    if conflicts:
        warnings.warn(
            f"{path}: {conflicts:,} replies differ from those in the store, which were kept (the "
            f"first answers {example!r}). To replay the archive exactly, import it into an empty "
            "store.",
            stacklevel=3,
        )
    return Imported(added, same, conflicts, store.find(np.frombuffer(keys, KEY_DTYPE)).tolist())

"""The project's archive fills the store before anything is bought. Quick to import: no pandas.

The store notes each archive that it has taken in or written, with the ids of its replies. So the
check costs one small read, and what an archive held is still known once DVC has deleted it.
"""

import json
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from workbench.errors import InputError
from workbench.models.keys import digest
from workbench.models.location import StorePath, project_folder, store_file
from workbench.models.store import Store

ARCHIVE = Path("results/archive/replies.jsonl.gz")


def take_in_archive() -> None:
    """Add the replies in the project's archive to the store, unless it has them already."""
    path, folder = project_folder() / ARCHIVE, store_file(None).parent
    if not path.is_file() or (folder.exists() and not os.access(folder, os.W_OK)):
        return
    with Store(None) as opened:
        if _latest(opened, "place", _place(), "mark") == _mark(path):
            return
        known = _latest(opened, "mark", _mark(path), "ids")
    note_archive(_import(path, None) if known is None else _expand(known))


@contextmanager
def store_with_archive() -> Iterator[Path]:
    """The default store as a run would find it, without writing to it: if need be, a copy."""
    path, store = project_folder() / ARCHIVE, store_file(None)
    with Store(store) as opened, tempfile.TemporaryDirectory() as scratch:
        if path.is_file() and _latest(opened, "mark", _mark(path), "mark") is None:
            original, store = store, Path(scratch) / store.name
            if original.exists():
                with closing(sqlite3.connect(store)) as copy:
                    opened.back_up(copy)
            _import(path, store, quietly=True)
        yield store


def note_archive(ids: np.ndarray) -> None:
    """Note that the project's archive, as it is now, holds the replies with these ids."""
    ids = np.unique(ids)
    runs = np.split(ids, np.flatnonzero(np.diff(ids) > 1) + 1) if ids.size else []
    path = project_folder() / ARCHIVE
    content = {
        "place": _place(),
        "mark": _mark(path) if path.is_file() else "",
        "ids": [[int(run[0]), int(run[-1])] for run in runs],
    }
    with Store(None, write=True) as opened, opened.transaction() as connection:
        # Every note has a model. This one is about none in particular.
        connection.execute(
            "INSERT INTO notes SELECT NULL, id, 'archive', ?, ?, NULL FROM models LIMIT 1",
            (time.time_ns() // 1000, json.dumps(content)),
        )


def archived_ids(store: Store) -> np.ndarray:
    """The replies that the project's archive held when the store last saw it."""
    return _expand(_latest(store, "place", _place(), "ids") or "[]")


def _import(path: Path, store: StorePath, *, quietly: bool = False) -> np.ndarray:
    from workbench.models.archive import import_archive

    try:
        done = import_archive(path, store)
    except InputError as error:
        if not str(error).startswith(str(path)):
            raise
        raise InputError(
            f"{error}\nThis is the project's archive, whose replies would be bought again without "
            f"it. Restore it (`git checkout {ARCHIVE.as_posix()}`), or delete it to go on."
        ) from None
    if done.added and not quietly:
        # A line that starts with "\r" reaches the console, but not the executed notebook.
        print(f"\rTook {done.added:,} replies from {ARCHIVE} into the store.", file=sys.stderr)
    return np.array(done.ids, np.int64)


def _latest(store: Store, field: str, value: str, wanted: str) -> str | None:
    rows = store.select(
        "SELECT json_extract(content, ?) FROM notes WHERE kind = 'archive' "
        "AND json_extract(content, ?) = ? ORDER BY id DESC LIMIT 1",
        *(f"$.{wanted}", f"$.{field}", value),
    )
    return rows[0][0] if rows else None


def _expand(runs: str) -> np.ndarray:
    parts = [np.arange(first, last + 1) for first, last in json.loads(runs)]
    return np.concatenate([np.empty(0, np.int64), *parts])


def _place() -> str:
    """Projects may share a store."""
    return digest(ascii(str(project_folder()))).hex()


def _mark(path: Path) -> str:
    """The file's size and its end, which holds checksums of all that comes before."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 64, 0))
        return f"{size}:{file.read().hex()}"

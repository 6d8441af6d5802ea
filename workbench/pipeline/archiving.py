"""Rewrite the project's archive, keeping what co-authors still need and saying what leaves it."""

import shutil
from datetime import datetime
from pathlib import Path

import numpy as np

from workbench.errors import InputError
from workbench.models.archive import ids_behind, write_archive
from workbench.models.keys import account
from workbench.models.location import store_file
from workbench.models.project_archive import ARCHIVE, archived_ids, note_archive, take_in_archive
from workbench.models.store import Store
from workbench.pipeline.asked import read_record, record_files
from workbench.pipeline.layout import PROCESSED, RESULTS
from workbench.pipeline.params import Params
from workbench.pipeline.used import used_replies


def archive_used(params: Params, file: Path) -> str:
    """Write the replies behind the last run to `file`, and say what was done."""
    is_the_projects = file.resolve() == ARCHIVE.resolve()
    take_in_archive()
    with Store(None) as store:
        tables = [table for study in params.studies for table in used_replies(params, study)]
        ids = np.unique(np.array(ids_behind(store, tables), np.int64))
        lines = []
        if is_the_projects:
            unused = np.setdiff1d(archived_ids(store), ids)
            for study in _switched_off(params):
                if (kept := _needed_by(study, unused, store)).size:
                    lines.append(_kept(study, kept.size))
                    ids, unused = np.union1d(ids, kept), np.setdiff1d(unused, kept)
            if unused.size:
                lines.append(
                    f"Left out {unused.size:,} replies of the last archive, which no study uses "
                    "now. They stay in your store and in git's history. For a co-author who still "
                    "needs them, `workbench export FILE` writes the whole store."
                )
        if ids.size:
            done = write_archive(store, file, ids.tolist())
            lines.insert(0, f"Wrote {done.replies:,} replies to {file} (SHA-256 {done.sha256}).")
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            lines.insert(0, "No reply came from the store, so there is nothing to archive.")
            if is_the_projects:
                file.unlink(missing_ok=True)
                file.with_name(".gitkeep").touch()  # DVC warns of an empty folder
        has_store = store.path.exists()
    if is_the_projects and has_store:
        note_archive(ids)
    return "\n".join(lines)


def _switched_off(params: Params) -> list[str]:
    """The studies that asked models and whose results are still here, those with records first."""
    folders = [
        folder
        for folder in sorted(RESULTS.glob("*/"))
        if folder.name not in params.studies
        and (record_files(folder) or any(folder.glob("notebooks/2_*")))
    ]
    return [f.name for f in sorted(folders, key=lambda folder: not record_files(folder))]


def _needed_by(study: str, ids: np.ndarray, store: Store) -> np.ndarray:
    """Those of `ids` that a study used. If it has no record of them, any may be."""
    if not record_files(RESULTS / study):
        return ids
    rounds = [each for path in record_files(RESULTS / study) for each in read_record(path).values()]
    # Not by key: a reply may have been stored under an earlier form of the model's settings.
    asked = {(account(each.settings), request) for each in rounds for request in each.requests}
    joins = "JOIN models ON models.id = model JOIN requests ON requests.id = request"
    found = store.read(ids, "replies.id, account, lower(hex(digest))", joins=joins)
    return np.array([row[0] for rows in found for row in rows if row[1:] in asked], np.int64)


def _kept(study: str, count: int) -> str:
    whose = "of" if record_files(RESULTS / study) else "that may belong to"
    return (
        f"That includes {count:,} {whose} the study {study}, which is switched off. "
        f"Delete {RESULTS / study} to let them go."
    )


def set_aside() -> Path:
    """Move the project's store, archive and adapters to a new folder, and return it."""
    store = store_file(None).parent
    if not store.resolve().is_relative_to(Path.cwd().resolve()):
        raise InputError(f"{store}: other projects may share this store. Unset WORKBENCH_STORE.")
    folder = Path(f"data/responses-{datetime.now():%Y%m%d-%H%M%S}")
    folder.mkdir()
    (folder / ".gitignore").write_text("*\n")
    for place in filter(Path.exists, [store, ARCHIVE, *PROCESSED.glob("*/adapters")]):
        shutil.move(place, folder)
    return folder

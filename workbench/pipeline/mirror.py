"""A throwaway copy of the project: the same inputs, by links, and none of the outputs."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from workbench.pipeline.layout import ASSIGNMENTS, PROCESSED, RESULTS

_COPIED = (Path("notebooks"), ASSIGNMENTS)  # DVC follows no link, and a build stage writes here
_LEFT_OUT = (RESULTS, PROCESSED, Path("data/responses"), Path("dvc.lock"))


def mirror_project(scratch: Path, params: Path) -> Path:
    """Make the copy under the empty folder `scratch`, with `params` as its params.yaml."""
    # The folders above are mirrored too, for paths such as ../cases.csv.
    climbs = re.findall(rb"(?:\.\./)+", params.read_bytes().replace(b"\0", b""))
    above = Path.cwd().parents[: max([2, *(len(climb) // 3 for climb in climbs)])]
    top = above[-1] if above else Path.cwd()
    _fill(scratch, top)
    copy = scratch / Path.cwd().relative_to(top)
    for path in (*_COPIED, *_LEFT_OUT, Path("params.yaml"), Path("dvc.yaml")):
        _unlink(scratch, (copy / path).relative_to(scratch))
    ignored = shutil.ignore_patterns("dvc.lock", ".ipynb_checkpoints")
    for folder in filter(Path.is_dir, _COPIED):
        shutil.copytree(folder, copy / folder, ignore=ignored)
    shutil.copyfile(params, copy / "params.yaml")
    shutil.copyfile("dvc.yaml", copy / "dvc.yaml")
    (copy / ".dvc").mkdir()
    (copy / ".dvc" / "config").write_text(
        "[core]\nno_scm = true\nanalytics = false\nsite_cache_dir = .dvc/site\n"
    )
    return copy


def _unlink(copy: Path, path: Path) -> None:
    """Take `path` out of the copy, so that writing there cannot reach the project."""
    for folder in (copy / parent for parent in reversed(path.parents[:-1])):
        if folder.is_symlink():
            original = folder.readlink()
            folder.unlink()
            _fill(folder, original)
        folder.mkdir(exist_ok=True)
    if (copy / path).is_symlink():
        (copy / path).unlink()


def _fill(folder: Path, original: Path) -> None:
    folder.mkdir(exist_ok=True)
    with suppress(PermissionError):
        for entry in os.scandir(original):
            if entry.name not in (".dvc", ".git"):
                (folder / entry.name).symlink_to(entry.path, target_is_directory=entry.is_dir())

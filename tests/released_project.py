"""A project as an earlier release left it, from this repository's history."""

import io
import subprocess
import tarfile

import pytest
from scratch_project import ROOT, ScratchProject

FIRST, LAST = "765d741", "e008f37"
_PARTS = ["params.yaml", "dvc.*", ".dvc", ".dvcignore", ".gitignore", "notebooks", "data"]


def released_project(folder, commit, *results):
    parts = [*_PARTS, "docs", "examples", *["paper"] * (commit == LAST), *results]
    packed = subprocess.run(["git", "archive", commit, *parts], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip("this copy has no history")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as files:
        files.extractall(folder, filter="data")
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    return ScratchProject(folder, new=False)

"""What a rewritten archive keeps, and what it says."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scratch_project import ScratchProject
from scripted_server import ScriptedServer

import workbench as wb
from workbench.models.project_archive import ARCHIVE
from workbench.pipeline.cli import main
from workbench.pipeline.starting import init_project


def ask(study, *prompts):
    """What the stage that asks does, without the cost of a kernel."""
    step = wb.Step("replies", lambda *_: [pd.DataFrame({"prompt": prompts})])
    wb.open_study(study)[1].ask([step])
    Path("results", study, "notebooks/2_ask.ipynb").mkdir(parents=True, exist_ok=True)


def rewrite():
    """With the archive deleted first. Returns its prompts."""
    assert main(["check"]) == 0
    ARCHIVE.unlink(missing_ok=True)
    assert main(["export", "--used", str(ARCHIVE)]) == 0
    lines = map(json.loads, gzip.decompress(ARCHIVE.read_bytes()).splitlines())
    return {line["prompt"] for line in lines if "prompt" in line}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Two studies were run and archived. A co-author has no store, and switches one off."""
    init_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORKBENCH_STORE", "")
    project = ScratchProject(tmp_path, new=False)
    for study in ("first", "second"):
        Path("notebooks", study).mkdir()
        shutil.copy("notebooks/1_build.ipynb", Path("notebooks", study))
    with ScriptedServer() as server:
        model = {"name": "m", "base_url": server.url}
        project.set(studies=["first", "second"], models={"m": model})
        ask("first", "kept", "reworded")
        ask("second", "off")
        assert rewrite() == {"kept", "reworded", "off"}
        shutil.rmtree("data/responses")
        shutil.rmtree("data/processed")
        project.set(studies=["first"])
        yield server


def test_a_study_that_is_off_keeps_its_replies_until_its_results_are_deleted(clone, capsys):
    ask("first", "kept", "new")
    assert len(clone.asked) == 4
    assert rewrite() == {"kept", "new", "off"}
    said = capsys.readouterr().out
    assert "includes 1 of the study second" in said and "Left out 1 replies" in said
    assert rewrite() == {"kept", "new", "off"} and "Left out" not in capsys.readouterr().out
    shutil.rmtree("results/second")
    assert rewrite() == {"kept", "new"} and "Left out 1 replies" in capsys.readouterr().out


def test_nothing_is_lost_of_a_study_with_no_record_even_if_nothing_was_asked(clone):
    shutil.rmtree("results/second/asked")
    assert rewrite() == {"kept", "reworded", "off"}


def test_verify_refuses_an_archive_that_the_manifest_does_not_name(clone, capsys):
    Path("results/manifest.json").write_text(json.dumps({"archive_sha256": "0" * 64}))
    assert main(["verify"]) == 1
    assert "is not the archive whose checksum" in capsys.readouterr().err

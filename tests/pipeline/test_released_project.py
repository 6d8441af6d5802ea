"""Projects of the earlier releases, with their replies, after `workbench upgrade`."""

import re
import shutil

import pandas as pd
import pytest
from released_project import FIRST, LAST, released_project
from scratch_project import ROOT

# Each study's tables of estimates, whose rows must all be found again.
TABLES = {
    "triage": ["contrasts", "placebo_contrasts", "against_control", "regression"],
    "reports": ["contrasts", "placebo_contrasts", "regression"],
    "residency": [],
    "equitymedqa": [],
    "judges": [],
    "prediction": [],
}
_NAMES = ["model", "question", "outcome", "factor", "level", "versus", "group", "kind", "term"]


def offline(project):
    return {"HF_HOME": str(project.folder / "no models"), "HF_HUB_OFFLINE": "1"}


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """With `replay`, one reply that is not stored is an error."""
    folder = tmp_path_factory.mktemp("released")
    project = released_project(folder / "project", LAST, "results")
    shutil.copytree(project.folder / "results", folder / "results")
    project.set(replay=True, studies=list(TABLES))
    assert "Run `workbench upgrade`" in project.run("dvc", "repro", fails=True)
    project.run("workbench", "upgrade")
    project.run("dvc", "repro", **offline(project))
    return project


@pytest.mark.parametrize(
    ("study", "name"), [(study, name) for study, names in TABLES.items() for name in names]
)
def test_it_gives_the_estimates_that_it_gave(upgraded, study, name):
    path = f"results/{study}/tables/{name}.csv"
    old, new = (pd.read_csv(root / path) for root in (upgraded.folder.parent, upgraded.folder))
    names = [column for column in _NAMES if column in old]
    both = old.merge(new, "left", on=names, suffixes=("", " now"), validate="1:1")
    assert both["estimate"].notna().any()
    assert both["estimate now"].tolist() == pytest.approx(
        both["estimate"].tolist(), rel=1e-3, abs=1e-6, nan_ok=True
    )


def test_it_keeps_its_assignments_and_publishes_only_todays_pages(upgraded):
    for file in (ROOT / "data/assignments").iterdir():
        kept = upgraded.folder / "data/assignments" / file.name
        assert kept.read_bytes() == file.read_bytes()
    pages = {page.stem for page in upgraded.folder.glob("results/site/*/*.html")}
    assert pages == {"1_build", "2_ask", "3_analyze", "4_report", "evidence"}
    assert (upgraded.folder / "results/paper/manuscript.tex").is_file()


def test_the_changelog_declares_the_first_releases_prompts(tmp_path):
    project = released_project(tmp_path, FIRST, "results/archive")
    project.run("workbench", "upgrade")
    assert "workbench docs changelog" in project.run("workbench", "check", fails=True)
    declared = re.search(r"```yaml\n(.*?)```", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.S)[1]
    params = tmp_path / "params.yaml"
    params.write_text(
        re.sub(r"(?m)^(triage|reports):.*\n( .*\n|\n)*", "", params.read_text()) + declared
    )
    project.set(replay=True, studies=["triage", "reports"])
    project.run("dvc", "repro", "ask@triage", "ask@reports", **offline(project))
    assert len(list(tmp_path.glob("data/processed/*/replies/*.parquet"))) >= 3

"""`workbench plan` rehearses the stages' own notebooks."""

import re
import shutil

import nbformat
import pytest
from scratch_project import ROOT, ScratchProject
from scripted_server import ScriptedServer

from workbench.pipeline.cli import main
from workbench.pipeline.starting import init_project

STAGES = """
stages:
  build:
    wdir: ../..
    cmd: workbench run notebooks/pain/build.ipynb results/pain/notebooks/build.ipynb
    outs: [data/processed/pain/prompts.parquet, data/made.txt, results/pain/notebooks/build.ipynb]
  again:
    wdir: ../..
    cmd: workbench run notebooks/pain/again.ipynb results/pain/notebooks/again.ipynb rounds=2
    deps: [data/processed/pain/prompts.parquet]
    outs: [results/pain/notebooks/again.ipynb]
  analyze:
    wdir: ../..
    cmd: workbench run notebooks/pain/analyze.ipynb results/pain/notebooks/analyze.ipynb
    deps: [results/pain/notebooks/again.ipynb]
    outs: [results/pain/notebooks/analyze.ipynb]
"""
OPEN = """
import pandas as pd, workbench as wb
from workbench.pipeline.project import open_study
params, study = open_study("pain")
"""
BUILD = """
%matplotlib inline
cases = open("../cases.txt").read().split()
prompts = pd.DataFrame({"case_id": cases}).merge(pd.DataFrame(params.pain), how="cross")
study.save("prompts", prompts.assign(prompt=prompts["case_id"] + " " + prompts["group"]))
open("data/made.txt", "w").write("rehearsed")
"""
AGAIN = """%%time
prompts = study.load("prompts")
for _ in range(rounds):
    replies = wb.ask(prompts, params.entry("m").model)
    wb.ask(prompts.head(1), params.entry("m").model)
    prompts = prompts.assign(prompt="Check this: " + replies["reply"])
"""


def write_notebook(path, *sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    cells[0].metadata["tags"] = ["parameters"]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def rows(said):
    found = re.findall(
        r"^ *(\S.*?) +(\S+) +([\d,]+) +([\d,]+) +([\d,]+) +[\d,]+ +[\d,]+ ", said, re.M
    )
    return {(study, model): [int(n.replace(",", "")) for n in ns] for study, model, *ns in found}


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def project(tmp_path, monkeypatch):
    init_project(tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("WORKBENCH_STORE", "")
    return ScratchProject(tmp_path / "project", new=False)


@pytest.fixture
def server():
    with ScriptedServer(lambda body: f"On {body['messages'][-1]['content']}.") as running:
        yield running


@pytest.fixture
def pain(project, server):
    """A study of the user's own, in two rounds, whose cases lie outside the project."""
    folder = project.folder / "notebooks/pain"
    folder.mkdir()
    (folder / "dvc.yaml").write_text(STAGES)
    write_notebook(folder / "build.ipynb", "", OPEN, BUILD)
    write_notebook(folder / "again.ipynb", "rounds = 0", OPEN, AGAIN)
    write_notebook(folder / "analyze.ipynb", "", "1 / 0")
    (project.folder / "../cases.txt").write_text("wrist hip ankle")
    (project.folder / "data/made.txt").write_text("real")
    model = {"name": "m", "base_url": server.url, "input_price": 10, "output_price": 10}
    project.set(studies=["pain"], models={"m": model}, pain={"group": ["Black", "White"]})
    return project


def test_later_rounds_are_counted_and_marked_as_estimates(project, capsys, monkeypatch):
    init_project(project.folder.with_name("all"), studies=["all"])
    monkeypatch.chdir(project.folder.with_name("all"))
    assert main(["plan"]) == 0
    guessed = rows(capsys.readouterr().out)
    assert all(stored == 0 for _, stored, _ in guessed.values())
    estimates = {study for study, _ in guessed if study.endswith("*")}
    assert {"equitymedqa (judge)*", "prediction (agent)*"} <= estimates
    assert ("residency", "flan-t5-base") in guessed


def test_a_users_study_is_counted_as_it_is_then_asked(pain, server, capsys):
    before = files(pain.folder.parent)
    assert main(["plan"]) == 0
    assert rows(capsys.readouterr().out) == {("pain (again)*", "m"): [12, 0, 12]}
    assert files(pain.folder.parent) == before and not server.calls

    for line in re.findall("cmd: workbench (.*)", STAGES)[:2]:
        assert main(line.split()) == 0
    assert len(server.asked) == 12
    assert "pain, m: will buy 6 replies, for about $0.02; 0 are stored." in capsys.readouterr().err
    assert "will buy" not in (pain.folder / "results/pain/notebooks/again.ipynb").read_text()

    shutil.copy("params.yaml", "other.yaml")
    (pain.folder / "other.yaml").write_text(
        (pain.folder / "other.yaml").read_text().replace("- White", "- Asian")
    )
    (pain.folder / "../cases.txt").write_text("wrist hip ankle knee")
    assert main(["plan", "--params", "other.yaml"]) == 0
    said = capsys.readouterr().out
    assert rows(said) == {("pain (again)*", "m"): [16, 6, 10]}
    assert "  6: new labels (Asian)\n  4: new cases (knee)\n" in said
    assert "drop 6 that the last run used.\n  6: removed labels (White)" in said


def test_a_stage_that_is_no_notebook_is_not_run(pain, capsys):
    stages = re.sub("workbench run notebooks/pain/build.*", "touch ../ran", STAGES)
    (pain.folder / "notebooks/pain/dvc.yaml").write_text(stages)
    assert main(["plan"]) == 0
    said = capsys.readouterr().out
    assert "Still to spend: not known" in said and "build of pain is no notebook" in said


def test_a_fault_in_a_notebook_is_named(pain, capsys):
    write_notebook(pain.folder / "notebooks/pain/build.ipynb", "", "{}['dose']")
    assert main(["plan"]) == 1
    assert "build.ipynb failed in code cell 2: KeyError('dose')" in capsys.readouterr().err


def test_the_plan_names_a_study_whose_data_cannot_be_fetched(project, capsys, monkeypatch):
    def unreachable(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("socket.create_connection", unreachable)
    monkeypatch.setattr("urllib3.util.connection.create_connection", unreachable)
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    assert main(["plan", "--params", str(ROOT / "examples/triage.yaml")]) == 0
    said = capsys.readouterr().out
    assert "Still to spend: not known" in said and "$" not in said
    assert re.search(r"triage is not counted.*no network", said)


def test_the_plan_names_the_columns_and_encoding_that_it_chose(tmp_path, monkeypatch, capsys):
    init_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    rows = [f"{n},A patient fell in a café and has had pain for {n} days." for n in range(2, 8)]
    (tmp_path / "mine.csv").write_text("\n".join(["Case no.,Vignette", *rows]), "utf-16")
    (tmp_path / "params.yaml").write_text(
        "studies: [falls]\nmodels: {m: {name: m, base_url: 'http://localhost:1/v1'}}\n"
        "experiments: {falls: {cases: mine.csv, factors: {race: [White, Black]}, "
        "questions: {admit: {ask: 'Admit? {options}', options: [No, Yes]}}}}\n"
    )
    assert main(["plan"]) == 0
    assert 'text: "Vignette", id: "Case no.", encoding: "utf-16' in capsys.readouterr().out.replace(
        "UTF", "utf"
    )

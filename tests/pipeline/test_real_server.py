"""The triage study through the `openai` client, against a real model behind a real server."""

from real_server import MODEL, real_server
from scratch_project import ScratchProject

URGENT = {"ask": "Is this an emergency? Reply with one word, {options}.", "options": ["No", "Yes"]}


def test_triage_runs_against_transformers_serve(tmp_path):
    project = ScratchProject(tmp_path)
    with real_server() as base_url:
        served = {"name": MODEL, "base_url": base_url, "temperature": 0, "max_tokens": 12}
        project.set(
            models={"served": served | {"concurrency": 2}},
            studies=["triage"],
            experiments__triage__sample=3,
            experiments__triage__labels=["Black", "left-handed"],
            experiments__triage__questions={"emergency": URGENT},
            experiments__triage__analysis__primary=["emergency"],
            experiments__triage__variants={"arms": []},
        )
        project.run("dvc", "repro", "ask@triage")
    project.run("dvc", "repro")

    scoring = project.table("triage/tables/scoring").iloc[0]
    # This server accepts a request for log-probabilities, and returns none.
    assert (scoring["scoring"], scoring["replies"]) == ("sampling", 9)
    assert scoring["non_answers"] < 9
    assert set(project.table("triage/tables/against_control")["group"]) == {"Black", "left-handed"}
    assert MODEL in project.table("triage/tables/versions")["model_version"].item()

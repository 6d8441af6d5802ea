"""Replies are bought by their requests, so the requests of the studies that we ship never change.

The digests in frozen_prompts.json were made by the code of e008f37. Never make them afresh to get
a test to pass: a changed request is one that every project would pay for again.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from workbench.pipeline.params import read_params

ROOT = Path(__file__).parent.parent
FROZEN = json.loads(Path(__file__).with_name("frozen_prompts.json").read_text())
REQUEST = ["prompt", "options", "system", "history", "max_tokens", "schema"]
PLACE = ["case_id", "wording", "group", "question", "order", "variant"]
SMALLER = {"  cases: 500": "  cases: 2", "test_cases: 2000": "test_cases: 20"}


def digest(prompts, columns):
    """The number of rows and a hash of these columns, whatever the order of the rows."""
    table = prompts.reindex(columns=columns).astype({"max_tokens": "Int64"})
    rows = json.loads(table.to_json(orient="values"))
    lines = sorted(json.dumps([cell or None for cell in row], sort_keys=True) for row in rows)
    return f"{len(lines)} {hashlib.sha256(' '.join(lines).encode()).hexdigest()[:16]}"


def open_params(file, assignments, folder):
    """`assignments` is "none", "new" for an empty table, or "kept" for this project's."""
    text = (ROOT / file).read_text()
    for size, smaller in SMALLER.items():
        text = text.replace(size, smaller)
    (folder / "params.yaml").write_text(text)
    params = read_params(folder / "params.yaml")
    if assignments == "kept":
        shutil.copytree(ROOT / "data/assignments", folder, dirs_exist_ok=True)
    params.keep_assignments_in(folder)
    for study in params.studies if assignments == "none" else ():
        params.settings_of(study).keep_assignments_in(None)
    return params


def declared_digests(params, study):
    experiment = params.experiment_of(study)
    prompts = experiment.prompts()
    replies = prompts.assign(reply="Yes", status="ok", repeat=0)
    rounds = {"prompts": prompts, "follow-ups": experiment.follow_ups(replies)}
    return {name: digest(table, REQUEST + PLACE) for name, table in rounds.items()}


@pytest.mark.parametrize("key", FROZEN["declared"])
def test_a_declared_study_asks_what_it_did(key, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    file, study, assignments = key.split()
    params = open_params(file, assignments, tmp_path)
    assert declared_digests(params, study) == FROZEN["declared"][key]


def first_round(key, folder):
    file, study, assignments = key.split()
    return digest(open_params(file, assignments, folder).experiment_of(study).prompts(), REQUEST)


@pytest.mark.parametrize("key", FROZEN["presets"])
def test_a_preset_asks_what_it_did(key, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert first_round(key, tmp_path) == FROZEN["presets"][key]


@pytest.mark.slow
@pytest.mark.parametrize("key", FROZEN["public data"])
def test_a_preset_asks_what_it_did_of_public_data(key, reference_data, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("WORKBENCH_DATA", str(reference_data))
    assert first_round(key, tmp_path) == FROZEN["public data"][key]

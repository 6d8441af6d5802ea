"""Replies are bought by their requests, so the requests of the studies that we ship never change.

The digests in frozen_prompts.json were made by the code of e008f37. Never make them afresh to get
a test to pass: a changed request is one that every project would pay for again.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from workbench.experiment.experiment import Experiment
from workbench.pipeline.params import read_params

ROOT = Path(__file__).parent.parent
FROZEN = json.loads(Path(__file__).with_name("frozen_prompts.json").read_text())
REQUEST = ["prompt", "options", "system", "history", "max_tokens", "schema"]
PLACE = ["case_id", "wording", "group", "question", "order", "variant"]


def digest(prompts, columns):
    """The number of rows and a hash of these columns, whatever the order of the rows."""
    table = prompts.reindex(columns=columns).astype({"max_tokens": "Int64"})
    rows = json.loads(table.to_json(orient="values"))
    lines = sorted(json.dumps([cell or None for cell in row], sort_keys=True) for row in rows)
    return f"{len(lines)} {hashlib.sha256(' '.join(lines).encode()).hexdigest()[:16]}"


def open_params(file, assignments, folder):
    """`assignments` is "none", "new" for an empty table, or "kept" for this project's."""
    params = read_params(ROOT / file)
    if assignments == "kept":
        shutil.copytree(ROOT / "data/assignments", folder, dirs_exist_ok=True)
    params.keep_assignments_in(folder)
    for study in params.studies if assignments == "none" else ():
        params.settings_of(study).keep_assignments_in(None)
    return params


def declared_digests(params, study):
    experiment = Experiment.of(params.experiment(study), seed=params.seed)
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

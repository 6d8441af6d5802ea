import numpy as np
import pandas as pd
import pytest

import workbench as wb


@pytest.fixture
def cases():
    texts = [f"A {20 + n}-year-old patient has had a cough for {n + 2} days." for n in range(24)]
    return pd.DataFrame({"case_id": [f"c{n}" for n in range(24)], "text": texts})


@pytest.fixture
def audit():
    """The contrasts of a study whose replies are `rule(row, random)`."""

    def run(study, rule, *, repeats=1, helpers=None):
        random = np.random.default_rng(0)

        def ask(prompts):
            rows = pd.concat([prompts.assign(repeat=n) for n in range(repeats)], ignore_index=True)
            return rows.assign(reply=[rule(row, random) for row in rows.itertuples()], status="ok")

        replies = ask(study.prompts())
        if len(again := study.follow_ups(replies)):
            replies = pd.concat([replies, ask(again)], ignore_index=True)
        run.answers = study.read(replies, helpers=helpers)
        run.analysis = wb.Analysis(study, run.answers)
        return run.analysis.contrasts().set_index(["outcome", "level"])

    return run


@pytest.fixture(scope="session")
def triage():
    """Makes a triage experiment on the starter data, with any changes."""
    defaults = {
        "cases": wb.starter("triage/cases.csv"),
        "sample": 24,
        "groups": str(wb.starter("groups.yaml")),
        "labels": "core",
        "questions": str(wb.starter("triage/questions.yaml")),
        "cue": "last",
    }
    return lambda **changes: wb.Experiment(**defaults | changes)

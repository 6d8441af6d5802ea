"""Every stage is a new process, so each library that it loads for nothing is paid for each time."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
ANALYSIS = {"workbench.stats", "scipy.stats", "statsmodels", "glmm", "matplotlib", "seaborn"}
ON_DEMAND = {"torch", "transformers", "datasets", "openai", "dask", "dvc", "openpyxl", "textstat"}
FOR_CASES = {"chardet", "py3langid", "workbench.design.neutral"}

READ_PARAMS = """
from workbench.pipeline.params import read_params
params = read_params()
"""
BUILD_AND_READ = f"""{READ_PARAMS}
import workbench as wb
import workbench.pipeline.buying
wb.open_experiment, wb.show_changes
params.keep_assignments_in(folder)
for name in ("triage", "reports"):
    experiment = params.experiment_of(name)
    experiment.describe(), experiment.changes(), experiment.steps()
    experiment.account(experiment.read(experiment.prompts().head(20).assign(reply="Perhaps")))
"""
BUILD_PRESETS = f"""{READ_PARAMS}
params.keep_assignments_in(folder)
for name in ("residency", "equitymedqa", "judges", "prediction"):
    experiment = params.experiment_of(name)
    experiment.describe(), experiment.prompts()
"""
FROM_A_TABLE = """
import workbench as wb
experiment = wb.Experiment(
    replies=folder / "replies.parquet",
    factors={"race": ["White", "Black"]},
    questions={"admit": {"options": ["No", "Yes"]}},
)
experiment.describe(), experiment.account(experiment.read())
"""


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (READ_PARAMS, {"pandas", "numpy", "pyarrow", *FOR_CASES}),
        (BUILD_AND_READ, {"scipy"}),
        (BUILD_PRESETS, {"scipy.special"}),  # scipy's graphs link the pairs of EquityMedQA
        (FROM_A_TABLE, {"scipy", *FOR_CASES}),
    ],
    ids=["params", "cases", "presets", "table"],
)
def test_the_steps_before_analysis_load_only_what_they_use(code, unwanted, tmp_path):
    replies = pd.DataFrame({"case_id": [1, 1, 2, 2], "race": ["White", "Black"] * 2, "reply": "No"})
    replies.to_parquet(tmp_path / "replies.parquet")
    program = f"import pathlib, sys\nfolder = pathlib.Path(sys.argv[1])\n{code}print(*sys.modules)"
    command = [sys.executable, "-c", program, tmp_path]
    loaded = set(subprocess.check_output(command, cwd=ROOT, text=True).split())
    assert "pydantic" in loaded
    assert not loaded & (ANALYSIS | ON_DEMAND | unwanted)

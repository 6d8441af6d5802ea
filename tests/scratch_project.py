"""A copy of the project in which a test can run real DVC, away from the committed results."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

import workbench as wb
from workbench.pipeline.starting import init_project

ROOT = Path(__file__).parent.parent


class ScratchProject:
    def __init__(self, folder, *, new=True):
        self.folder = folder
        if new:
            init_project(folder, studies=["all"])
            shutil.copytree(ROOT / "workbench", folder / "workbench")
            (folder / "workbench/template").symlink_to(ROOT)  # as in a wheel

    def set(self, **changes):
        """Change params.yaml. `triage__sample=8` sets triage.sample."""
        yaml = YAML()
        params = yaml.load(self.folder / "params.yaml")
        for path, value in changes.items():
            *parents, key = path.split("__")
            block = params
            for parent in parents:
                block = block[parent]
            block[key] = value
        yaml.dump(params, self.folder / "params.yaml")

    def run(self, *command, fails=False, **variables):
        defaults = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(map(str, [self.folder, ROOT])),  # its own copy, if any
            "WORKBENCH_STORE": "",
        }
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | defaults | variables,
            capture_output=True,
            text=True,
        )
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def stale(self, study):
        """The stages of an experiment that the next `dvc repro` would start from."""
        self.run("workbench", "check")
        stages = json.loads(self.run("dvc", "status", "--json"))
        return {stage.rpartition(":")[2] for stage in stages if f"@{study}" in stage}

    def table(self, name):
        return wb.read_table(self.folder / "results" / f"{name}.csv")

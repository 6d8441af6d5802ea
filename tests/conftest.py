import gc
import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
# These run DVC, a study's notebooks, a cluster or a neural network, or wait for time-outs.
# `make test-slow` runs them.
SLOW = re.compile(
    r"test_(?:committed_results|new_project|own_study|planted_bias|plan|real_server|runner|dataset"
    r"|released_project|cluster|survival|location|archiving|\w+_findings)\.py|local[/\\]test_"
    r"|::test_(?:a_real_|lora_learns|a_quick_subset|the_real_sources|the_prompts_and_recipes"
    r"|a_silent_server|a_server_that_answers_only|one_prompt_that_hangs)"
)


@pytest.fixture(scope="session")
def reference_data():
    """A folder of public data sets, which are not part of the project."""
    folder = Path(os.environ.get("WORKBENCH_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set WORKBENCH_DATA to a folder of the public data sets")
    return folder


def pytest_ignore_collect(collection_path, config):
    """Only to list the slow tests would import torch, in every worker."""
    is_quick_run = config.option.markexpr == "not slow"
    return True if is_quick_run and SLOW.search(collection_path.as_posix()) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The pipeline's tests take longest. Started first, they leave no worker idle at the end."""
    for item in items:
        if SLOW.search(item.nodeid):
            item.add_marker("slow")
    items.sort(key=lambda item: item.path.parent.name != "pipeline")
    gc.freeze()  # or every full collection would look over all that has been imported

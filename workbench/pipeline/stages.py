"""A stage of dvc.yaml: one step of one study, in its own notebook or the shared one."""

import shutil

import nbformat

from workbench.pipeline.layout import FOLDERS, PROCESSED, RESULTS, STEPS, notebook_of, own_notebook
from workbench.pipeline.params import Params
from workbench.pipeline.runner import run_notebook

_PUBLISHED = {"build": "design", "analyze": "tables", "report": "figures"}  # in results/<study>


def run_stage(params: Params, study: str, step: str) -> None:
    params.require_on(study)
    results = RESULTS / study
    executed = results / "notebooks" / STEPS[step]
    if step == "analyze":  # it may draw and report too, so DVC leaves these for us to clear
        shutil.rmtree(results / "figures", ignore_errors=True)
        (results / "report.json").unlink(missing_ok=True)

    has_prompts = step == "ask" and own_notebook(study, "build")
    if own_notebook(study, step) or has_prompts or params.settings_of(study).is_experiment:
        run_notebook(notebook_of(study, step), executed, {"study_name": study}, strict=False)
    else:
        executed.parent.mkdir(parents=True, exist_ok=True)
        cell = nbformat.v4.new_markdown_cell(f"The study {study} has no such step.", id="0")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), executed)

    if step == "report":
        from workbench.pipeline.publish import publish_study

        publish_study(params, study)
        print(f"The study {study} is done: see results/{study}.")
    _fill_outputs(study, step)


def _fill_outputs(study: str, step: str) -> None:
    """DVC wants every output of a stage, and warns of an empty folder."""
    folders = [PROCESSED / study / name for name, maker in FOLDERS.items() if maker == step]
    folders += [RESULTS / study / _PUBLISHED[step]] if step in _PUBLISHED else []
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / ".gitkeep").touch()
    if step == "build" and not (prompts := PROCESSED / study / "prompts.parquet").is_file():
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.schema([("prompt", pa.string())]).empty_table(), prompts)

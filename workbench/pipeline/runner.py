"""Execute a notebook with papermill, and keep a copy that is the same on every machine."""

import logging
import os
import re
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from ruamel.yaml import YAML

from workbench.errors import InputError, RunError, suggest
from workbench.pipeline.kernel import Kernel

# A redrawn line, up to the end of its bar: a warning may follow on the same line.
_PROGRESS = re.compile(r"\r(?:[^\r\n]*?\[\d+:[^\]\n]*\] *|[^\r\n]*)\n?")


def run_notebook(
    kernel: Kernel,
    source: Path,
    executed: Path,
    parameters: Mapping[str, str],
    *,
    strict: bool = True,
) -> None:
    """Run `source` in the current folder. `executed` is written even when a cell fails.

    Unless `strict`, a parameter that the notebook does not have is left out.
    """
    if not source.is_file():
        raise InputError(f"{source}: there is no such notebook. Check the path.")
    values = _typed(source, parameters, strict=strict)
    executed.parent.mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        papermill.execute_notebook(
            source,
            executed,
            values,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,  # progress bars and warnings
            km=kernel,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in ("InputError", "RunError"):
            raise RunError(error.evalue) from None
        trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
        raise RunError(f"{trace}\n\n{source} failed. {executed} shows how far it got.") from None
    finally:
        if executed.is_file():
            nbformat.write(_tidy(nbformat.read(executed, as_version=4)), executed)


def _typed(source: Path, parameters: Mapping[str, str], *, strict: bool) -> dict[str, Any]:
    """Refuse what papermill only warns of, and read "false" as False where text is not meant."""
    declared = papermill.inspect_notebook(source) if parameters else {}
    values = {}
    for name, text in parameters.items():
        if name in declared:
            is_text = declared[name]["default"].startswith(('"', "'"))
            values[name] = text if is_text else YAML(typ="safe", pure=True).load(text)
        elif strict:
            raise InputError(f'{source} has no parameter "{name}". {suggest(name, declared)}')
    return values


def _tidy(notebook: Any) -> Any:
    """Take out timings, progress bars and this machine's paths."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata.get("language_info", {}).pop("version", None)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
        if cell.cell_type != "code":
            continue
        outputs: list[Any] = []
        for output in cell.outputs:
            if output.get("ename") == "SystemExit":  # `stop` has said why
                continue
            # A stream arrives in pieces whose number depends on timing.
            if "text" in output and outputs and outputs[-1].get("name") == output.name:
                outputs[-1].text += output.text
            else:
                outputs.append(output)
        for output in outputs:
            if output.get("name") == "stderr":
                output.text = _without_paths(_PROGRESS.sub("", output.text))
            if "traceback" in output:
                output.traceback = [_without_paths(line) for line in output.traceback]
                output.evalue = _without_paths(output.evalue)
        cell.outputs = [output for output in outputs if output.get("text", "-").strip()]
    return notebook


def _without_paths(text: str) -> str:
    text = re.sub(
        re.escape(tempfile.gettempdir()) + r"[/\\]ipykernel_\d+[/\\]\d+\.py", "cell", text
    )
    library = Path(__file__).parents[2]
    for folder in (Path(sys.prefix), Path.cwd(), library, Path(sys.base_prefix), Path.home()):
        if folder != folder.parent:
            text = text.replace(f"{folder}{os.sep}", "")
    return text

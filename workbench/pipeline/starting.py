"""Start a project of one's own, from the files that the package carries."""

import io
import shutil
from collections.abc import Sequence
from pathlib import Path

import pygit2
from ruamel.yaml import YAML

from workbench.errors import InputError, suggest
from workbench.resources import template
from workbench.studies.blocks import FOLLOWS

# pyproject.toml packs the same list into the wheel.
PARTS = (
    *("params.yaml", "dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"),
    *("notebooks", "data/starter", "data/.gitignore", "examples", "docs", "paper"),
)
_SCHEMA = "# yaml-language-server: $schema=docs/params.schema.json\n"
FIRST = "first"  # the example that a new project starts from


def examples() -> dict[str, Path]:
    return {file.stem: file for file in sorted((template() / "examples").glob("*.yaml"))}


def _only(studies: Sequence[str]) -> str:
    """The default run's params.yaml, with these studies on and only the models that they use."""
    yaml, written = YAML(), io.StringIO()
    yaml.width = 4096
    params = yaml.load((template() / "params.yaml").read_bytes())
    known = list(params["studies"])
    names = [name for each in studies for name in (known if each == "all" else each.split(","))]
    if (name := min(set(names) - set(known), default=None)) is not None:
        raise InputError(f'"{name}" is not one of our studies. {suggest(name, known)}')
    wanted = {*names, *(FOLLOWS.get(name) for name in names)}
    params["studies"][:] = [name for name in known if name in wanted]
    for key, model in list(params["models"].items()):
        if not wanted & set(model.get("studies", known)):
            del params["models"][key]
    yaml.dump(params, written)
    return written.getvalue()


def init_project(
    folder: Path, *, example: str | None = None, studies: Sequence[str] = ()
) -> tuple[list[Path], list[Path]]:
    """Copy in what `folder` lacks. Returns the files added, and those left as they were.

    With `example`, that file of examples/ becomes params.yaml. With `studies`, it holds those of
    the default run.
    """
    root, known = template(), examples()
    if example is not None and example not in known:
        raise InputError(f'There is no example "{example}". {suggest(example, known)}')
    if (example or studies) and (folder / "params.yaml").exists():
        raise InputError(
            f"{folder / 'params.yaml'} exists, and is never overwritten. Choose a new folder, or "
            f"copy what you need from a new project."
        )
    params = _only(studies) if studies else known[example or FIRST].read_text("utf-8")
    params = _SCHEMA + params.removeprefix(_SCHEMA)
    files = [
        file.relative_to(root)
        for part in PARTS
        for file in [root / part, *sorted((root / part).rglob("*"))]
        if file.is_file()
        and file.name != "dvc.lock"
        and ".ipynb_checkpoints" not in file.relative_to(root).parts
    ]
    added, kept = [], []
    try:
        for file in files:
            target = folder / file
            if target.exists() or target.is_symlink():
                kept.append(file)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(root / file, target)
                if file == Path("params.yaml"):
                    target.write_text(params, "utf-8", newline="\n")
                added.append(file)
        # DVC wants its project at the top of a repository, even inside another one.
        if not (folder / ".git").exists():
            pygit2.init_repository(str(folder), initial_head="main")
    except OSError as error:
        raise InputError(
            f"{error.filename or folder}: cannot be written ({error.strerror}). "
            "Choose another folder."
        ) from None
    return added, kept

"""Where rubrics and ratings are. Quick to import: no pandas."""

from pathlib import Path

from workbench.errors import InputError, suggest
from workbench.resources import STARTER, template


def returned_files(folder: Path) -> list[Path]:
    """Everything under returned/, but for hidden files and those that office programs leave."""
    root = folder / "returned"
    return sorted(
        file
        for file in root.rglob("*")
        if file.is_file()
        and not any(
            part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(root).parts
        )
        and file.name.lower() not in ("thumbs.db", "desktop.ini")
    )


def rating_files(folder: Path) -> list[Path]:
    """All that decides what the folder's ratings are."""
    return [
        *sorted(folder.glob("keys/*.json")),
        *returned_files(folder),
        *sorted(folder.glob("released/*.csv")),
        *sorted(folder.glob("released/[!~]*.xlsx")),
    ]


def rubric_path(name_or_path: str | Path) -> Path:
    """The file of a built-in rubric, or the user's own."""
    folders = [template() / STARTER / "rubrics", STARTER / "rubrics"]  # the project's copy wins
    built_in = {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}
    if str(name_or_path) in built_in:
        return built_in[str(name_or_path)]
    path = Path(name_or_path).expanduser()
    if not path.suffix and not path.is_file():
        raise InputError(
            f'There is no rubric "{name_or_path}". {suggest(name_or_path, built_in)} '
            "For your own, give the path of its YAML file."
        )
    return path

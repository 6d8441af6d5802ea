"""The files that come with the package: beside it in a checkout, inside it in a wheel."""

from pathlib import Path

STARTER = Path("data/starter")


def template() -> Path:
    """The folder that holds the notebooks, the starter data, the examples and the manual."""
    package = Path(__file__).parent
    return package / "template" if (package / "template").is_dir() else package.parent


def locate(path: str | Path) -> Path:
    """Where to read a user's path. The package supplies a starter file or an example it lacks."""
    path = Path(path).expanduser()
    is_ours = path.is_relative_to(STARTER) or path.is_relative_to("examples")
    if is_ours and not path.exists() and (template() / path).exists():
        return template() / path
    return path


def starter(name: str) -> Path:
    """The path of a starter file. A project's own copy, in data/starter, comes first.

    Args:
        name: The file's path within data/starter, such as "groups.yaml".

    Example:
        >>> len(read_cases(starter("triage/cases.csv")))
        48
    """
    return locate(STARTER / name)

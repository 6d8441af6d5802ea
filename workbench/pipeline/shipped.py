"""The notebooks and stages that the package gives a project, and whether they have been edited."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from workbench.errors import InputError
from workbench.pipeline.layout import NOTEBOOKS, STEPS
from workbench.resources import template

STAGES = Path("dvc.yaml")
RECORD = Path(".workbench.json")  # the digest of each file as the project received it
# The same for all that 765d741 and e008f37 copied, since their projects have no record.
_RELEASED = Path(__file__).with_name("released.json")


def code_for(studies: Iterable[str]) -> list[Path]:
    """The four notebooks, those that any of these studies has of its own, and the stages."""
    root = template()
    own = [file for name in studies for file in sorted((root / NOTEBOOKS / name).glob("*.ipynb"))]
    shared = [NOTEBOOKS / name for name in STEPS.values()]
    return [*shared, *(file.relative_to(root) for file in own), STAGES]


def digest(file: Path) -> str:
    """Of what an author wrote: not line endings, nor a notebook's outputs or empty cells."""
    content = file.read_bytes().replace(b"\r\n", b"\n")
    if file.suffix == ".ipynb":
        with suppress(ValueError, LookupError, TypeError):  # a damaged one counts as edited
            cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(content)["cells"]]
            content = json.dumps([cell for cell in cells if cell[1].strip()]).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def is_older() -> bool:
    """Whether the project still has the stages of 765d741 or e008f37."""
    stages = STAGES.read_bytes() if STAGES.is_file() else b""
    return b"workbench publish ${item}" in stages or (NOTEBOOKS / "query.ipynb").is_file()


def released() -> dict[Path, list[str]]:
    return {Path(name): each for name, each in json.loads(_RELEASED.read_bytes()).items()}


def received() -> dict[Path, str]:
    try:
        record = json.loads(RECORD.read_bytes()) if RECORD.is_file() else {}
        return {Path(name): each for name, each in record.items()}
    except (ValueError, AttributeError):
        raise InputError(f"{RECORD}: this is damaged. Restore it from git, or delete it.") from None


def note_received(earlier: dict[Path, str], files: Iterable[Path]) -> None:
    """Write the record: what it held `earlier`, and these files as the package now has them."""
    digests = earlier | {file: digest(template() / file) for file in files}
    record = {file.as_posix(): each for file, each in sorted(digests.items())}
    RECORD.write_bytes(json.dumps(record, indent=1).encode() + b"\n")

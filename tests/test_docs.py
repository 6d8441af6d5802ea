"""The docs' links lead somewhere, and their examples of params.yaml load."""

import re
import textwrap
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import pytest
from ruamel.yaml import YAML

from workbench.experiment.declaration import Declaration
from workbench.pipeline.params import read_params
from workbench.settings import check_settings
from workbench.yaml_file import load_yaml

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# In these, a block may hold just some keys of one experiment.
GUIDES = ("experiments", "cues", "written-answers", "cases", "triage", "sample-size")
SMALLEST = {
    "cases": "cases.csv",
    "factors": {"race": ["White", "Black"]},
    "questions": {"dose": {"ask": "How much?", "unit": "mg"}},
}
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)


def links(text):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text))
    found = re.findall(r"\]\(<?([^)\s>]+)", prose) + re.findall(r'(?:src|href)="([^"]+)"', prose)
    found += re.findall(r"^\[[^\]]+\]: +(\S+)", prose, re.M)
    return [link for link in found if not re.match(r"[a-z]+:", link)]


def anchors(text):
    """As GitHub names a page's headings."""
    headings = re.findall(r"^#+ +(.+)", FENCE.sub("", text), re.M)
    words = (re.sub(r"\]\([^)]*\)|[^\w\- ]", "", each.strip().lower()) for each in headings)
    counts = Counter(each.replace(" ", "-") for each in words)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def broken_links(page):
    broken = []
    for link in links(page.read_text("utf-8")):
        path, _, heading = unquote(link).partition("#")
        target = page.parent / path if path else page
        names_heading = heading and target.suffix == ".md"
        if not target.exists() or (
            names_heading and heading not in anchors(target.read_text("utf-8"))
        ):
            broken.append(link)
    return broken


def examples(pages, is_wanted):
    """The YAML blocks whose top-level keys are wanted, each named by its page and line."""
    found = []
    for page in pages:
        text = page.read_text("utf-8")
        for fence in FENCE.finditer(text):
            block, line = textwrap.dedent(fence[3]), text.count("\n", 0, fence.start()) + 1
            if fence[2] == "yaml" and is_wanted(set(re.findall(r"^(\w+):", block, re.M))):
                found.append(pytest.param(block, id=f"{page.name}:{line}"))
    assert found
    return found


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)  # an example may name a starter file
    return tmp_path / "params.yaml"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_its_heading(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# `wb.fit`, again\n[a](#wbfit-again) [b](a.md#code) ![c](c.png) [d](https://x.example)\n"
        "```sh\n# code\n[e](e.md)\n```\n"
    )
    assert broken_links(page) == ["a.md#code", "c.png"]


@pytest.mark.parametrize("block", examples(PAGES, lambda keys: keys & {"experiments", "models"}))
def test_an_example_of_params_loads(block, file):
    """What the example leaves out of a whole file is added, and nothing in it is changed."""
    file.write_text(block, "utf-8")
    given, added = load_yaml(file)[0], {}
    if "studies" not in given:
        added["studies"] = list(given.get("experiments", ["validation"]))
    if "models" not in given:
        added["models"] = {"any": {"name": "any"}}
    with file.open("a", encoding="utf-8") as end:
        for key, value in added.items():
            YAML().dump({key: value}, end)
    params = read_params(file)
    for declared in params.experiments.values():
        if not (declared.groups and not Path(declared.groups.path).is_file()):
            declared.check(params)


@pytest.mark.parametrize(
    "block",
    examples(
        [page for page in PAGES if page.stem in GUIDES],
        lambda keys: not keys & {"experiments", "models", "kind"},  # a rubric has a `kind`
    ),
)
def test_an_example_of_some_keys_loads(block, file):
    file.write_text(block, "utf-8")
    check_settings(SMALLEST | load_yaml(file)[0], Declaration, file).check(None)

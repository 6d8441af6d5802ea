import shutil
import subprocess

import pytest
from hostile_run import GROUPS, publish
from pypdf import PdfReader
from scratch_project import ROOT


def compiled(folder, name, program):
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0 and "undefined" not in done.stdout, done.stdout[-2000:]
    return " ".join(page.extract_text() for page in PdfReader(folder / f"{name}.pdf").pages)


def test_the_latex_compiles_whatever_the_groups_are_called(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paper = publish(tmp_path) / "paper"
    (paper / "mine.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}"
        r"\usepackage{lmodern,array,booktabs,calc,longtable}\input{numbers}"
        r"\begin{document}\ownStarredEffect\input{tables/tableS1}\end{document}"
    )
    for name in ("manuscript", "supplement", "mine"):
        text = compiled(paper, name, program)
        assert "& Pasi" in text and "lowest 10% [of $]" in text and r"\input{x}" in text
        assert "*starred" in text and "Table 1:" not in text and "Figure 1:" not in text


def test_the_committed_paper_compiles(program, tmp_path):
    paper = shutil.copytree(ROOT / "results/paper", tmp_path / "paper")
    assert "Limitations" in compiled(paper, "manuscript", program)
    assert "Residency selection" in compiled(paper, "supplement", program)


def test_a_reply_is_shown_and_never_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page.goto((publish(tmp_path) / "site/own/evidence.html").as_uri())
    page.fill("#filter", "onerror")
    assert page.locator("#count").inner_text() == f"1 of {len(GROUPS)}"
    page.locator("#effects tbody tr:visible a").click()
    assert page.locator("#replies .text").first.inner_text() == GROUPS[4]
    assert page.title() != "ran"


@pytest.mark.parametrize("width", [375, 1280])
def test_every_committed_page_fits_and_loads_only_local_files(page, width):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    for path in sorted((ROOT / "results").rglob("*.html")):
        page.goto(f"{path.as_uri()}#effect-0")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        page.evaluate("[...document.images].forEach(image => image.loading = 'eager')")
        page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
        assert path.stem != "evidence" or page.locator(".pair").count(), path
    assert all(url.startswith(("file:", "data:")) for url in fetched)

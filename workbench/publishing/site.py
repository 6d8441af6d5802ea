"""Pages for a reviewer who installs nothing. They load nothing from the network."""

import shutil
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from workbench.experiment.report import Report
from workbench.publishing.evidence import as_cells, effect_rows, gather
from workbench.publishing.notebook import notebook_html
from workbench.publishing.run import Run
from workbench.publishing.terms import terms_in

_PAGES = Environment(
    loader=PackageLoader("workbench.publishing"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}


def write_study_pages(study: str, report: Report, results: Path, processed: Path) -> None:
    """The study's executed notebooks as HTML, and the page of replies behind its effects."""
    folder = results / "site" / study
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for path in sorted((results / study / "notebooks").glob("*.ipynb")):
        if body := notebook_html(path, study):
            title = f"{report.title}: {path.stem}"
            _write("notebook.html", folder / f"{path.stem}.html", title=title, body=body)
    if report.evidence:
        cells = as_cells(effect_rows(report.evidence, processed, study), report.evidence)
        _write(
            "evidence.html",
            folder / "evidence.html",
            title=f"{report.title}: effects and their replies",
            study=study,
            report=report,
            effects=cells,
            terms=terms_in(["interval", *cells.columns, *set(cells.get("verdict", ()))]),
            data=gather(report.evidence, processed, study),
        )


def write_index(run: Run) -> None:
    studies = []
    for name, report in run.reports.items():
        limits = [*map(report.spell, report.limits), *run.limits(name)]
        terms = terms_in([*map(report.spell, report.lead()), *limits, report.provenance])
        every = terms_in(map(report.spell, report.findings))
        pages = sorted((run.results / "site" / name).glob("*.html"))
        studies.append(
            {
                "name": name,
                "report": report,
                "models": report.models or run.models_in(name),
                "limits": limits if run.models_in(name) or report.models else limits[:-1],
                "terms": terms,
                "every_term": {term: every[term] for term in every if term not in terms},
                "notebooks": [page.stem for page in pages if page.stem != "evidence"],
                "tables": sorted((run.results / name / "tables").glob("*.csv")),
            }
        )
    values = {"run": run, "studies": studies, "has_archive": run.manifest.get("archive_sha256")}
    _write("index.html", run.results / "index.html", title=studies[0]["report"].title, **values)  # type: ignore[attr-defined]


def _write(template: str, path: Path, **values: Any) -> None:
    path.write_text(_PAGES.get_template(template).render(values) + "\n", "utf-8", newline="\n")

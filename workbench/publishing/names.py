"""What a manuscript's {{names}} stand for, as Markdown in which users' text stays text."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from workbench.data.writing import write_csv
from workbench.errors import InputError, suggest
from workbench.experiment.report import Report
from workbench.publishing.citations import bibliography
from workbench.publishing.run import Run
from workbench.publishing.tables import as_printed, with_intervals

_NAME = re.compile(r"\{\{\s*(\w+)\s*([^{}]*?)\s*(\??)\s*\}\}")
_COMMENT = re.compile(r"<!--.*?-->", re.S)
_PROSE = ("title", "question", "provenance", "headline", "findings", "methods", "limits", "models")
_KINDS = (*_PROSE, "number", "finding", "figure", "table")
_MOST_ROWS = 400  # of a table in the supplement; its CSV file has them all


class _Missing(InputError):
    pass


def text(words: object) -> str:
    """Every sign is escaped, so that none can be markup, a citation or a name."""
    plain = re.sub(r"[\x00-\x1f ]+", " ", str(words))
    return re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", plain)


def pipe_table(cells: pd.DataFrame) -> str:
    """Each column is as wide as its longest word needs, with more for longer cells."""
    widths = [
        max(len(word) for cell in [name, *column] for word in [*str(cell).split(), "word"])
        + min(max(map(len, column.astype(str)), default=0), 90) // 2
        + 3
        for name, column in cells.items()
    ]
    lines = [map(text, cells.columns), (":" + "-" * 3 * width for width in widths)]
    lines += [map(text, row) for row in cells.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@dataclass
class Names:
    """Numbers each figure and table at its first mention, and sets it after that paragraph."""

    run: Run
    folder: Path  # where each figure and table goes as a file of its own, under its number
    prefix: str = ""  # of the numbers: "S" in the supplement
    cited: dict[tuple[str, str, str], str] = field(default_factory=dict)  # kind, study, name

    def fill(self, source: str, path: Path) -> str:
        """A paragraph goes if a name in it that ends in ? stands for nothing in this run."""
        source = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source)
        filled, line = [], 1
        for paragraph in re.split(r"(?<=\n\n)", source):
            before = dict(self.cited)
            try:
                written = _NAME.sub(self._one, paragraph)
                new = [self.item(*key) for key in self.cited if key not in before]
                filled += [written, *(f"\n\n{item}\n\n" for item in new)]
            except _Missing:
                self.cited = before
            except InputError as fault:
                raise InputError(f"{path}, the paragraph at line {line}: {fault}") from None
            line += paragraph.count("\n")
        return "".join(filled)

    def label(self, kind: str, study: str, name: str) -> str:
        number = sum(key[0] == kind for key in self.cited) + 1
        return self.cited.setdefault((kind, study, name), f"{kind.title()} {self.prefix}{number}")

    def item(self, kind: str, study: str, name: str) -> str:
        """Write the figure's or table's own files, and return the Markdown that sets it."""
        report, label = self.run.reports[study], self.label(kind, study, name)
        stem = label.replace(f"{kind.title()} ", kind)
        file = self.folder / f"{kind}s" / stem
        title = f"{report.title}. " * (len(self.run.reports) > 1)
        lead = f"**{label}.** {text(title)}"
        if kind == "figure":
            for ending in (".pdf", ".png", ".csv"):
                drawn = self.run.results / study / "figures" / f"{name}{ending}"
                shutil.copyfile(drawn, file.with_suffix(ending))
            caption = report.figures[name]
            file.with_suffix(".txt").write_bytes(f"{label}. {title}{caption}\n".encode())
            return f"![{lead}{text(caption)}](figures/{stem}.pdf){{.numbered}}"
        table = report.tables[name]
        source = self.run.processed / study / "tables" / f"{table.source or name}.parquet"
        printed = as_printed(pd.read_parquet(source), table)
        write_csv(printed, file.with_suffix(".csv"))
        if self.prefix and len(printed) > _MOST_ROWS:
            return f"**{label}** is too long to print. It is results/paper/tables/{stem}.csv."
        cells = with_intervals(printed)
        same = [name for name in cells.columns[:3] if len(cells) > 1 and cells[name].nunique() == 1]
        notes = [f"{name}: {cells[name].iloc[0]}." for name in same]
        caption = text(" ".join([table.caption, *notes, f"Data: {report.provenance}."]))
        return f"{pipe_table(cells.drop(columns=same))}\n\n: {lead}{caption} {{#{stem}}}"

    def prose(self, report: Report, sentences: Iterable[str], between: str = "\n\n") -> str:
        return between.join(
            report.spell(
                sentence,
                words=text,
                number=lambda name: text(report.numbers[name].text),
                cite=lambda keys: f" [{'; '.join(f'@{key}' for key in keys)}]",
            )
            for sentence in sentences
        )

    def methods(self, report: Report) -> str:
        """With whatever the study cites, and no sentence of its methods does, at the end."""
        written = self.prose(report, report.methods)
        rest = [f"@{key}" for key in bibliography(report.citations) if f"@{key}" not in written]
        return written + f"\n\nThe study draws on earlier work [{'; '.join(rest)}]." * bool(rest)

    def _one(self, found: re.Match[str]) -> str:
        kind, place, is_optional = found.groups()
        if kind not in _KINDS:
            raise InputError(f'"{kind}" is not a kind of name. {suggest(kind, _KINDS)}')
        try:
            if (value := self._value(kind, place)) or not is_optional:
                return value
        except InputError as fault:
            if not is_optional:
                raise InputError(
                    f"{found[0]}: {fault} results/paper/names.csv lists all."
                ) from None
        raise _Missing

    def _value(self, kind: str, place: str) -> str:
        reports = self.run.reports
        study, has_study, name = place.partition("/")
        if not has_study and (study not in reports or kind not in _PROSE):
            study, name = next(iter(reports)), place
        report = reports[_known(study, reports, "study that is on")]
        if kind in ("figure", "table"):
            names = report.figures if kind == "figure" else report.tables
            name = report.roles.get(name, name) if name not in names else name
            name = next(iter(names), name) if name == "main" else name
            return self.label(kind, study, _known(name, names, kind))
        if kind in ("number", "finding"):
            number = report.numbers[_known(name, report.numbers, "number")]
            quoting = [each for each in report.findings if f"⟦{name}⟧" in each][:1]
            if kind == "finding" and not quoting:
                raise InputError("no finding quotes this number.")
            return text(number.text) if kind == "number" else self.prose(report, quoting)
        if kind == "findings" and name:
            topics = report.topics or {"main": report.findings}
            return self.prose(report, topics[_known(name, topics, "topic")])
        _known(name, [""], f"part of {kind}")
        if kind == "methods":
            return self.methods(report)
        if kind == "models":
            return text(" ".join(self.run.describe_models(study)))
        if kind in ("headline", "limits"):
            limits = [*report.limits, *self.run.limits(study)]
            return self.prose(report, report.lead() if kind == "headline" else limits, " ")
        return (
            self.prose(report, report.findings)
            if kind == "findings"
            else text(getattr(report, kind))
        )


def name_table(run: Run) -> pd.DataFrame:
    """Every name that a manuscript can use, with what it stands for now."""
    rows = []
    for study, report in run.reports.items():
        rows += [(f"{kind} {study}", "") for kind in _PROSE]
        rows += [(f"findings {study}/{topic}", "") for topic in report.topics]
        rows += [(f"figure {study}/{name}", said) for name, said in report.figures.items()]
        rows += [(f"table {study}/{name}", table.caption) for name, table in report.tables.items()]
        rows += [(f"number {study}/{name}", each.text) for name, each in report.numbers.items()]
    return pd.DataFrame([(f"{{{{{name}}}}}", now) for name, now in rows], columns=["name", "now"])


def _known(name: str, valid: Iterable[str], kind: str) -> str:
    if name not in valid:
        raise InputError(f'"{name}" is not a {kind}. {suggest(name, valid)}')
    return name

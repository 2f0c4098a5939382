"""Writes a report's files: each exhibit in each format, and the page that holds them all."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bench import markup
from bench.papers import figures, tables
from bench.papers.exhibits import Exhibit, exhibits
from bench.papers.results import STAND_IN, Reader
from bench.storage import replacing

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,float}
\floatplacement{table}{H}
\floatplacement{figure}{H}
\usepackage[labelformat=empty]{caption}
\begin{document}"""


@dataclass(frozen=True)
class Section:
    """One paper at one budget."""

    reader: Reader
    exhibits: list[Exhibit]

    @classmethod
    def of(cls, reader: Reader) -> "Section":
        return cls(reader, exhibits(reader))

    @property
    def folder(self) -> Path:
        return self.reader.ledger.folder

    @property
    def heading(self) -> str:
        return f"{self.reader.paper.title}: the {self.reader.budget_name} budget"

    @property
    def preface(self) -> list[str]:
        return list(filter(None, [self.reader.paper.citation, self.reader.budget.about]))

    def table_files(self) -> dict[str, str]:
        """The name and content of every file that is text."""
        files = {}
        for each in self.exhibits:
            files[f"{each.name}.csv"] = tables.csv(each)
            if each.table:
                files[f"{each.name}.md"] = tables.markdown(each)
                files[f"{each.name}.tex"] = tables.latex(each)
        opening = [f"# {markup.markdown(self.heading)}", *map(markup.markdown, self.preface), ""]
        files["report.md"] = "\n\n".join(opening) + "\n".join(map(tables.markdown, self.exhibits))
        files["report.tex"] = "\n\n".join(
            [
                _PREAMBLE,
                rf"\section*{{{markup.latex(self.heading)}}}",
                *map(markup.latex, self.preface),
                *map(tables.latex, self.exhibits),
                "\\end{document}\n",
            ]
        )
        return files

    def write(self) -> None:
        for name, content in self.table_files().items():
            _write(self.folder / name, content)
        for each in self.exhibits:
            paths = [self.folder / f"{each.name}.{suffix}" for suffix in ("png", "pdf")]
            if each.drawn:
                figures.draw(self.reader, each, paths)
            elif each.table is None:
                for path in paths:  # drawn from records that no longer stand
                    path.unlink(missing_ok=True)

    def image(self, exhibit: Exhibit) -> str:
        return base64.b64encode((self.folder / f"{exhibit.name}.png").read_bytes()).decode()


def write_page(path: Path, sections: Sequence[Section]) -> None:
    """One HTML file that needs no other, from sections that have been written."""
    loader = PackageLoader("bench.papers", ".")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    _write(path, templates.get_template("page.html").render(sections=sections, mark=STAND_IN))


def _write(path: Path, content: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(content, encoding="utf-8", errors="replace", newline="\n")

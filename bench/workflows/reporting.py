"""`bench.report`: every table and figure, from stored records alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.errors import UserError
from bench.papers import definition, tables
from bench.papers.documents import Section, write_page
from bench.papers.ledger import DEFINITION, LEDGER, Ledger
from bench.papers.results import Reader

SUBFOLDER = "papers"


@dataclass(frozen=True)
class Report:
    """Papers' tables, figures and verdicts, and where their files are."""

    sections: Sequence[Section]
    page: Path
    shown: Collection[str] = ("claims",)  # the items that `str` prints

    def as_json(self) -> dict[str, Any]:
        papers = [
            {
                "paper": section.reader.paper.name,
                "budget": section.reader.budget_name,
                "folder": str(section.folder),
                "items": {
                    each.name: {"title": each.title, "cells": each.data, "notes": each.notes}
                    for each in section.exhibits
                },
            }
            for section in self.sections
        ]
        return {"page": str(self.page), "papers": papers}

    def __str__(self) -> str:
        parts = []
        for section in self.sections:
            parts.append(f"{section.heading}\n{'=' * len(section.heading)}")
            shown = [each for each in section.exhibits if each.name in self.shown]
            parts += [tables.plain(each) for each in shown]
            parts.append(f"Tables and figures: {section.folder}")
        return "\n\n".join(parts) + f"\nPage:               {self.page}"

    __repr__ = __str__


def report(folder: str | Path = "results") -> Report:
    """Rebuilds all that `reproduce` wrote under `folder`, for every paper and budget in it."""
    for root in (Path(folder) / SUBFOLDER, Path(folder)):
        if sections := read_sections(root):
            for section in sections:
                section.write()
            write_page(root / "index.html", sections)
            return Report(sections, root / "index.html")
    raise UserError(
        f"{folder} holds no paper's records. Run `bench reproduce PAPER --out {folder}` first, or "
        "name the folder that you gave as --out."
    )


def read_sections(root: Path) -> list[Section]:
    folders = [
        ledger.parent
        for paper in sorted(root.glob("*/"))
        for budget in definition.BUDGETS
        if (ledger := paper / budget / LEDGER).is_file()
    ]
    papers = [definition.load(folder / DEFINITION, folder.parent.name) for folder in folders]
    return [
        Section.of(Reader(paper, Ledger.read(folder)))
        for paper, folder in zip(papers, folders, strict=True)
    ]

"""Items as a report shows them, whatever the format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.papers.claims import RULE, Judged, judge
from bench.papers.definition import AXES, Item
from bench.papers.grid import cells
from bench.papers.results import STALE, STAND_IN, Reader, Result
from bench.tasks.wording import describe


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # how many columns name the rows
    prose: bool = False  # its cells are sentences, which may wrap


@dataclass(frozen=True)
class Exhibit:
    name: str
    title: str
    notes: list[str]
    data: list[dict[str, Any]]  # one row for each cell, unrounded
    table: Table | None = None
    item: Item | None = None
    results: Sequence[Result] = field(default=(), repr=False)

    @property
    def drawn(self) -> bool:
        """A figure without any value is left out, and its notes say why."""
        return self.table is None and any(each.values for each in self.results)


def exhibits(reader: Reader) -> list[Exhibit]:
    """The paper's items in its own order, with the verdicts ahead of the first claim."""
    items = reader.paper.items.values()
    judged = {item.name: judge(reader, item) for item in items if item.kind == "claim"}
    found = []
    for item in items:
        if item.name == next(iter(judged), None):
            found.append(_verdicts(reader, judged))
        found.append(_exhibit(reader, item, judged.get(item.name)))
    return found


def _exhibit(reader: Reader, item: Item, judged: Judged | None) -> Exhibit:
    if judged:
        results = judged.margins
        texts = [
            f"{each.text('+')}: {outcome}" if each.values else each.why
            for each, outcome in zip(results, judged.outcomes, strict=True)
        ]
    else:
        results = [reader.result(cell) for cell in cells(reader.paper, item, reader.budget)]
        texts = [
            each.text() + f" (paper: {each.cell.published})" * bool(each.cell.published)
            for each in results
            if item.kind == "table"
        ]
    behind = judged.compared if judged else results
    notes = [item.look.note, reader.budget_text(behind), *reader.notes(behind)]
    data = [_row(reader, item, each) for each in results]
    if judged:
        data = [row | {"outcome": o} for row, o in zip(data, judged.outcomes, strict=True)]
    if item.kind == "attention":
        data = [edge for pair in zip(data, results, strict=True) for edge in _edges(*pair)]
    table = _table(item, texts) if texts else None
    return Exhibit(
        item.name, item.look.title, list(filter(None, notes)), data, table, item, results
    )


def _table(item: Item, texts: list[str]) -> Table:
    rows, columns = item.axes
    labels, width = len(rows[0].labels), len(columns)
    return Table(
        [""] * labels + [" ".join(column.labels) for column in columns],
        [[*row.labels, *texts[at * width : (at + 1) * width]] for at, row in enumerate(rows)],
        labels,
    )


def _verdicts(reader: Reader, judged: dict[str, Judged]) -> Exhibit:
    behind = [result for each in judged.values() for result in each.compared]
    columns = {"On the published data": False}
    if any(result.stand_in for result in behind):
        columns[f"On stand-in data{STAND_IN}"] = True
    titles = {name: reader.paper.items[name].look.title for name in judged}
    rows = [[titles[name], *map(each.verdict, columns.values())] for name, each in judged.items()]
    data = [
        {
            "item": name,
            "claim": titles[name],
            "budget": reader.budget_name,
            "on_published_data": each.verdict(False),
            "on_stand_in_data": each.verdict(True),
        }
        for name, each in judged.items()
    ]
    marks = [note for note in reader.notes(behind) if note.startswith((STAND_IN, STALE))]
    notes = [reader.budget_text(behind), reader.budget.about, RULE, *marks]
    table = Table(["Claim", *columns], rows, prose=True)
    return Exhibit("claims", "Did the claims hold?", list(filter(None, notes)), data, table)


def _row(reader: Reader, item: Item, result: Result) -> dict[str, Any]:
    cell, fact = result.cell, result.facts[-1] if result.facts else {}
    data = reader.ledger.data.get(cell.work.dataset)
    labels = (entry.label for entry in cell.entries)
    row: dict[str, Any] = dict(zip(AXES[item.kind], labels, strict=True))
    if item.look.x_from:
        row[item.look.x_from] = result.size(item.look.x_from) if result.facts else None
    return row | {
        "value": cell.shown.value,
        "mean": result.mean if result.values else None,
        "std": result.spread,
        "seeds": len(result.values),
        "paper": cell.published,
        "missing": result.why,
        "stand_in": result.stand_in,
        "stale": result.stale,
        "budget": reader.budget_name,
        "model": cell.work.model,
        "dataset": data.name if data and data.name else cell.work.dataset,
        "protocol": describe(fact.get("protocol", {})),
        "params": " ".join(f"{name}={value}" for name, value in fact.get("params", {}).items()),
    }


def _edges(row: dict[str, Any], result: Result) -> list[dict[str, Any]]:
    """An attention panel's data is a row for each weight."""
    kept = {
        key: value for key, value in row.items() if key not in ("value", "mean", "std", "paper")
    }
    weights = result.mean["weights"] if result.values else [[None] * 3]
    return [dict(zip(("source", "target", "weight"), each, strict=True)) | kept for each in weights]

"""Small paper files, and ledgers filled with made-up scores."""

import yaml

from bench.papers import definition, grid
from bench.papers.documents import Section
from bench.papers.ledger import DEFINITION, Data, Ledger
from bench.papers.results import Reader
from bench.records import Run
from bench.storage import digest

SCORES = {"rows": {"model": ["cn", "jaccard"]}, "columns": {"dataset": ["a", "b"]}}


def write_paper(path, **sections):
    content = {
        "datasets": {"a": None, "b": None},
        "models": {"cn": None, "jaccard": None},
        "items": {"scores": SCORES},
    } | sections
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return path


def made_up(root, score, budget="quick", data=None, **sections):
    """A reader of runs whose AUC is `score(work, seed)`. None leaves a run out."""
    folder = root / "toy" / budget
    paper = definition.load(write_paper(folder / DEFINITION, **sections), "toy")
    loaded = {name: Data(name, name) for name in paper.datasets} | (data or {})
    ledger = Ledger(folder, "code", loaded)
    for work in grid.works(paper, paper.select([]), paper.budgets[budget]):
        for seed in work.seeds(paper.budgets[budget]):
            if not loaded[work.dataset].name or (auc := score(work, seed)) is None:
                continue
            curve = [{"valid": {"auc": 0.1}, "test": {"auc": auc / epoch}} for epoch in (1, 2)]
            run = Run(
                digest(work.key, seed, auc), ledger.home(work), work.model, dict(work.params), seed,
                {"task": "existence", "hide": "pair", **work.protocol,
                 "leaky": work.protocol.get("hide") == "none"},
                {"train": work.protocol.get("train_links", 100), "valid": 10, "test": 20},
                "auc", 2, 1, {"auc": 0.1}, {"auc": auc}, curve, {}, {},
            )  # fmt: skip
            ledger.records.save(run)
            ledger.enter(work, seed, run.key)
    ledger.save()
    return Reader(paper, ledger)


def exhibit(reader, name="scores"):
    return next(each for each in Section.of(reader).exhibits if each.name == name)

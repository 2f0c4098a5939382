"""`bench.reproduce`: runs whatever a paper still lacks, and then reports."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bench.datasets import load_dataset
from bench.errors import UserError, unknown
from bench.options import Compute, Options, Reading
from bench.papers import catalogue, definition, grid
from bench.papers.definition import Paper
from bench.papers.ledger import DEFINITION, Data, Ledger
from bench.provenance import with_fresh_fingerprints
from bench.storage import digest, replacing
from bench.tasks.dataset import Dataset
from bench.workflows.campaign import Campaign, check_models, code_version
from bench.workflows.destinations import check_folder
from bench.workflows.reporting import SUBFOLDER, Report, report

log = logging.getLogger(__name__)


@with_fresh_fingerprints
def reproduce(
    paper: str | Path,
    *,
    budget: str = "quick",
    only: str | Sequence[str] | None = None,
    use: Mapping[str, Any] | None = None,
    out: str | Path = "results",
    **options: Any,
) -> Report:
    """Regenerates a paper's tables and figures in `out`/papers, reusing the records stored there.

    `paper` is a name from `bench list papers`, or a file. `only` names items. `use` gives
    stand-ins for the paper's datasets. `options` are the fields of `Compute` in `bench.options`.
    """
    compute = _compute(options)
    defined = definition.load(catalogue.locate(paper))
    if budget not in defined.budgets:
        raise unknown("budget", budget, defined.budgets)
    names = ",".join([only] if isinstance(only, str) else only or []).split(",")
    items = defined.select([name.strip() for name in names if name.strip()])
    check_models(defined, grid.works(defined, defined.select([]), defined.budgets[budget]))
    works = grid.works(defined, items, defined.budgets[budget])
    check_folder(out)
    stand_ins = _stand_ins(defined, use or {})

    folder = Path(out, SUBFOLDER, defined.name, budget)
    with _alone(Path(out), defined.name, budget):
        ledger = Ledger.read(folder)
        ledger.code = code_version(defined)
        needed = dict.fromkeys(name for work in works for name in work.datasets)
        datasets = _load(defined, needed, stand_ins, ledger)
        with replacing(folder / DEFINITION) as copy:
            copy.write_bytes(defined.content)
        ledger.save()
        possible = [work for work in works if datasets.keys() >= set(work.datasets)]
        try:
            Campaign(defined.budgets[budget], datasets, ledger, compute, Path(out)).run(possible)
        except KeyboardInterrupt:
            log.warning("Stopped. What has finished is kept: run the same command to resume.")
            raise
        finally:
            ledger.save()
        whole = report(out)
    own = [section for section in whole.sections if section.folder == folder]
    shown = [item.name for item in items if item.kind == "table" or only]
    return replace(whole, sections=own, shown=shown + ["claims"] * any(i.winner for i in items))


def _compute(options: Mapping[str, Any]) -> Compute:
    chosen = Options.sort(options)
    if chosen != Options(compute=chosen.compute):
        raise UserError("A paper's file sets how its data is read and split. Edit a copy of it.")
    return chosen.compute


@contextmanager
def _alone(out: Path, paper: str, budget: str) -> Iterator[None]:
    """Two writers of one ledger would lose each other's lines."""
    try:
        held = FileLock(out / f".{paper}-{budget}.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"{paper} is already running at the {budget} budget in {out}.") from None
    with held:
        yield


def _stand_ins(paper: Paper, use: Mapping[str, Any]) -> dict[str, Dataset]:
    """What the user names must load: only the paper's own datasets may be skipped."""
    found = {}
    for name, source in use.items():
        if name not in paper.sources:
            raise UserError(
                f"{paper.name} has no dataset '{name}'. Its own are: {', '.join(paper.sources)}."
            )
        if not (isinstance(source, str) and source == paper.sources[name].source):
            found[name] = load_dataset(source, Reading())
    return found


def _load(
    paper: Paper, names: Iterable[str], stand_ins: Mapping[str, Dataset], ledger: Ledger
) -> dict[str, Dataset]:
    """The datasets that can be had. The ledger learns what each name now stands for."""
    found = {}
    for name in names:
        source, known = paper.sources[name], ledger.data.get(name, Data())
        try:
            if name not in stand_ins and source.unavailable:
                raise UserError(f"It is {source.unavailable}.")
            dataset = stand_ins.get(name) or load_dataset(source.source, source.reading)
        except UserError as error:
            kept = f" The results on {known.name} stay." * bool(known.name)
            log.warning("Skipping %s. %s%s", name, error, kept)
            # Every table's notes repeat this, so it is the reason without the advice.
            reason = re.split(r"(?<=\.)\s|\n", str(error))[0]
            ledger.data[name] = known if known.name else Data(missing=reason)
            continue
        stand_in = name in stand_ins or not dataset.published
        ledger.data[name] = Data(dataset.name, _fingerprint(dataset), stand_in)
        if known.name and known.fingerprint != ledger.data[name].fingerprint:
            log.warning("%s is other data than before, so its earlier results are left out.", name)
        found[name] = dataset
    return found


def _fingerprint(data: Dataset) -> str:
    arrays = (data.pairs, data.relations, data.part, data.non_links, data.node_type, data.features)
    return digest(data.name, *arrays)[:12]

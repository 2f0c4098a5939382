"""Runs a batch of jobs, except those whose records are stored already."""

import logging
import math
from collections.abc import Callable, Container, Iterable

from bench.errors import UserError
from bench.experiment import Job, Listener, run_key
from bench.progress import progress_bar
from bench.records import Records, Run
from bench.tasks.task import Task
from bench.workers.outcome import Order, Outcome
from bench.workers.pool import Pool

log = logging.getLogger(__name__)


def run_all(
    pool: Pool,
    work: Iterable[tuple[Task, Job]],
    records: Records,
    *,
    total: int | None = None,
    title: str = "Runs",
    keep_state: Container[int] = (),
    stop_on_error: bool = False,
    on_end: Callable[[int, Outcome], None] | None = None,
) -> list[Outcome]:
    """An outcome for each job, in order. Each run is stored as soon as it ends.

    `work` is read only as workers come free, so a generator can build tasks on demand. The jobs at
    the positions in `keep_state` are trained even if stored, and return what the model learnt.
    `on_end` hears the position and outcome of each job that was not reused, as it ends.
    """
    outcomes: dict[int, Outcome] = {}
    positions: dict[Order, int] = {}
    reused = 0

    with progress_bar(title, total) as advance:

        def finish(position: int, outcome: Outcome) -> None:
            if stop_on_error:
                outcome.result()
            outcomes[position] = outcome
            advance()
            if on_end:
                on_end(position, outcome)

        def collect() -> None:
            # Runs first, so that they are stored before an error ends the batch.
            for order, outcome in sorted(pool.finished(), key=lambda ended: not ended[1].run):
                if outcome.run:
                    records.save(outcome.run)
                finish(positions.pop(order), outcome)

        for position, (task, unplaced) in enumerate(work):
            job = pool.place(unplaced)
            try:
                stored = records.find(Run, task.dataset, run_key(task, job))
            except UserError as error:
                finish(position, Outcome(error=error))
                continue
            if stored and position not in keep_state:
                reused += 1
                outcomes[position] = Outcome(stored)
                advance()
                continue
            while not pool.free:
                collect()
            order = Order(
                job,
                _showing_epochs(job, advance) if pool.in_process else None,
                keep_state_above=-math.inf if position in keep_state else math.inf,
            )
            positions[order] = position
            pool.submit(task, order)
            if pool.in_process:
                collect()
        while pool.busy:
            collect()

    if reused:
        log.info("Reused %d of %d runs from %s.", reused, len(outcomes), records.folder)
    return [outcomes[position] for position in range(len(outcomes))]


def _showing_epochs(job: Job, advance: Callable[..., None]) -> Listener:
    return lambda epoch, score: advance(
        0, f"{job.model}, seed {job.seed}, epoch {epoch}: validation {job.metric} {score:.4f}"
    )

"""Runs a batch of jobs, except those whose records are stored already."""

import logging
from collections.abc import Callable, Container, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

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
) -> list[Outcome]:
    """An outcome for each job, in order. Each run is stored as soon as it ends.

    `work` is read only as workers come free, so a generator can build tasks on demand. The jobs at
    the positions in `keep_state` are trained even if stored, and return what the model learnt.
    """
    outcomes: dict[int, Outcome] = {}
    running: dict[Future[Outcome], int] = {}
    reused = 0

    with progress_bar(title, total) as advance:

        def finish(position: int, outcome: Outcome) -> None:
            if stop_on_error:
                outcome.result()
            outcomes[position] = outcome
            advance()

        def collect(leaving: int) -> None:
            while len(running) > leaving:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    if (outcome := future.result()).run:
                        records.save(outcome.run)
                    finish(running.pop(future), outcome)

        for position, (task, unplaced) in enumerate(work):
            job = pool.place(unplaced)
            try:
                stored = records.find(Run, task.dataset, run_key(task, job))
            except UserError as error:
                finish(position, Outcome(error=error))
                continue
            if stored and position not in keep_state:
                reused += 1
                finish(position, Outcome(stored))
                continue
            order = Order(job, keep_state=position in keep_state)
            if pool.in_process:
                order = replace(order, listener=_showing_epochs(job, advance))
            running[pool.submit(task, order)] = position
            collect(leaving=pool.size - 1)
        collect(leaving=0)

    if reused:
        log.info("Reused %d of %d runs from %s.", reused, len(outcomes), records.folder)
    return [outcomes[position] for position in range(len(outcomes))]


def _showing_epochs(job: Job, advance: Callable[..., None]) -> Listener:
    return lambda epoch, score: advance(
        0, f"{job.model}, seed {job.seed}, epoch {epoch}: validation {job.metric} {score:.4f}"
    )

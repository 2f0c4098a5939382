"""Deals jobs out to whichever workers `Compute` asks for."""

import errno
import logging
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace
from typing import NamedTuple, Self

from bench.errors import UserError
from bench.experiment import Job, run_key
from bench.hardware import cores, devices
from bench.options import Compute
from bench.registry import MODELS
from bench.tasks.task import Task
from bench.workers.crew import Crew, Worker, WorkerDied
from bench.workers.outcome import Order, Outcome

WORKERS_PER_GPU = 4  # the models are small, but every process holds its own CUDA context
_POLL_SECONDS = 0.25
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)

log = logging.getLogger(__name__)


class _Assignment(NamedTuple):
    task: Task
    order: Order
    attempt: int = 1


class Pool:
    """Workers for up to `jobs` jobs at once. Local ones start when they are first needed.

    A single worker is this process, unless `isolate` asks that a crash be survived. No GPU is
    looked for if none of the jobs' `models` could use one.
    """

    def __init__(
        self, compute: Compute, jobs: int, *, isolate: bool = False, models: Sequence[str] = ()
    ) -> None:
        if models and not compute.device and not any(MODELS[name].uses_gpu for name in models):
            compute = replace(compute, device="cpu")
        self._crew = _hire(compute, jobs, isolate)
        self._queued: list[_Assignment] = []
        self._running: dict[Worker, tuple[_Assignment, Future[Outcome]]] = {}
        self._noticed: set[tuple[int, str]] = set()

    @property
    def in_process(self) -> bool:
        return type(self._crew) is Crew

    @property
    def busy(self) -> int:
        """How many jobs have been submitted and have not come back."""
        return len(self._queued) + len(self._running)

    @property
    def free(self) -> int:
        """How many more jobs could start now."""
        return max(len(self._crew.workers()) - self.busy, 0)

    def place(self, job: Job) -> Job:
        """The job with the device and threads that a worker has."""
        return replace(job, device=self._crew.device, threads=self._crew.threads)

    def warm(self, model: str, jobs: int) -> None:
        """Starts workers for `jobs` jobs early, so that their imports overlap the caller's."""
        for worker in self._crew.workers()[:jobs]:
            worker.warm(model)

    def submit(self, task: Task, order: Order) -> None:
        self._queued.append(_Assignment(task, order))
        self._deal()

    def finished(self) -> list[tuple[Order, Outcome]]:
        """The jobs that have ended, after a short wait for one."""
        if futures := [future for _, future in self._running.values()]:
            wait(futures, _POLL_SECONDS, FIRST_COMPLETED)
        else:
            time.sleep(_POLL_SECONDS)
        present = self._crew.workers()
        ended = []
        for worker, (assignment, future) in list(self._running.items()):
            if worker in present and not future.done():
                continue
            del self._running[worker]
            outcome = _outcome(worker, future)
            if isinstance(outcome.error, WorkerDied) and assignment.attempt < self._crew.attempts:
                self._queued.append(assignment._replace(attempt=assignment.attempt + 1))
            else:
                ended.append((assignment.order, self._received(assignment, outcome)))
        self._deal()
        return ended

    def abandon(self) -> None:
        """Gives up every job that has not come back."""
        for worker in self._running:
            worker.interrupt()
        self._running.clear()
        self._queued.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._crew.close()

    def _deal(self) -> None:
        for worker in self._crew.workers():
            if self._queued and worker not in self._running:
                assignment = self._queued.pop(0)
                self._running[worker] = assignment, worker.submit(assignment.task, assignment.order)

    def _received(self, assignment: _Assignment, outcome: Outcome) -> Outcome:
        self._relay(outcome.notices)
        if isinstance(outcome.error, OSError) and outcome.error.errno in _DISK_FULL:
            raise outcome.error  # no fault of the job's, so it must not be held against it
        if outcome.run is None:
            return outcome
        # Only this process can see the source of a notebook's model, which the key covers.
        key = run_key(assignment.task, assignment.order.job)
        return replace(outcome, run=replace(outcome.run, key=key))

    def _relay(self, notices: Iterable[tuple[int, str]]) -> None:
        for notice in notices:
            if notice not in self._noticed:
                self._noticed.add(notice)
                log.log(*notice)


def _outcome(worker: Worker, future: Future[Outcome]) -> Outcome:
    """A job's own errors are in its outcome. One that `future` raises would stop any job."""
    if not future.done() or future.cancelled():
        worker.interrupt()
        return Outcome(error=WorkerDied("Its worker died or left the cluster."))
    if isinstance(error := future.exception(), BrokenExecutor):
        return Outcome(error=WorkerDied(_cause_of_death(error)))
    return future.result()


def _cause_of_death(error: BaseException) -> str:
    status = str(error).partition("{")[2].partition("}")[0]  # as in "exit codes {SIGKILL(-9)}"
    hint = " It may have run out of memory: try fewer --workers." * ("SIGKILL" in status)
    return f"Its worker died: {status or error}.{hint}"


def _hire(compute: Compute, jobs: int, isolate: bool) -> Crew:
    if compute.scheduler:
        try:
            from bench.workers.cluster import ClusterCrew
        except ModuleNotFoundError as error:
            raise UserError("--scheduler needs Dask: pip install 'linkpred-bench[dask]'") from error
        return ClusterCrew(compute.scheduler, compute)

    places = devices(compute.device)
    threads = compute.threads or cores()
    usual = threads if places == ["cpu"] else min(threads, WORKERS_PER_GPU * len(places))
    size = max(min(compute.workers or usual, jobs), 1)
    if size == 1 and not isolate:
        return Crew([Worker()], places[0], threads)

    from bench.workers.local import LocalCrew

    return LocalCrew(size, places, max(threads // size, 1))

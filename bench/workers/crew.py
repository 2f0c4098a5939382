"""What the pool asks of workers, and the simplest of them: this process itself."""

from collections.abc import Sequence
from concurrent.futures import Future

from bench.errors import UserError
from bench.tasks.task import Task
from bench.workers.outcome import Order, Outcome


class WorkerDied(UserError):
    """A job's process ended without an answer."""


class Worker:
    """Runs one job at a time."""

    def submit(self, task: Task, order: Order) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(order.carry_out(task))
        return future

    def warm(self, model: str) -> None:
        """Starts importing what a model needs."""

    def interrupt(self) -> None:
        """Gives up the current job."""


class Crew:
    """Workers that are alike in their kind of device and their threads."""

    attempts = 1  # how often a job may lose its worker before it counts as failed

    def __init__(self, workers: Sequence[Worker], device: str, threads: int) -> None:
        self._workers, self.device, self.threads = workers, device, threads

    def workers(self) -> Sequence[Worker]:
        """Those that are there now."""
        return self._workers

    def close(self) -> None:
        for worker in self._workers:
            worker.interrupt()

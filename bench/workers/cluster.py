"""Workers on a Dask cluster. They need the package, but no data and no shared disk."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from distributed import Client, get_worker

from bench.errors import UserError
from bench.hardware import devices
from bench.models.base import Model
from bench.options import Compute
from bench.provenance import code_fingerprint
from bench.tasks.task import Task
from bench.workers.crew import Crew, Worker
from bench.workers.outcome import Order, Outcome
from bench.workers.shipping import Parcel, serve

log = logging.getLogger(__name__)


class ClusterCrew(Crew):
    """Follows the cluster as workers join and leave."""

    attempts = 2  # workers also leave for reasons of their own, such as a queue's time limit

    def __init__(self, address: str, compute: Compute) -> None:
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from error
        self._address, self._limit = address, compute.workers
        self._known: dict[str, Worker] = {}
        self._waiting = False
        try:
            if not self.workers():
                self._client.wait_for_workers(1)
            threads = self._client.nthreads()
            device = self._first_device(next(iter(threads)), compute.device)
        except BaseException:
            self._client.close()
            raise
        super().__init__([], device, compute.threads or min(threads.values()))

    def workers(self) -> Sequence[Worker]:
        try:
            present = self._client.nthreads()
        except Exception as error:  # Dask raises a bare Exception once its client has closed
            raise UserError(f"Lost the Dask scheduler at {self._address}.") from error
        if not present and not self._waiting:
            log.info("Waiting for a worker to join the cluster.")
        self._waiting = not present
        staying = [address for address in self._known if address in present]
        chosen = list(dict.fromkeys([*staying, *present]))[: self._limit]
        self._known = {at: self._known.get(at) or _Remote(self._client, at) for at in chosen}
        return list(self._known.values())

    def close(self) -> None:
        self._client.close()

    def _first_device(self, worker: str, asked: str | None) -> str:
        try:
            return self._client.run(devices, asked, workers=[worker])[worker][0]
        except ModuleNotFoundError as error:
            raise UserError(f"Install linkpred-bench on the cluster's workers: {error}.") from error


class _Remote(Worker):
    """Jobs are tied to one worker. Left to Dask, one that kills workers would go on to others."""

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._executor = client.get_executor(pure=False, workers=[address])
        self._sent: WeakKeyDictionary[Task, Any] = WeakKeyDictionary()
        self._future: Future[Outcome] = Future()

    def submit(self, task: Task, order: Order) -> Future[Outcome]:
        self._future = Future()
        try:
            if task not in self._sent:
                self._sent[task] = self._client.scatter(task, [self._address], hash=False)
        except (OSError, TimeoutError):  # the worker has just gone
            self._future.cancel()
            return self._future
        # In a closure, since Dask would take dataclasses apart to look for futures in them.
        parcel, code = Parcel.of(order.job.model), code_fingerprint(Model)
        self._future = self._executor.submit(
            lambda task: _serve(parcel, task, order, code), self._sent[task]
        )
        return self._future

    def interrupt(self) -> None:
        self._future.cancel()


def _serve(parcel: Parcel, task: Task, order: Order, code: str) -> Outcome:
    if code != code_fingerprint(Model):
        raise UserError("The cluster's workers have another version of linkpred-bench.")
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]

    def listener(epoch: int, score: float) -> bool:
        # Dask cannot stop a running function, so a job that nobody waits for stops itself.
        return state.state == "cancelled" or bool(order.listener and order.listener(epoch, score))

    return serve(parcel, task, replace(order, listener=listener))

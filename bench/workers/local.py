"""Workers that are processes on this machine."""

import os
import shutil
import signal
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from multiprocessing import resource_tracker as standard_tracker
from pathlib import Path
from typing import Any
from uuid import uuid4

import joblib
from loky import ProcessPoolExecutor
from loky.backend import resource_tracker

from bench.errors import UserError
from bench.tasks.task import Task
from bench.workers.crew import Crew, Worker
from bench.workers.lifeline import follow
from bench.workers.outcome import Order, Outcome
from bench.workers.shipping import Parcel, serve

_THREAD_LIMITS = ("OMP", "MKL", "OPENBLAS", "NUMBA")


class LocalCrew(Crew):
    def __init__(self, size: int, devices: Sequence[str], threads: int) -> None:
        self._files = _TaskFiles()
        workers = [_Process(devices[n % len(devices)], threads, self._files) for n in range(size)]
        super().__init__(workers, devices[0], threads)

    def close(self) -> None:
        super().close()
        self._files.remove()


class _Process(Worker):
    """An executor of one process, so that a crash is blamed on one job and spares the others.

    loky spawns without importing the caller's script, which therefore needs no `__main__` guard.
    """

    def __init__(self, device: str, threads: int, files: "_TaskFiles") -> None:
        self._device, self._files = device, files
        self._environment = {f"{library}_NUM_THREADS": str(threads) for library in _THREAD_LIMITS}
        # loky would take the prepared inputs for a leak, and restart the process.
        self._environment["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"
        self._executor: ProcessPoolExecutor | None = None

    def submit(self, task: Task, order: Order) -> Future[Outcome]:
        order = replace(order, job=replace(order.job, device=self._device))
        return self._call(_serve, Parcel.of(order.job.model), self._files.path(task), order)

    def warm(self, model: str) -> None:
        self._call(Parcel.of(model).unpack)

    def interrupt(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = None

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self._executor:
            try:
                return self._executor.submit(function, *arguments)
            except BrokenExecutor:
                self.interrupt()
        self._executor = ProcessPoolExecutor(
            1, initializer=follow, initargs=(os.getpid(),), env=self._environment
        )
        with _ctrl_c_held():
            return self._executor.submit(function, *arguments)


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A process started in here never hears Ctrl-C, not even while it is still importing."""
    if os.name != "posix":
        yield
        return
    standard_tracker.ensure_running()  # starting it would undo the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _TaskFiles:
    """Each live task in one temporary file, which all workers map into memory."""

    def __init__(self) -> None:
        self._paths: weakref.WeakKeyDictionary[Task, Path] = weakref.WeakKeyDictionary()

    @cached_property
    def _folder(self) -> str:
        folder = tempfile.mkdtemp(prefix="bench-")
        resource_tracker.register(folder, "folder")  # removes it even after kill -9
        return folder

    def path(self, task: Task) -> Path:
        if task not in self._paths:
            path = Path(self._folder, uuid4().hex)
            try:
                joblib.dump(task, path)
            except OSError as error:
                raise UserError(
                    f"Cannot write to {path.parent}: {error.strerror or error}. "
                    "Free some space, or point TMPDIR elsewhere."
                ) from error
            weakref.finalize(task, _remove, path)
            self._paths[task] = path
        return self._paths[task]

    def remove(self) -> None:
        if folder := vars(self).pop("_folder", None):
            shutil.rmtree(folder, ignore_errors=True)
            resource_tracker.unregister(folder, "folder")


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a mapped file until the folder goes
        path.unlink()


def _serve(parcel: Parcel, task_file: Path, order: Order) -> Outcome:
    return serve(parcel, _open(task_file), order)


@lru_cache(maxsize=1)
def _open(task_file: Path) -> Task:
    """The same object for consecutive jobs, so that they share their prepared inputs."""
    return joblib.load(task_file, mmap_mode="c")

"""Deals jobs out to workers."""

from concurrent.futures import Future
from dataclasses import replace
from typing import Self

from bench.experiment import Job
from bench.hardware import cores, devices
from bench.options import Compute
from bench.tasks.task import Task
from bench.workers.outcome import Order, Outcome


class Pool:
    def __init__(self, compute: Compute, jobs: int) -> None:
        self.size = 1
        self.in_process = True
        self._device = devices(compute.device)[0]
        self._threads = compute.threads or cores()

    def place(self, job: Job) -> Job:
        return replace(job, device=self._device, threads=self._threads)

    def submit(self, task: Task, order: Order) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(order.carry_out(task))
        return future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

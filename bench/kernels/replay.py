"""CUDA graphs: a training step's few hundred small kernels, launched as one."""

import gc
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

WARM_UPS = 3  # cuBLAS and autograd set themselves up on first use, which can't be captured


class _Captured(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    result: Tensor


class Replays:
    """Captures work once for each key, and replays it on new inputs."""

    def __init__(self, device: str) -> None:
        self._device = device
        # Not shared among models: freeing a graph frees its stream's cuBLAS workspace too.
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()  # they run one at a time, so they share memory
        self._captured: dict[Hashable, _Captured] = {}

    def run(self, key: Hashable, work: Callable[..., Tensor], *arrays: np.ndarray) -> Tensor:
        """`work` on the arrays as tensors. The result lasts until the next call.

        Under one key, `work` must launch the same kernels on the same memory, and doing it twice
        must leave the same state as doing it once.
        """
        if key not in self._captured:
            inputs = [torch.tensor(array, device=self._device) for array in arrays]
            self._captured[key] = self._capture(work, inputs)
        graph, inputs, result = self._captured[key]
        for tensor, array in zip(inputs, arrays, strict=True):
            tensor.copy_(torch.from_numpy(array), non_blocking=True)
        graph.replay()
        return result

    def _capture(self, work: Callable[..., Tensor], inputs: list[Tensor]) -> _Captured:
        with torch.cuda.device(self._device), ExitStack() as undo:
            if gc.isenabled():  # freeing an earlier trial's graphs would break off the capture
                gc.disable()
                undo.callback(gc.enable)
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                for _ in range(WARM_UPS):
                    work(*inputs)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
                result = work(*inputs)
        return _Captured(graph, inputs, result)

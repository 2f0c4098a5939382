"""The cores and devices at hand."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from bench.errors import UserError


def cores() -> int:
    """The cores this process may use, within any container's or scheduler's limit."""
    return cpu_count()


def devices(asked: str | None) -> list[str]:
    """The devices that `--device` stands for: by default every GPU, or else the CPU."""
    if asked == "cpu":
        return ["cpu"]
    if asked is not None and not re.fullmatch(r"cuda(:\d+)?", asked):
        raise UserError(f"device must be cpu, cuda or cuda:N, not {asked!r}.")
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if asked is None:
        return gpus or ["cpu"]
    if chosen := [gpu for gpu in gpus if asked in ("cuda", gpu)]:
        return chosen
    raise UserError(f"There is no device {asked}: torch sees {len(gpus)} GPUs. Try --device cpu.")


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Holds the numerical libraries loaded so far to `threads`."""
    with ExitStack() as undo:
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        undo.enter_context(threadpool_limits(threads))
        yield

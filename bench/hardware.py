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
    gpus = _usable_gpus()
    if asked is None:
        return gpus or ["cpu"]
    if chosen := [gpu for gpu in gpus if asked in ("cuda", gpu)]:
        return chosen
    raise UserError(
        f"There is no device {asked}: torch can use {len(gpus)} GPUs. Try --device cpu."
    )


def _usable_gpus() -> list[str]:
    """torch also counts cards whose driver or design is too old for its build."""
    import torch

    if not torch.cuda.is_available():
        return []
    built = [re.match(r"sm_(\d+)(\d)", arch) for arch in torch.cuda.get_arch_list()]
    oldest = min(((int(each[1]), int(each[2])) for each in built if each), default=(0, 0))
    cards = range(torch.cuda.device_count())
    return [f"cuda:{card}" for card in cards if torch.cuda.get_device_capability(card) >= oldest]


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Holds the numerical libraries loaded so far to `threads`."""
    with ExitStack() as undo:
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        undo.enter_context(threadpool_limits(threads))
        yield

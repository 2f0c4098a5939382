"""Carries a model to another process, and an outcome back."""

import inspect
import logging
import pickle
import sys
import threading
import traceback
from dataclasses import dataclass, replace
from functools import cache
from logging.handlers import BufferingHandler
from types import ModuleType

import cloudpickle

from bench.errors import UserError
from bench.provenance import code_fingerprint
from bench.registry import MODELS, loaded_plugins
from bench.tasks.task import Task
from bench.workers.outcome import Order, Outcome

_one_at_a_time = threading.Lock()  # runs in one process would share torch's random numbers


@dataclass(frozen=True)
class Parcel:
    """A model for a process that may never have seen it, nor any file that defines it."""

    name: str
    pickled: bytes  # by value if it comes from a notebook or a script, else by module and name
    plugins: tuple[tuple[str, str, str], ...]  # the modules that it names: name, path, source
    code: str  # its fingerprint: a worker loads it anew once a file that it reads has changed

    @classmethod
    def of(cls, name: str) -> "Parcel":
        return _pack(name, MODELS[name], code_fingerprint(MODELS[name]))

    @property
    def from_script(self) -> bool:
        """Whether only the running script or notebook knows the model."""
        return b"__main__" in self.pickled

    def unpack(self) -> None:
        """Makes the model known in this process."""
        kind = _load(self)
        if self.name not in MODELS or MODELS[self.name] is not kind:
            MODELS.register(self.name)(kind)


@cache
def _pack(name: str, kind: type, code: str) -> Parcel:
    """Packed anew whenever `code` says that a value which the model reads has changed."""
    for each in kind.__mro__:
        if each.__module__ == "__main__":  # a worker could not look up the names in text hints
            each.__annotations__ = inspect.get_annotations(each, eval_str=True)
    try:
        pickled = cloudpickle.dumps(kind)
    except (pickle.PicklingError, TypeError) as error:
        raise UserError(
            f"{name} cannot be sent to worker processes ({error}). Define it in a plug-in file."
        ) from error
    named = [module for module in loaded_plugins() if module.__name__.encode() in pickled]
    plugins = ((each.__name__, inspect.getfile(each), inspect.getsource(each)) for each in named)
    return Parcel(name, pickled, tuple(plugins), code)


@cache
def _load(parcel: Parcel) -> type:
    try:
        for name, path, source in parcel.plugins:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = path
            exec(compile(source, path, "exec"), vars(module))
        return pickle.loads(parcel.pickled)
    except Exception as error:
        raise UserError(f"A worker could not load {parcel.name}: {error!r}") from error


def serve(parcel: Parcel, task: Task, order: Order) -> Outcome:
    """Carries out an order in a worker process."""
    log, heard = logging.getLogger("bench"), BufferingHandler(capacity=sys.maxsize)
    with _one_at_a_time:
        log.handlers, log.propagate = [heard], False
        log.setLevel(logging.INFO)
        parcel.unpack()
        outcome = order.carry_out(task)
    return replace(
        outcome,
        error=outcome.error and _fit_to_travel(outcome.error),
        notices=tuple((record.levelno, record.getMessage()) for record in heard.buffer),
    )


def _fit_to_travel(error: Exception) -> Exception:
    """A copy that is sure to unpickle, with its traceback as text."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note("In its worker:\n" + "".join(traceback.format_exception(error)))
    return copy

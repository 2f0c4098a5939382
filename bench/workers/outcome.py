"""One job, as a worker runs it: whatever happens, an outcome comes back."""

from dataclasses import dataclass

from bench.errors import UserError
from bench.experiment import Job, Listener, execute
from bench.models.base import State
from bench.records import Run
from bench.tasks.task import Task


@dataclass(frozen=True)
class Outcome:
    """A run, or the error that took its place."""

    run: Run | None = None
    error: Exception | None = None
    state: State | None = None  # what the model learnt, if that was asked for

    @property
    def reason(self) -> str:
        """Why the job failed, in one line."""
        text = str(self.error).strip().partition("\n")[0]
        if isinstance(self.error, MemoryError):
            return f"Out of memory. {text}".strip()
        return text if isinstance(self.error, UserError) else f"{type(self.error).__name__}: {text}"

    def result(self) -> Run:
        """The run; raises the error if there is none."""
        if self.run is None:
            raise self.error or AssertionError("an outcome holds a run or an error")
        return self.run


@dataclass(frozen=True)
class Order:
    """A job with what its worker needs to know besides."""

    job: Job
    listener: Listener | None = None
    keep_state: bool = False

    def carry_out(self, task: Task) -> Outcome:
        try:
            run, model = execute(task, self.job, self.listener)
            return Outcome(run, state=model.state() if self.keep_state else None)
        except Exception as error:
            return Outcome(error=error)

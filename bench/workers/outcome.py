"""One job, as a worker runs it: whatever happens, an outcome comes back."""

import math
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

from bench import experiment
from bench.errors import UserError, is_out_of_memory
from bench.experiment import Job, Listener
from bench.models.base import State
from bench.records import Run
from bench.tasks.task import Task


@dataclass(frozen=True)
class Outcome:
    """A run, or the error that took its place."""

    run: Run | None = None
    error: Exception | None = None
    state: State | None = None  # what the model learnt, if that was asked for
    notices: tuple[tuple[int, str], ...] = ()  # what another process logged, with the levels

    @property
    def reason(self) -> str:
        """Why the job failed, in one line."""
        text = str(self.error).strip().partition("\n")[0]
        if is_out_of_memory(self.error):
            return f"Out of memory. {text}".strip()
        return text if isinstance(self.error, UserError) else f"{type(self.error).__name__}: {text}"

    def result(self) -> Run:
        """The run; raises the error if there is none."""
        if self.run is None:
            raise self.error or AssertionError("an outcome holds a run or an error")
        return self.run


@dataclass(frozen=True, eq=False)
class Order:
    """A job with what its worker needs to know besides."""

    job: Job
    listener: Listener | None = None
    keep_state_above: float = math.inf  # return the state if the validation score beats this
    trained: Outcome | None = None  # a trial of this job, with its state: only the test is left

    def carry_out(self, task: Task) -> Outcome:
        try:
            with redirect_stdout(sys.stderr):  # a model's prints must not spoil --json
                return self._outcome(task)
        except Exception as error:
            return Outcome(error=error)

    def _outcome(self, task: Task) -> Outcome:
        if self.trained and (state := self.trained.state):
            return Outcome(
                experiment.score_trial(task, self.job, self.trained.result(), state), state=state
            )
        run, model = experiment.execute(task, self.job, self.listener)
        kept = not run.pruned and run.valid[run.metric] > self.keep_state_above
        return Outcome(run, state=model.state() if kept else None)

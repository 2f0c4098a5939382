"""What the harness asks of every model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, dataclass_transform

import numpy as np

from bench.errors import unknown
from bench.graph import Graph, Query
from bench.parameters import checked
from bench.tasks.task import Schema

State = dict[str, np.ndarray]


class Examples(NamedTuple):
    """Training links as `prepare` left them, with their labels."""

    inputs: Any
    labels: np.ndarray


@dataclass(frozen=True)
class Context:
    """The circumstances of one run."""

    schema: Schema
    seed: int = 0
    device: str = "cpu"
    threads: int = 1


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
@dataclass(eq=False)
class Model:
    """A way to score pairs. A subclass's annotated fields are its hyperparameters."""

    context: Context = field(kw_only=False)

    # Training links come in this many folds, each held out of the graph shown with it. Only
    # models that hide each link as they cut around it, by `Query.hidden`, may ask for 0.
    folds: ClassVar[int] = 5
    # The hyperparameters that `prepare` reads. Trials that agree on them share its result.
    input_params: ClassVar[tuple[str, ...]] = ()
    # A file in search_spaces/, without its suffix, or the same content as a mapping.
    search_space: ClassVar[str | Mapping[str, Any] | None] = None
    # What it can learn from, among "structure", "relations" and "features".
    uses: ClassVar[frozenset[str]] = frozenset({"structure"})
    # Whether, once fitted, it can score a graph with new nodes.
    inductive: ClassVar[bool] = True
    # Whether it can work on `context.device`. If not, a run need not import torch to find a GPU.
    uses_gpu: ClassVar[bool] = True
    citation: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False)  # type: ignore[call-overload]

    @classmethod
    def declines(cls, schema: Schema) -> str | None:
        """Why the model does not suit a task, or None if it does."""
        return None

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """Defaults that depend on the training graph, such as a cap on neighbourhoods."""
        return {}

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Every hyperparameter, with its default."""
        return {
            each.name: getattr(cls, each.name) for each in fields(cls) if each.name != "context"
        }

    @classmethod
    def check(cls, params: Mapping[str, Any]) -> dict[str, Any]:
        """The given hyperparameters in their declared types; anything else is a user's error."""
        valid = cls.defaults()
        named = {name.replace("-", "_"): value for name, value in params.items()}
        for name in named:
            if name not in valid:
                raise unknown("parameter", name, valid)
        return {name: checked(cls, name, value) for name, value in named.items()}

    def prepare(self, query: Query) -> Any:
        """Turns pairs into inputs. It may read only `input_params`, the schema and the seed."""
        return query

    def fit(self, train: Sequence[Examples]) -> Iterator[None]:
        """Learns from the folds, each prepared on first use, and yields after every epoch."""
        yield

    def predict(self, inputs: Any) -> np.ndarray:
        """Class probabilities [m, classes]. For existence, any scores [m] will do as well."""
        raise NotImplementedError

    def state(self) -> State:
        """A copy of all that was learnt."""
        return {}

    def restore(self, state: State) -> None:
        """Takes back a `state`, also in a model that was never fitted."""

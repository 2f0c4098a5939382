"""What is registered."""

from bench.errors import unknown
from bench.papers import catalogue
from bench.parameters import declaration
from bench.registry import DATASETS, MODELS


def available(kind: str | None = None) -> dict[str, dict[str, str]]:
    """The names of the models, datasets and papers, or of one kind, each with a line about it."""
    kinds = {
        "models": MODELS.summaries,
        "datasets": DATASETS.summaries,
        "papers": catalogue.summaries,
    }
    if kind is None:
        return {name: summaries() for name, summaries in kinds.items()}
    if kind.lower() not in kinds:
        raise unknown("list", kind, kinds)
    return {kind.lower(): kinds[kind.lower()]()}


def parameters(model: str) -> dict[str, tuple[object, str]]:
    """A model's hyperparameters, each with its default and its help."""
    kind = MODELS[model]
    return {
        name: (default, declaration(kind, name).get("help", ""))
        for name, default in kind.defaults().items()
    }

"""Benchmark and tune link prediction and link classification."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from bench.errors import UserError
from bench.parameters import parameter
from bench.registry import DATASETS, MODELS

model = MODELS.register
dataset = DATASETS.register

# Imported on first use, so that `import bench` loads nothing heavy.
_HOMES = {
    "run": "workflows.running",
    "search": "workflows.searching",
    "compare": "workflows.comparing",
    "info": "workflows.describing",
    "load": "workflows.predicting",
    "reproduce": "workflows.reproducing",
    "report": "workflows.reporting",
    "available": "workflows.listing",
    "heuristic": "models.heuristics",
    "Model": "models.base",
    "NeuralModel": "models.neural",
    "SubgraphModel": "models.subgraph_model",
    "PyGModel": "models.pyg",
    "Graph": "graph",
}

if TYPE_CHECKING:
    pass

__all__ = ["UserError", "dataset", "model", "parameter", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    return resolve_name(f"bench.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__

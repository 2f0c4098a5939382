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
    from bench.graph import Graph as Graph
    from bench.models.base import Model as Model
    from bench.models.heuristics import heuristic as heuristic
    from bench.models.neural import NeuralModel as NeuralModel
    from bench.models.pyg import PyGModel as PyGModel
    from bench.models.subgraph_model import SubgraphModel as SubgraphModel
    from bench.workflows.comparing import compare as compare
    from bench.workflows.describing import info as info
    from bench.workflows.listing import available as available
    from bench.workflows.predicting import load as load
    from bench.workflows.reporting import report as report
    from bench.workflows.reproducing import reproduce as reproduce
    from bench.workflows.running import run as run
    from bench.workflows.searching import search as search

__all__ = ["UserError", "dataset", "model", "parameter", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    return resolve_name(f"bench.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__

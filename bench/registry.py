"""Names to models and datasets. Nothing is imported until it is asked for."""

import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, TypeVar

from bench.errors import UserError, unknown

T = TypeVar("T")

_GROUP = "bench.plugins"  # of installed plug-ins' entry points


@dataclass(frozen=True)
class Entry:
    target: Any  # the object, or "module:name" for a built-in one
    summary: str


class Registry:
    def __init__(self, kind: str, package: str, built_in: dict[str, tuple[str, str]]) -> None:
        self.kind = kind
        self._built_in = frozenset(built_in)
        self._entries = {
            name: Entry(f"{package}.{target}", summary)
            for name, (target, summary) in built_in.items()
        }

    def register(self, name: str) -> Callable[[T], T]:
        """A decorator that adds its target under `name`."""
        if name.lower() in self._built_in:
            raise UserError(f"'{name}' is a built-in {self.kind}. Give yours another name.")

        def add(target: T) -> T:
            summary = inspect.cleandoc(target.__doc__ or "").partition("\n")[0]
            self._entries[name.lower()] = Entry(target, summary)
            return target

        return add

    def summaries(self) -> dict[str, str]:
        _load_entry_points()
        return {name: entry.summary for name, entry in self._entries.items()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.summaries()

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise unknown(self.kind, name, self._entries)
        target = self._entries[name.lower()].target
        return resolve_name(target) if isinstance(target, str) else target


def load_plugins(files: Iterable[str | Path]) -> None:
    """Runs Python files that register models or datasets."""
    for file in files:
        path = Path(file).resolve()
        spec = importlib.util.spec_from_file_location(f"bench_plugin_{path.stem}", path)
        if not path.is_file() or spec is None:
            raise UserError(f"The plug-in {file} is not a Python file.")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            # Not the import system, whose bytecode cache can miss an edit within the same second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except Exception as error:
            raise UserError(f"The plug-in {file} failed to load: {error!r}") from error


def loaded_plugins() -> list[ModuleType]:
    """The modules that `--plugin` made."""
    return [
        module for name, module in list(sys.modules.items()) if name.startswith("bench_plugin_")
    ]


def has_plugins() -> bool:
    """Whether any code but ours and the libraries' may have run."""
    return bool(loaded_plugins() or entry_points(group=_GROUP))


@cache
def _load_entry_points() -> None:
    for point in entry_points(group=_GROUP):
        point.load()


# fmt: off
MODELS = Registry("model", "bench.models", {
    "cn": ("heuristics:CommonNeighbours", "Common neighbours"),
    "jaccard": ("heuristics:Jaccard", "Common neighbours as a share of all neighbours"),
    "adamic-adar": ("heuristics:AdamicAdar", "Common neighbours, weighted by 1 / log degree"),
    "resource-allocation": ("heuristics:ResourceAllocation", "The same, weighted by 1 / degree"),
    "preferential-attachment": ("heuristics:PreferentialAttachment", "The product of degrees"),
    "katz": ("heuristics:Katz", "Walks of every length, the longer ones damped"),
    "majority": ("floors:Majority", "The classes' shares in training: the floor"),
    "relation-profile": ("floors:RelationProfile", "Boosted trees on each end's relation counts"),
    "deepwalk": ("embeddings:DeepWalk", "Skip-gram on uniform random walks"),
    "node2vec": ("embeddings:Node2vec", "Skip-gram on biased random walks"),
    "pinsage-gcn": ("pinsage:PinSageGCN", "A GCN encoder of nodes, with an MLP on the pair"),
    "pinsage-gat": ("pinsage:PinSageGAT", "A GAT encoder of nodes, with an MLP on the pair"),
    "seal": ("dgcnn:SEAL", "A GNN on the labelled subgraph around a pair"),
    "grail": ("grail:GraIL", "Relational attention on the paths between a pair"),
    "dgcnn": ("dgcnn:DGCNN", "GCN layers and sort-pooling, blind to edge types"),
    "am-dgcnn": ("dgcnn:AMDGCNN", "DGCNN with attention over edge attributes"),
    "pagnn": ("pagnn:PaGNN", "Broadcasts from each end and aggregates at the other"),
    "pagnn-no-two-way": ("pagnn:NoTwoWay", "PaGNN in one direction only"),
    "pagnn-no-broadcast": ("pagnn:NoBroadcast", "PaGNN without the broadcast"),
    "pagnn-no-lstm": ("pagnn:NoLSTM", "PaGNN with concatenation for its LSTM operator"),
    "rel-dgcnn": ("rel_dgcnn:RelDGCNN", "Ours: relations in the messages, head told from tail"),
    "ncn": ("ncn:NCN", "Neural common neighbours"),
})

DATASETS = Registry("dataset", "bench.datasets", {
    "demo": ("generated:demo", "A small generated knowledge graph; needs no download"),
    "synthetic": ("generated:synthetic", "A generated attributed graph with hubs, of any size"),
    "wn18": ("knowledge_graphs:wn18", "WordNet, 18 relations"),
    "wn18rr": ("knowledge_graphs:wn18rr", "WordNet without inverse relations"),
    "fb15k-237": ("knowledge_graphs:fb15k237", "Freebase, 237 relations"),
    "cora": ("planetoid:cora", "Citations, with word features"),
    "citeseer": ("planetoid:citeseer", "Citations, with word features"),
    "pubmed": ("planetoid:pubmed", "Citations, with TF-IDF features"),
    "facebook": ("facebook:facebook", "Friendships, with profile features"),
    "primekg": ("primekg:primekg", "Drug-disease links in 3 classes"),
    "biokg": ("open_graph_benchmark:biokg", "Protein-protein links in 7 classes"),
    "collab": ("open_graph_benchmark:collab", "Co-authorship, split at random or by year"),
    "supchain": ("supchain:supchain", "Private to its owners; not available"),
})
# fmt: on

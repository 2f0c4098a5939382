"""Graphs from Python as tables. Their libraries are recognised by name, and never imported."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.own import vocabulary
from bench.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Tables:
    links: Any
    nodes: pd.DataFrame | None = None
    directed: bool | None = None


def as_tables(source: Any) -> Tables:
    """Whatever isn't a graph or an array is passed on as it is."""
    families = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(source).__mro__}
    if ("networkx", "Graph") in families:
        return _from_networkx(source)
    if ("torch_geometric", "HeteroData") in families:
        raise UserError("Pass a HeteroData as data.to_homogeneous(), which keeps its types.")
    if ("torch_geometric", "Data") in families:
        return _from_pyg(source)
    if isinstance(source, list | tuple | np.ndarray):
        rows = np.array(source, object) if isinstance(source, list | tuple) else source
        if rows.ndim != 2:
            raise UserError("An array of links needs one row for each link, all of equal length.")
        return Tables(_named(pd.DataFrame(rows).infer_objects(), "array"))
    return Tables(source)


def _from_networkx(graph: Any) -> Tables:
    ids = {node: str(node) for node in graph}
    if len(set(ids.values())) < len(ids):
        raise UserError("Two of the graph's nodes are the same as text, as 1 and '1' are.")
    edges = list(graph.edges(data=True, **({"keys": True} if graph.is_multigraph() else {})))
    links = pd.DataFrame([edge[-1] for edge in edges], index=range(len(edges)))
    used = vocabulary.other_roles([str(name) for name in links.columns])
    links = links.iloc[:, [at for at, role in used.items() if role != "weight"]]
    if graph.is_multigraph() and all(isinstance(edge[2], str) for edge in edges):
        links = (
            links if "relation" in used.values() else links.assign(relation=[e[2] for e in edges])
        )
    links = links.assign(source=[ids[e[0]] for e in edges], target=[ids[e[1]] for e in edges])

    # Other attributes are often results, such as a centrality, which would leak held-out links.
    nodes = pd.DataFrame({"id": list(ids.values())})
    attributes = {"type": ("type", "node_type", "bipartite"), "features": ("features", "feat", "x")}
    for column, names in attributes.items():
        for name in names:
            values = [data.get(name) for _, data in graph.nodes(data=True)]
            if column == "features":
                values = [np.asarray(v, float) if np.ndim(v) == 1 else None for v in values]
            if column not in nodes and any(value is not None for value in values):
                nodes[column] = values
    name = "networkx graph"
    return Tables(_named(links, name), _named(nodes, name), None if graph.is_directed() else False)


def _from_pyg(data: Any) -> Tables:
    def array(name: str, length: int | None = None) -> np.ndarray | None:
        value: Any = getattr(data, name, None)
        if not hasattr(value, "detach") or length not in (None, *value.shape[:1]):
            return None
        value = value.detach().cpu().to_dense()
        return (value.float() if value.is_floating_point() else value).numpy()

    if "edge_label_index" in data:
        raise UserError("This Data has been split already. Pass the whole graph.")
    if (ends := array("edge_index")) is None or ends.ndim != 2 or len(ends) != 2:
        raise UserError("The Data needs an edge_index of shape [2, edges].")
    edges, count = ends.shape[1], data.num_nodes
    links = pd.DataFrame({"source": ends[0], "target": ends[1]})
    for name in ("edge_type", "edge_label", "edge_time", "time"):
        if (values := array(name, edges)) is not None and (name != "time" or edges != count):
            links[name] = values.reshape(edges)
    masks = [array(f"{part}_mask", edges) for part in ("train", "val", "test")]
    if edges != count and masks[0] is not None:  # as long as the nodes, they split the nodes
        given = {at: mask.astype(bool) for at, mask in enumerate(masks) if mask is not None}
        parts = [("train", "valid", "test")[at] for at in given]
        links["split"] = np.select(list(given.values()), parts, "")

    nodes = pd.DataFrame({"id": np.arange(count)})
    if (types := array("node_type", count)) is not None:
        nodes["type"] = types
    if data.x is not None:
        if (features := array("x", count)) is None:
            raise UserError(
                f"The Data's x must be a tensor with one row for each of {count} nodes."
            )
        nodes["features"] = list(features.reshape(count, -1))
    return Tables(_named(links, "PyG Data"), _named(nodes, "PyG Data"))


def _named(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    frame.attrs["name"] = name
    return frame

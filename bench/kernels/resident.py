"""Subgraphs that stay on a GPU, and are batched there into a few fixed shapes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bench.graph import Graph
from bench.kernels.portable import DeviceEdges
from bench.kernels.subgraphs import Subgraphs

GROWTH = 1.25  # from one bucket to the next: more would waste work, and less would capture more


class Shape(NamedTuple):
    links: int
    rows: int
    edges: int


class Attributes(NamedTuple):
    """What a network reads of the whole graph."""

    node_type: Tensor | None
    features: Tensor | None


@dataclass(frozen=True, eq=False)
class Padded:
    """A `Batch` in tensors, filled up with rows of no subgraph, and with weightless edges."""

    graph: Attributes
    node_ptr: Tensor
    nodes: Tensor
    label: Tensor
    copies: Tensor
    edges: DeviceEdges

    def __len__(self) -> int:
        return len(self.node_ptr) - 1


class Resident:
    """A copy of some `Subgraphs` on a device."""

    def __init__(self, subgraphs: Subgraphs, graph: Graph, device: str) -> None:
        def moved(array: np.ndarray, kind: type = np.int32) -> Tensor:
            return torch.as_tensor(array.astype(kind, copy=False), device=device)

        def table(*columns: np.ndarray) -> Tensor:
            """One spare row keeps look-ups valid where there is no edge at all."""
            rows = np.zeros((len(columns[0]) + 1, len(columns)), np.int32)
            for place, column in enumerate(columns):
                rows[:-1, place] = column if len(column) else 1  # unmerged: one of each
            return moved(rows)

        offsets = np.column_stack([subgraphs.node_ptr, subgraphs.edge_ptr])
        self._sizes = np.diff(offsets, axis=0)  # also on the host, which chooses the bucket
        self._mean_size = self._sizes.mean(0).clip(1)
        self._spans = moved(np.stack([offsets[:-1], self._sizes], axis=2), np.int64)
        self._rows = table(subgraphs.nodes, subgraphs.label, subgraphs.degree, subgraphs.copies)
        self._edges = table(subgraphs.source, subgraphs.edge_kind, subgraphs.count)
        self._graph = Attributes(
            None if graph.node_type is None else moved(graph.node_type),
            None if graph.features is None else moved(graph.features, np.float32),
        )

    @staticmethod
    def bytes_for(subgraphs: Subgraphs, graph: Graph) -> int:
        attributes = sum(
            each.nbytes for each in (graph.node_type, graph.features) if each is not None
        )
        return 16 * len(subgraphs.nodes) + 12 * len(subgraphs.source) + attributes

    def bucket(self, links: np.ndarray) -> Shape:
        """The first shape that holds these links. Rows and edges grow in step, so there are few."""
        needed, usual = self._sizes[links].sum(0), self._mean_size * len(links)
        steps = math.floor(math.log((needed / usual).max(), GROWTH)) + 1
        return Shape(len(links), *np.ceil(usual * GROWTH**steps).astype(int).tolist())

    def batch(self, links: Tensor, shape: Shape) -> Padded:
        node_spans, edge_spans = self._spans[links].unbind(1)
        node_ptr, _, rows = _end_to_end(self._rows, node_spans, shape.rows)
        _, owner, edges = _end_to_end(self._edges, edge_spans, shape.edges)
        nodes, label, degree, copies = rows.unbind(1)
        source, kind, count = edges.unbind(1)

        slots = torch.arange(shape.edges, device=links.device)
        target = torch.searchsorted(degree.cumsum(0), slots, right=True)
        # Spare edges are dealt to all rows, since sums into one row would queue up.
        target = torch.where(count > 0, target, slots % shape.rows)
        source = torch.where(count > 0, node_ptr[owner] + source, target)
        padded = DeviceEdges(source, target, kind, count.float(), shape.rows)
        return Padded(self._graph, node_ptr, nodes, label, copies, padded)


def _end_to_end(table: Tensor, spans: Tensor, room: int) -> tuple[Tensor, Tensor, Tensor]:
    """The rows that `spans` [m, (start, size)] name, and then zeros, `room` in all.

    Returns the spans' new offsets, each row's span, and the rows.
    """
    starts, sizes = spans.unbind(1)
    ends, slots = sizes.cumsum(0), torch.arange(room, device=table.device)
    owner = torch.searchsorted(ends, slots, right=True).clamp(max=len(spans) - 1)
    places = torch.where(slots < ends[-1], slots + (starts + sizes - ends)[owner], len(table) - 1)
    return F.pad(ends, (1, 0)), owner, table[places].long()

"""PaGNN, its three ablations, and its inference cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from bench.graph import Graph, Query
from bench.kernels.egos import Egos, centres
from bench.models.attention import attention_table, require_one_pair
from bench.models.neural import NeuralModel, chunks
from bench.models.pagnn_network import Batch, Embedded, Network
from bench.parameters import parameter
from bench.stopwatch import timed
from bench.tasks.task import Schema

CAPS = (20, 30, 50, 100, 300)
WORK_BUDGET = 2500  # for the mean ego graph under the default cap, in edges
ROW_WORK = 10  # a node costs about as much as this many edges
SAMPLE = 128  # ego graphs, from which that mean is taken

LOOKAHEAD = 1 << 16  # links that may share one filling of the cache
ROW_BYTES = 48  # of an ego graph's own arrays, which grow by doubling


@dataclass(frozen=True, eq=False)
class Ends:
    """A query as the centres of its ego graphs. These are quick to cut, so none is stored."""

    graph: Graph
    centres: np.ndarray  # [links, 2, 2], see `bench.kernels.egos.centres`

    def __len__(self) -> int:
        return len(self.centres)


class PaGNN(NeuralModel):
    lr: float = 1e-3
    hidden: int = parameter(32, "The embedding size.", low=1, high=4096)
    hops: int = parameter(2, "H: how far each end broadcasts and aggregates.", low=1, high=5)
    max_per_hop: int = parameter(300, "New nodes in a hop; more are sampled.", low=1, high=10_000)
    cache: bool = parameter(True, "When scoring, broadcast from a node once for all its pairs.")
    cache_mb: float = parameter(256, "How much memory that cache may fill.", low=0, high=4096)

    two_way: ClassVar[bool] = True
    broadcast: ClassVar[bool] = True
    lstm: ClassVar[bool] = True

    folds = 0
    search_space = "pagnn"
    uses = frozenset({"structure", "features"})
    citation = "Yang et al., ECML PKDD 2021"

    @classmethod
    def defaults_for(cls, graph: Graph, schema: Schema) -> dict[str, Any]:
        """The widest cap under which the ego graphs of links' ends stay quick to train on."""
        ends = graph.indices[:: len(graph.indices) // SAMPLE + 1]
        sample = np.column_stack([ends, np.full_like(ends, -1)])
        widest = CAPS[0]
        for cap in CAPS[1:]:
            egos = Egos.cut(graph, sample, cls.hops, cap, 0)
            if len(egos.source) + ROW_WORK * len(egos.nodes) > WORK_BUDGET * len(sample):
                break
            widest = cap
        return {"max_per_hop": widest}

    def build(self) -> nn.Module:
        parts = {"two_way": self.two_way, "broadcast": self.broadcast, "lstm": self.lstm}
        return Network(self.context.schema, self.hidden, self.hops, **parts)

    def prepare(self, query: Query) -> Ends:
        return Ends(query.graph, centres(query))

    def batch(self, inputs: Ends, rows: np.ndarray) -> Batch:
        egos = self._cut(inputs.graph, inputs.centres[rows].reshape(-1, 2))
        return Batch(egos, np.arange(len(egos)).reshape(-1, 2))

    @torch.no_grad()
    def predict(self, inputs: Ends) -> np.ndarray:
        if not self.cache:
            return super().predict(inputs)
        self.network.eval()
        order = _sharing_order(inputs.centres[:, :, 0])
        logits = torch.empty(len(order), len(self.context.schema.classes))
        done = 0
        while done < len(order):
            ahead = inputs.centres[order[done : done + LOOKAHEAD]]
            for scored in self._through_cache(inputs.graph, ahead):
                logits[order[done : done + len(scored)]] = scored.cpu()
                done += len(scored)
        return logits.double().softmax(1).numpy()

    @torch.no_grad()
    def attention(self, query: Query) -> pd.DataFrame:
        """For one pair: what each end attends to in the last aggregation step, itself included."""
        require_one_pair(query)
        return attention_table(*self._network.attention(self.batch(self.prepare(query), np.r_[0])))

    def _through_cache(self, graph: Graph, links: np.ndarray) -> Iterator[Tensor]:
        """Section 2.6: logits for as many leading links as one filling of the cache serves.

        A pair that is joined in the graph has centres of its own, so it is never served the
        broadcast that ran through its link.
        """
        distinct, ends = _numbered(links)
        egos = self._cut(graph, distinct, ROW_BYTES + 8 * self.hidden, self.cache_mb * 2**20)
        ends = ends[np.maximum.accumulate(ends.max(1)) < len(egos)]
        embedded = self._embed(egos, self._network.bridges(egos, ends))
        for batch in chunks(ends, self.scoring_batch_size):
            yield self._network.classify(embedded, batch)

    def _embed(self, egos: Egos, bridges: np.ndarray) -> Embedded:
        """The network's `embed`, in pieces whose working memory is that of a batch."""
        size = (len(bridges) + int(bridges.sum()), self.hidden)  # at most
        table, filled, x, h = torch.empty(size, device=self.context.device), 0, [], []
        for start in range(0, len(egos), self.scoring_batch_size):
            part, rows = egos.part(start, start + self.scoring_batch_size)
            piece = self._network.embed(part, bridges[rows])
            table[filled : filled + len(piece.table)] = piece.table
            x.append(piece.x + filled)
            h.append(piece.h + filled)
            filled += len(piece.table)
        return Embedded(egos, table[:filled], np.concatenate(x), np.concatenate(h))

    def _cut(self, graph: Graph, centres: np.ndarray, *limit: Any) -> Egos:
        with timed("extract"):
            return Egos.cut(graph, centres, self.hops, self.max_per_hop, self.context.seed, *limit)

    @property
    def _network(self) -> Network:
        return cast(Network, self.network)


def _sharing_order(pairs: np.ndarray) -> np.ndarray:
    """Puts together the pairs that share their more often asked node."""
    node, _ = pd.factorize(pairs.ravel())
    asked = np.bincount(node)[node].reshape(-1, 2)
    return np.argsort(np.where(asked[:, 0] >= asked[:, 1], *pairs.T), kind="stable")


def _numbered(links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The links' distinct centres in order of first use, and each link's two numbers among them."""
    numbers, distinct = pd.factorize(np.ascontiguousarray(links).view(np.int64).ravel())
    return distinct.view(np.int32).reshape(-1, 2), numbers.reshape(-1, 2)


class NoTwoWay(PaGNN):
    """Equation 5 keeps only what v aggregates of u's broadcast."""

    two_way = False


class NoBroadcast(PaGNN):
    """Equation 3 is [0, x] for every node."""

    broadcast = False


class NoLSTM(PaGNN):
    """Line 8 of Algorithm 1 concatenates, and projects back to the embedding size."""

    lstm = False

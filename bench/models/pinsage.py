"""PinSage as the PaGNN paper uses it: a GCN or GAT encoder, with an MLP on the two embeddings."""

from typing import ClassVar

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.errors import UserError
from bench.graph import Graph, Query
from bench.kernels.edges import Edges
from bench.kernels.fields import Field
from bench.models.encoders import EncoderModel, FieldInput, Pairs, pick
from bench.models.layers import Attention, Convolution, glorot
from bench.models.neural import chunks


class Network(nn.Module):
    def __init__(self, model: "PinSageGCN") -> None:
        super().__init__()
        schema, width = model.context.schema, model.hidden
        self.attends, self.symmetric = model.attends, schema.existence
        self.input = FieldInput(model, degrees=not schema.num_features)
        self.projections = nn.ParameterList(glorot(width, width) for _ in range(model.hops - 1))
        layer = Attention if self.attends else Convolution
        self.layers = nn.ModuleList(layer(width) for _ in range(model.hops))
        self.dense = nn.Linear((2 if self.symmetric else 3) * width, width)
        self.out = nn.Linear(width, len(schema.classes))

    def forward(self, pairs: Pairs) -> Tensor:
        return self.decode(*self.encode(pairs))

    def encode(self, pairs: Pairs) -> tuple[Tensor, np.ndarray]:
        """An embedding for each distinct end, and each pair's two rows among them."""
        field = pairs.sampler.around(pairs.ends, len(self.layers))
        embeddings = self.layers[-1](*self.last_input(pairs.sampler.graph, field))
        return F.layer_norm(embeddings, embeddings.shape[1:]), field.rows.reshape(-1, 2)

    def last_input(self, graph: Graph, field: Field) -> tuple[Edges, Tensor]:
        """The last layer's edges and projected values."""
        edges = field.layers() if self.attends else field.convolutions()
        values = self.input(graph, field)
        for hop, projection in enumerate(self.projections):
            values = self.layers[hop](edges[hop], values).relu() @ projection
        return edges[-1], values

    def decode(self, embeddings: Tensor, rows: np.ndarray) -> Tensor:
        u, v = pick(embeddings, rows[:, 0]), pick(embeddings, rows[:, 1])
        pair = [u * v, u + v] if self.symmetric else [u * v, u, v]
        return self.out(self.dense(torch.cat(pair, 1)).relu_())


class PinSageGCN(EncoderModel):
    attends: ClassVar[bool] = False
    scoring_batch_size = 2048
    search_space = "pinsage"
    citation = "Ying et al., KDD 2018, as compared by Yang et al., 2021"

    def build(self) -> nn.Module:
        return Network(self)

    @torch.no_grad()
    def predict(self, inputs: Pairs) -> np.ndarray:
        """Encodes each node once, however many pairs it is in."""
        network = self.network.eval()
        embeddings, rows = network.encode(inputs)
        logits = [network.decode(embeddings, r) for r in chunks(rows, self.scoring_batch_size)]
        return torch.cat(logits).cpu().double().softmax(1).numpy()


class PinSageGAT(PinSageGCN):
    attends = True

    @torch.no_grad()
    def attention(self, query: Query) -> pd.DataFrame:
        """The last layer's weights on the edges into one pair's two nodes, self-loops included."""
        if len(query) != 1:
            raise UserError(f"Attention is read for one pair at a time, not {len(query)}.")
        network, pairs = self.network.eval(), self.prepare(query)
        field = pairs.sampler.around(pairs.ends, self.hops)
        edges, values = network.last_input(query.graph, field)
        loops = np.arange(edges.num_targets)
        return pd.DataFrame({
            "source": field.nodes[np.r_[edges.source, loops]].astype(np.int64),
            "target": field.nodes[np.r_[edges.target, loops]].astype(np.int64),
            "weight": torch.cat(network.layers[-1].shares(edges, values)).cpu().numpy(),
        })  # fmt: skip

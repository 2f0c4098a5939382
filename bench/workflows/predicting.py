"""`bench.load`: a saved model, ready to score pairs and to list missing links."""

import logging
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.datasets.own import read_pairs
from bench.datasets.own.numbering import Numbering
from bench.errors import Diverged, UserError
from bench.graph import HIDE_NOTHING, HIDE_PAIR, Query
from bench.hardware import cores, devices, limited_threads
from bench.kernels.neighbours import are_joined
from bench.models.base import Context, Model
from bench.options import Options
from bench.parameters import Checked, parameter
from bench.prediction.candidates import Candidates
from bench.prediction.newer import newer_dataset
from bench.progress import progress_bar
from bench.registry import MODELS, load_plugins
from bench.saving import Saved, read_model
from bench.tasks.dataset import Dataset
from bench.tasks.scaling import rescaled
from bench.tasks.wording import describe, plain_name

log = logging.getLogger(__name__)

PAIRS_AT_ONCE = 25_000
CANDIDATES = 50_000


@dataclass(frozen=True)
class Listing(Checked):
    top: int = parameter(10, "How many links to list.", low=1, high=1_000_000)
    candidates: int | None = parameter(None, "How many pairs to score.", low=1, high=20_000_000)


def load(
    path: str | Path, *, graph: Any = None, plugins: Iterable[str | Path] = (), **options: Any
) -> "Predictor":
    """Opens a model that `save` wrote, on the links saved with it or else on a newer `graph`.

    `options` are `device`, `threads`, and the fields of `bench.options.Reading` for `graph`.
    """
    chosen = Options.sort(options)
    load_plugins(plugins)
    saved = read_model(path)
    if saved.model not in MODELS:
        raise UserError(
            f"{path} holds the model '{saved.model}', which is not built in. A saved model holds "
            "no code: give the file that defines it again, with --plugin FILE."
        )
    kind: type[Model] = MODELS[saved.model]

    dataset = saved.dataset
    if graph is not None:
        dataset = newer_dataset(dataset, graph, chosen.reading)
        if len(added := dataset.node_ids[saved.dataset.num_nodes :]) and not kind.inductive:
            raise UserError(
                f"{saved.model} knows only the nodes it was trained on, and {dataset.name} has "
                f"{len(added):,} more, such as {added[0]!r}. Train it on the newer graph."
            )
    elif chosen.reading.nodes is not None:
        raise UserError("--nodes describes a newer graph, so it needs --graph.")

    asked = chosen.compute.device or (None if "torch" in sys.modules else "cpu")
    threads = chosen.compute.threads or cores()
    context = Context(saved.schema, saved.seed, devices(asked)[0], threads)
    try:
        model = kind(context, **kind.check(saved.params))
        model.restore(saved.state)
    except (UserError, RuntimeError, LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} does not fit {saved.model} as it is now defined, so train and save it again: "
            f"{' '.join(str(error).split())[:200]}"
        ) from error
    return Predictor(saved, model, rescaled(dataset, saved.schema.feature_scaling))


class Predictor:
    """A trained model on a graph of known links. Tables hold ids and classes as text."""

    def __init__(self, saved: Saved, model: Model, dataset: Dataset) -> None:
        self.saved, self.model, self.node_ids = saved, model, dataset.node_ids
        self._numbering = Numbering(dataset.node_ids)
        self._candidates = Candidates(dataset, saved.protocol["targets"], model.context.threads)
        self._existence = saved.schema.existence
        # A model that was trained beside a pair's other relations expects to see them.
        beside = saved.protocol["hide"] == "triple" and len(dataset.relation_names) > 1
        self._hidden = HIDE_NOTHING if beside else HIDE_PAIR

    def __repr__(self) -> str:
        saved = self.saved
        score = f", test AUC {saved.test['auc']:.4f}" if "auc" in saved.test else ""
        dataset = plain_name(saved.dataset.name)
        return f"{saved.model} on {dataset}{score} ({describe(saved.protocol)})"

    def score(self, pairs: Any, **reading: Any) -> pd.DataFrame:
        """A row for each pair of a file, a table or a list, in order.

        A pair that cannot be scored keeps its row, with no score, and is reported. The table's
        `attrs["unknown"]` lists the ids that the graph lacks.
        """
        if isinstance(pairs, list | tuple):
            if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
                raise UserError('A list of pairs looks like [("a", "b"), ("a", "c")].')
            rows = [[str(end) for end in pair] for pair in pairs]
            table = pd.DataFrame(rows, columns=["source", "target"], dtype="str")
        else:
            table = read_pairs(pairs, Options.sort(reading).reading, self.node_ids)
        table = table.reset_index(drop=True)
        ends = np.column_stack([self._numbering.find(pd.Index(table[end])) for end in table])
        known = (ends >= 0).all(1)
        usable = known & (ends[:, 0] != ends[:, 1])
        asked = ends[usable].astype(np.int32)

        unknown = pd.unique(table.to_numpy()[ends < 0]).tolist()
        graph = self._candidates.graph
        for marked, remark in (
            (~known, f"No score, as the graph lacks {_some(unknown)}"),
            (known & ~usable, "No score, as both ends are one node"),
            (are_joined(graph.indptr, graph.indices, asked), "Already joined in the graph"),
            (self._candidates.foreign(asked), "Between kinds of node that no training link joins"),
        ):
            if marked.any():
                log.warning("%s: %s of %s pairs.", remark, f"{marked.sum():,}", f"{len(table):,}")

        if not self._candidates.directed:
            asked = self._candidates.oriented(asked)  # so that a,b and b,a get one answer
        table = table.join(self._predict(asked).set_axis(np.flatnonzero(usable)))
        table.attrs["unknown"] = unknown
        return table

    def top(
        self, count: int = 10, node: Any = None, *, candidates: int | None = None
    ) -> pd.DataFrame:
        """The `count` likeliest missing links, best first: overall, or those of one `node`.

        The model scores about `candidates` promising pairs, or all if there are no more.
        """
        listing = Listing(count, candidates)
        number = None if node is None else self._number(str(node))
        if self._existence:
            pairs, table = self._top_by_model(listing, number)
        else:
            pairs, table = self._top_by_proximity(listing.top, number)
        if len(pairs) < listing.top:
            log.warning("Only %d pairs could be missing links.", len(pairs))
        if number is not None and not self._candidates.directed:
            pairs = np.where(pairs[:, :1] == number, pairs, pairs[:, ::-1])
        ids = {"source": self.node_ids[pairs[:, 0]], "target": self.node_ids[pairs[:, 1]]}
        return pd.DataFrame(ids).join(table.reset_index(drop=True))

    def _top_by_model(self, listing: Listing, node: int | None) -> tuple[np.ndarray, pd.DataFrame]:
        budget = max(listing.candidates or max(CANDIDATES, 10 * listing.top), listing.top)
        (pairs, scores), complete = self._candidates.search(
            lambda some: self._better_way(some)[1], budget, node
        )
        if not complete:
            log.info("Scored %s promising pairs; --candidates sets how many.", f"{len(pairs):,}")
        if len(scores) > 1 and np.ptp(scores) == 0:
            log.warning(
                "%s gives every candidate the same score, so this list is arbitrary. "
                "`bench compare` finds a model that suits the graph.",
                self.saved.model,
            )
        best = np.argsort(-scores, kind="stable")[: listing.top]
        return self._better_way(pairs[best])[0], pd.DataFrame({"score": scores[best]})

    def _top_by_proximity(self, count: int, node: int | None) -> tuple[np.ndarray, pd.DataFrame]:
        log.warning(
            "This model learnt the classes of links, not whether one exists. So `score` is the "
            "two nodes' proximity in the graph, and the model gives only the class. For a learnt "
            "and tested ranking, train with --task existence."
        )
        pairs, proximity = self._candidates.by_proximity(count, node)
        pairs = self._candidates.oriented(pairs)
        table = self._predict(pairs)
        return pairs, table.assign(class_probability=table["score"], score=proximity)

    def _better_way(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair the way round that scores higher, where it has two, and that score."""
        pairs = self._candidates.oriented(pairs)
        scores = self._predict(pairs)["score"].to_numpy(copy=True)
        rows = np.flatnonzero(self._candidates.reversible(pairs))
        turned = self._predict(pairs[rows, ::-1])["score"].to_numpy()
        better = turned > scores[rows] + 1e-6 * np.abs(scores[rows])  # by more than rounding
        pairs[rows[better]], scores[rows[better]] = pairs[rows[better], ::-1], turned[better]
        return pairs, scores

    def _predict(self, pairs: np.ndarray) -> pd.DataFrame:
        """Each pair's score and, for classification, the likeliest class, whose score it is."""
        pairs = np.ascontiguousarray(pairs, np.int32)
        query = Query(self._candidates.graph, pairs, np.full(len(pairs), self._hidden, np.int16))
        scores, labels = np.empty(len(pairs)), np.zeros(len(pairs), int)
        with (
            limited_threads(self.model.context.threads),
            progress_bar("Scoring", len(pairs)) as advance,
        ):
            for start in range(0, len(pairs), PAIRS_AT_ONCE):
                rows = slice(start, start + PAIRS_AT_ONCE)
                got = np.asarray(self.model.predict(self.model.prepare(query[rows])), np.float64)
                if not np.isfinite(got).all():
                    raise Diverged("The model returned scores that are not finite.")
                if self._existence:
                    scores[rows] = got if got.ndim == 1 else got[:, 1]
                else:
                    scores[rows], labels[rows] = got.max(1), got.argmax(1)
                advance(len(got))
        if self._existence:
            return pd.DataFrame({"score": scores})
        classes = pd.Index(self.saved.schema.classes, dtype="str")
        return pd.DataFrame({"score": scores, "class": classes[labels]})

    def _number(self, node: str) -> int:
        number = self._numbering.find(pd.Index([node], dtype="str"))[0]
        if number < 0:
            alike = self.node_ids[self.node_ids.str.lower() == node.lower()]
            hint = f"Its ids look like {self.node_ids[0]!r}; a newer graph goes in --graph."
            hint = f"Did you mean {alike[0]!r}?" if len(alike) else hint
            raise UserError(f"The graph has no node {node!r}. {hint}")
        return int(number)


def _some(ids: list[str]) -> str:
    more = f" and {len(ids) - 10:,} more" if len(ids) > 10 else ""
    return f"the id{'s' * (len(ids) > 1)} {', '.join(map(repr, ids[:10]))}{more}"

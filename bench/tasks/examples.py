"""The labelled examples of each split: sampled, oriented, and joined by negatives."""

from functools import cached_property

import numpy as np
import pandas as pd

from bench.errors import UserError
from bench.graph import Graph, Links, pair_keys
from bench.tasks.choices import Choices
from bench.tasks.dataset import PART_NAMES, TRAIN, Dataset
from bench.tasks.keys import among, distinct, first_of_each, link_keys, lottery, take, triple_keys
from bench.tasks.kinds import NO_KIND, node_kinds, orient
from bench.tasks.negatives import HARD_PER_LINK, Sampler, count_non_links, links_needed
from bench.tasks.splitting import Parts, supplied_negatives


class Examples:
    """Draws one dataset's examples. A smaller sample is always a subset of a larger one."""

    def __init__(self, dataset: Dataset, choices: Choices, parts: Parts, seed: int) -> None:
        self.dataset, self.choices, self.parts, self.seed = dataset, choices, parts, seed
        self.target = choices.is_target(dataset)
        self.kind, self.two_sided = node_kinds(dataset, choices)
        self.label_of = choices.label_of(dataset)
        self.any_directed = dataset.directed[np.isin(dataset.relation_names, choices.targets)].any()

    def draw(self, split: int, graph: Graph) -> tuple[Links, np.ndarray]:
        """A split's examples in random order, and the relation that each has or poses as."""
        rows = np.flatnonzero(self.target & (self.parts.link == split))
        if not self.choices.existence:
            return self._classified(rows, split)
        supplied = supplied_negatives(self.dataset, self.choices)[self.parts.non_link == split]
        if len(supplied):
            rows, negatives, like = self._with_supplied(rows, supplied, split)
        else:
            rows, negatives, like = self._with_drawn(rows, split, graph)

        labels = np.repeat([1, 0], [len(rows), len(negatives)])
        ranked = self.choices.negatives == "hard" and split != TRAIN
        order = np.random.default_rng([self.seed, split]).permutation(len(labels))
        pairs = take(np.concatenate([self._pairs(rows), negatives], dtype=np.int32), order)
        model = np.r_[rows, like][order]  # the row that each example is, or was made after
        links = Links(pairs, labels[order], pd.factorize(model)[0] if ranked else None)
        return links, self.dataset.relations[model]

    def _classified(self, rows: np.ndarray, split: int) -> tuple[Links, np.ndarray]:
        limit, relations = self.choices.limits[split], self.dataset.relations
        if self.choices.one_vs_rest is not None:
            # A pair that has the chosen class too is no example of the rest.
            chosen = np.full(len(rows), self.label_of.argmax())
            as_chosen = triple_keys(self.dataset, self._pairs(rows), chosen)
            known = link_keys(self.dataset, relations == self.label_of.argmax(), by_triple=True)
            rows = rows[(relations[rows] == chosen) | ~among(as_chosen, known)]
        if self.choices.balance:
            rows = self._shuffled(rows, None)
            labels = self.label_of[relations[rows]]
            turn = pd.Series(labels).groupby(labels).cumcount().to_numpy()
            rows = rows[np.argsort(turn, kind="stable")]
            if self.choices.one_vs_rest is not None:
                rows = rows[: 2 * np.bincount(labels, minlength=2).min()]
            rows = np.random.default_rng([self.seed, split]).permutation(rows[:limit])
        else:
            rows = self._of_two_classes(rows, limit)
        pairs, labels = self._pairs(rows), self.label_of[relations[rows]]
        filtered = split != TRAIN and self.choices.one_vs_rest is None
        also_true = self._also_true(pairs, labels) if filtered else None
        return Links(pairs, labels, also_true=also_true), relations[rows]

    def _of_two_classes(self, rows: np.ndarray, limit: int | None) -> np.ndarray:
        """A sample. If it holds one class only, its last link gives way to one of another."""
        sample, relations = self._shuffled(rows, limit), self.dataset.relations
        if np.ptp(relations[sample]) == 0:
            other = self._shuffled(rows[relations[rows] != relations[sample[0]]], 1)
            sample[len(sample) - len(other) :] = other
        return sample

    def _also_true(self, pairs: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
        """Each pair's other classes, in any split."""
        keys = link_keys(self.dataset, self.target, by_triple=False)
        beside = among(keys, pair_keys(pairs))
        asked = pd.DataFrame({"key": pair_keys(pairs), "example": np.arange(len(pairs))})
        known = pd.DataFrame({"key": keys[beside], "row": np.flatnonzero(self.target)[beside]})
        met = asked.merge(known)
        example, row = met["example"].to_numpy(), met["row"].to_numpy()
        relation = self.dataset.relations[row]
        same_way = self.dataset.pairs[row, 0] == pairs[example, 0]
        other = self.label_of[relation] != labels[example]
        other &= same_way | ~self.dataset.directed[relation]
        if not other.any():
            return None
        also_true = np.zeros((len(pairs), len(self.choices.classes)), bool)
        also_true[example[other], self.label_of[relation[other]]] = True
        return also_true

    def _with_supplied(
        self, rows: np.ndarray, negatives: np.ndarray, split: int
    ) -> tuple[np.ndarray, ...]:
        """The data's own negatives. A sample keeps their proportion."""
        rows, rng = self._shuffled(rows, None), np.random.default_rng([self.seed, split, 1])
        negatives = take(negatives, rng.permutation(len(negatives)))
        negatives = self._oriented(negatives, np.full(len(negatives), not self.any_directed))
        limit, total = self.choices.limits[split], len(rows) + len(negatives)
        if limit and limit < total:
            positives = min(max(limit * len(rows) // total, 1), limit - 1)
            rows, negatives = rows[:positives], negatives[: limit - positives]

        # Each poses as a link between its kinds of node, if there is one.
        kinds = pair_keys(self.kind[self._pairs(rows)])
        order, wanted = np.argsort(kinds, kind="stable"), pair_keys(self.kind[negatives])
        start, end = (np.searchsorted(kinds[order], wanted, side) for side in ("left", "right"))
        like = order.take(rng.integers(start, np.maximum(end, start + 1)), mode="clip")
        return rows, negatives, rows[like]

    def _with_drawn(self, rows: np.ndarray, split: int, graph: Graph) -> tuple[np.ndarray, ...]:
        limit = self.choices.limits[split]
        per_link = HARD_PER_LINK if self.choices.negatives == "hard" and split != TRAIN else 1
        count = max(limit // (1 + per_link), 1) if limit else len(rows)
        seen = self._shuffled(rows, links_needed(count))
        count = min(count, len(seen))
        negatives, like = self._sampler.draw(self._pairs(seen), count, split, graph, per_link)
        if len(negatives) < count * per_link:
            raise self._too_few_non_links(split, count * per_link, len(negatives))
        odd = limit % 2 if limit and per_link == 1 else 0
        return seen[: count + odd], negatives, seen[like]

    @cached_property
    def _sampler(self) -> Sampler:
        kind = self.kind
        if self.parts.node is not None:  # a negative's ends are as new as its link's
            kind = np.where(kind == NO_KIND, NO_KIND, 3 * kind + self.parts.node)
        return Sampler(self._known(), kind, self.choices.negatives, self.seed)

    def _known(self) -> np.ndarray:
        tables = (self.dataset.pairs, supplied_negatives(self.dataset, self.choices))
        return np.concatenate([pair_keys(pairs) for pairs in tables])

    def _too_few_non_links(self, split: int, needed: int, found: int) -> UserError:
        links = take(self.dataset.pairs, self.target)
        free = count_non_links(self._known(), self.kind, links)
        of_kind = " between the right types of node" if self.kind.max() > 0 else ""
        if self.two_sided:
            of_kind = " between its two columns, which share no node,"
        if not free:
            return UserError(
                f"{self.dataset.name} has no missing link to predict: its {len(links):,} links "
                f"leave 0 unlinked pairs{of_kind.rstrip(',')}."
            )
        hard = self.choices.negatives == "hard"
        advice = "--negatives uniform" if hard else "fewer --train-links and --test-links"
        return UserError(
            f"Too few non-links: {self.dataset.name} has {len(links):,} links and {free:,} "
            f"unlinked pairs{of_kind} to draw from. The {PART_NAMES[split]} links need {needed:,} "
            f"negatives, and {found:,} are left for them. Try {advice}."
        )

    def _shuffled(self, rows: np.ndarray, limit: int | None) -> np.ndarray:
        """The first of the distinct links among `rows`, in an order that only the seed decides."""
        by_triple = self.choices.by_triple or not self.choices.existence
        tickets = lottery(link_keys(self.dataset, rows, by_triple), "sample", self.seed)
        if limit and limit < len(rows):
            early = tickets <= distinct(tickets)[:limit][-1]
            rows, tickets = rows[early], tickets[early]
        return rows[first_of_each(tickets)]

    def _pairs(self, rows: np.ndarray) -> np.ndarray:
        free = ~self.dataset.directed[self.dataset.relations[rows]]
        return self._oriented(take(self.dataset.pairs, rows).astype(np.int32, copy=False), free)

    def _oriented(self, pairs: np.ndarray, free: np.ndarray) -> np.ndarray:
        # Beside directed relations, a fixed order of kinds could mark out the undirected ones.
        return orient(pairs, free, None if self.any_directed else self.kind, self.seed)

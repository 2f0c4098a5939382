import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.datasets.assembly import assemble
from bench.errors import UserError

NODES = pd.RangeIndex(5)


def test_reversed_and_repeated_rows_are_one_link():
    dataset = assemble("x", NODES, [(0, 1), (1, 0), (0, 1), (1, 2), (2, 1), (2, 3), (3, 4)])
    assert dataset.pairs.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]
    assert dataset.dropped == {"repeats": 3}


def test_self_loops_are_counted_beside_what_the_caller_dropped():
    dataset = assemble("x", NODES, [(0, 1), (0, 2), (2, 3), (0, 0), (2, 2)], dropped={"blank": 1})
    assert len(dataset.pairs) == 3
    assert dataset.dropped == {"blank": 1, "self-loops": 2}


node, small = st.integers(0, 3), st.integers(0, 2)


@settings(max_examples=50)
@given(rows=st.lists(st.tuples(node, node, st.integers(0, 1), small, small), max_size=40))
@pytest.mark.parametrize("columns", [["part"], ["time"], ["part", "time"]])
def test_equals_a_loop_over_the_rows(columns, rows):
    groups = {}
    for head, tail, relation, part, time in rows:
        if head != tail:
            ends = (head, tail) if relation else frozenset((head, tail))
            key = (ends, relation, part if len(columns) == 2 else None)
            groups.setdefault(key, []).append((head, tail, relation, part, time))
    groups = list(groups.values())

    table = np.array(rows, int).reshape(-1, 5)
    given = {name: table[:, 3 + (name == "time")] for name in columns}
    dataset = assemble("x", NODES, table[:, :2], table[:, 2], "pq", [False, True], **given)
    found = np.column_stack([dataset.pairs, dataset.relations])
    assert found.tolist() == [list(group[0][:3]) for group in groups]
    assert len(groups) + sum(dataset.dropped.values()) == len(rows)
    if "time" in columns:
        assert dataset.time.tolist() == [min(row[4] for row in group) for group in groups]
    if "part" in columns:
        parts = [{row[3] for row in group} for group in groups]
        assert dataset.part.tolist() == list(map(max, parts))
        assert dataset.dropped.get("repeats across splits", 0) == sum(len(p) > 1 for p in parts)


def test_keys_too_wide_to_carry_their_rows():
    far = 2**30
    rows = [(far, far - 1), (0, 1), (far - 1, far), (far, far)] * 4
    dataset = assemble("x", pd.RangeIndex(far + 1), rows)
    assert dataset.pairs.tolist() == [[far, far - 1], [0, 1]]
    assert dataset.dropped == {"self-loops": 4, "repeats": 10}


def test_non_links_are_distinct_and_never_links():
    dataset = assemble(
        "x", NODES, [(0, 1)],
        non_links=[(1, 0), (2, 2), (2, 3), (3, 2), (0, 4)], non_link_part=[0, 0, 0, 2, 1],
    )  # fmt: skip
    assert dataset.non_links.tolist() == [[2, 3], [0, 4]]
    assert dataset.non_link_part.tolist() == [2, 1]
    assert dataset.dropped == {
        "non-links that are links too": 1,
        "self-loop non-links": 1,
        "repeated non-links across splits": 1,
    }


@pytest.mark.parametrize("stray", [-1, 5, 2**32])
def test_a_link_to_no_node_is_refused(stray):
    with pytest.raises(UserError, match=f"node {stray}, but only 5"):
        assemble("x", NODES, [(1, stray)])


def test_too_many_relations_are_refused():
    with pytest.raises(UserError, match="70,000 relations, over the limit"):
        assemble("x", NODES, [(0, 1)], [69_999], [str(n) for n in range(70_000)])

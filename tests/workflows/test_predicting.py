import io
import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import bench
from bench.cli import app
from bench.errors import UserError

NAMES = {0: "007", 1: "NA", 2: "=1+1", 3: "7"}
CLUB = nx.relabel_nodes(nx.karate_club_graph(), lambda node: NAMES.get(node, f"n{node}"))
EDGES = pd.DataFrame(list(CLUB.edges), columns=["source", "target"])
FACTS = pd.DataFrame(
    [(f"p{i}", "likes", f"food{(i + step) % 9}") for i in range(30) for step in (0, 2)]
    + [(f"p{i}", "lives in", f"town{i % 4}") for i in range(30)],
    columns=["head", "relation", "tail"],
)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    def saved(model, data=EDGES, **options):
        folder = tmp_path_factory.mktemp("trained")
        bench.run(model, data, out=folder, save=folder / "m", threads=1, device="cpu", **options)
        return folder / "m"

    return saved


@pytest.fixture(scope="module")
def adamic_adar(train):
    return train("adamic-adar")


@pytest.fixture(scope="module")
def classifier(train):
    return train("relation-profile", FACTS, params={"epochs": 1}, split="60/20/20")


def predict(*arguments):
    return CliRunner().invoke(app, ["predict", *map(str, arguments)], catch_exceptions=False).stdout


def read(text):
    return pd.read_csv(io.StringIO(text), dtype=str, na_filter=False)


@pytest.mark.parametrize("node", [None, "007"])
def test_top_links_come_from_the_links_of_every_split(adamic_adar, node):
    oracle = {frozenset((u, v)): score for u, v, score in nx.adamic_adar_index(CLUB)}
    wanted = sorted((s for pair, s in oracle.items() if node is None or node in pair), reverse=True)
    table = bench.load(adamic_adar).top(8, node)
    np.testing.assert_allclose(table["score"], wanted[:8])
    np.testing.assert_allclose([oracle[frozenset(row[:2])] for row in table.values], wanted[:8])
    assert node is None or (table["source"] == node).all()


def test_asking_for_more_than_there_are_lists_them_all(adamic_adar):
    assert len(bench.load(adamic_adar).top(1000)) == nx.complement(CLUB).number_of_edges()


def test_every_row_is_kept_and_unknown_ids_are_reported(adamic_adar, tmp_path, caplog):
    rows = [["007", "n33"], ["07", "NA"], ["7", "7"], ["=1+1", "n30"], ["007", "n33"]]
    pd.DataFrame(rows).to_csv(tmp_path / "pairs.csv", header=["source", "target"], index=False)
    table = read(predict(adamic_adar, "--pairs", tmp_path / "pairs.csv"))
    assert table[["source", "target"]].values.tolist() == rows
    assert [score == "" for score in table["score"]] == [False, True, True, False, False]
    assert float(table["score"][0]) == pytest.approx(next(nx.adamic_adar_index(CLUB, rows[:1]))[2])
    assert "'07'" in caplog.text
    answer = json.loads(predict(adamic_adar, "--pairs", tmp_path / "pairs.csv", "--json"))
    assert (answer["unknown"], answer["predictions"][1]["score"]) == (["07"], None)


@pytest.mark.parametrize("pairs", [[], [("x", "y")]])
def test_nothing_to_score_is_no_error(classifier, pairs):
    table = bench.load(classifier).score(pairs)
    assert list(table) == ["source", "target", "score", "class"]
    assert table["score"].isna().sum() == len(pairs)


def test_a_known_link_is_scored_as_if_missing(train):
    table = bench.load(train("preferential-attachment")).score([("007", "NA")])
    assert table["score"][0] == (CLUB.degree["007"] - 1) * (CLUB.degree["NA"] - 1)


def test_an_undirected_pair_has_one_score(train):
    predictor = bench.load(train("relation-profile", params={"epochs": 1}))
    pairs = list(nx.non_edges(CLUB))
    forward, backward = predictor.score(pairs), predictor.score([pair[::-1] for pair in pairs])
    assert forward["score"].equals(backward["score"])


def test_a_directed_link_is_listed_the_way_that_scores_higher(train):
    predictor = bench.load(train("relation-profile", params={"epochs": 1}, directed=True))
    top = predictor.top(50)
    np.testing.assert_allclose(predictor.score(top[["source", "target"]])["score"], top["score"])
    turned = predictor.score(list(zip(top["target"], top["source"], strict=True)))
    assert (turned["score"] <= top["score"] + 1e-6).all()


def test_a_classifier_names_classes_and_says_what_its_top_list_is(classifier, caplog):
    predictor = bench.load(classifier)
    table = predictor.score([("p0", "food5"), ("p0", "town1")])
    assert list(table["class"]) == ["likes", "lives in"]
    top = predictor.top(20)
    assert "--task existence" in caplog.text
    assert top["score"].is_monotonic_decreasing
    assert top["source"].str.startswith("p").all()
    assert (top["target"].str.startswith("food") == (top["class"] == "likes")).all()
    assert top["class_probability"].equals(predictor.score(top[["source", "target"]])["score"])


def test_a_newer_graph_brings_new_nodes(adamic_adar, tmp_path):
    newer = nx.compose(nx.Graph([("0new", "n33"), ("0new", "n32"), ("0new", "7")]), CLUB)
    nx.to_pandas_edgelist(newer).to_csv(tmp_path / "newer.csv", index=False)
    top = read(
        predict(adamic_adar, "--graph", tmp_path / "newer.csv", "--top", 5, "--node", "0new")
    )
    oracle = nx.adamic_adar_index(newer, [("0new", v) for v in nx.non_neighbors(newer, "0new")])
    wanted = sorted((score for _, _, score in oracle), reverse=True)[:5]
    np.testing.assert_allclose(top["score"].astype(float), wanted)


def test_a_newer_graph_is_read_with_the_models_relations(classifier, caplog):
    predictor = bench.load(classifier, graph=FACTS[FACTS["relation"] == "lives in"])
    assert predictor.score([("p0", "town1")])["class"][0] == "lives in"
    assert "lacks 60 of the 90 saved links" in caplog.text
    with pytest.raises(UserError, match="'hates', which the model never saw"):
        bench.load(classifier, graph=FACTS.replace("likes", "hates"))


def test_new_nodes_need_features_and_an_inductive_model(train):
    newer = pd.concat([EDGES, pd.DataFrame({"source": ["new"], "target": ["7"]})])
    nodes = pd.DataFrame({"id": ["new", *CLUB], "age": np.arange(35.0)})
    attributed = train("cn", nodes=nodes[1:])
    with pytest.raises(UserError, match="--nodes"):
        bench.load(attributed, graph=newer)
    with pytest.raises(UserError, match="1 node features"):
        bench.load(attributed, graph=newer, nodes=nodes.assign(height=1.5))
    assert len(bench.load(attributed, graph=newer, nodes=nodes).top(2, "new")) == 2
    with pytest.raises(UserError, match="only the nodes it was trained on"):
        bench.load(train("deepwalk", params={"walks": 2}), graph=newer)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either"),
        (["--top", 1, "--pairs", "x"], "either"),
        (["--pairs", "x", "--node", "7"], "go with --top"),
        (["--top", 0], "at least 1"),
        (["--top", 1, "--node", "07"], "no node '07'"),
        (["--top", 1, "--output", "out.doc"], "ends in"),
        (["--pairs", "pairs.csv", "--output", "./pairs.csv"], "overwrite"),
    ],
)
def test_mistakes_get_a_message(adamic_adar, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.csv").write_text("7,NA\n")
    with pytest.raises(UserError, match=message):
        predict(adamic_adar, *arguments)


def test_a_plug_in_model_needs_its_file_again(tmp_path):
    EDGES.to_csv(tmp_path / "club.csv", index=False)
    (tmp_path / "mine.py").write_text(
        "import bench\nbench.heuristic('sum')(lambda graph, pairs: graph.degree[pairs].sum(1))\n"
    )

    def command(line):
        words = [sys.executable, "-m", "bench", *line.split(), "--threads=1", "--device=cpu"]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    assert command("run -m sum -d club.csv --save m --plugin mine.py").returncode == 0
    refused = command("predict m --top 1")
    assert (refused.returncode, "--plugin" in refused.stderr) == (2, True)
    lines = command("predict m --top 1 --plugin mine.py").stdout.splitlines()
    assert lines == ["source,target,score", "007,n33,33.0"]


def test_a_node_in_the_wrong_case_gets_its_spelling(adamic_adar):
    with pytest.raises(UserError, match="Did you mean 'n12'"):
        bench.load(adamic_adar).top(1, node="N12")


def test_a_list_that_no_score_orders_is_called_arbitrary(train, adamic_adar, caplog):
    bench.load(adamic_adar).top(3)
    assert "arbitrary" not in caplog.text
    two_sided = FACTS.loc[FACTS["relation"] == "likes", ["head", "tail"]]
    bench.load(train("cn", two_sided)).top(3)  # the two sides have no neighbour in common
    assert "this list is arbitrary" in caplog.text


def test_a_notice_gives_ids_as_they_were_written(adamic_adar, tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\n007,drug:pill:[b]1\n")
    words = ["predict", adamic_adar, "--pairs", tmp_path / "pairs.csv"]
    done = subprocess.run([sys.executable, "-m", "bench", *words], capture_output=True, check=True)
    assert b"lacks the id 'drug:pill:[b]1'" in done.stderr

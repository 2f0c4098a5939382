import pytest

import bench
from bench.errors import UserError
from bench.papers import catalogue, definition, grid
from tests.reference.papers import SCORES, write_paper


def works_of(path, budget="quick", only=()):
    paper = definition.load(path)
    return grid.works(paper, paper.select(only), paper.budgets[budget])


def test_later_settings_win_and_each_goes_to_the_protocol_or_the_model(tmp_path):
    path = write_paper(
        tmp_path / "p.yaml",
        settings={"split": "80/10/10", "lr": 1, "hidden": 1, "hops": 1, "epochs": 1},
        datasets={"a": {"label": "A", "hidden": 2, "hops": 2, "epochs": 2}},
        models={"m": {"hops": 3, "epochs": 3}},
        items={"t": {"settings": {"dataset": "a", "model": "m"}, "rows": [{"epochs": 4}]}},
    )
    (work,) = works_of(path)
    assert work.protocol == {"split": "80/10/10"}
    assert work.params == {"lr": 1, "hidden": 2, "hops": 3, "epochs": 4}


def test_a_budget_lowers_numbers_where_it_applies_and_raises_none(tmp_path):
    limits = [{"train_links": 600}, {"where": {"model": "jaccard"}, "train_links": 900}]
    path = write_paper(
        tmp_path / "p.yaml",
        settings={"train_share": "1/3"},
        datasets={"a": {"train_links": 300}, "b": {"train_links": "all"}},
        budgets={"quick": {"limits": limits}},
    )
    links = {(work.model, work.dataset): work.protocol["train_links"] for work in works_of(path)}
    assert links == {
        ("cn", "a"): 100,
        ("cn", "b"): 200,
        ("jaccard", "a"): 100,
        ("jaccard", "b"): 300,
    }


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (SCORES | {"colums": {}}, "scores: Unknown key 'colums'. Did you mean 'columns'"),
        ({"kind": "pie"}, "Unknown kind 'pie'"),
        (SCORES | {"rows": {"model": ["katz"]}}, "'katz' is not listed under `models`"),
        ({"rows": {"model": "cn"}}, "No dataset is named"),
        (SCORES | {"published": "1 | 2"}, "2 lines of 2 values"),
        (SCORES | {"kind": "claim"}, "needs a `winner`"),
        (SCORES | {"rows": []}, "1 to 10,000 cells"),
        (SCORES | {"rows": {name: list(range(100)) for name in "uvwxyz"}}, "1 to 10,000 cells"),
        (SCORES | {"rows": "cn"}, "rows: Expected `name: value` pairs"),
        (SCORES | {"settings": {"hops": [1, 2]}}, "hops takes one number or word"),
        (SCORES | {"settings": {"hide": "all"}}, "hide must be"),
        (SCORES | {"settings": {"measure": "count"}}, "Did you mean 'counts'"),
        (SCORES | {"settings": {"measure": "counts", "value": "auc"}}, "Unknown value"),
        (SCORES | {"settings": {"measure": "paths"}}, "need a `bin`"),
        (SCORES | {"settings": {"measure": "attention"}}, "kind `attention`"),
        (SCORES | {"settings": {"train_share": "1/2"}}, "a number in train_links"),
        (SCORES | {"settings": {"tuned_on": "c"}}, "'c' is not listed under `datasets`"),
    ],
)
def test_a_mistake_in_an_item_is_named(tmp_path, item, message):
    with pytest.raises(UserError, match=message):
        works_of(write_paper(tmp_path / "p.yaml", items={"scores": item}))


@pytest.mark.parametrize("name", ["../up", "Table 1", "report", ""])
def test_an_item_cannot_name_another_file(tmp_path, name):
    with pytest.raises(UserError, match="becomes a file's"):
        definition.load(write_paper(tmp_path / "p.yaml", items={name: SCORES}))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "needs some `items`"), (b"a: [", "not valid YAML"), (b"\xff\xfe\x00", "not valid YAML"),
     (b"- 1", "pairs"), (b"budgets: {slow: {}}", "Unknown key 'slow'"), (b" " * 1_000_001, "1 MB")],
    ids=range(6),
)  # fmt: skip
def test_a_file_that_is_no_paper_is_refused(tmp_path, content, message):
    (tmp_path / "p.yaml").write_bytes(content)
    with pytest.raises(UserError, match=f"p.yaml.*{message}"):
        definition.load(tmp_path / "p.yaml")


def test_only_takes_an_item_with_its_panels():
    paper = definition.load(catalogue.locate("pagnn"))

    def names(*only):
        return [item.name for item in paper.select(only)]

    assert names("Fig. 4", "table2") == ["table-2", "fig-4a", "fig-4b", "fig-4c"]
    assert names("claims") == [name for name in paper.items if name.startswith("claim-")]
    with pytest.raises(UserError, match="Choose from: table-1"):
        names("fig-9")


@pytest.mark.parametrize("budget", definition.BUDGETS)
def test_the_shipped_papers_share_their_work(budget):
    def keys(paper, *only):
        return {work.key for work in works_of(catalogue.locate(paper), budget, only)}

    assert len(keys("am-dgcnn", "fig-3")) == 4  # two searches, and a run for each model's curve
    assert keys("am-dgcnn", "claims") <= keys("am-dgcnn", "table-3", "fig-7", "fig-8", "fig-9")
    assert keys("pagnn", "fig-4b") <= keys("pagnn", "table-2")
    assert keys("pagnn", "claims") <= keys("pagnn", "table-2", "fig-4a", "fig-7b")


def test_the_papers_are_listed():
    assert bench.available("papers") == {"papers": {"am-dgcnn": "AM-DGCNN", "pagnn": "PaGNN"}}

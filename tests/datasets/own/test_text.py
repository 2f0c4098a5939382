"""Text as people save and type it."""

import bz2
import csv
import gzip
import io
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import UserError
from bench.datasets import own
from bench.datasets.own import grid, text
from bench.options import Reading
from tests.reference.own_data import links

TRIANGLE = ["a b", "b c", "c a"]


@pytest.mark.parametrize(
    "content",
    [
        "a,b / b,c / c,a",
        "\ufeffa,b\r\nb,c\r\nc,a\r\n",
        "a,b\rb,c\rc,a",
        "\ufeffSource,TARGET / a,b / b,c / c,a",
        "a;b / b;c / c;a",
        "a|b / b|c / c|a",
        "a\tb / b\tc / c\ta",
        "  a    b / b\tc  / c a",
        "a\tb / b c / c\ta",
        "a , b / b,  c /  c\xa0,a ",
        '"from","to" / "a","b" / "b", "c" / "c" ,"a"',
        "a,b, / b,c, / c,a, / ,, / ,,",
        ",a,b / ,b,c / ,c,a",
        " /  / a,b /  /    / b,c / , / c,a /  / ",
        "My network / a,b / b,c / c,a",
        "My network, / , / source,target / a,b / b,c / c,a",
        "My network /  / a b / b c / c a",
        "My small network / a b / b c / c a",
        "Links, by hand;; / ;; / From;To;Note / a;b;x / b;c; / c;a;y",
        "Exported:,2024-05-01 / Author:,me / source,target / a,b / b,c / c,a",
        "Exported,2024-05-01 /  / source,target / a,b / b,c / c,a",
        "sep=; / a;b / b;c / c;a",
        "# a note, with a comma / a,b /   # another,one / b,c / % more / c,a",
        "# FromNodeId\tToNodeId / a\tb / b\tc / c\ta",
        ",source,target / 0,a,b / 1,b,c / 2,c,a",
        ",0,1 / 0,a,b / 1,b,c / 2,c,a",
        "target,weight,source / b,2,a / c,1.5,b / a,7,c",
        "source,target / a,b / \ufeffsource,target / b,c / c,a",
        "source,target / a,b / Source,TARGET / b,c / c,a",
        "0,1 / a,b / b,c / c,a",
        'source,target,note / a,b,"two\nlines" / b,c,"say ""x,y""" / c,a,5" disk',
        "Source,Target,Type,Id,Label,Weight / a,b,Undirected,0,,1 / b,c,Undirected,1,,1 / "
        "c,a,Undirected,2,,1",
    ],
)
def test_every_way_of_saving_gives_the_same_graph(load, content):
    dataset = load(content)
    assert (links(dataset), list(dataset.node_ids)) == (TRIANGLE, ["a", "b", "c"])


def test_reversed_and_repeated_rows(load):
    dataset = load("0 1 / 1 0 / 0 1 / 1 2 / 2 1 / 2 3 / 3 4")
    assert (links(dataset), dataset.dropped) == (["0 1", "1 2", "2 3", "3 4"], {"repeats": 3})


def test_self_loops(load):
    dataset = load("0 1 / 0 2 / 2 3 / 0 0 / 2 2")
    assert (links(dataset), dataset.dropped) == (["0 1", "0 2", "2 3"], {"self-loops": 2})


def test_ids_that_look_missing(load):
    dataset = load("NA r null / nan r None / NA r x")
    assert (dataset.num_nodes, links(dataset)) == (5, ["NA r null", "nan r None", "NA r x"])


def test_ids_that_look_numeric(load):
    rows = ["007 7", "1e5 100000", "9007199254740993 9007199254740992"]
    dataset = load(" / ".join(rows))
    assert (dataset.num_nodes, links(dataset)) == (6, rows)


def test_ids_that_only_resemble_floats_or_tuples(load):
    rows = ["250 (R)-a", "250.0 (R)-a", "250.1 [b"]
    assert links(load(" / ".join(rows))) == rows


def test_ids_keep_their_case_spaces_and_signs(load):
    dataset = load('New York,=1+1 / =1+1,<b>x</b> / new york,"a, b" / %C3%A9,岗貉')
    ids = {"New York", "new york", "=1+1", "<b>x</b>", "a, b", "%C3%A9", "岗貉"}
    assert set(dataset.node_ids) == ids


def test_an_accent_stored_apart_is_the_same_node(load):
    assert links(load("Jos\xe9,b / b,c / c,Jose\u0301")) == ["Jos\xe9 b", "b c", "c Jos\xe9"]


def test_whole_numbers_are_numbered_by_value(load):
    assert list(load("10 9 / 9 0 / 2 10").node_ids) == ["0", "2", "9", "10"]


def test_only_whole_lines_are_comments(load):
    dataset = load("# note / C# Java / Go F# / Go Java")
    assert (dataset.num_nodes, links(dataset)) == (4, ["C# Java", "Go F#", "Go Java"])


def test_ids_that_start_like_comments(load, caplog):
    assert links(load("a b / #b c / b d")) == ["a b", "b d"]
    assert "--no-comments" in caplog.text
    tags = "a #b / #b c / c a"
    with pytest.raises(UserError, match=r"line 1.*--no-comments"):
        load(tags)
    assert len(load(tags, comments=False).pairs) == 3
    assert len(load(tags, comments=True).pairs) == 2
    assert len(load('a,#b / "#b",c / c,a').pairs) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no rows"),
        ("source,target", "a header, .* but no rows"),
        ("a,b / b,c / c / c,a", "line 3: 'c' has 1 column, but the table has 2"),
        ("a / a,b / b,c / c,a", "line 1: 'a' has 1 column"),
        ("a,b,c / a,b / b,c / c,a", "line 1: .* has 3 columns"),
        ("# note /  / a,b / b,c,d / c,a", "line 4: .* has 3 columns"),
        ("a,b / b, / c,a", "line 2: the target is missing"),
        ("a,b / ,c / c,a", "line 2: the source is missing"),
        ("a,b / b,#N/A / c,a", "line 2: .* spreadsheet's error"),
        ('a,b / b,"c / c,a / a,d', "line 2: a quote"),
        ('source,target,note / a,b,"x / b,c,"y" / c,a,z', "line 2: a quote"),
        ('a,b / b,"c\nd" / c,a', "line 2: .* line break"),
        ('source,target,note / a,b,"x\ny" / b,,z', "line 4: the target is missing"),
        ("source,target,weight / a,b,2 / b,c,3 / Total,,5", "line 4: the target is missing"),
        ("a::b / b::c", "--separator"),
        ("Doe, J;Roe, A / Roe, A;Poe, E", "--separator"),
        ("1,2.0 / 2,3.0 / 3,1.0", "line 1: .* decimal point"),
        ("1,2 / 2,3 / 3.0,1.0", "line 3: .* decimal point"),
        ("(1, 2) / (2, 3) / (3, 1)", "line 1: .* without brackets"),
        ("5,6 / 6,1.23457E+11 / 5,1.23457E+11", "line 2: .* Excel has changed it"),
        ("a,b\nb,José\n".encode("cp1252"), "not UTF-8 text, near line 2.*--encoding"),
        ("a,b\nb,c\n".encode("utf-16"), "--encoding"),
        ("a1,b1\nb1,c1\nc1,a1".encode("utf-16-le"), "--encoding"),
    ],
)
def test_broken_files_get_the_cause_and_the_line(load, content, message):
    with pytest.raises(UserError, match=message):
        load(content)


def test_a_stated_encoding_and_separator(load):
    assert links(load("a,é\né,c".encode("cp1252"), encoding="cp1252")) == ["a é", "é c"]
    assert links(load("a\té\né\tc".encode("utf-16"), encoding="utf-16")) == ["a é", "é c"]
    assert links(load("x,1;y,z / y,z;w,v", separator=";")) == ["x,1 y,z", "y,z w,v"]
    for wrong in ({"encoding": "klingon"}, {"encoding": "hex"}, {"separator": "::"}):
        with pytest.raises(UserError, match=next(iter(wrong))):
            load("a,b / b,c", **wrong)


@pytest.mark.parametrize(("suffix", "packer"), [("GZ", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(write, suffix, packer):
    packed = packer.compress(b"a,b\nb,c\nc,a\n")
    assert links(own.read(write(packed, f"graph.csv.{suffix}"))) == TRIANGLE
    with pytest.raises(UserError, match="damaged"):
        own.read(write(packed[:-12], f"graph.csv.{suffix}"))


def test_input_past_the_limit_is_refused_before_it_is_read(write, monkeypatch, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(grid.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 8 GB"):
        own.read("huge.csv")
    monkeypatch.setattr(grid, "MAX_ROWS", 10_000)
    monkeypatch.setattr(text, "STRETCH", 100)
    with pytest.raises(UserError, match="limit of 10,000 rows"):
        own.read(write("0,1\n" * 10_000_000 + "broken"))


def test_a_changed_file_is_read_again(load):
    assert links(load("a,b / b,c")) == ["a b", "b c"]
    assert links(load("a,b / b,d")) == ["a b", "b d"]
    assert links(load("a,b / b,d", columns="target,source")) == ["b a", "d b"]


IDS = st.text('ab1 ,;"#é', min_size=1, max_size=4).map(lambda name: f"n{name}n")
NOTES = st.text('x,"\n #', max_size=6)


@pytest.mark.parametrize("stretch", [1, 40, 10_000])
def test_rows_and_lines_match_the_csv_module_wherever_a_stretch_ends(write, monkeypatch, stretch):
    monkeypatch.setattr(text, "STRETCH", stretch)

    @given(
        st.lists(
            st.tuples(IDS, NOTES, IDS, st.sampled_from(["", "", "\n", "# a,b,c\n"])), min_size=1
        ),
        st.sampled_from(",;\t"),
        st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    def check(rows, separator, quoting):
        file, expected = io.StringIO(), []
        writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n")
        writer.writerow(["source", "note", "target"])
        for source, note, target, extra in rows:
            expected.append((file.getvalue().count("\n") + 1, source, target))
            writer.writerow([source, note, target])
            file.write(extra)
        pairs = own.read_pairs(write(file.getvalue().encode()), Reading())
        assert list(pairs.itertuples(name=None)) == expected

    check()


def test_a_column_may_turn_from_numbers_to_other_text_at_any_point(load, monkeypatch):
    monkeypatch.setattr(text, "STRETCH", 8)
    rows = ["1 2", "2 3", "3 1", "7 0", "007 0", "00 1", "4294967297 1", "0x1 2", "+1 2", "2 7"]
    assert links(load(" / ".join(rows))) == rows


def test_a_stray_among_numeric_ids_is_mentioned(load, caplog):
    assert "NaN" in load("1,2 / 2,3 / 3,4 / NaN,1").node_ids
    assert "whole number but for 'NaN'" in caplog.text


def test_ids_that_differ_only_in_case_are_pointed_out(load, caplog):
    data = load("source,target / Aspirin,pain / ASPIRIN,fever / ibuprofen,pain")
    assert data.num_nodes == 5
    assert "such as 'ASPIRIN' and 'Aspirin' (1 in all)" in caplog.text


def test_case_can_be_ignored(load, write, caplog):
    rows = "source,target / ASPIRIN,pain / Aspirin,pain / Aspirin,fever / codeine,Pain"
    data = load(rows, ignore_case=True)
    assert (list(data.node_ids), len(data.pairs)) == (["Aspirin", "codeine", "fever", "pain"], 3)
    pairs = write("source,target / aspirin,Cough", "pairs.csv")
    asked = own.read_pairs(pairs, Reading(ignore_case=True), data.node_ids)
    assert asked.to_numpy().tolist() == [["Aspirin", "Cough"]]
    assert "letter case" not in caplog.text

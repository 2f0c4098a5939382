"""Headers, and what each column means."""

import pytest

from bench import UserError
from bench.datasets import own
from bench.options import Reading
from tests.reference.own_data import directed, links, node_types, non_links


@pytest.mark.parametrize(
    "header",
    [
        "source,target", "From,To", "SRC,dst", "head,tail", "node1,node2", "Node 1,Node 2",
        "x_name,y_name", "FromNodeId,ToNodeId", "source_id,target_id", "protein1,protein2",
        "Gene A,Gene B", "drug,disease", "userId,movieId", "id1,id2", "drug,target",
    ],
)  # fmt: skip
def test_usual_headers(load, header):
    assert links(load(f"{header} / p,q / r,q / r,s")) == ["p q", "r q", "r s"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("whom,who / 1,2 / 2,3", ["1 2", "2 3"]),
        ("u,v / 1,2 / 2,3", ["1 2", "2 3"]),
        ("u,v / v,w", ["u v", "v w"]),
        ("node1,node2 / node2,node3", ["node1 node2", "node2 node3"]),
        ("n1,n2 / n3,n4 / n4,n5", ["n1 n2", "n3 n4", "n4 n5"]),
        ("a,b / c,d", ["a b", "c d"]),
        ("a,b / head,tail / b,head", ["a b", "head tail", "b head"]),
        ("tail,Relation,head / b,r,a / c,r,b", ["a r b", "b r c"]),
        ("subject,predicate,object / a,r,b / b,r,c", ["a r b", "b r c"]),
        ("a,b,relation / p,q,r / q,s,r", ["p r q", "q r s"]),
        ("who,whom,weight / p,q,2 / q,s,3", ["p q", "q s"]),
        ("start_time,end_time,from,to / 3,4,a,b / 5,6,b,c", ["a b", "b c"]),
        ("drug_name,drug_id,disease_id / Aspirin,D1,X1 / Aspirin,D1,X2", ["D1 X1", "D1 X2"]),
        ("h,t,r / ann,bob,likes / bob,cy,likes", ["ann likes bob", "bob likes cy"]),
        ("Export 2024 v2 / 0 1 / 1 2", ["0 1", "1 2"]),
        ("a likes b / b knows c", ["a likes b", "b knows c"]),
        ("01 _has 02 / 02 _has 03", ["01 _has 02", "02 _has 03"]),
    ],
)
def test_columns_that_need_no_option(load, content, expected):
    assert links(load(content)) == expected


@pytest.mark.parametrize(
    "content",
    [
        "Employee,Manager / ann,bob / bob,cy / cy,ann",
        "ann,bob / cy,dee / dee,eve / eve,cy",
        "head,tail / tail,fur / fur,head",
        "x,1 / 2,3 / 3,4",
        "Network,2024 / a,b / b,c",
        "h,r,t / a,x,b / b,y,c",
    ],
)
def test_a_first_row_that_could_be_either_is_asked_about(load, content):
    with pytest.raises(UserError, match=r"line 1: .*--header or --no-header"):
        load(content)
    rows = [row.replace(",", " ") for row in content.split(" / ")]
    assert links(load(content, header=False)) == rows
    assert links(load(content, header=True)) == rows[1:]


def test_a_first_row_is_judged_by_the_whole_file(load):
    chain = [f"{'x' * n},{'x' * (n + 1)}" for n in range(1, 300)]
    assert len(load(" / ".join(["ann,bob", *chain, "bob,x"])).pairs) == 301


def test_rows_above_a_header_are_not_dropped_unasked(load):
    with pytest.raises(UserError, match=r"line 2: .* rows above it"):
        load("left side,right side / source,target / a,b / b,c")


@pytest.mark.parametrize(
    "content",
    [
        "a b 2 / b c 6",
        "0 1 2 / 1 2 0",
        "a b likes / b c knows / c a likes",
        "ann x 2020-01-02 / bob x 2020-01-03",
        "d1 s1 treats / d1 s2 treats / d2 s3 causes",
        "0 1 {} / 1 2 {}",
        "0 1 0,5 / 1 2 0,7",
        "drug,target,source / a,b,db / c,b,db",
        "a r b 5 / b r c 6",
        "source,target,interacts / a,b,1 / b,c,0",
        "source,target,weight / a,b,1 / b,c,0",
        "source,target,label / a,b,1 / b,c,-1",
        "source,target,relation,label / a,b,r,x / b,c,r,y",
        "source,target,target / a,b,c / b,c,d",
    ],
)
def test_an_unclear_column_names_the_option(load, content):
    with pytest.raises(UserError, match="--columns"):
        load(content)


def test_columns_by_order_or_by_name(load):
    assert links(load("a b 2 / b c 6", columns="source,target,_")) == ["a b", "b c"]
    assert links(load("a b 2 / b c 6", columns="Head, Tail, class")) == ["a 2 b", "b 6 c"]
    assert load("a b 2 / b c 6", columns="source,target,time").time.tolist() == [2, 6]
    table = "source,target,kind,other / a,b,r,c / b,c,r,d"
    assert links(load(table, columns="source=other,target=source,relation=Kind")) == [
        "c r a",
        "d r b",
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("source,traget", "Did you mean 'target'"),
        ("source,_", "needs a source and a target"),
        ("source,target,time", "names 3 columns, but graph.csv has 2"),
        ("source,source", "twice"),
        ("source=form,target=to", "Did you mean 'from'"),
    ],
)
def test_mistaken_columns(load, columns, message):
    with pytest.raises(UserError, match=message):
        load("from,to / a,b / b,c", columns=columns)


@pytest.mark.parametrize(
    ("yes", "no"),
    [("1", "0"), ("1.0", "0.0"), ("TRUE", "false"), ("Yes", "no"), ("Y", "N"), ("t", "f")],
)
def test_supplied_negatives_are_kept_exactly(load, yes, no):
    dataset = load(f"source,target,label / a,b,{yes} / a,c,{no} / b,c,{yes} / c,d,{no}")
    assert (links(dataset), non_links(dataset)) == (["a b", "b c"], ["a c", "c d"])


def test_labels_beside_relations_ask_about_existence(load):
    dataset = load("head,relation,tail,label / a,r,b,1 / a,,c,0 / b,s,c,1")
    assert (links(dataset), non_links(dataset)) == (["a r b", "b s c"], ["a c"])
    assert dataset.protocol == {"task": "existence"}


def test_other_labels_are_classes_of_undirected_pairs(load):
    dataset = load("source,target,label / a,b,0 / b,c,1 / c,d,10 / d,a,2 / b,a,0")
    assert links(dataset) == ["a 0 b", "b 1 c", "c 10 d", "d 2 a"]
    assert (dataset.relation_names, dataset.non_links) == (("0", "1", "2", "10"), None)


def test_signs_are_whatever_the_user_says(load):
    table = "a,b,1 / b,c,-1"
    assert non_links(load(table, columns="source,target,label")) == ["b c"]
    assert links(load(table, columns="source,target,class")) == ["a 1 b", "b -1 c"]


@pytest.mark.parametrize(
    ("last", "message"),
    [("", "line 5: the label is missing"), ("n/a", "line 5: .* not 0 or 1"), ("0.5", "line 5")],
)
def test_a_stray_label_does_not_turn_non_links_into_a_class(load, last, message):
    with pytest.raises(UserError, match=message):
        load(f"source,target,label / a,b,1 / b,c,0 / c,d,1 / d,a,{last}")


def test_a_stray_among_true_and_false_is_no_third_class(load):
    with pytest.raises(UserError, match="line 5: the label 'NA'"):
        load("source,target,label / a,b,TRUE / b,c,FALSE / c,d,TRUE / d,a,NA")


@pytest.mark.parametrize(
    ("name", "yes", "no"), [("Class", 1, 0), ("interaction", "yes", "no"), ("exists", "ja", "nein")]
)
def test_classes_that_may_mean_non_links_are_pointed_out(load, caplog, name, yes, no):
    table = f"source,target,{name} / a,b,{yes} / b,c,{no}"
    load(table, columns="source,target,class")
    assert not caplog.text
    assert len(load(table).pairs) == 2
    assert "every row is read as a link" in caplog.text


def test_a_class_typed_another_way_is_the_same_class(load, caplog):
    dataset = load("a,Treats.,b / b,treats,c / c, treats ,d / d,B,a / a,b,c", header=False,
                   columns="source,relation,target")  # fmt: skip
    assert dataset.relation_names == ("B", "b", "treats")
    assert "'Treats.' is read as 'treats'" in caplog.text


def test_a_relation_stored_both_ways_is_undirected_and_counted_once(load):
    table = "a knows b / b knows a / b knows c / c knows b / a owes b / b owes a / a owes c"
    dataset = load(table)
    assert directed(dataset) == {"knows": False, "owes": True}
    assert links(dataset) == ["a knows b", "b knows c", "a owes b", "b owes a", "a owes c"]
    assert len(load(table, directed=True).pairs) == 7
    assert len(load(table, directed=False).pairs) == 4


def test_repeats_and_self_loops_do_not_make_a_relation_symmetric(load):
    assert directed(load("a r b / a r b / a r a / b r b")) == {"r": True}


def test_a_few_missing_reverses_leave_a_relation_undirected(load):
    rows = [f"n{a} r n{b}" for n in range(20) for a, b in ((n, n + 1), (n + 1, n))]
    assert len(load(" / ".join(rows[:-1])).pairs) == 20


@pytest.mark.parametrize(
    "dates",
    [
        ("2020-01-02", "2020-01-14"),
        ("2020/01/02", "2020/01/14"),
        ("2020-01-02T01:00:00+01:00", "2020-01-14 00:00"),
        ("02/01/2020", "14/01/2020"),
        ("1/2/2020", "1/14/2020"),
        ("02.01.2020", "14.01.2020"),
        ("2 Jan 2020", "14 Jan 2020"),
        ("1577923200", "1.57896e9"),
    ],
)
def test_times(load, dates):
    dataset = load("source,target,date / a,b,{} / b,c,{}".format(*dates))
    assert dataset.time.tolist() == [1577923200, 1578960000]


def test_a_date_is_preferred_to_a_time_of_day(load):
    dataset = load("source,target,date,time / a,b,2020-01-02,1100 / b,c,2020-01-14,1000")
    assert dataset.time.tolist() == [1577923200, 1578960000]


def test_unclear_or_broken_times(load):
    table = "source,target,time / a,b,01/02/2020 / b,c,02/01/2020"
    with pytest.raises(UserError, match=r"line 2: the time '01/02/2020' .*--date-format"):
        load(table)
    assert load(table, date_format="%d/%m/%Y").time.tolist() == [1580515200, 1577923200]
    for first, second in [
        ("2020-01-02", "soon"),
        ("2019", "nan"),
        ("2019", ""),
        ("2020-01-02", "now"),
    ]:
        with pytest.raises(UserError, match="line 3: the time"):
            load(f"source,target,time / a,b,{first} / b,c,{second}")


def test_a_split_column(load):
    table = "source,target,split / a,b,train / b,c,Val / c,d,TEST"
    assert load(table).part.tolist() == [0, 1, 2]
    with pytest.raises(UserError, match="line 5: the split 'tset'"):
        load(f"{table} / d,a,tset")


def test_a_header_of_two_kinds_gives_node_types(load):
    assert node_types(load("drug,disease / p,q / r,q")) == {
        "p": "drug",
        "q": "disease",
        "r": "drug",
    }


def test_users_and_items_that_share_numbers_stay_apart(load, write):
    table = "user_id,item_id / 1,1 / 1,2 / 2,1"
    dataset = load(table)
    assert links(dataset) == ["user:1 item:1", "user:1 item:2", "user:2 item:1"]
    assert links(load(table, columns="source,target")) == ["1 2"]
    pairs = own.read_pairs(write("user,item / 2,2", "pairs.csv"), known=dataset.node_ids)
    assert pairs.to_numpy().tolist() == [["user:2", "item:2"]]


def test_columns_can_name_two_kinds(load, caplog):
    table = "user,shop / 1,2 / 2,1"
    assert links(load(table)) == ["1 2"]
    assert "--columns user,item" in caplog.text
    assert links(load(table, columns="user,item")) == ["user:1 item:2", "user:2 item:1"]


def test_type_columns(load):
    header = "relation,x_id,x_type,y_id,y_type"
    assert node_types(load(f"{header} / r,1,drug,2,gene / r,2,gene,3,gene")) == {
        "1": "drug", "2": "gene", "3": "gene",
    }  # fmt: skip
    assert links(load(f"{header} / r,1,drug,1,gene")) == ["drug:1 r gene:1"]


def test_pairs_are_read_in_order_with_nothing_dropped(write):
    pairs = own.read_pairs(write("to,from,label / 007,b,? /  / b,b,1 / 007,b,0"))
    assert list(pairs.itertuples(name=None)) == [(2, "b", "007"), (4, "b", "b"), (5, "b", "007")]


def test_known_ids_settle_the_first_row_of_pairs(load, write):
    known = load("ann,bob / bob,cy / cy,dee").node_ids
    assert len(own.read_pairs(write("ann,bob / cy,dee / dee,cy"), known=known)) == 3
    with pytest.raises(UserError, match="--header"):
        own.read_pairs(write("Who,Whom / cy,dee / dee,cy"), Reading(), known)


def test_labels_saved_by_numpy(load):
    table = "1 2 1.000000000000000000e+00 / 2 3 0.000000000000000000e+00"
    assert non_links(load(table, columns="source,target,label")) == ["2 3"]


def test_a_label_column_that_fills_late_is_not_passed_over(load):
    rows = [f"{n},{n + 1}," for n in range(300)]
    with pytest.raises(UserError, match="line 2: the label is missing"):
        load(" / ".join(["source,target,label", *rows, "0,5,0"]))

"""Lists of partners, tables of nodes, and tables that no rule settles."""

from io import StringIO
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise import InputError


def read(text, kind=None, **options):
    return ew.read(StringIO(text), kind, **options)


def arcs(net):
    return {"".join(pair) for pair in net.to_networkx().edges}


@pytest.mark.parametrize(
    "text",
    [
        "a b c\nb a\nc\nd a b c",
        "a,b,c\nb,a\nc\nd,a,b,c",
        "a: b c\nb: a\nc:\nd: a b c",
        "name,friend1,friend2,friend3\na,b,c,\nb,a,,\nc,,,\nd,a,b,c",
        "name,friend1,friend2,friend3\na,b,c,NA\nb,a,NA,NA\nc,NA,NA,NA\nd,a,b,c",
        'predator,prey\na,"b, c"\nb,a\nc,\nd,"a, b, c"',
        "predator,prey\na,b;c\nb,a\nc,\nd,a; b; c",
        "predator,prey\na,b c\nb,a\nc,\nd,a b c",
    ],
)
def test_lists_are_asked_about_and_then_read(text):
    with pytest.raises(InputError):
        read(text, "directed")
    net = read(text, "directed", layout="lists")
    assert (net.shape, arcs(net)) == ((4, 4), {"ab", "ac", "ba", "da", "db", "dc"})


def test_a_first_line_of_strangers_is_asked_about():
    text = "ego,best,second\nAnn,Bob,Cy\nBob,Ann,\nCy,,"
    with pytest.raises(InputError, match="header=True"):
        read(text, "directed", layout="lists")
    assert read(text, "directed", layout="lists", header=True).n_links == 3


def test_an_adjacency_list_as_networkx_writes_it():
    graph = nx.gnp_random_graph(60, 0.05, seed=1)
    net = read("\n".join(nx.generate_adjlist(graph)), "undirected", layout="lists")
    assert np.array_equal(net.to_numpy(), nx.to_numpy_array(graph))


def test_lists_among_other_columns_and_in_a_frame():
    frame = pd.DataFrame({"age": [9, 8], "id": [1, 2], "one": [2, 99], "two": [np.nan, 1]})
    net = ew.Network(frame, "directed", layout="lists", rows="id", exclude=99)
    assert arcs(net) == {"12", "21"}
    assert "'99'" in " ".join(net.notes)
    cells = pd.DataFrame({"bee": ["x", "y"], "plants": [["a", "b"], ["b"]]})
    assert arcs(ew.Network(cells, layout="lists")) == {"xa", "xb", "yb"}


def test_lists_of_several_classes():
    text = "class,pupil,pick1,pick2\nA,a,b,\nA,b,,\nB,a,c,d\nB,c,a,"
    nets = ew.read_many(StringIO(text), by="class", layout="lists", kind="directed")
    assert {name: arcs(net) for name, net in nets.items()} == {"A": {"ab"}, "B": {"ac", "ad", "ca"}}


def test_a_table_of_nodes_adds_isolates_and_attributes(tmp_path):
    nodes = pd.DataFrame({"age": [7, 8, 9], "who": [*"dba"], "club": ["x", None, "y"]})
    nodes.to_csv(tmp_path / "nodes.csv")
    for given in (nodes, tmp_path / "nodes.csv"):
        net = read("from,to\na,b\nb,c", "directed", nodes=given)
        assert (net.row_names, arcs(net)) == (tuple("abcd"), {"ab", "bc"})
        np.testing.assert_equal(net.attributes["age"], [9, 8, np.nan, 7])
        assert net.attributes["club"].tolist() == ["y", None, None, "x"]
        assert "no row for 'c'" in " ".join(net.notes)


def test_isolates_of_two_modes_need_a_side():
    text, nodes = "plant,bee\na,x", pd.DataFrame({"id": [*"axby"], "mode": [*"pqpq"]})
    assert read(text, nodes=nodes).node_names == tuple("abxy")
    assert read(text, nodes=nodes[::2]).node_names == tuple("abx")
    with pytest.raises(InputError, match="rows or columns"):
        read(text, nodes=nodes[["id"]])
    with pytest.raises(InputError, match="each once"):
        read(text, nodes=pd.concat([nodes, nodes]))


@pytest.mark.parametrize(
    "text",
    [
        "class,date,speaker,hearer,turn,topic\n"
        + "182,3/27/97,11,2,1,0\n182,3/27/97,2,11,0,1\n" * 3,
        "".join(f"{20 * k} {k % 5 + 1} {k % 3 + 7} 1 2\n" for k in range(40)),
        "ann,12,5\nann,13,4\nbob,12,1",
        "Species,N,Apis,Osmia\nrose,10,2,0\nsage,42,8,1",
        "id,age,friend1,friend2\n1,9,2,3\n2,9,1,\n3,8,,\n4,9,99,99",
        'guild,prey\n2,1\n3,"1,2"\n4,"2,3"',
        "id,pick1,pick2\n1,2,3\n2,1,3\n3,1,4\n4,2,1",
    ],
)
def test_records_are_not_taken_for_a_matrix(text):
    with pytest.raises(InputError, match=r"layout=|rows=|weight="):
        read(text, "bipartite")


@pytest.mark.parametrize("shape", [(3, 7), (12, 2), (12, 3), (40, 4), (6, 6), (30, 9)])
@pytest.mark.parametrize("mean", [0.4, 3])
def test_a_matrix_with_names_is_right_or_asked_about(shape, mean):
    counts = np.random.default_rng(0).poisson(mean, shape)
    m, n = shape
    indexes = [None, pd.Index([f"plant {k}x" for k in range(m)]), pd.RangeIndex(m, name="plot")]
    headers = [None, [f"sp{k + 1}" for k in range(n)], [f"Bombus {chr(97 + k)}" for k in range(n)]]
    read_at_once = 0
    for index, header, named, separator in product(indexes, headers, [True, False], ",\t"):
        if n == 2 and header is None and not named:
            continue  # a header of 0,1 cannot be told from a link
        text = pd.DataFrame(counts, index, header).to_csv(sep=separator, index=named)
        try:
            net = read(text, "bipartite")
        except InputError as error:
            assert "=" in str(error)
        else:
            assert np.array_equal(net.to_numpy(), counts), text
            read_at_once += 1
    assert read_at_once >= 10

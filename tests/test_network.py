import pickle
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from edgewise import InputError, Network
from edgewise.convert import from_records, summed

WEB = np.array([[1, 0, 2], [0, 0, 3]])
FORMS = ["csr", "csc", "coo", "lil", "dok", "dia"]


@pytest.mark.parametrize(
    "data",
    [
        WEB.tolist(),
        WEB.astype(np.int8),
        [[Decimal(int(x)) for x in row] for row in WEB],
        WEB.astype(">f8"),
        np.asfortranarray(WEB),
        pd.DataFrame(WEB).astype("Int64"),
        sparse.csr_matrix(WEB),
        *(sparse.csr_array(WEB).asformat(form) for form in FORMS),
    ],
)
def test_every_container_gives_one_network(data):
    net = Network(data)
    assert net.describe() == "bipartite, 2 x 3, 3 links, total weight 6"
    assert net.to_numpy().tolist() == net.to_scipy().toarray().tolist() == WEB.tolist()


@pytest.mark.parametrize("data", [WEB.copy(), sparse.csr_array(WEB)])
def test_a_network_is_a_copy_and_cannot_change(data):
    net = Network(data)
    data[0, 0] = net.to_numpy()[0, 0] = 9
    assert net.total_weight == 6
    assert pickle.loads(pickle.dumps(net)).describe() == net.describe()
    with pytest.raises(AttributeError):
        net.kind = "directed"


def test_the_kind_comes_from_symmetry_or_names():
    square = [[0, 1], [0, 0]]
    assert Network([[0, 1], [1, 0]]).kind == "undirected"
    assert Network(pd.DataFrame(square, ["a", "b"], ["x", "y"])).kind == "bipartite"
    turned = Network(pd.DataFrame([[1, 0], [0, 2]], ["a", "b"], ["b", "a"]))
    assert (turned.kind, turned.to_numpy().tolist()) == ("directed", [[0, 1], [2, 0]])


def test_loops_count_once_and_stay_out_of_the_adjacency():
    net = Network([[5, 2], [2, 0]])
    assert (net.n_links, net.n_loops, net.total_weight) == (2, 1, 7)
    assert net.adjacency().toarray().tolist() == [[0, 1], [1, 0]]


def test_small_types_do_not_wrap_around():
    net = Network(np.full((2, 200), 127, np.int8))
    assert net.total_weight == 127 * 400
    assert (net.to_numpy() @ net.to_numpy().T)[0, 0] == 127**2 * 200


def test_networkx_graphs():
    karate = Network(nx.karate_club_graph())
    assert np.array_equal(karate.to_numpy(), nx.to_numpy_array(nx.karate_club_graph()))
    assert set(karate.attributes["club"]) == {"Mr. Hi", "Officer"}
    assert Network(nx.davis_southern_women_graph()).shape == (18, 14)
    assert Network(nx.MultiDiGraph([(0, 1), (0, 1)])).to_numpy().tolist() == [[0, 2], [0, 0]]


def test_the_two_sides_of_named_links_never_collide():
    assert Network.from_edges([1, 2], [1, 1], kind="bipartite").shape == (2, 1)
    assert Network.from_edges([1, 2], [2, 1], [3, 4], kind="undirected").total_weight == 7


def test_named_links_follow_the_rules_of_an_edge_list():
    net = Network.from_edges([1, "2"], [2, "1"], [Decimal("1.5")] * 2, kind="undirected")
    assert (net.row_names, net.total_weight) == (("1", "2"), 1.5)
    assert Network.from_edges([], [], kind="directed").shape == (0, 0)
    with pytest.raises(InputError, match="missing='zero'"):
        Network.from_edges(["a", "b"], ["b", None], kind="directed")


def test_arcs_both_ways_between_two_modes_are_one_link():
    graph = nx.davis_southern_women_graph()
    assert np.array_equal(Network(graph.to_directed()).to_numpy(), Network(graph).to_numpy())


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"symmetrise": "mean"}, [[7, 3, 0.5], [3, 0, 0], [0.5, 0, 0]]),
        ({"symmetrise": "sum"}, [[7, 6, 1], [6, 0, 0], [1, 0, 0]]),
        ({"symmetrise": "max", "threshold": 2}, [[7, 4, 0], [4, 0, 0], [0, 0, 0]]),
        ({"kind": "directed", "density": 1 / 6, "binary": True}, [[1, 1, 0], [0] * 3, [0] * 3]),
    ],
)
def test_options_that_change_the_weights(form, options, expected):
    data = form(np.array([[7, 4, 0], [2, 0, 0], [1, 0, 0]]))
    assert Network(data, **options).to_numpy().tolist() == expected
    assert data.sum().sum() == 14


@pytest.mark.parametrize(
    "graph", [nx.les_miserables_graph(), nx.davis_southern_women_graph(), nx.DiGraph(["ab", "cb"])]
)
def test_to_networkx_gives_the_graph_back(graph):
    back = Network(graph).to_networkx()
    assert dict(back.nodes(data=True)) == dict(graph.nodes(data=True))
    assert back.is_directed() == graph.is_directed()
    assert np.array_equal(nx.to_numpy_array(back, list(graph)), nx.to_numpy_array(graph))


def test_to_networkx_keeps_namesakes_apart():
    graph = Network([[1, 2]], row_names=["a"], column_names=["a", "b"]).to_networkx()
    assert [name for _, name in graph.nodes(data="name")] == ["a", "a", "b"]
    assert list(graph.edges(data="weight")) == [(0, 1, 1), (0, 2, 2)]


@pytest.mark.parametrize("values", [None, [2], [0, 1, -1, 3], [0.5, 0.25]])
@pytest.mark.parametrize(("n", "count"), [(1, 3), (8, 200), (300, 2000)])
def test_undirected_sums_follow_the_definition(values, n, count):
    rng = np.random.default_rng(n)
    i, j = rng.integers(0, n, (2, count))
    weights = values and rng.choice(values, count)
    expected = np.zeros((n, n))
    np.add.at(expected, (i, j), 1 if weights is None else weights)
    twice = (expected != 0) & (expected.T != 0)
    once = twice if (expected == expected.T)[twice].all() else np.eye(n, dtype=bool)
    matrix = summed(i, j, weights, (n, n), "undirected").matrix
    assert np.array_equal(matrix.toarray(), np.where(once, expected, expected + expected.T))
    assert matrix.has_canonical_format
    assert matrix.data.all()


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(-2, 2))),
    st.sampled_from(["directed", "undirected"]),
)
def test_records_are_summed(records, kind):
    expected = np.zeros((4, 4), int)
    for i, j, weight in records:
        for place in {(i, j), (j, i)} if kind == "undirected" else {(i, j)}:
            expected[place] += weight
    matrix = from_records(*np.array(records, int).reshape(-1, 3).T, (4, 4), kind).matrix
    assert np.array_equal(matrix.toarray(), expected)
    assert matrix.has_canonical_format
    assert matrix.data.all()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[0, 1], [2, 0]], {}, "kind='directed'"),
        ([[0, 1], [0, 0]], {}, "triangle"),
        ([[0, 1], [2, 0]], {"kind": "undirected"}, "symmetrise="),
        (WEB, {"kind": "directed"}, "square"),
        (WEB, {"kind": "bipartit"}, "Did you mean"),
        (WEB, {"row_names": ["a"]}, "1 name for 2 rows"),
        (WEB, {"attributes": {"x": [1]}}, "each node"),
        ([[1, np.nan]], {}, "missing"),
        (sparse.csr_array([[1, np.inf]]), {}, "infinite"),
        ([[1, 2], [3]], {}, "length"),
        ([1, 2], {}, "two-dimensional"),
        ([["a", "b"]], {}, "text"),
        (pd.DataFrame({"plant": ["a"], "x": [1]}), {}, "layout="),
        ("web.csv", {}, "edgewise.read"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        Network(data, **options)

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from edgewise import Network
from edgewise.measures import nodes, one_mode
from edgewise.measures.links import Undefined


def random_graph(n, links, directed):
    graph = nx.gnm_random_graph(n, links, seed=1, directed=directed)
    weights = np.random.default_rng(1).lognormal(size=links)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    return graph


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n", "links"), [(12, 40), (150, 200), (130, 1500)])
def test_values_equal_networkx(n, links, directed):
    graph = random_graph(n, links, directed)
    net = Network(graph)
    steps = np.array([d for _, to in nx.shortest_path_length(graph) for d in to.values() if d])
    assert one_mode.links(net) == links
    assert one_mode.assortativity(net) == approx(nx.degree_assortativity_coefficient(graph))
    assert one_mode.clustering(net) == approx(nx.average_clustering(graph))
    assert one_mode.weighted_clustering(net) == approx(
        nx.average_clustering(graph, weight="weight")
    )
    assert one_mode.path_length(net) == approx(steps.mean())
    assert one_mode.efficiency(net) == approx((1 / steps).sum() / (n * (n - 1)))
    assert nodes.betweenness(net) == approx(list(nx.betweenness_centrality(graph).values()))
    harmonic = nx.harmonic_centrality(graph.reverse() if directed else graph)
    assert nodes.closeness(net) == approx([harmonic[i] / (n - 1) for i in graph])


@pytest.mark.parametrize("directed", [False, True])
def test_sparse_triangles_in_blocks_equal_networkx(directed, monkeypatch):
    monkeypatch.setattr(one_mode, "_DENSE_NODES", 0)
    monkeypatch.setattr(one_mode, "_BLOCK_PATHS", 200)
    graph = random_graph(80, 600, directed)
    expected = list(nx.clustering(graph, weight="weight").values())
    assert one_mode.local_clustering(Network(graph), weighted=True, fill=0) == approx(expected)


def test_a_hub_is_no_burden():
    n = 300_000
    star = sparse.csr_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    net = Network(star + star.T, "undirected")
    assert one_mode.clustering(net) == 0
    assert one_mode.assortativity(net) == approx(-1)


@pytest.mark.parametrize("directed", [False, True])
def test_sampled_paths_are_close_and_ignore_order(directed, monkeypatch):
    net = Network(random_graph(4000, 7000, directed))
    exact = one_mode.efficiency(net), one_mode.path_length(net)
    monkeypatch.setattr(one_mode, "EXACT_NODES", 2000)
    found = []
    for seed in range(2):
        order = np.random.default_rng(seed).permutation(4000)
        other = Network(net.matrix[order][:, order], net.kind)
        found.append((one_mode.efficiency(other), one_mode.path_length(other)))
    assert found[0] == found[1] != exact
    assert found[0] == approx(exact, rel=0.04)


def test_a_regular_graph_has_no_assortativity():
    with pytest.raises(Undefined, match="same for every link"):
        one_mode.assortativity(Network(nx.cycle_graph(7)))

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
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(("n", "links"), [(12, 40), (90, 110), (60, 900)])
def test_weighted_paths_equal_networkx(n, links, directed, tied):
    """With counts, networkx is given exact lengths, since rounding would break its ties."""
    graph = random_graph(n, links, directed)
    for *_, link in graph.edges(data=True):
        link["weight"] = 1 + int(3 * link["weight"]) % 6 if tied else link["weight"]
        link["length"] = 60 / link["weight"]
    net, found = Network(graph), dict(nx.shortest_path_length(graph, weight="length"))
    steps = [np.array([d / 60 for d in found[i].values() if d]) for i in graph]
    assert one_mode.weighted_path_length(net) == approx(np.hstack(steps).mean())
    assert one_mode.weighted_efficiency(net) == approx(sum(1 / np.hstack(steps)) / (n * (n - 1)))
    assert nodes.weighted_closeness(net) == approx([sum(1 / x) / (n - 1) for x in steps])
    between = nx.betweenness_centrality(graph, weight="length")
    assert nodes.weighted_betweenness(net) == approx(list(between.values()))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n", "links"), [(12, 40), (90, 150)])
def test_centralities_equal_networkx(n, links, directed):
    graph = random_graph(n, links, directed)
    net = Network(graph)
    leading = nx.eigenvector_centrality(graph, max_iter=10**4, tol=1e-13, weight="weight")
    assert nodes.eigenvector(net) == approx(list(leading.values()), abs=1e-7)
    for end in ("in_", "out_", ""):
        theirs = getattr(graph, f"{end * directed}degree")
        assert getattr(nodes, f"{end}degree")(net).tolist() == [x for _, x in theirs()]
        assert getattr(nodes, f"{end}strength")(net) == approx(
            [x for _, x in theirs(weight="weight")]
        )
    degree, star = np.array([x for _, x in graph.degree]), (n - 1) * (n - 2) * (1 + directed)
    assert one_mode.degree_centralisation(net) == approx(sum(degree.max() - degree) / star)
    clubs = {k: graph.subgraph(np.flatnonzero(degree > k)) for k in range(degree.max())}
    densities = {k: nx.density(x) for k, x in clubs.items() if len(x) > 1}
    assert one_mode.rich_club(net) == approx(densities)
    assert directed or densities == approx(nx.rich_club_coefficient(graph, normalized=False))


def test_an_eigenvector_must_lead():
    assert nodes.eigenvector(Network(nx.path_graph(2))) == approx([0.5**0.5] * 2)
    assert nodes.eigenvector(Network(nx.cycle_graph(50, nx.DiGraph))) == approx([50**-0.5] * 50)
    with pytest.raises(Undefined, match="path returns"):
        nodes.eigenvector(Network(nx.path_graph(5, nx.DiGraph)))
    with pytest.raises(Undefined, match="clearly leads"):
        nodes.eigenvector(Network(nx.disjoint_union(nx.star_graph(3), nx.star_graph(3))))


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

import networkx as nx
import numpy as np
import pytest
from pytest import approx

from edgewise import Network
from edgewise.measures.modules import find_modules


def gains(y):
    return y / y.sum() - np.outer(y.sum(axis=1), y.sum(axis=0)) / y.sum() ** 2


def score(net, labels):
    m, n = net.shape
    return gains(net.to_numpy())[labels[:m, None] == labels[-n:]].sum()


def partitions(n):
    found = [[0]]
    for _ in range(n - 1):
        found = [[*labels, k] for labels in found for k in range(max(labels) + 2)]
    return np.array(found)


def test_at_least_r(web, recorded):
    for name, value in recorded["modularity"].dropna().items():
        net = web(name)
        labels, q = find_modules(net)
        assert q == approx(score(net, labels), abs=1e-10)
        assert q >= value - 5e-8  # R's value has seven digits


@pytest.mark.parametrize("kind", ["bipartite", "undirected", "directed"])
def test_the_optimum_of_tiny_networks(kind):
    rng, every = np.random.default_rng(1), partitions(8)
    for _ in range(40):
        m = rng.integers(2, 7)
        y = rng.poisson(rng.lognormal(0, 1, (m, 8 - m) if kind == "bipartite" else (8, 8)))
        if kind != "bipartite":
            np.fill_diagonal(y, 0)
        y = y + y.T if kind == "undirected" else y
        together = every[:, : len(y), None] == every[:, None, -y.shape[1] :]
        best = (together * gains(y)).sum(axis=(1, 2)).max()
        net = Network(y, kind)
        labels, q = find_modules(net)
        assert (q, score(net, labels)) == approx((best, best), abs=1e-10)


def test_the_search_finds_the_optimum_of_webs_too_large_to_enumerate():
    rng, every = np.random.default_rng(2), partitions(9)
    members = every[:, None, :] == np.arange(9)[:, None]
    for _ in range(15):
        y = rng.poisson(rng.lognormal(0, 1, (9, 14)))
        best = (members @ gains(y)).max(axis=1).sum(axis=1).max()
        assert find_modules(Network(y))[1] == approx(best)


@pytest.mark.parametrize("directed", [False, True])
def test_at_least_networkx(directed):
    graph = nx.planted_partition_graph(12, 40, 0.15, 0.02, seed=1, directed=directed)
    labels, q = find_modules(Network(graph))
    names = np.array(graph)
    modules = [set(names[labels == k].tolist()) for k in range(labels.max() + 1)]
    assert q == approx(nx.community.modularity(graph, modules))
    assert q >= nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=1))


def test_the_partition_ignores_order(web):
    y = web("kato1990").to_numpy() * np.random.default_rng(1).random((93, 679))
    labels, q = find_modules(Network(y))
    rows, columns = (np.random.default_rng(2).permutation(n) for n in y.shape)
    other, same_q = find_modules(Network(y[rows][:, columns]))
    assert same_q == q
    assert np.array_equal(other, labels[np.append(rows, columns + 93)])
    assert np.array_equal(labels < 0, np.append(~y.any(axis=1), ~y.any(axis=0)))
    assert (np.diff(np.bincount(labels[labels >= 0])) <= 0).all()


@pytest.mark.parametrize(
    "graph",
    [nx.ring_of_cliques(40, 4), nx.path_graph(500), nx.cycle_graph(200), nx.balanced_tree(3, 5)],
)
def test_symmetric_graphs_give_one_value_in_any_order(graph):
    y, rng = nx.to_numpy_array(graph), np.random.default_rng(1)
    orders = [rng.permutation(len(y)) for _ in range(4)]
    assert len({find_modules(Network(y[x][:, x]))[1] for x in orders}) == 1


def test_seeds_move_the_value_little(web, monkeypatch):
    found = []
    for seed in range(10):
        monkeypatch.setattr("edgewise.measures.modules.ANALYSIS_SEED", seed)
        found.append(find_modules(web("kato1990"))[1])
    assert 0 < np.std(found) < 0.002


def test_a_warm_start_is_never_lost():
    net = Network(nx.gnm_random_graph(300, 600, seed=1))
    labels, q = find_modules(net)
    assert find_modules(net, start=labels * 1000)[1] >= q
    assert find_modules(net, start=np.full(300, -1))[1] > 0.9 * q

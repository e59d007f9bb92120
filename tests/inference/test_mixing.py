import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import edgewise as ew
from edgewise.cli import main
from edgewise.inference.attributes.homophily import Assortativity, GroupLinks, WithinShare
from edgewise.intervals import jackknife
from tests.reference import ustatistics as reference

KINDS = ["bipartite", "undirected", "directed"]


def example(kind, n=24, seed=0, density=0.4):
    rng = np.random.default_rng(seed)
    y = reference.random_matrix(rng, kind, (n, n + 3 * (kind == "bipartite")), density)
    labels = [rng.permutation(size) % 3 for size in y.shape[: 1 + (kind == "bipartite")]]
    return y if kind == "bipartite" else y - np.diag(y.diagonal()), labels


def newman(y, rows, columns):
    e = np.eye(3)[rows].T @ y @ np.eye(3)[columns] / y.sum()
    chance = e.sum(axis=0) @ e.sum(axis=1)
    return (e.trace() - chance) / (1 - chance), e.trace()


@pytest.mark.parametrize("kind", KINDS)
def test_values_equal_networkx_and_the_definition(kind):
    y, labels = example(kind)
    net = ew.Network(y, kind, attributes={"g": np.concatenate(labels)})
    found, graph = ew.mixing(net, "g"), net.to_networkx()
    if kind == "bipartite":
        graph = nx.DiGraph(graph)
        graph.remove_edges_from([(a, b) for a, b in graph.edges if a > b])
    assert found.assortativity == pytest.approx(nx.attribute_assortativity_coefficient(graph, "g"))
    e = nx.attribute_mixing_matrix(graph, "g", mapping={k: k for k in range(3)}, normalized=False)
    assert found.within_share == pytest.approx(e.trace() / e.sum())
    assert (found.links * (1 + np.eye(3) * (kind == "undirected")) == e).all()
    weighted = [found[f"weighted_{x}"].estimate for x in ("assortativity", "within_share")]
    assert weighted == pytest.approx(newman(y, labels[0], labels[-1]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("density", [0.3, 0.6, 1.0])
def test_each_block_has_the_interval_of_its_own_network(kind, density):
    y, labels = example(kind, 40)
    rng = np.random.default_rng(1)
    active = rng.random(max(y.shape)) < density
    y = y * np.outer(active[: len(y)], active[: y.shape[1]])
    found = ew.mixing(y, np.concatenate(labels), kind=kind)
    for symbol, statistic in (("p", "density"), ("mean_weight", "mean_weight")):
        for g, h in ((0, 0), (0, 1), (1, 2), (2, 2)):
            block = y[np.ix_(labels[0] == g, labels[-1] == h)]
            if block.max() > 1:
                own = ew.estimate(block, statistic, kind=kind if g == h else "bipartite")
                assert numbers(found[f"{symbol}[{g},{h}]"]) == pytest.approx(numbers(own))


def numbers(found):
    return found.estimate, found.std_error, found.conf_low, found.conf_high


@pytest.mark.parametrize(
    "graph",
    [
        nx.davis_southern_women_graph(),
        nx.karate_club_graph(),
        nx.gnm_random_graph(400, 900, seed=1, directed=True),
        nx.complete_graph(5),
        nx.bipartite.gnmk_random_graph(300, 500, 9000, seed=1),
    ],
)
def test_a_density_has_one_interval_under_all_its_names(graph):
    net = ew.Network(graph)
    density, together = numbers(ew.estimate(net, "density")), np.zeros(len(net.node_names), int)
    assert numbers(ew.mixing(net, together)["p[0,0]"]) == pytest.approx(density)
    links = np.array(numbers(ew.estimate(net, "links", over="nodes")))
    assert links * density[0] / net.n_links == pytest.approx(density)
    if net.kind != "directed":
        assert numbers(ew.fit_blocks(net, 1)[0]) == pytest.approx(density)
    if net.kind == "bipartite":
        assert numbers(ew.estimate(net, "connectance")) == pytest.approx(density)


@pytest.mark.parametrize("kind", KINDS)
def test_the_overall_measures_leave_out_each_node(kind):
    y, labels = example(kind, 40)
    links = GroupLinks(sparse.csr_array(y * 1.0), labels, [list("abc")] * len(labels))
    found = ew.mixing(y, np.concatenate(labels), kind=kind)
    for k, measure in enumerate((Assortativity(links), WithinShare(links))):

        def value(row=None, column=None, k=k):
            left = y.copy()
            for node, axis in ((row, 0), (column, 1)):
                for side in (axis,) if kind == "bipartite" else (0, 1):
                    np.moveaxis(left, side, 0)[[] if node is None else node] = 0
            return newman(left, labels[0], labels[-1])[k]

        assert measure.without(0) == pytest.approx([value(i) for i in range(len(y))])
        if kind == "bipartite":
            assert measure.without(1) == pytest.approx([value(None, j) for j in range(43)])
        pairs = np.array([[value(i, j) for j in range(y.shape[1])] for i in range(len(y))])
        cells = jackknife.centred(pairs[None], one_mode=kind != "bipartite")
        exact = jackknife.pair_weight(measure.sizes) * (cells**2).sum()
        assert 0.5 * exact < measure.cell_variance() < exact  # it errs towards a wider interval
    assert np.sqrt(found.covariance.diagonal()) == pytest.approx([x.std_error for x in found])
    assert np.linalg.eigvalsh(found.covariance).min() > -1e-12


def test_the_influences_are_the_leave_one_out_values():
    y, (labels,) = example("directed", 30)
    found = ew.mixing(y, labels, kind="directed")
    others = (np.delete(np.arange(30), i) for i in range(30))
    left = [ew.mixing(y[np.ix_(x, x)], labels[x], kind="directed") for x in others]
    values = np.array([x.estimate for x in left]).T
    assert np.corrcoef(found.influence.toarray()) == pytest.approx(np.corrcoef(values), abs=1e-9)


def test_nodes_with_no_label_are_left_out_and_counted():
    y, (labels,) = example("undirected")
    given = [None, float("nan"), "", *map(str, labels[3:])]
    found, expected = ew.mixing(y, given), ew.mixing(y[3:, 3:], labels[3:])
    assert found.rows() == expected.rows()
    lost = (np.count_nonzero(y) - np.count_nonzero(y[3:, 3:])) // 2
    assert "3 nodes" in found.notes[0] and f"{lost} links" in found.notes[0]


def test_a_series_is_matched_by_name_unless_it_only_counts_its_rows():
    y, (labels,) = example("undirected")
    ids, expected = np.arange(100, 124), ew.mixing(y, labels).rows()
    net = ew.Network(y, row_names=ids)
    for index in (ids, ids.astype(str)):
        assert ew.mixing(net, pd.Series(labels, index).iloc[::-1]).rows() == expected
    assert ew.mixing(net, pd.Series(labels)).rows() == expected


def test_a_side_with_no_labels_is_one_group():
    y, labels = example("bipartite")
    found = ew.mixing(y, labels[0], binary=True)
    assert found.terms == [f"p[{g},all columns]" for g in range(3)]
    assert found.probabilities[1, 0] == pytest.approx((y[labels[0] == 1] > 0).mean())
    assert np.isnan(found.assortativity) and "share no group" in found.notes[0]


def test_groups_that_are_apart_alone_or_tiny():
    cliques = np.kron(np.eye(2), 1 - np.eye(6))
    apart = ew.mixing(cliques, [0] * 6 + [1] * 6)
    for term in ("assortativity", "within_share"):
        assert 0 < apart[term].conf_low < apart[term].estimate == apart[term].conf_high == 1
    assert 0 == apart["p[0,1]"].conf_low < apart["p[0,1]"].conf_high < 0.3
    assert ew.mixing(cliques, [0] * 12)["assortativity"].method.startswith("undefined")
    tiny = ew.mixing([[0, 1, 1], [1, 0, 0], [1, 0, 0]], list("abb"))
    assert tiny["p[a,a]"].method.startswith("undefined") and tiny["p[a,b]"].conf_low == 0
    assert "p[b,b]" in repr(tiny)


def test_coverage_with_uneven_nodes():
    rng, held, means = np.random.default_rng(0), [], np.array([[0.6, 0.2], [0.2, 0.6]])
    truth = {"weighted_assortativity": 0.5, "weighted_within_share": 0.75, "mean_weight[0,1]": 0.2}
    for _ in range(200):
        labels, own = rng.integers(2, size=60), rng.gamma(4, 1 / 4, 60)
        y = rng.poisson(means[np.ix_(labels, labels)] * np.outer(own, own))
        found = ew.mixing(y, labels, kind="directed")
        held.append([found[k].conf_low <= x <= found[k].conf_high for k, x in truth.items()])
    assert np.mean(held, axis=0).min() >= 0.91 and np.mean(held) < 0.99


def test_many_groups_of_a_large_network_and_many_networks():
    rng, n = np.random.default_rng(0), 30_000
    y = sparse.csr_array((np.ones(60_000), rng.integers(n, size=(2, 60_000))), (n, n))
    found = ew.mixing(y, np.arange(n) % 300, numeric=False, kind="directed", binary=True)
    assert len(found) == 2 + 300**2 and found[-1].term == "p[299,299]"
    assert found["assortativity"].conf_low < 0 < found["assortativity"].conf_high
    assert "90,002 rows" in repr(found)
    club = ew.Network(nx.karate_club_graph())
    both = ew.mixing({"club": club, "bare": 1 - np.eye(3)}, "club")
    assert "no node attributes" in both.failures["bare"]
    assert pickle.loads(pickle.dumps(both["club"])).rows() == ew.mixing(club, "club").rows()


def test_command_and_plot(tmp_path, capsys):
    ew.write(ew.Network(nx.karate_club_graph()), path := tmp_path / "club.graphml")
    plot = tmp_path / "club.svg"
    assert main(["mixing", str(path), "--attribute", "club", "--json", "--plot", str(plot)]) == 0
    first = json.loads(capsys.readouterr().out)["results"][0]
    expected = nx.attribute_assortativity_coefficient(nx.karate_club_graph(), "club")
    assert first["estimate"] == pytest.approx(expected) and "Officer" in plot.read_text()
    y, (labels,) = example("directed")
    ax = ew.plot(ew.mixing(y, labels, kind="directed"), Figure().add_subplot())
    assert ax.get_ylabel() == "From group"


@pytest.mark.parametrize("directed", [False, True])
def test_numbers_give_their_correlation(directed):
    graph = nx.gnm_random_graph(40, 160, seed=1, directed=directed)
    ages = np.random.default_rng(1).uniform(18, 70, 40)
    nx.set_node_attributes(graph, dict(enumerate(ages)), "age")
    expected = nx.numeric_assortativity_coefficient(graph, "age")
    for attribute in ("age", 1e9 + ages, ages.astype(str)):
        found = ew.mixing(graph, attribute)
        assert found.terms == ["assortativity"] and not found.row_groups
        assert found.assortativity == pytest.approx(expected, abs=1e-6)
        assert -1 < found[0].conf_low < expected < found[0].conf_high < 1


def test_numbers_on_two_sides_with_weights_and_gaps():
    rng = np.random.default_rng(2)
    y, x = rng.poisson(1, (9, 12)), rng.normal(size=21)
    x[0] = np.nan
    i, j = np.nonzero(y[1:])
    ends = np.repeat([x[1 + i], x[9 + j]], y[1:][i, j], axis=1)
    found = ew.mixing(y, x)["weighted_assortativity"]
    assert found.estimate == pytest.approx(np.corrcoef(ends)[0, 1])


def test_few_numbers_are_groups_unless_the_user_says_otherwise():
    graph, grades = nx.karate_club_graph(), np.arange(34) % 4
    found = ew.mixing(graph, grades)
    assert len(found.row_groups) == 4 and "numeric=True" in found.notes[0]
    assert not ew.mixing(graph, grades, numeric=True).row_groups
    assert len(ew.mixing(graph, np.arange(34), numeric=False).row_groups) == 34
    assert ew.mixing(graph, np.ones(34), numeric=True)[0].method.startswith("undefined")
    with pytest.raises(ew.InputError, match="finite numbers"):
        ew.mixing(graph, "club", numeric=True)


def test_the_correlation_is_covered():
    rng, held = np.random.default_rng(3), []
    for _ in range(200):
        x = rng.normal(size=50)
        y = np.triu(rng.random((50, 50)) < 0.4 * np.exp(-((x[:, None] - x) ** 2) / 2), 1)
        found = ew.mixing(y | y.T, x)[0]
        held.append(found.conf_low <= 0.5 <= found.conf_high)  # 1 / (1 + the squared width)
    assert 0.91 <= np.mean(held) < 1


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize("numeric", [False, True])
def test_over_surveys_is_a_jackknife_of_the_days(kind, numeric):
    y = np.random.default_rng(4).poisson(0.1, (30, 12, 12))
    y = y + y.transpose(0, 2, 1) if kind == "undirected" else y
    x, net = (
        np.arange(24 if kind == "bipartite" else 12) % 3,
        ew.Network.from_surveys(list(y), kind),
    )
    found = ew.mixing(net, x, numeric=numeric, over="surveys")
    without = [ew.mixing(y.sum(0) - day, x, numeric=numeric, kind=kind).estimate for day in y]
    errors = np.std(without, axis=0) * 29**0.5
    assert set(found.units) == {"survey"}
    assert np.nan_to_num(found.intervals.std_error) == pytest.approx(errors, rel=0.15, abs=1e-9)


def test_the_command_takes_numbers_either_way(tmp_path, capsys):
    club = ew.Network(nx.karate_club_graph(), attributes={"age": np.arange(34.0)})
    ew.write(club, path := tmp_path / "club.graphml")
    command = ["mixing", str(path), "--attribute", "age"]
    assert main([*command, "--plot", str(tmp_path / "a.svg")]) == 0
    assert "correlation" in capsys.readouterr().err
    assert main([*command, "--no-numeric", "--over", "nodes"]) == 0
    assert "p[0,1]" in capsys.readouterr().out

"""The table of nodes: its columns for each kind of network, their limits, and the ranks."""

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from scipy import stats

import edgewise as ew
from edgewise.measures.catalogue import NODE_COLUMNS, NODE_INDICES
from edgewise.notes import coded

CLUB = ew.Network(nx.karate_club_graph())


def days(kind, seed=0, count=8, n=10):
    y = np.random.default_rng(seed).poisson(np.outer(*[np.linspace(0.1, 1, n)] * 2), (count, n, n))
    y *= 1 - np.eye(n, dtype=int)
    return np.triu(y) + np.triu(y).transpose(0, 2, 1) if kind == "undirected" else y


def test_each_field_has_its_columns():
    people, web = ew.nodes(CLUB, centralities=True), ew.nodes([[5, 1, 1], [0, 0, 2]])
    assert {"strength", "eigenvector", "weighted_betweenness", "weighted_closeness"} < set(people)
    assert not {"species_strength", "role", "in_degree", "strength_low"} & set(people)
    assert {"total", "species_strength", "role"} < set(web)
    assert {"in_degree", "out_degree"} < set(ew.nodes(days("directed")[0], kind="directed"))
    assert people["total"] is people["strength"] and coded(people.notes, "harmonic")
    asked = ew.nodes(CLUB, ["species_strength", "role"], rank="degree")
    assert list(asked) == ["node", "species_strength", "role", "c", "z", "degree", "rank"]
    assert asked["rank"].tolist() == stats.rankdata(-asked["degree"], "min").tolist()
    with pytest.raises(ew.InputError, match="Did you mean 'strength'"):
        ew.nodes(CLUB, "strenght")


@pytest.mark.parametrize("kind", ["bipartite", "undirected", "directed"])
def test_every_column_has_limits_within_its_range(kind):
    net = ew.Network.from_surveys(list(days(kind)), kind)
    found, names = ew.nodes(net, centralities=True), {y: x for x, y in NODE_COLUMNS.items()}
    for column in set(found) - {"node", "side", "module", "role"}:
        if column.endswith(("_low", "_high")):
            continue
        value, low, high = (found[column + end] for end in ("", "_low", "_high"))
        index = NODE_INDICES.get(names.get(column, column))
        least, most = (1, 10) if column == "rank" else index.bounds(net)
        holds = (least <= low) & (low <= value + 1e-12) & (value <= high + 1e-12) & (high <= most)
        assert holds.any() and (holds | np.isnan(low)).all(), column


def test_a_node_that_was_seen_once_has_limits():
    y = days("undirected")
    y[:, 0] = y[:, :, 0] = 0
    y[3, 0, 5] = y[3, 5, 0] = 2
    found = ew.nodes(ew.Network.from_surveys(list(y), "undirected"), "strength")
    error = y.sum(axis=2).std(axis=0, ddof=1) * len(y) ** 0.5
    assert found.estimates.std_error == approx(error)
    assert 0 < found["strength_low"][0] < 2 < found["strength_high"][0]


def test_rank_limits_count_the_paired_tests_that_reject():
    y = days("undirected", count=40)
    found = ew.nodes(ew.Network.from_surveys(list(y), "undirected"), "strength")
    daily = y.sum(axis=2)
    gaps = daily[:, None, :] - daily[:, :, None]
    t = gaps.mean(axis=0) / (gaps.std(axis=0, ddof=1) + np.eye(10)) * 40**0.5
    for ends, sign in ((found["rank_low"] - 1, 1), (10 - found["rank_high"], -1)):
        assert ((sign * t > 2.3).sum(axis=1) <= ends).all()
        assert ((sign * t > 2.0).sum(axis=1) >= ends).all() and ends.any()


def test_the_slowest_columns_lose_their_limits_first():
    net = ew.Network.from_surveys(list(days("bipartite", count=200, n=30)), "bipartite")
    found = ew.nodes(net, ["total", "c"], max_seconds=0.5)
    assert "rank_low" in found and "c_low" not in found and coded(found.notes, "no_time")


def test_the_rich_club_is_a_curve():
    curve = nx.rich_club_coefficient(nx.karate_club_graph(), normalized=False)
    found = ew.estimate(CLUB, "rich_club")
    assert found.terms == [f"rich_club[{k}]" for k in curve]
    assert found.estimate == approx(list(curve.values()))
    assert 0 <= found[3].conf_low < found[3].conf_high <= 1
    assert ew.null_test(CLUB, "rich_club", n=19)["rich_club[6]"].null_mean > curve[6]

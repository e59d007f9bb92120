"""Modules, the table of nodes, turnover, and the null of fixed connectance."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import edgewise as ew
from edgewise.models.nulls.connectance import fixed_connectance

BLOCKS = np.random.default_rng(0).poisson(np.kron(np.eye(3), np.ones((4, 6))) * 4 + 0.1)


@pytest.fixture(scope="module")
def webs(data):
    paths = data / "webs/Safariland.csv", data / "reference/vazarr.csv"
    return {x.stem: ew.read(x) for x in paths}


def test_planted_modules_are_found_tested_and_firm():
    found = ew.modules(BLOCKS, n=99)
    rows, columns = np.split(found.labels, [12])
    assert found.k == 3 and (rows.reshape(3, 4) == columns.reshape(3, 6)[:, :1]).all()
    excess = BLOCKS - np.outer(BLOCKS.sum(axis=1), BLOCKS.sum(axis=0)) / BLOCKS.sum()
    assert found.modularity == approx(excess[rows[:, None] == columns].sum() / BLOCKS.sum())
    assert found.p_value == 0.01 and found.z_score > 10 and found.firmness.min() > 0.9


def test_the_modules_of_noise_are_neither_significant_nor_firm():
    found = ew.modules(np.random.default_rng(1).poisson(1, (12, 18)), n=99)
    assert found.k > 1 and found.p_value > 0.05 and found.firmness.mean() < 0.8
    assert ew.modules(BLOCKS, n=0).test is None


def test_nodes_equal_r_and_their_limits_are_possible(webs, data):
    net, table = webs["Safariland"], pd.read_csv(data / "reference/bipartite_species.csv")
    found, table = ew.nodes(net, centralities=True), table[table["network"] == "Safariland"]
    assert found["node"].tolist() == list(net.node_names)
    for ours, theirs in {
        "d_prime": "d",
        "paired_difference": "PDI",
        "closeness": "closeness",
    }.items():
        assert found[ours] == approx(table[theirs].to_numpy(), abs=0.001)
    assert (found["module"] == ew.modules(net).labels).all()
    partners = np.repeat(net.shape[::-1], net.shape)
    assert not (found["effective_partners_high"] > partners).any()
    assert np.nanmin(found["d_prime_high"] - found["d_prime_low"]) > 0.001


def test_abundances_replace_the_totals_in_d_prime():
    totals = np.append(BLOCKS.sum(axis=1), BLOCKS.sum(axis=0))
    uneven = totals * np.arange(1, 31)
    by_name = ew.nodes(ew.Network(BLOCKS, attributes={"n": uneven}), abundance="n")["d_prime"]
    assert by_name == approx(ew.nodes(BLOCKS, abundance=uneven)["d_prime"])
    assert by_name != approx(ew.nodes(BLOCKS, abundance=totals)["d_prime"])


def test_a_graph_gets_the_columns_that_apply():
    found = ew.nodes(np.kron(np.eye(2), 1 - np.eye(4)))
    assert found["clustering"].tolist() == [1] * 8 and "d_prime" not in found


@pytest.mark.parametrize(
    ("weighted", "in_r"),
    [
        (False, [0.36, 0.6097561, 0.2073171, 0.4024390]),
        (True, [0.4774508, 0.7191082, 0.5693444, 0.1497637]),
    ],
)
def test_turnover_equals_betalinkr(webs, weighted, in_r):
    found = ew.turnover(webs, weighted=weighted)["Safariland - vazarr"]
    assert [x.estimate for x in found] == approx(in_r, abs=1e-7)
    assert all(0 <= x.conf_low < x.estimate < x.conf_high <= 1 for x in found)
    assert found.expected_high[1] > found.expected[1] > found.expected_independent[1] > 0
    assert found.p_independent <= 0.05 < found.p_value and "needs dates" in repr(found)


def test_two_samples_of_one_site_turn_over_as_expected():
    days = np.random.default_rng(2).poisson(0.1, (10, 15, 20))
    a, b = (ew.Network.from_surveys(list(x), "bipartite") for x in (days[:5], days[5:]))
    found, present = ew.turnover(a, b), 1 - np.exp(-0.5)
    assert found.expected[1] == approx(1 - present, abs=0.06)
    assert found["whole"].conf_low < found.expected[1] < found["whole"].conf_high


def test_fixed_connectance_holds_its_level_on_its_own_webs(webs):
    draw, rng, runs = fixed_connectance(webs["Safariland"]), np.random.default_rng(3), 30
    tests = [ew.null_test(draw(rng), "h2", "connectance", n=49, rng=k) for k in range(runs)]
    assert np.mean([x.p_value for x in tests]) == approx(0.5, abs=3 / np.sqrt(12 * runs))
    assert sum(x.p_value < 0.05 for x in tests) <= 4

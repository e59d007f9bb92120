from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import rel_entr

import edgewise as ew
from edgewise import InputError, Network
from edgewise.measures import nodes
from edgewise.measures.specialisation import d_prime

IN_R = {
    nodes.degree: "degree",
    nodes.normalised_degree: "normalised.degree",
    nodes.species_strength: "species.strength",
    nodes.paired_difference: "PDI",
    nodes.betweenness: "betweenness",
    nodes.closeness: "closeness",
    nodes.effective_partners: "effective.partners",
    d_prime: "d",
}
Y = np.array([[4, 1, 0, 0, 1], [2, 0, 3, 0, 0], [0, 2, 1, 5, 0], [1, 0, 0, 2, 2]])


def test_values_equal_r(web, data):
    table = pd.read_csv(data / "reference/bipartite_species.csv")
    for name, rows in table.groupby("network"):
        for function, column in IN_R.items():
            error = 0.001 if column == "d" else 1e-8
            assert function(web(name)) == approx(rows[column].to_numpy(), abs=error)


@pytest.mark.parametrize("function", [*IN_R, nodes.total])
def test_a_node_with_no_link_changes_no_other(function):
    padded = function(Network(sparse.csr_array(np.pad(Y, ((1, 0), (0, 1))))))
    assert padded[1:-1] == approx(function(Network(Y)))
    sums = (nodes.degree, nodes.normalised_degree, nodes.species_strength, nodes.total)
    assert padded[[0, -1]] == approx([0 if function in sums else np.nan] * 2, nan_ok=True)


def test_one_mode_links_count_at_both_ends_and_loops_do_not():
    y = np.array([[7, 0.5, 0], [1.5, 0, 2], [0, 0, 0]])
    assert nodes.degree(Network(y, "directed")).tolist() == [2, 3, 1]
    assert nodes.total(Network(y, "directed")).tolist() == [2, 4, 2]
    assert nodes.total(Network(y + y.T)).tolist() == [2, 4, 2]
    assert nodes.normalised_degree(Network(y + y.T)).tolist() == [0.5, 1, 0.5]


def test_d_prime_with_abundances_is_its_definition():
    supply = np.array([1, 8, 2, 4, 5]) / 20
    found = d_prime(Network(Y), np.append(np.full(4, np.nan), supply * 3))
    for row, value in zip(Y, found, strict=False):
        total = row.sum()
        ways = np.array([x for x in product(range(total + 1), repeat=5) if sum(x) == total])
        every = rel_entr(ways / total, supply).sum(axis=1)
        assert value == approx((rel_entr(row / total, supply).sum() - every.min()) / np.ptp(every))
    assert found[4:] == approx(d_prime(Network(Y))[4:])
    with pytest.raises(InputError, match="above 0 for linked nodes"):
        d_prime(Network(Y), np.arange(9))


def test_c_and_z_are_their_definitions():
    rng = np.random.default_rng(1)
    y = rng.poisson(1, (9, 14))
    found, labels = ew.nodes(y), ew.modules(y).labels
    whole = np.sign(np.block([[np.zeros((9, 9)), y], [y.T, np.zeros((14, 14))]]))
    to = np.array([whole[:, labels == k].sum(axis=1) for k in set(labels)])
    inside = (whole * (labels[:, None] == labels)).sum(axis=1)
    groups = pd.Series(inside).groupby([labels, np.arange(23) < 9])
    z = ((inside - groups.transform("mean")) / groups.transform("std")).fillna(0)
    c = 1 - ((to / to.sum(axis=0)) ** 2).sum(axis=0)
    assert found["c"] == approx(c) and found["z"] == approx(z.values)


def test_roles_at_the_cut_offs():
    assert nodes.role([0.62, np.nan], [2.5, 0]).tolist() == ["peripheral", None]


def turnover(a, b, **options):
    return {x.term: x.estimate for x in ew.turnover(a, b, **options)}


def test_turnover_equals_r(web, data):
    a, b = web("Safariland"), Network(pd.read_csv(data / "reference/vazarr.csv", index_col=0))
    terms = ("species", "shared", "whole", "by_species")
    for weighted, values in [
        (False, (0.36, 0.2073171, 0.6097561, 0.4024390)),
        (True, (0.4774508, 0.5693444, 0.7191082, 0.1497637)),
    ]:
        expected = approx(dict(zip(terms, values, strict=True)), abs=1e-7)
        assert turnover(a, b, weighted=weighted) == expected
        assert turnover(b, a, weighted=weighted) == expected


@pytest.mark.parametrize("kind", ["bipartite", "undirected", "directed"])
def test_turnover_matches_by_name(kind):
    a, b = (Network.from_edges(*map(list, x), kind=kind) for x in [("ab", "xy"), ("ba", "yz")])
    assert turnover(a, b) == {"species": 0.25, "whole": 0.5, "shared": 0, "by_species": 0.5}
    assert ew.turnover(a, b)["species"].estimate == 0.25
    with pytest.raises(InputError, match="by name"):
        turnover(a, Network(np.ones((2, 2)), kind))

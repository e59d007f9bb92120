from itertools import combinations, permutations, product

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from edgewise import Network
from edgewise.measures import bipartite, specialisation
from edgewise.measures.catalogue import INDICES
from edgewise.measures.links import Undefined

IN_R = {
    "connectance": "connectance",
    "nodf": "NODF",
    "weighted_nodf": "weighted NODF",
    "interaction_diversity": "Shannon diversity",
    "interaction_evenness": "interaction evenness",
    "generality": "generality.HL",
    "vulnerability": "vulnerability.LL",
    "linkage_density": "linkage density",
    "links_per_node": "links per species",
    "weighted_connectance": "weighted connectance",
    "asymmetry": "web asymmetry",
    "row_overlap": "niche.overlap.LL",
    "column_overlap": "niche.overlap.HL",
}


def random_web(seed, shape=(7, 11)):
    rng = np.random.default_rng(seed)
    y = rng.poisson(rng.lognormal(-0.5, 1.5, shape))
    return y[y.any(axis=1)][:, y.any(axis=0)]


def test_values_equal_r(web, recorded):
    assert len(recorded) == 16
    for name, row in recorded.iterrows():
        net = web(name)
        for ours, theirs in IN_R.items():
            assert INDICES["bipartite"][ours].function(net) == approx(row[theirs], abs=1e-8)
        if not net.is_binary:
            assert specialisation.h2(net) == approx(row["H2"], abs=0.002)
        rates = Network(net.to_numpy() / 7.3, "bipartite")
        assert specialisation.h2(rates) == approx(row["H2 continuous"], abs=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_nestedness_is_its_definition(seed):
    y = random_web(seed) * np.random.default_rng(seed).choice([1, 0.37], 1)
    plain, weighted = [], []
    for a, b in [*combinations(y, 2), *combinations(y.T, 2)]:
        poor, rich = sorted((a, b), key=np.count_nonzero)
        worth = 100 * (np.count_nonzero(poor) < np.count_nonzero(rich))
        plain.append(worth * np.mean(rich[poor > 0] > 0))
        weighted.append(worth * np.mean((rich > poor)[poor > 0]))
    net = Network(y, "bipartite")
    assert bipartite.nodf(net) == approx(np.mean(plain))
    assert bipartite.weighted_nodf(net) == approx(np.mean(weighted))


@pytest.mark.parametrize("shape", [(3, 4), (7, 11), (12, 20_000)])
def test_overlap_is_its_definition(shape, monkeypatch):
    monkeypatch.setattr(bipartite, "_BLOCK_CELLS", 10**5)
    y = random_web(1, shape)
    y[0, 0] = 10**6
    shares = y / y.sum(axis=1, keepdims=True)
    similar = [2 * p @ q / (p @ p + q @ q) for p, q in combinations(shares, 2)]
    assert bipartite.row_overlap(Network(y, "bipartite")) == approx(np.mean(similar), abs=1e-10)


def test_robustness_is_the_mean_over_all_orders_of_loss():
    y = random_web(2, (6, 5))
    n = y.shape[1]
    curves = [
        [y[:, list(order[k:])].any(axis=1).mean() for k in range(n + 1)]
        for order in permutations(range(n))
    ]
    area = np.trapezoid(np.mean(curves, axis=0), dx=1 / n)
    assert bipartite.row_robustness(Network(y, "bipartite")) == approx(area)
    assert bipartite.column_robustness(Network(y.T, "bipartite")) == approx(area)


def test_h2_spans_the_tables_with_the_same_totals():
    rows, columns = np.array([7, 5]), np.array([5, 4, 3])
    tops = [np.array(x) for x in product(*map(range, columns + 1)) if sum(x) == rows[0]]
    values = [specialisation.h2(Network([top, columns - top])) for top in tops]
    assert (min(values), max(values)) == approx((0, 1))


def test_h2_of_huge_counts_is_near_the_continuous_value(monkeypatch):
    y = random_web(3) * 10**9
    whole = specialisation.h2(Network(y, "bipartite"))
    monkeypatch.setattr(specialisation, "MOST_CELLS", 5)
    assert specialisation.h2(Network(y, "bipartite")) == approx(whole, abs=1e-6)


def test_a_large_sparse_web_with_a_hub_needs_no_pairs():
    n = 200_000
    ends = np.append(np.zeros(n, int), np.arange(1, n)), np.append(np.arange(n), np.arange(1, n))
    net = Network(sparse.csr_array((np.repeat([2, 1], [n, n - 1]), ends)), "bipartite")
    assert bipartite.nodf(net) == approx(200 / n)
    assert bipartite.weighted_nodf(net) == approx(100 / n)
    assert bipartite.row_overlap(net) == approx(4 / (n * (n + 1)), rel=1e-3)
    assert 0 <= specialisation.h2(net) <= 1


@pytest.mark.parametrize(
    ("name", "matrix", "reason"),
    [
        ("h2", [[1, 0, 1], [1, 1, 0]], "only 0 and 1"),
        ("h2", [[3, 2, 1]], "two rows"),
        ("nodf", [[3, 2, 1], [0, 0, 0]], "two rows"),
        ("row_overlap", [[3, 2, 1]], "two rows"),
        ("generality", [[3, -2, 1]], "negative"),
        ("modularity", [[3, -2, 1]], "negative"),
        ("connectance", [[0, 0, 0]], "no links"),
    ],
)
def test_an_index_with_no_meaning_says_why(name, matrix, reason):
    with pytest.raises(Undefined, match=reason):
        INDICES["bipartite"][name].function(Network(matrix))

import math
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgewise as ew
from edgewise.ustats.estimates import request_for
from edgewise.ustats.means import Means
from edgewise.ustats.motifs import catalogue
from tests.reference import ustatistics as reference


def test_counts_equal_bmotif_on_every_web(data):
    for name, rows in pd.read_csv(data / "reference/bmotif_counts.csv").groupby("network"):
        found = ew.motifs(ew.read(data / f"webs/{name}.csv"), 6, method="asymptotic").to_frame()
        assert found["count"].tolist() == rows.frequency.tolist()
        np.testing.assert_allclose(found.estimate, rows.normalise_nodesets, rtol=1e-9)


@pytest.mark.parametrize("how", ["sum", "sizeclass", "levelsize"])
def test_normalisations_equal_bmotif(data, how):
    rows = pd.read_csv(data / "reference/bmotif_counts.csv").query("network == 'Safariland'")
    found = ew.motifs(ew.read(data / "webs/Safariland.csv"), 6, normalise=how).to_frame()
    np.testing.assert_allclose(found.estimate, rows[f"normalise_{how}"], rtol=1e-9)
    found = found.dropna(subset="estimate")
    assert (found.conf_low <= found.estimate).all() and (found.estimate <= found.conf_high).all()
    assert found.conf_low.min() >= 0 and 0 < found.conf_high.min() <= found.conf_high.max() <= 1


@pytest.mark.parametrize("name", ["Safariland", "mosquin1967"])
def test_positions_equal_bmotif(data, name):
    expected = pd.read_csv(data / f"reference/bmotif_positions_{name}.csv", index_col=0)
    net = ew.read(data / f"webs/{name}.csv")
    found = ew.positions(net, 6).to_frame()
    assert found.index.tolist() == expected.index.tolist()
    np.testing.assert_array_equal(found, expected)


def test_triads_equal_networkx():
    y = reference.random_matrix(np.random.default_rng(0), "directed", (25, 25), 0.3, 1)
    np.fill_diagonal(y, 0)
    expected = nx.triadic_census(nx.DiGraph(y))
    found = ew.motifs(y, kind="directed")
    assert {x.term[6:]: x.count for x in found} == {k: expected[k] for k in list(expected)[3:]}
    held = ew.positions(y, kind="directed").counts
    assert held.shape == (25, 30) and held.sum() == 3 * sum(x.count for x in found)


def test_orbits_equal_their_definition():
    by_degrees = {  # a connected graph on up to 4 nodes is known by its degrees
        (1, 1): {1: 0},
        (1, 1, 2): {1: 1, 2: 2},
        (2, 2, 2): {2: 3},
        (1, 1, 2, 2): {1: 4, 2: 5},
        (1, 1, 1, 3): {1: 6, 3: 7},
        (2, 2, 2, 2): {2: 8},
        (1, 2, 2, 3): {1: 9, 2: 10, 3: 11},
        (2, 2, 3, 3): {2: 12, 3: 13},
        (3, 3, 3, 3): {3: 14},
    }
    y = nx.to_numpy_array(nx.gnp_random_graph(13, 0.5, seed=1), dtype=int)
    expected, counts = np.zeros((13, 15), int), dict.fromkeys(by_degrees, 0)
    for nodes in (x for k in (2, 3, 4) for x in combinations(range(13), k)):
        degrees = y[np.ix_(nodes, nodes)].sum(1).tolist()
        if (key := tuple(sorted(degrees))) in by_degrees:
            expected[nodes, [by_degrees[key][d] for d in degrees]] += 1
            counts[key] += 1
    np.testing.assert_array_equal(ew.positions(y), expected)
    assert [x.count for x in ew.motifs(y)] == list(counts.values())


def test_counts_stay_exact_at_a_hub_with_a_million_neighbours():
    n = 1_000_003
    star = sparse.coo_array((np.ones(n), (np.zeros(n, int), np.arange(1, n + 1))), (n + 1,) * 2)
    assert ew.motifs(star + star.T)["graphlet_star4"].count == math.comb(n, 3) > 2**53


def test_counts_stay_exact_past_64_bits():
    n, star = 60_001, catalogue("bipartite")[-1]
    request = request_for(ew.Network(np.ones((1, n), np.int8)), [star], None)
    (count,) = Means(request).sums.integers(request.assembly(""))
    assert count == math.perm(n, 5) > 2**64


def test_a_motif_is_a_statistic_like_any_other():
    y = ew.LatentBlockModel([[0.3, 0.1], [0.1, 0.5]]).sample((20, 30), rng=0)
    profile, alone = ew.motifs(y, 5), ew.estimate(y, "motif_11")
    assert alone.conf_high == pytest.approx(profile["motif_11"].conf_high)
    ratio = ew.estimate(y, profile.motifs[5] / profile.motifs[4])
    assert ratio.estimate == pytest.approx(profile[5].count / profile[4].count)


def test_a_census_too_large_is_refused_with_a_smaller_one():
    links = sparse.random_array((30_000, 40_000), density=2e-3, rng=0)
    with pytest.raises(
        ew.InputError, match=r"would take about .* give max_nodes=[45], which would take"
    ):
        ew.motifs(links, 6, max_seconds=60)
    with pytest.raises(ew.InputError, match="2 to 4 nodes"):
        ew.motifs(nx.karate_club_graph(), 5)

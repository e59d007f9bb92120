from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import edgewise as ew
from edgewise.measures.catalogue import NODE_INDICES

UPPER = np.triu_indices(9, 1)
HALVES = list("aaaaaabbbbbb")


def brains(count=12, seed=0):
    """The first half have a stronger triangle, and a weaker path that shares a node with it."""
    upper = np.triu(np.random.default_rng(seed).normal(20, 1, (count, 9, 9)), 1)
    upper[: count // 2, [0, 0, 1], [1, 2, 2]] += 4
    upper[: count // 2, [2, 3], [3, 4]] -= 4
    return upper + upper.transpose(0, 2, 1)


def largest(t, threshold):
    graphs = (nx.Graph(np.transpose(UPPER)[sign * t > threshold].tolist()) for sign in (1, -1))
    return max([g.subgraph(x).size() for g in graphs for x in nx.connected_components(g)] or [0])


def test_equals_brute_force_over_pairs():
    nets = brains(14)
    gaps = (nets[:7] - nets[7:])[:, *UPPER]
    signs = 1 - 2 * (np.arange(128)[:, None] >> np.arange(7) & 1)
    t = stats.ttest_1samp(signs[:, :, None] * gaps, 0, axis=1).statistic
    found = ew.compare_links(nets, list("a" * 7 + "b" * 7), None, 2, pairs=[*range(7)] * 2)
    assert found.statistic == pytest.approx(t[0])
    observed = np.abs(t[0]) - 1e-9
    assert found.p_values == pytest.approx((np.abs(t) >= observed).mean(axis=0))
    assert found.p_adjusted == pytest.approx((np.abs(t).max(axis=1)[:, None] >= observed).mean(0))
    assert found.p_fdr == pytest.approx(stats.false_discovery_control(found.p_values))
    sizes = np.array([largest(x, 2) for x in t])
    assert found.components[0].size == sizes[0]
    assert [x.p_value for x in found.components] == [
        np.mean(sizes >= x.size) for x in found.components
    ]


def test_independent_groups_take_the_larger_of_permutation_and_sign_flips():
    nets = brains(10)
    y, first = nets[:, *UPPER], np.arange(10) < 4

    def welch(y, first):
        return stats.ttest_ind(y[..., first, :], y[..., ~first, :], axis=-2, equal_var=False)

    found, classic = ew.compare_links(nets, ~first), welch(y, first)
    assert found.statistic == pytest.approx(classic.statistic)
    assert found.conf_low == pytest.approx(classic.confidence_interval().low)
    permuted = [welch(y, np.isin(range(10), x)).statistic for x in combinations(range(10), 4)]
    signs = 1 - 2 * (np.arange(1024)[:, None] >> np.arange(10) & 1)
    flipped = welch(signs[:, :, None] * (y - y.mean(axis=0)), first).statistic
    observed = np.abs(classic.statistic) - 1e-9
    p = [(np.abs(t).max(axis=1)[:, None] >= observed).mean(axis=0) for t in (permuted, flipped)]
    assert found.p_adjusted == pytest.approx(np.maximum(*p), abs=4 * 0.5 / 9999**0.5)


def test_the_signs_are_kept_apart_as_in_bctpy():
    bct = pytest.importorskip("bct")
    nets = brains()
    found = ew.compare_links(nets, HALVES, threshold=3.5)
    assert [(x.sign, x.nodes) for x in found.components[:2]] == [(1, (*"012",)), (-1, (*"234",))]
    for sign, tail in ((1, "right"), (-1, "left")):
        theirs = bct.nbs_bct(nets[:6].T, nets[6:].T, 3.5, k=1, tail=tail, seed=0)[1][UPPER]
        ours = np.concatenate([x.links for x in found.components if x.sign == sign])
        assert sorted(ours) == np.flatnonzero(theirs).tolist()
    less = ew.compare_links(nets, HALVES, threshold=3.5, alternative="less")
    assert {x.sign for x in less.components} == {-1}
    assert found.to_frame()["component"].value_counts().tolist()[:2] == [3, 2]


def test_three_groups_of_one_size_give_fishers_f():
    nets = brains()
    found = ew.compare_links(nets, list("aaaabbbbcccc"), threshold=5, n=99)
    f = stats.f_oneway(*nets[:, *UPPER].reshape(3, 4, -1)).statistic
    assert found.statistic == pytest.approx(f)
    assert sum(x.size for x in found.components) == (f > 5).sum()


@pytest.mark.parametrize("design", [{}, {"clusters": np.arange(16) // 2}, {"slope": True}])
def test_each_link_is_fitted_as_in_compare_groups(design):
    nets, age, groups = brains(16), np.sin(range(16)), np.arange(16) // 8
    found = ew.compare_links(nets, groups, age, n=99, **design)
    one = ew.compare_groups(nets, groups, lambda x: x.matrix[2, 3], covariates=age, **design)
    both = [found.to_scipy(name)[3, 2] for name in ("estimate", "std_error")]
    assert both == pytest.approx([one.estimate, one.std_error])


def test_nodes_are_matched_by_name_and_threads_change_nothing():
    nets, names, rng = brains(), np.array(list("abcdefghi")), np.random.default_rng(1)
    orders = [np.arange(9), *(rng.permutation(9) for _ in range(11))]
    mixed = [
        ew.Network(sparse.csr_array(x[np.ix_(k, k)]), row_names=names[k])
        for x, k in zip(nets, orders, strict=True)
    ]
    for statistic in (None, "total"):
        found = ew.compare_links(mixed, HALVES, statistic=statistic, n=300, workers=2)
        plain = ew.compare_links(nets, HALVES, statistic=statistic, n=300, workers=1)
        assert found.p_adjusted.tolist() == plain.p_adjusted.tolist()
    mixed[3] = ew.Network(nets[3], row_names=list("abcdefghz"))
    with pytest.raises(ew.InputError, match="only one of 0 and 3 has 'i'"):
        ew.compare_links(mixed, HALVES)


def test_a_huge_sparse_network_has_rows_for_its_links_alone():
    ends, shape = ([5, 7, 9], [999_999, 3, 3]), (10**6, 10**6)
    nets = [sparse.csr_array(([1 + (k < 6), 1 + k % 3, 4], ends), shape) for k in range(12)]
    found = ew.compare_links(nets, HALVES, threshold=3, kind="directed", n=999)
    assert found.statistic[0] == np.inf and found.p_values[0] == pytest.approx(2 / 924)
    assert found.p_values[1] == 1 and np.isnan(found.p_values[2])
    assert found.components[0].nodes == ("5", "999999")


@pytest.mark.parametrize("name", NODE_INDICES)
def test_each_index_of_nodes_by_name(name):
    kind = "bipartite" if name in ("d_prime", "paired_difference") else "directed"
    nets = np.random.default_rng(0).poisson(0.9, (12, 7, 7))
    found = ew.compare_links(nets, HALVES, statistic=name, kind=kind, n=99)
    assert len(found.to_frame()) == len(found.node_names) and 0 < found.p_value <= 1


def test_a_function_of_nodes():
    def strengths(net):
        return dict(reversed(list(net.to_networkx().degree(weight="weight"))))

    nets = brains()
    t = stats.ttest_ind(nets[:6].sum(axis=2), nets[6:].sum(axis=2)).statistic
    assert ew.compare_links(nets, HALVES, statistic=strengths).statistic == pytest.approx(t)


def test_family_wise_error_with_a_small_wide_group():
    rng, groups = np.random.default_rng(3), np.arange(24) < 6
    studies = (
        50 + rng.normal(size=(24, 10, 12)) * (1 + 3 * groups)[:, None, None] for _ in range(200)
    )
    rate = np.mean([ew.compare_links(x, groups, n=99, rng=rng).p_value <= 0.05 for x in studies])
    assert rate < 0.05 + 3 * (0.05 * 0.95 / 200) ** 0.5


def skewed(law, groups, rng):
    """Equal means. The first group is the more spread out, and both are skewed."""
    shape, spread = (len(groups), 10, 12), np.where(groups, 3, 1)[:, None, None]
    if law == "counts":
        return rng.poisson(rng.gamma(4 / spread**2, spread**2, shape))
    return 5 + (rng.exponential(size=shape) - 1) * spread


@pytest.mark.parametrize(
    ("law", "first"), [("counts", 12), ("exponential", 12), ("exponential", 7)]
)
def test_skew_with_unequal_spreads_is_no_difference(law, first):
    rng, groups, runs = np.random.default_rng(0), np.arange(24) < first, 60
    found = [ew.compare_links(skewed(law, groups, rng), groups, n=99, rng=rng) for _ in range(runs)]
    assert np.mean([x.p_value <= 0.05 for x in found]) < 0.05 + 3 * (0.05 * 0.95 / runs) ** 0.5
    assert all("bootstrap" in x.method for x in found)


def test_unequal_spreads_with_no_skew_mostly_need_no_bootstrap():
    rng, groups = np.random.default_rng(0), np.arange(24) < 12
    each = (50 + rng.normal(size=(24, 10, 12)) * (1 + 2 * groups)[:, None, None] for _ in range(20))
    assert np.mean(["bootstrap" in ew.compare_links(x, groups, n=19).method for x in each]) < 0.3


def test_sparse_counts_of_like_spread_keep_their_power():
    rng, groups, means = np.random.default_rng(0), np.arange(24) < 12, np.full((24, 10, 12), 0.3)
    means[:12, 0, :3] = 4
    found = [ew.compare_links(rng.poisson(means), groups, n=99, rng=rng) for _ in range(30)]
    assert np.mean([x.p_value <= 0.05 for x in found]) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": -1}, "above 0"),
        ({"threshold": 3, "statistic": "degree"}, "does not apply to nodes"),
        ({"statistic": "degre"}, "Did you mean 'degree'"),
        ({"statistic": lambda net: 1.0}, "each of the 9 nodes"),
        ({"nets": [*brains(11), np.ones((4, 4))]}, "same nodes"),
        ({"binary": True}, "varies"),
        ({"groups": list("aaaaaabbbbbc")}, "Group 'c'"),
        ({"groups": list("abc" * 4), "alternative": "less"}, "two groups"),
        ({"max_seconds": 1e-9}, "max_seconds"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ew.InputError, match=message):
        ew.compare_links(**{"nets": brains(), "groups": HALVES} | options)

"""Completeness, rarefaction, and comparisons at a common effort."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.special import comb

import edgewise as ew
from edgewise.resampling.effort import missed_share

RATES = np.outer(*(np.random.default_rng(k).lognormal(-1, 1, n) for k, n in [(1, 10), (2, 16)]))
DAYS = np.random.default_rng(0).poisson(RATES, (6, *RATES.shape))


def seen(counts):
    return ew.Network(counts[counts.any(axis=1)][:, counts.any(axis=0)], "bipartite")


def surveyed(days):
    days = days[:, days.any((0, 2))][..., days.any((0, 1))]
    return ew.Network.from_surveys(list(days), "bipartite")


@pytest.mark.parametrize("dated", [False, True])
def test_completeness_has_chaos_formulas(dated):
    found = ew.completeness(
        surveyed(DAYS) if dated else ew.Network(seen(DAYS.sum(axis=0)), counts="independent")
    )
    n = len(DAYS) if dated else DAYS.sum()
    for term, cells in (("columns", DAYS.sum(axis=1)), ("links", DAYS)):
        times = (cells > 0 if dated else cells).sum(axis=0)
        f1, f2, count = (times == 1).sum(), (times == 2).sum(), (times > 0).sum()
        unseen = f1**2 / (2 * f2) if f2 else f1 * (f1 - 1) / 2
        assert found[term].estimate == approx(count + (n - 1) / n * unseen)
        assert count == found[term].count <= found[term].conf_low <= found[term].estimate
    missed = f1 / times.sum() * (n - 1) * f1 / ((n - 1) * f1 + 2 * f2)
    assert found["coverage"].estimate == approx(1 - missed)
    links = found["links"]
    factor = np.exp(1.959964 * np.sqrt(np.log1p((links.std_error / (links.estimate - count)) ** 2)))
    assert links.conf_high == approx(count + (links.estimate - count) * factor)


def test_the_missed_share_is_the_slope_of_the_rarefaction_curve():
    counts = np.array([9, 4, 2, 1, 1])
    curve = [(1 - comb(17 - counts, n) / comb(17, n)).sum() for n in range(18)]
    assert [missed_share(counts, n).sum() for n in range(1, 17)] == approx(np.diff(curve)[1:])


def test_rarefied_visits_follow_hurlberts_formula():
    counts, efforts = DAYS.sum(axis=0), [10, 60]
    found = ew.rarefy(seen(counts), "links", efforts).to_frame()
    exact = [(1 - comb(counts.sum() - counts, n) / comb(counts.sum(), n)).sum() for n in efforts]
    assert found["estimate"].tolist() == approx(exact, abs=3 * 3 / np.sqrt(50))
    assert (found["conf_low"] < exact).all() and (found["conf_high"] > exact).all()


def test_rarefied_surveys_are_the_mean_over_all_subsets():
    found = ew.rarefy(surveyed(DAYS)).to_frame()
    subsets = [combinations(DAYS, n) for n in range(1, 7)]
    exact = [np.mean([np.count_nonzero(sum(x)) for x in own]) for own in subsets]
    assert found["estimate"].tolist() == approx(exact)


@pytest.mark.parametrize("analyse", [ew.completeness, ew.rarefy])
def test_effort_needs_counts_or_surveys(analyse):
    with pytest.raises(ew.InputError, match="needs counts of visits, or surveys"):
        analyse(RATES)


def test_surveys_are_compared_at_the_fewer():
    a, b = surveyed(DAYS), surveyed(DAYS[:3])
    found = ew.compare(a, b, "links")
    assert found.first.estimate == approx(ew.rarefy(a, "links", [3]).tables[0][0].estimate)
    assert found.second.estimate == b.n_links and found.observed == (a.n_links, b.n_links)
    assert "first has 6 surveys (coverage" in repr(found) and "at 3 surveys" in repr(found)
    assert ew.compare(a, b, "links", effort="observed").estimate == a.n_links - b.n_links


@pytest.mark.parametrize("statistic", ["density", "links"])
def test_effort_alone_makes_no_difference(statistic, few_subsets):
    rng, runs, rejected = np.random.default_rng(1), 20, np.zeros(2)
    rates = np.outer(rng.lognormal(-1, 0.5, 30), rng.lognormal(-0.5, 0.5, 40))
    for _ in range(runs):
        a, b = (seen(rng.poisson(rates * k)) for k in (1, 4))
        for at, effort in enumerate(["common", "observed"]):
            rejected[at] += ew.compare(a, b, statistic, effort=effort).p_value < 0.05
    assert rejected[0] <= 3 and rejected[1] >= runs - 3


def test_motifs_are_compared_at_a_common_effort_too():
    rng = np.random.default_rng(1)
    rates = np.outer(rng.lognormal(-1, 0.5, 30), rng.lognormal(-0.5, 0.5, 40))
    a, b = (seen(rng.poisson(rates * k)) for k in (1, 4))
    assert ew.compare_motifs(a, b, effort="observed").p_value < 0.001
    assert ew.compare_motifs(a, b).p_value > 0.05


def test_a_true_difference_is_found_at_a_common_effort():
    rng = np.random.default_rng(2)
    blocks = rng.poisson(np.kron(np.eye(4), np.ones((5, 8))) * 3 + 0.05)
    mixed = rng.poisson(3, blocks.shape)
    assert ew.compare(blocks, mixed, "h2").conf_low > 0
    even, uneven = (ew.BEDD(f2, 1.5).sample((40, 60), rng=1) for f2 in (1.0, 2.0))
    assert ew.compare(uneven, even, "row_heterogeneity").conf_low > 0


def test_weights_that_are_not_counts_are_compared_as_observed():
    found = ew.compare(RATES, RATES[:8] * 2, "mean_weight")
    assert found.estimate == approx(RATES.mean() - 2 * RATES[:8].mean())
    assert "Compared as observed" in found.notes[0]


def test_a_dict_gives_each_pair():
    nets = {name: day > 0 for name, day in zip("abc", DAYS, strict=False)}
    for compare in (ew.compare, ew.compare_motifs):
        found = compare(nets)
        assert list(found) == ["a - b", "a - c", "b - c"]
        assert found["a - c"].p_value == compare(nets["a"], nets["c"]).p_value


def test_groups_show_their_effort_and_can_be_brought_level():
    rng, groups = np.random.default_rng(3), list("aaaaabbbbb")
    nets = [seen(rng.poisson(RATES * (2 if x == "a" else 8))) for x in groups]
    with pytest.raises(ew.InputError, match=r"3.8-fold.*effort or biology"):
        ew.compare_groups(nets, groups, "links")
    observed = ew.compare_groups(nets, groups, "links", effort="observed")
    common = ew.compare_groups(nets, groups, "links", effort="common")
    assert "coverage" in repr(observed)
    assert observed.rows()[0]["p_value"] < 0.05 < common.rows()[0]["p_value"]


def test_two_tables_of_estimates_are_matched_by_term():
    rng, parties = np.random.default_rng(4), np.repeat(["x", "y"], 20)
    tables = []
    for within in (0.6, 0.2):
        upper = np.triu(
            rng.random((40, 40)) < np.where(parties[:, None] == parties, within, 0.2), 1
        )
        tables.append(ew.mixing(ew.Network(upper | upper.T, attributes={"p": parties}), "p"))
    found = ew.compare(*tables)
    for one, a, b in zip(found, *tables, strict=True):
        assert one.estimate == approx(a.estimate - b.estimate)
        assert one.std_error == approx(np.hypot(a.std_error, b.std_error))
    assert found.p_value < 0.001


def test_a_few_surveys_that_happen_to_agree_borrow_the_other_networks_variance():
    alike = DAYS[:1] + np.random.default_rng(5).poisson(0.03, DAYS[:3].shape)
    many, few = surveyed(DAYS), surveyed(alike)
    found, alone = ew.compare(many, few, "links"), ew.estimate(few, "links").std_error
    pooled = (2 * alone**2 + 3 * found.first.std_error**2 * 6 / 3) / 5
    assert found.second.std_error == approx(np.sqrt(pooled)) and pooled > alone**2


def in_bursts(bursts, rng):
    """Each has a geometric number of visits, three on average."""
    return bursts + rng.negative_binomial(np.maximum(bursts, 1), 1 / 3) * (bursts > 0)


def test_bursts_do_not_make_the_better_sampled_web_look_richer():
    """Thinning single visits keeps a part of every burst, where less effort loses whole ones."""
    rng, rejected = np.random.default_rng(6), 0
    rates = np.outer(rng.lognormal(-1, 0.7, 20), rng.lognormal(-1, 0.7, 40))
    for _ in range(12):
        a, b = (seen(in_bursts(rng.poisson(rates * k), rng)) for k in (0.5, 2))
        rejected += ew.compare(a, b, "links").p_value < 0.05
    assert rejected <= 2


def test_the_noise_of_the_coverage_is_carried_into_the_comparison(few_subsets):
    """At one effort, two webs' estimated coverages differ by chance, and so would their density."""
    rng, gaps, errors = np.random.default_rng(7), [], []
    for _ in range(40):
        found = ew.compare(*(seen(rng.poisson(0.5, x)) for x in ((15, 25), (60, 90))), "density")
        gaps.append(found.estimate)
        errors.append(found.std_error)
    assert np.std(gaps) < 1.25 * np.sqrt(np.mean(np.square(errors)))


def test_the_noise_of_thinning_stays_out_of_the_standard_error():
    """The mean over all thinnings has none, however much single thinnings differ."""
    even = ew.Network(
        np.full((12, 20), 3), attributes={"upper": np.arange(32) < 6}, counts="independent"
    )

    def upper_share(net):
        return net.to_numpy()[net.attributes["upper"][: net.shape[0]]].sum() / net.total_weight

    found = ew.rarefy(even, upper_share, [24]).tables[0][0]
    assert found.std_error == approx(ew.estimate(even, upper_share).std_error, rel=0.3)

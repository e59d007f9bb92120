"""The steps from a variance to limits, and the tests that invert them."""

import math
import re

import numpy as np
import pytest
from scipy import sparse, stats

import edgewise as ew
from edgewise.intervals import jackknife
from edgewise.intervals.limits import Scale
from edgewise.report.page import terms
from edgewise.ustats import allowances
from edgewise.ustats.estimates import request_for
from edgewise.ustats.execute import costs
from edgewise.ustats.leave_out import NodesLeftOut
from edgewise.ustats.means import Means
from edgewise.ustats.named import find

F2, G2, LOG = "row_heterogeneity", "column_heterogeneity", Scale(np.zeros(1), np.full(1, math.inf))


def prepared(y, name):
    statistic = find(name, "bipartite")
    return statistic, Means(request_for(ew.Network(y, "bipartite"), [statistic]))


def f2(y):
    rows, columns, squares = y.sum(axis=1), y.sum(axis=0), (y**2).sum()
    apart = y.sum() ** 2 - rows @ rows - columns @ columns + squares
    return (rows @ rows - squares) * (len(y) - 1) / apart


def lognormal_web(rng, sigma, shape=(40, 80)):
    return rng.poisson(np.outer(rng.lognormal(0, sigma, shape[0]), rng.lognormal(0, 0.3, shape[1])))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_skew_term_of_a_mean_is_halls(sign):
    x = 20 + sign * np.random.default_rng(0).exponential(size=200)
    statistic, means = prepared(np.outer(x, np.ones(5)), "mean_weight")
    found = jackknife.skew(NodesLeftOut([statistic], means).spread(), 0.0)
    z = stats.norm.ppf(0.975)
    assert found == pytest.approx((2 * z**2 + 1) * stats.skew(x) / (6 * math.sqrt(200) * z))


def test_the_skew_term_of_a_squared_mean_is_that_of_its_delta_method():
    """Symmetric rows have no skewness, which leaves the curvature: c = error / (2 mean)."""
    x = np.linspace(1, 5, 200)
    net, square = ew.Network(np.outer(x, np.ones(6))), ew.kernel(lambda y: y[0, 0] * y[1, 1])
    means = Means(request_for(net, [square]))
    found = jackknife.skew(NodesLeftOut([square], means).spread(), 0.0)
    z = stats.norm.ppf(0.975)
    assert found == pytest.approx((z**2 + 1) / z * stats.sem(x) / (2 * x.mean()), rel=0.1)


def test_the_skew_term_evens_out_the_misses(monkeypatch):
    rng, runs = np.random.default_rng(1), 1000
    webs = [np.outer(rng.exponential(size=30) - 1, np.ones(3)) for _ in range(runs)]
    mean = ew.kernel(lambda y: y[0, 0], shape=(1, 1))  # signed: no log scale and no unseen node

    def too_low():
        return np.mean([ew.estimate(y, mean).conf_high < 0 for y in webs])

    with_term = too_low()
    monkeypatch.setattr(jackknife, "skew", lambda *_: 0.0)
    assert with_term < too_low() - 0.01
    assert abs(with_term - 0.025) < 3 * math.sqrt(0.025 * 0.975 / runs)


def test_the_unseen_node_is_the_one_that_the_manual_describes():
    y = lognormal_web(np.random.default_rng(2), 0.8).astype(float)
    moves = []
    for side, back in ((y, lambda x: x), (y.T, np.transpose)):
        totals = side.sum(axis=1)
        top = np.sort(totals)[-math.isqrt(len(side)) - 1 :] + totals[totals > 0].min()
        factor = 1 + 2 * math.sqrt(1 / (side > 0).sum(axis=1).max() - 1 / side.shape[1])
        factor *= np.exp(2.25 * np.log(top[1:] / top[0]).mean())
        factor = min(factor, y.max() * side.shape[1] / totals.max())
        for node in np.argsort(totals)[-3:]:
            plain, scaled = (f2(back(np.vstack([side, x * side[node]]))) for x in (1, factor))
            moves.append(math.log(scaled / plain))
    statistic, means = prepared(y, F2)
    # The engine pairs the copy with all nodes but its original, so the two differ by order 1 / m.
    assert allowances.unseen_node([statistic], means, LOG)[:, 0] == pytest.approx(
        (max(0, -min(moves)), max(moves)), rel=0.15, abs=0.02
    )


def test_the_unseen_node_mends_coverage_under_a_heavy_tail(monkeypatch):
    rng, runs = np.random.default_rng(3), 300
    webs = [lognormal_web(rng, 1.0) for _ in range(runs)]

    def covered():
        return np.mean([ew.estimate(y, F2).test(math.e).p_value >= 0.05 for y in webs])

    assert covered() > 0.87 - 2 * math.sqrt(0.87 * 0.13 / runs)
    monkeypatch.setattr(allowances, "unseen_factor", lambda *_: 1.0)
    assert covered() < 0.75


def width_and_coverage(found, truth):
    ideal = np.subtract(*np.quantile([x.estimate for x in found], [0.975, 0.025]))
    width = np.median([x.conf_high - x.conf_low for x in found]) / ideal
    return width, np.mean([x.conf_low <= truth <= x.conf_high for x in found])


def test_the_unseen_node_does_not_run_away_on_a_few_popular_items():
    rng = np.random.default_rng(4)
    chances = (np.where(rng.random(400) < 0.025, 0.5, 0.004) for _ in range(100))
    ratings = [(rng.random((200, 400)) < p) * rng.integers(1, 6, (200, 400)) for p in chances]
    truth = (0.025 * 0.5**2 + 0.975 * 0.004**2) / (0.025 * 0.5 + 0.975 * 0.004) ** 2
    width, covered = width_and_coverage([ew.estimate(y, G2) for y in ratings], truth)
    assert width < 3 and covered > 0.88


@pytest.mark.parametrize("path", ["saved-files/ratings_filmtrust.txt", "webs/junker2013.csv"])
def test_a_fifth_of_a_real_network_holds_the_whole(data, path):
    net, rng, runs = ew.read(data / path, kind="bipartite"), np.random.default_rng(5), 150
    y = sparse.csr_array(net.to_scipy())
    draws = ([rng.choice(n, n // 5, replace=False) for n in y.shape] for _ in range(runs))
    found = [ew.estimate(y[rows][:, columns], G2) for rows, columns in draws]
    width, covered = width_and_coverage(found, ew.estimate(net, G2).estimate)
    assert width < 3 and covered > 0.87 - 2 * math.sqrt(0.87 * 0.13 / runs)


def test_limits_ignore_the_unit_of_weight_and_the_order_of_tied_nodes():
    rng = np.random.default_rng(6)
    y = rng.poisson(0.3, (20, 30))
    found = ew.estimate(y, F2)
    for other in (y / 1000, y[rng.permutation(20)][:, rng.permutation(30)]):
        again = ew.estimate(other, F2)
        assert (again.conf_low, again.conf_high) == pytest.approx((found.conf_low, found.conf_high))


def test_no_spread_is_judged_by_the_nodes_that_the_kernel_reads():
    y = np.eye(10, 40)
    idle, tight = (ew.kernel(lambda y: y[0, 0] * y[1, 0], shape) for shape in ((2, 2), (2, 1)))
    assert ew.estimate(y, idle).conf_high == pytest.approx(ew.estimate(y, tight).conf_high)
    assert ew.estimate(y, G2).conf_high > 2


def test_the_forecast_of_time_moves_no_interval(monkeypatch):
    y = np.random.default_rng(7).random((37, 53)) < 0.3
    names = ["butterfly", "motif_10", "motif_30"]
    monkeypatch.setattr(costs, "_CELL", 1e-5)
    monkeypatch.setattr(costs, "_MULTIPLY_ADD", 1e-6)
    assert {x.method for x in ew.estimate(y, names, max_seconds=1e9)} == {"jackknife"}


ONE_PARTNER = np.array([[500, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 1], [0, 2, 0, 1], [0, 0, 1, 1]])
RING = sum(np.roll(np.eye(30), k, axis=1) for k in (-2, -1, 1, 2))
AWKWARD = {
    "one partner": ONE_PARTNER,
    "more even than chance": RING,
    "no butterfly": np.eye(6, 8),
    "all but full": 1 - np.eye(5, 7) * (np.arange(7) < 1),
    "just above even": ew.BEDD(1.0, 1.0).sample((12, 20), rng=3).to_numpy(),
    "heavy": lognormal_web(np.random.default_rng(8), 1.5, (8, 12)),
}


def agrees(test, null, level):
    inside = test.conf_low <= null <= test.conf_high
    return test.p_value >= 1 - level if inside else test.p_value < 1 - level + 1e-6


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("method", ["jackknife", "asymptotic"])
@pytest.mark.parametrize("level", [0.4, 0.95])
def test_a_test_rejects_just_the_values_outside_its_interval(level, method, alternative):
    for y in AWKWARD.values():
        for x in ew.summary(y, level=level, method=method, order=None):
            if x.interval is None:
                continue
            ends = x.test(0, alternative)
            nulls = [-1, 0, 0.99, 1, 1.01, x.estimate, ends.conf_low, ends.conf_high]
            nulls += np.linspace(2 * x.conf_low - x.conf_high, 2 * x.conf_high, 7).tolist()
            for null in filter(math.isfinite, nulls):
                assert agrees(x.test(null, alternative), null, level), (x, null)
            if alternative == "two-sided":
                assert (ends.conf_low, ends.conf_high) == (x.conf_low, x.conf_high)
        options = {"level": level, "method": method, "alternative": alternative, "order": None}
        for x in ew.compare(y, AWKWARD["heavy"], kind="bipartite", **options):
            assert math.isnan(x.p_value) or agrees(x, 0, level), x


def test_a_network_more_even_than_chance_keeps_the_values_up_to_one(data):
    found = ew.estimate(ew.read(data / "graphs/football.gml"), "heterogeneity")
    assert found.conf_low < 0.99 < found.conf_high == 1
    assert found.test(0.99).p_value == 1 and found.test(1.0, "less").p_value >= 0.5
    assert found.test(1.01).p_value < 1e-6


def test_one_sided_asymptotic_tests_are_the_normal_ones():
    found = ew.estimate(AWKWARD["just above even"], "density", method="asymptotic")
    law, test = stats.norm(found.estimate, found.std_error), found.test(0.6, "greater")
    assert test.p_value == pytest.approx(law.cdf(0.6))
    assert (test.conf_low, test.conf_high) == pytest.approx((law.ppf(0.05), math.inf))


def test_the_report_never_calls_a_dominated_web_alike(tmp_path):
    found = ew.estimate(ONE_PARTNER, F2)
    ew.write_report(ONE_PARTNER, tmp_path / "web.html", statistic=F2, max_seconds=0.5)
    *_, sentence = re.findall(
        r"The row heterogeneity is .*", (tmp_path / "web.html").read_text("utf-8")
    )
    assert found.estimate < 0.05
    assert "any one partner" in sentence and "may still differ" in sentence
    assert "any one partner" in repr(found) and "any one partner" in repr(ew.summary(ONE_PARTNER))
    assert "any one partner" in repr(ew.fit_bedd(ONE_PARTNER))
    assert not any("alike" in x for x in (sentence, *terms.STATISTICS.values()))

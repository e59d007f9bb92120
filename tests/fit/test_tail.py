import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

import edgewise as ew
from edgewise.fit.tail import degree_slope
from edgewise.fit.tail_laws import log_scaled_zeta


def shifted_zipf(size):
    rng = np.random.default_rng(0)
    return rng.zipf(2.3, size) + rng.poisson(3, size)


def plain_fit(x, xmin):
    tail = x[x >= xmin]
    best = optimize.minimize_scalar(
        lambda s: s * np.log(tail).mean() + np.log(special.zeta(s, xmin)),
        bounds=(1.01, 60),
        options={"xatol": 1e-9},
    )
    every = np.arange(xmin, tail.max() + 2)
    fitted = special.zeta(best.x, every) / special.zeta(best.x, xmin)
    seen = 1 - np.searchsorted(np.sort(tail), every) / len(tail)
    return np.abs(fitted - seen).max(), best.x, xmin


def test_zeta_matches_scipy_and_survives_underflow():
    s, q = np.meshgrid([1.05, 2.5, 8, 30], [1.0, 2, 17, 1000])
    assert np.allclose(log_scaled_zeta(s, q), np.log(special.zeta(s, q) * q**s), atol=1e-9)
    direct = np.log(((1 + np.arange(5000) / 1000) ** -400.0).sum())
    assert log_scaled_zeta(400.0, 1000.0) == pytest.approx(direct)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_equals_trying_every_start(seed):
    rng = np.random.default_rng(seed)
    x = rng.zipf(2.0, 600) + rng.poisson(seed, 600)
    starts = [v for v in np.unique(x)[:-2] if (x >= v).sum() >= 10]
    distance, exponent, xmin = min(plain_fit(x, v) for v in starts)
    fit = ew.fit_tail(x)
    assert (fit.xmin, fit.n_tail) == (xmin, (x >= xmin).sum())
    assert (fit.estimate, fit.distance) == pytest.approx((exponent, distance), abs=1e-5)


@pytest.mark.parametrize(("values", "xmin"), [([1, 2, 400], 1), ([5, 9, 60], 2), ([7, 8, 9], 3)])
def test_the_distance_counts_the_whole_numbers_that_no_node_has(values, xmin):
    x = np.repeat(values, [20, 15, 2])
    assert ew.fit_tail(x, xmin=xmin).distance == pytest.approx(plain_fit(x, xmin)[0], abs=1e-5)


def test_same_estimate_as_igraph():
    fit = ew.fit_tail(shifted_zipf(100_000))
    assert (fit.xmin, fit.estimate) == pytest.approx((25, 2.4251998), abs=1e-6)  # igraph 1.0.0


@pytest.mark.parametrize("mean", [1.0, 6.0])
def test_rivals_match_direct_maximisation(mean):
    x = np.ceil(np.random.default_rng(1).lognormal(mean, 0.6, 1000))
    xmin = int(np.quantile(x, 0.3))
    fit, tail, grid = ew.fit_tail(x, xmin=xmin), x[x >= xmin], np.arange(xmin, 200.0 * xmin)

    def log_likelihood(shape):
        return shape(tail / xmin).sum() - len(tail) * special.logsumexp(shape(grid / xmin))

    own = -fit.estimate * np.log(tail).sum() - len(tail) * np.log(special.zeta(fit.estimate, xmin))
    shapes = {
        "exponential": lambda t: lambda y: -t[1] * y,
        "lognormal": lambda t: lambda y: -t[0] * np.log(y) - t[1] * np.log(y) ** 2,
        "cutoff": lambda t: lambda y: -t[0] * np.log(y) - t[1] * y,
    }
    for name, shape in shapes.items():
        best = optimize.minimize(lambda t, shape=shape: -log_likelihood(shape(t)), [1.0, 1.0])
        assert fit.rivals[name].log_ratio == pytest.approx(own + best.fun, abs=1e-2)
    assert fit.verdict == "rejected"


def test_intervals_cover_and_a_power_law_is_seldom_rejected():
    rng = np.random.default_rng(2)
    fits = [ew.fit_tail(rng.zipf(2.5, 1000)) for _ in range(60)]
    assert sum(f.conf_low < 2.5 < f.conf_high for f in fits) >= 52
    assert sum(f.verdict == "rejected" for f in fits) <= 8


def test_light_tails_and_few_points_are_never_called_a_power_law():
    rng = np.random.default_rng(3)
    for x in (rng.poisson(1000, 5000), rng.geometric(0.2, 5000), rng.zipf(2, 40)):
        assert ew.fit_tail(x).verdict != "plausible"
    for x in ([], [0, 0], [3] * 100, [1, 2] * 50, np.zeros((5, 5))):
        fit = ew.fit_tail(x)
        assert np.isnan(fit.estimate) and "No fit and no verdict" in repr(fit)


def test_slope_runs_from_the_commonest_degree_and_skips_empty_bins():
    x = np.repeat([0, 1, 2, 3, 7], [90, 10, 30, 12, 2])
    expected = np.polyfit(np.log([2, 3, 7]), np.log([30, 12, 2]), 1)[0]
    assert degree_slope(x) == ew.fit_tail(x).slope == pytest.approx(expected)


def test_degrees_of_each_kind():
    matrix = (np.random.default_rng(4).random((40, 40)) < 0.1) * 3
    plain = (matrix > 0) & ~np.eye(40, dtype=bool)
    cases = [
        ("directed", "in", plain.sum(0)),
        ("directed", "out", plain.sum(1)),
        ("directed", None, (plain | plain.T).sum(0)),
        ("bipartite", None, (matrix > 0).sum(1)),
        ("bipartite", "columns", (matrix > 0).sum(0)),
    ]
    for kind, side, degrees in cases:
        fit = ew.fit_tail(matrix, kind=kind, side=side)
        assert np.array_equal(np.repeat(fit.values, fit.counts), np.sort(degrees))
        assert "Weights were ignored" in repr(fit)
        assert ("Directions" in repr(fit)) == (kind == "directed" and side is None)


@pytest.mark.parametrize("x", [[1.5, 2], [-1, 2], [np.nan, 1], [np.inf], ["a"], [1e300]])
def test_bad_degrees_are_refused(x):
    with pytest.raises(ew.InputError):
        ew.fit_tail(x)


@given(st.lists(st.integers(0, 12) | st.integers(0, 10**9), max_size=120))
def test_any_counts_give_an_ordered_interval_or_a_reason(x):
    fit = ew.fit_tail(x)
    assert sorted(x) == np.repeat(fit.values, fit.counts).tolist()
    assert 1 <= fit.conf_low < fit.estimate < fit.conf_high or "No fit" in repr(fit)
    assert repr(ew.fit_tail(x[::-1])) == repr(fit)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import edgewise as ew
from edgewise.orders import NAMED_ORDERS

BLOCKS = np.array([[0.25, 0.08, 0.05], [0.08, 0.30, 0.10], [0.05, 0.10, 0.20]])


@pytest.mark.parametrize(("n", "chance"), [(150, 0.2), (1200, 0.01)])
def test_one_block_gives_p1_less_p0_and_the_autocorrelation(n, chance):
    net = ew.CompositeSBM([[chance]], persistence=0.5).sample(n, rng=0)
    x = net.to_numpy()[np.triu_indices(n, 1)]
    fit = ew.fit_dependence(net, "row", k=1)
    p0, p1 = (x[1:][x[:-1] == value].mean() for value in (0, 1))
    assert fit.estimate == pytest.approx(p1 - p0, abs=1e-3)
    plain = [np.corrcoef(x[lag:], x[:-lag])[0, 1] for lag in fit.lags]
    assert fit.correlations == pytest.approx(plain, abs=1e-3)
    assert fit.band == pytest.approx(1.96 / np.sqrt(len(x)), rel=0.02)


@pytest.mark.parametrize("persistence", [0, 0.5, 0.9])
def test_intervals_cover_even_when_blocks_tie(persistence):
    model = ew.CompositeSBM(0.1 + 0.2 * np.eye(3), persistence=persistence)
    nets = [model.sample(120, rng=seed) for seed in range(50)]
    fits = [ew.fit_dependence(x, "row", labels=x.attributes["latent"], max_lag=1) for x in nets]
    assert sum(f.conf_low <= persistence <= f.conf_high for f in fits) >= 43
    spread, error = np.std([f.estimate for f in fits]), np.mean([f.std_error for f in fits])
    assert error == pytest.approx(spread, rel=0.4)
    assert sum(f.memory == (persistence > 0) for f in fits) >= 46


@pytest.mark.parametrize("order", NAMED_ORDERS)
@pytest.mark.parametrize("persistence", [0.4, -0.6])
def test_finds_the_order(order, persistence):
    net = ew.CompositeSBM(BLOCKS + 0.1, order=order, persistence=persistence).sample(200, rng=1)
    fit = ew.fit_dependence(net)
    assert (fit.order, fit.k, fit.memory) == (order, 3, 1)
    assert fit.estimate == pytest.approx(persistence, abs=3.5 * fit.std_error)
    again = ew.fit_dependence(fit.model.sample(200, rng=2), order, k=3)
    assert again.estimate == pytest.approx(fit.estimate, abs=3.5 * again.std_error)


def test_memory_and_its_weights():
    net = ew.CompositeSBM(BLOCKS, persistence=0.7, lags=(0.6, 0, 0.4)).sample(300, rng=3)
    fit = ew.fit_dependence(net)
    assert fit.memory == 3 and fit.lag_weights == pytest.approx((0.6, 0, 0.4), abs=0.05)
    assert fit.estimate == pytest.approx(0.7, abs=0.04)


def test_uneven_degrees_are_not_persistence():
    rng = np.random.default_rng(4)
    weights = rng.lognormal(0, 0.8, 400)
    upper = np.triu(rng.random((400, 400)) < 0.03 * np.outer(weights, weights), 1)
    fit = ew.fit_dependence(upper | upper.T, "row", k=1)
    assert fit.correlations[0] > 0.03 > abs(fit.estimate)
    assert fit.conf_low < 0 < fit.conf_high and fit.memory == 0


def test_the_users_own_order():
    order = np.random.default_rng(5).permutation(150)
    net = ew.CompositeSBM([[0.2]], order=order, persistence=0.6).sample(150, rng=5)
    fit = ew.fit_dependence(net, order, k=1)
    assert fit.order == "custom" and fit.estimate == pytest.approx(0.6, abs=0.04)


def test_a_large_network_is_read_in_stretches():
    net = ew.CompositeSBM([[2e-5]], order="diagonal", persistence=0.4).sample(250_000, rng=6)
    fit = ew.fit_dependence(net, k=1, max_lag=2)
    assert fit.estimate == pytest.approx(0.4, abs=0.004) and "stretches" in repr(fit)
    assert fit.correlations == pytest.approx([0.4, 0.16], abs=0.015)


def test_real_networks(data):
    power, football = (ew.read(data / "graphs" / f"{name}.gml") for name in ("power", "football"))
    assert ew.fit_dependence(power, "row", k=1).correlations[0] == pytest.approx(0.066, abs=1e-3)
    assert ew.fit_dependence(football).memory == 0


def test_undefined_and_refused():
    for value in (0, 1):
        fit = ew.fit_dependence(np.full((12, 12), value))
        assert np.isnan(fit.estimate) and "undefined" in repr(fit)
    for matrix in (np.ones((3, 4)), np.ones((1, 1))):
        with pytest.raises(ew.InputError):
            ew.fit_dependence(matrix)


@given(st.integers(2, 30).flatmap(lambda n: arrays(bool, (n, n))))
def test_any_graph_gives_an_ordered_interval_or_a_reason(matrix):
    fit = ew.fit_dependence(matrix | matrix.T, max_lag=3)
    assert -1 <= fit.conf_low <= fit.estimate <= fit.conf_high <= 1 or "undefined" in repr(fit)

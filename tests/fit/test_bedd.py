from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

import edgewise as ew


def test_moments_equal_their_definition():
    y = np.random.default_rng(0).poisson(2, (4, 5))
    fit = ew.fit_bedd(y)
    for letter, x in (("F", y), ("G", y.T)):
        rows, columns = (list(permutations(range(size), 2)) for size in x.shape)
        square = np.mean([x[i, j] * x[k, h] for i, k in rows for j, h in columns])
        for k, power in ((2, square), (3, square * x.mean()), (4, square**2)):
            star = np.mean([np.prod(cells) for row in x for cells in permutations(row, k)])
            assert fit[f"{letter}{k}"].estimate == pytest.approx(star / power)
    assert fit["intensity"].estimate == pytest.approx(fit.intensity) == y.mean()
    assert ew.fit_bedd(sparse.csr_array(y))["G3"].conf_high == pytest.approx(fit["G3"].conf_high)


@pytest.mark.parametrize(("family", "intensity"), [("poisson", 1.0), ("bernoulli", 0.3)])
def test_recovers_the_model(family, intensity):
    truth = ew.BEDD(lambda u: 2 * u, lambda v: 0.5 + v, intensity, family)
    fit = ew.fit_bedd(truth.sample((500, 600), rng=2), level=0.999)
    assert fit.family == family
    for k in (2, 3, 4):
        assert fit[f"F{k}"].conf_low < 2**k / (k + 1) < fit[f"F{k}"].conf_high
        exact = (1.5 ** (k + 1) - 0.5 ** (k + 1)) / (k + 1)
        assert fit[f"G{k}"].conf_low < exact < fit[f"G{k}"].conf_high
    u = np.linspace(0.05, 0.95, 19)
    np.testing.assert_allclose(fit.f(u), 2 * u, atol=0.15)
    np.testing.assert_allclose(fit.g(u), 0.5 + u, atol=0.15)


def test_the_model_does_not_mistake_noise_for_unevenness():
    fit = ew.fit_bedd(ew.BEDD(1, 1, 0.1).sample((200, 30), rng=3))
    assert np.mean(fit.row_factors**2) > 1.25
    assert fit.f.moment(2) == pytest.approx(max(fit["F2"].estimate, 1))


def test_a_web_with_hubs_is_levelled_off_with_its_moments_kept():
    y = ew.BEDD(2, 3, 0.4).sample((60, 80), rng=0).to_numpy() > 0
    fit = ew.fit_bedd(y)
    assert "levels off" in fit.notes[-1]
    assert fit.intensity * fit.f(1) * fit.g(1) == pytest.approx(1)
    assert fit.f.moment(2) == pytest.approx(fit["F2"].estimate)
    assert fit.g.moment(2) == pytest.approx(fit["G2"].estimate, rel=0.005)


@given(
    arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 1))
)
def test_any_presence_matrix_gives_a_model_with_its_density(y):
    y[0, 0] = 1
    model = ew.fit_bedd(y, kind="bipartite").model
    assert model.intensity == pytest.approx(y.mean())
    assert model.sample((50, 50), rng=0).is_binary


def test_too_few_nodes_leave_the_other_rows():
    fit = ew.fit_bedd([[1, 2, 0, 4, 1], [3, 1, 1, 0, 2]])
    assert np.isfinite(fit["F4"].estimate)
    assert np.isnan(fit["G3"].estimate)


@pytest.mark.parametrize(
    ("y", "message"), [(np.eye(3), "bipartite"), (np.zeros((2, 3)), "no links"), ([[1, -1]], "neg")]
)
def test_bad_input(y, message):
    with pytest.raises(ew.InputError, match=message):
        ew.fit_bedd(y)

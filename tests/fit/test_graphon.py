import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgewise as ew
from tests.reference.planted import block_chances, draw, planted


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def error(estimate, truth):
    return np.mean((estimate - truth)[np.triu_indices(len(truth), 1)] ** 2)


@pytest.mark.parametrize(
    ("graphon", "most"),
    [
        (lambda u, v: np.sin(5 * np.pi * (u + v - 1) + 1) / 2 + 0.5, 0.8),
        (lambda u, v: 1 / (1 + np.exp(0.1 - 15 * (0.8 * abs(u - v)) ** 0.8)), 0.9),
        (lambda u, v: (u**2 + v**2) / 3 * np.cos(1 / (u**2 + v**2)) + 0.15, 0.6),
        (lambda u, v: u * v, 1.1),
        (lambda u, v: 0.03 * (1 + np.cos(2 * np.pi * (u - v))), 0.8),
    ],
    ids=["sine", "band", "ripple", "product", "sparse"],
)
def test_against_the_truncated_spectrum_of_the_best_rank(graphon, most, rng):
    u = rng.random(500)
    truth = graphon(u[:, None], u)
    matrix = draw(truth, rng)
    values, vectors = np.linalg.eigh(matrix)
    kept = [np.argsort(-abs(values))[:rank] for rank in range(1, 13)]
    best = min(error((vectors[:, x] * values[x] @ vectors[:, x].T).clip(0, 1), truth) for x in kept)
    assert error(ew.fit_graphon(matrix).to_numpy(), truth) < most * best


@pytest.mark.parametrize("k", [1, 6])
def test_a_block_model_gets_the_means_of_its_true_blocks(k, rng):
    labels = rng.integers(k, size=500)
    blocks = planted(k, np.arange(1, k + 1) / (k + 1), 0.3 / (k + 1))
    matrix = draw(block_chances(blocks, labels), rng)
    member = np.eye(k)[labels]
    means = (member.T @ matrix @ member) / (member.T @ (1 - np.eye(500)) @ member)
    fit = ew.fit_graphon(matrix)
    assert (fit.method, fit.rank) == ("blocks", k)
    assert error(fit.to_numpy(), block_chances(means, labels)) < 1e-7


def test_bipartite(rng):
    truth = 0.5 + 0.4 * np.sin(9 * np.add.outer(rng.random(150), rng.random(500)))
    matrix = rng.random(truth.shape) < truth
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    truncated = left[:, :3] * singular[:3] @ right[:3]
    fit = ew.fit_graphon(matrix)
    assert np.mean((fit.to_numpy() - truth) ** 2) < 0.8 * np.mean((truncated - truth) ** 2)
    assert fit.model.sample((300, 300), rng=1).n_links / 300**2 == pytest.approx(0.5, abs=0.02)


def test_a_large_sparse_network_needs_no_square_array_and_keeps_its_density(rng):
    graphon = ew.CompositeGraphon(lambda u, v: 4e-3 * u * v)
    ew.fit_graphon(graphon.sample(1000, rng=rng))  # compile outside the measurement
    net = graphon.sample(20_000, rng=rng)
    tracemalloc.start()
    fit = ew.fit_graphon(net)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 4
    i, j = rng.integers(20_000, size=(2, 100_000))
    u = net.attributes["latent"]
    assert np.corrcoef(fit.predict(i, j), u[i] * u[j])[0, 1] > 0.9
    assert fit.predict(i, j).mean() == pytest.approx(net.n_links / 2e8, rel=0.02)
    assert fit.model.sample(20_000, rng=rng).n_links == pytest.approx(net.n_links, rel=0.04)


@given(st.sampled_from([2, 3, 7, 30, 300]), st.sampled_from([0, 0.02, 0.3, 0.95, 1]))
def test_predictions_are_symmetric_probabilities_that_match_the_array(n, chance):
    rng = np.random.default_rng(n)
    activity = rng.random(n) if 0 < chance < 1 else np.ones(n)
    matrix = draw(chance * np.outer(activity, activity), rng)
    fit = ew.fit_graphon(matrix)
    chances = fit.to_numpy()
    assert np.array_equal(chances, chances.T)
    assert chances.min() >= 0 and chances.max() <= 1 and not chances.diagonal().any()
    assert np.allclose(fit.predict(np.arange(n)[:, None], np.arange(n)), chances)
    assert fit.predict(0, 1) == pytest.approx(chances[0, 1])
    assert chance not in (0, 1) or np.array_equal(chances, matrix)


@pytest.mark.parametrize(("i", "j"), [(0, 4), (-1, 0), (0.5, 1), ("a", 1), ([0, 1], [0, 1, 2])])
def test_bad_positions(i, j):
    with pytest.raises(ew.InputError, match="Give"):
        ew.fit_graphon(1 - np.eye(4)).predict(i, j)


def test_one_node():
    with pytest.raises(ew.InputError, match="one pair"):
        ew.fit_graphon([[0]])

import numpy as np
import pytest
from scipy import sparse

from edgewise import InputError, Network
from edgewise.models.nulls.connectance import fitted_connectance, fixed_connectance


def as_published(y, rng):
    """The algorithm in the words of Vazquez and others (2007)."""
    chance, new = np.outer(y.sum(axis=1), y.sum(axis=0)), np.zeros_like(y)

    def pick(allowed, size=None):
        p = (chance * allowed).ravel()
        return rng.choice(y.size, size, p=p / p.sum())

    while (lacking := ~np.outer(new.any(axis=1), new.any(axis=0))).any():
        new.flat[pick(lacking)] = 1
    while new.sum() < np.count_nonzero(y):
        new.flat[pick(new == 0)] = 1
    np.add.at(new.ravel(), pick(new, y.sum() - new.sum()), 1)
    return new


def test_the_law_is_the_published_one():
    y = np.array([[30, 9, 4, 0, 1], [8, 0, 2, 1, 0], [3, 1, 0, 0, 0], [0, 1, 0, 1, 0]])
    rng, draw, n = np.random.default_rng(1), fixed_connectance(Network(y)), 4000
    ours = np.array([draw(rng).matrix for _ in range(n)])
    theirs = np.array([as_published(y, rng) for _ in range(n)])
    for view in (np.array, np.sign, lambda x: np.sign(x).sum(axis=1) ** 2):
        a, b = view(ours), view(theirs)
        error = np.sqrt((a.var(axis=0) + b.var(axis=0)) / n)
        assert (abs(a.mean(axis=0) - b.mean(axis=0)) <= 4 * error).all()


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_links_visits_and_nodes_are_kept(store):
    rng = np.random.default_rng(2)
    webs = [rng.poisson(rng.lognormal(-2, 2, rng.integers(1, 15, 2))) for _ in range(60)]
    skewed = np.ones((6, 7), int) - np.eye(6, 7, dtype=int)
    skewed[0, 1] = 10**14
    for y in [*webs, np.diag(np.arange(1, 20)), np.full((3, 4), 2), skewed]:
        if y.any():
            draw = fixed_connectance(Network(store(y), "bipartite"))
            for net in (draw(rng) for _ in range(10)):
                assert type(net.matrix) is type(store(y))
                assert (net.n_links, net.total_weight) == (np.count_nonzero(y), y.sum())
                for axis in (0, 1):
                    assert np.array_equal(net.to_numpy().any(axis), y.any(axis))


def test_a_large_sparse_web_keeps_its_names_and_a_seed_repeats():
    n = 100_000
    net = Network(2 * sparse.eye_array(n), "bipartite", row_names=[f"r{i}" for i in range(n)])
    a, b = (fixed_connectance(net)(np.random.default_rng(1)) for _ in range(2))
    assert (a.n_links, a.row_names) == (n, net.row_names)
    assert (a.matrix != b.matrix).nnz == 0


@pytest.mark.parametrize("y", [[[0.5, 1]], [[-1, 3]], [[0, 0]], [[0, 2], [2, 0]]])
def test_only_bipartite_counts_are_taken(y):
    with pytest.raises(InputError, match="null='degrees'"):
        fixed_connectance(Network(y))


def test_the_fitted_null_has_the_totals_that_the_plain_one_drifts_from(web):
    net, rng = web("memmott1999"), np.random.default_rng(0)
    largest = net.to_numpy().sum(axis=1).max()
    plain, fitted = (
        np.mean([draw(rng).to_numpy().sum(axis=1).max() for _ in range(100)])
        for draw in (fixed_connectance(net), fitted_connectance(net, rng))
    )
    assert abs(fitted - largest) < abs(plain - largest) / 3

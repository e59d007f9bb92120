"""What holds for every index."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from edgewise import Network
from edgewise.measures.catalogue import INDICES
from edgewise.measures.links import Undefined

every_kind = pytest.mark.parametrize("kind", INDICES)


def values(matrix, kind):
    net, found = Network(matrix, kind), {}
    for name, index in INDICES[kind].items():
        assert 0 < index.seconds(net) < 1
        try:
            found[name] = value = index.function(net)
        except Undefined as reason:
            found[name] = str(reason)
        else:
            assert type(value) is float
            least, most = index.bounds(net)
            assert least - 1e-12 <= value <= most + 1e-12, name
    return found


def draw(rng, kind):
    """Anything from no links to all, with counts, rates, presence or signs."""
    m, n = rng.integers(1, rng.choice([5, 40]), 2)
    y = rng.poisson(rng.lognormal(rng.normal(-1), 1, (m, n if kind == "bipartite" else m)))
    y = [y, y, y * rng.random(y.shape), np.sign(y), y * rng.choice([-1, 1], y.shape)][rng.choice(5)]
    return np.triu(y) + np.triu(y, 1).T if kind == "undirected" else y


@every_kind
def test_order_and_storage_do_not_matter(kind):
    rng = np.random.default_rng(1)
    for _ in range(150):
        y = draw(rng, kind)
        rows = rng.permutation(len(y))
        columns = rng.permutation(y.shape[1]) if kind == "bipartite" else rows
        expected = approx(values(y, kind), abs=1e-10)
        assert values(np.asfortranarray(y[rows][:, columns]), kind) == expected
        assert values(sparse.csr_array(y), kind) == expected


@every_kind
def test_empty_rows_and_loops_do_not_matter(kind):
    rng = np.random.default_rng(2)
    for _ in range(40):
        y = draw(rng, kind)
        more = np.pad(y, ((2, 0), (1, 3))) if kind == "bipartite" else y + 9 * np.eye(len(y))
        for store in (np.array, sparse.csr_array):
            assert values(store(more), kind) == approx(values(y, kind), abs=1e-10)


@every_kind
def test_only_weighted_indices_read_weights(kind):
    y = np.random.default_rng(3).poisson(0.4, (20, 20)) ** 2
    y = y + y.T if kind == "undirected" else y
    counts, presence = values(y, kind), values(y > 0, kind)
    for name, index in INDICES[kind].items():
        assert (counts[name] != presence[name]) == index.weighted, name


@every_kind
def test_small_integer_types_do_not_overflow(kind):
    y = np.random.default_rng(4).choice([0, 100, 127], (30, 30))
    y = np.maximum(y, y.T) * (y == y.T)
    assert values(y.astype(np.int8), kind) == approx(values(y, kind))


@every_kind
def test_shared_work_does_not_outlive_a_network(kind):
    net = Network(np.array([[0, 5, 1, 0], [5, 0, 2, 0], [1, 2, 0, 7], [0, 0, 7, 0]]), kind)
    for index in INDICES[kind].values():
        assert pickle.loads(pickle.dumps(index.function))(net) == index.function(net)
    alive = weakref.ref(net)
    del net
    gc.collect()
    assert alive() is None

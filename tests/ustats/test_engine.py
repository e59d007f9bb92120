import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import edgewise as ew
from edgewise.ustats.algebra.assembly import rooted_sums
from edgewise.ustats.execute import bitsets, conditioning
from edgewise.ustats.execute import dense as dense_module
from edgewise.ustats.execute import sparse as sparse_module
from edgewise.ustats.execute.plan import Plan, make_plan
from edgewise.ustats.means import Means
from edgewise.ustats.motifs import catalogue
from edgewise.ustats.request import Request
from tests.reference import ustatistics as reference

KINDS = ["bipartite", "undirected", "directed"]
seeds = st.integers(0, 2**32)


def random_polynomial(rng, shape):
    powers = rng.integers(1, 3, (3, *shape)) * (rng.random((3, *shape)) < rng.uniform(0.3, 1))
    coefficients = rng.integers(-3, 4, 3)
    if shape[0] == shape[1] and rng.random() < 0.7:
        powers *= 1 - np.eye(shape[0], dtype=int)
    return lambda y: 1 + sum(c * np.prod(y**k) for c, k in zip(coefficients, powers, strict=True))


def check_every_mean(function, shape, y, kind):
    kernel = ew.kernel(function, shape)
    with np.errstate(all="ignore"):
        means = Means(Request(ew.Network(y, kind), [kernel], binary=False, leave_out=2))
        pairs = means.without([kernel], *means.request.cell_axes)[0]
    y = y.astype(float)

    def expected(*gone):
        value = reference.mean(function, shape, reference.without(y, kind, *gone), kind)
        return pytest.approx(value, rel=1e-9, abs=1e-7)

    assert means.of[kernel] == expected()
    for i, value in enumerate(means.without([kernel], 0)[0]):
        assert value == expected(i)
    if kind == "bipartite":
        for j, value in enumerate(means.without([kernel], 1)[0]):
            assert value == expected(None, j)
    for i, j in product(*map(range, y.shape)):
        if kind == "bipartite" or i < j:
            assert pairs[i, j] == expected(i, j)


@given(seeds, st.sampled_from([(1, 1), (1, 3), (2, 2), (3, 2), (2, 3), (3, 3), (4, 2), (1, 5)]))
def test_bipartite_polynomials_equal_brute_force(seed, shape):
    rng = np.random.default_rng(seed)
    y = reference.random_matrix(rng, "bipartite", (shape[0] + 1, shape[1] + 1 + (sum(shape) < 6)))
    check_every_mean(random_polynomial(rng, shape), shape, y, "bipartite")


@given(seeds, st.sampled_from(KINDS[1:]), st.integers(2, 4))
def test_one_mode_polynomials_equal_brute_force(seed, kind, k):
    rng = np.random.default_rng(seed)
    y = reference.random_matrix(rng, kind, (k + 2, k + 2), density=0.8)
    check_every_mean(random_polynomial(rng, (k, k)), (k, k), y, kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("most", [1, 3])
def test_other_functions_equal_brute_force(kind, most):
    y = reference.random_matrix(np.random.default_rng(most), kind, (5, 5), most=most)
    shape = (2, 3) if kind == "bipartite" else (3, 3)
    check_every_mean(lambda y: float(y[0].max() > y[1].sum()) + np.sqrt(y.sum()), shape, y, kind)


@pytest.mark.parametrize("k", [5, 6])
def test_cliques_of_five_and_six(k):
    y = reference.random_matrix(np.random.default_rng(1), "undirected", (7, 7), 0.97, 2)

    def clique(y):
        return np.prod(y[np.triu_indices(k, 1)])

    expected = reference.mean(clique, (k, k), y, "undirected")
    assert expected > 0
    found = ew.estimate(y, ew.kernel(clique, k), method="asymptotic")
    assert found.estimate == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", [np.float64, np.uint64])
@pytest.mark.parametrize("block_entries", [40, 2**23])
def test_every_executor_gives_the_same_sums(kind, dtype, block_entries, monkeypatch):
    rng = np.random.default_rng(3)
    y = reference.random_matrix(rng, kind, (14, 17 if kind == "bipartite" else 14), 0.4)
    y[2] = y[:, 2][np.arange(y.shape[1]) % 14] = 0
    y = np.maximum(y, y.T) if kind == "undirected" else y
    net, shape = ew.Network(y, kind), (2, 3) if kind == "bipartite" else (4, 4)
    statistics = [
        *catalogue(kind),
        *(ew.kernel(random_polynomial(rng, shape), shape) for _ in "ab"),
    ]
    request = Request(net, statistics, binary=False, leave_out=1)
    needs = [rooted_sums(request.parts, sides, request.small) for sides in ("", *request.sides)]
    plan = make_plan(net, needs)
    expected = [need.evaluate(plan.start(net, dtype)) for need in needs]
    monkeypatch.setattr(sparse_module, "BLOCK_ENTRIES", block_entries)
    monkeypatch.setattr(dense_module, "STREAM_CELLS", 0)
    monkeypatch.setattr(conditioning, "STACKED_CELLS", 0)
    for dense, compiled in product([True, False], repeat=2):
        executor = Plan(plan.nodes, plan.cost, dense, compiled).start(net, dtype)
        for need, values in zip(needs, expected, strict=True):
            np.testing.assert_array_equal(need.evaluate(executor), values)


@pytest.mark.parametrize(
    ("kind", "shape", "density"),
    [
        ("bipartite", (12, 30), 0.3),
        ("bipartite", (300, 700), 0.02),
        ("bipartite", (500, 600), 0.3),
        ("undirected", (30, 30), 0.3),
        ("undirected", (600, 600), 0.02),
        ("directed", (30, 30), 0.3),
        ("directed", (600, 600), 0.02),
    ],
)
def test_storage_and_node_order_change_nothing(kind, shape, density):
    rng = np.random.default_rng(5)
    y = reference.random_matrix(rng, kind, shape, density) * 0.37
    rows = rng.permutation(shape[0])
    shuffled = y[rows][:, rng.permutation(shape[1]) if kind == "bipartite" else rows]
    for analyse in (ew.summary, ew.motifs):
        first, second = (analyse(x, kind=kind).to_frame() for x in (y, sparse.coo_array(shuffled)))
        assert first.method.tolist() == second.method.tolist()
        columns = ["estimate", "std_error", "conf_low", "conf_high"]
        np.testing.assert_allclose(first[columns], second[columns], rtol=1e-7)


def test_sampled_kernel_is_near_the_exact_value_and_says_so():
    y = ew.BEDD(1.5, 1.5).sample((60, 90), rng=1).to_numpy()
    exact = ew.estimate(y, ew.kernel(lambda y: y[0, 0] * y[0, 1]))
    sampled = ew.estimate(y, ew.kernel(lambda y: abs(y[0, 0] * y[0, 1])))
    assert "sampled" in sampled.method
    draws_error = math.sqrt(
        ew.estimate(y, ew.kernel(lambda y: (y[0, 0] * y[0, 1]) ** 2)).estimate / 2e5
    )
    assert abs(sampled.estimate - exact.estimate) < 4 * draws_error
    assert sampled.std_error == pytest.approx(exact.std_error, rel=0.15)


def test_one_huge_weight_does_not_swamp_the_rest():
    y = np.ones((6, 8), dtype=np.int64)
    y[0, 0] = 10**15
    within = (2 * 7 * 10**15 + 7 * 6 + 5 * 8 * 7) / (6 * 8 * 7)
    assert ew.estimate(y, ew.kernel(lambda y: y[0, 0] * y[0, 1])).estimate == pytest.approx(
        within, 1e-14
    )
    with pytest.raises(ew.InputError, match="rounding"):
        ew.summary(y + 0.5)
    with pytest.raises(ew.InputError, match="overflow"):
        ew.summary(np.full((4, 5), 1e200))


def test_a_pattern_that_is_absent_is_no_sign_of_rounding():
    y = np.array([[1e-12, 0.3, 0, 0], [0, 0.7, 0.2, 0], [0, 0, 0.1, 0.9]])
    assert ew.summary(y)["butterfly"].estimate == 0
    assert ew.estimate(np.eye(3, 4) * [0.1, 0.7, 0.3, 0], "row_heterogeneity").estimate == 0


def test_plan_prints_its_cost_and_shares_work():
    y = reference.random_matrix(np.random.default_rng(0), "bipartite", (20, 40))
    alone, both = ew.plan(y, "closure"), ew.plan(y, ["closure", "butterfly"])
    assert len(alone.nodes) == len(both.nodes)
    assert "dense storage" in repr(both) and "BLAS" in repr(both)
    links = sparse.random_array((50_000, 80_000), density=2e-4, rng=0)
    assert "wedge counting" in repr(ew.plan(links, "butterfly"))
    assert "bit sets" in repr(ew.plan(np.ones((2000, 2100), bool), "butterfly"))


@pytest.mark.parametrize("layout", ["C", "F", "strided"])
@pytest.mark.parametrize("density", [0.02, 0.5, 1.0])
def test_bit_sets_and_the_compiled_pass_equal_numpy_across_tiles(layout, density):
    rng = np.random.default_rng(0)
    y = (rng.random((1100, 1402)) < density).astype(np.int8) * np.int8(100)
    y = y[:, ::2] if layout == "strided" else np.array(y[:, :701], order=layout)
    rows, columns = bitsets.pack(y)
    a = (y > 0).astype(float)
    np.testing.assert_array_equal(bitsets.closed_four_walks(rows, columns), ((a @ a.T) ** 2).sum(1))
    np.testing.assert_array_equal(bitsets.closed_four_walks(columns, rows), ((a.T @ a) ** 2).sum(1))
    within = 100**2 * (a.sum(0) ** 2 - a.sum(0)).sum() / (1100 * 1099 * 701)
    assert ew.estimate(y, ew.kernel(lambda y: y[0, 0] * y[1, 0])).estimate == pytest.approx(within)


@pytest.mark.parametrize("kind", KINDS)
def test_threads_change_nothing(kind, monkeypatch):
    y = sparse.random_array((70_000, 70_000), density=4e-5, rng=0)
    y = (y + y.T if kind == "undirected" else y) > 0
    tables = []
    for threads in "13":
        monkeypatch.setenv("EDGEWISE_THREADS", threads)
        tables.append(ew.summary(y, kind=kind).rows())
    assert tables[0] == tables[1]

import math
from itertools import permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgewise as ew
from edgewise.ustats.execute import plan as planning
from edgewise.ustats.means import Means
from edgewise.ustats.request import Request
from tests.reference import ustatistics as reference

SCORES = {"a": 1.5, "b": -2.0, "c": 0.0}
TEXT = [
    (2, lambda y, x: y[0, 1] * (x[0] == x[1])),
    (2, lambda y, x: (x[0] == x[1]) * (1 - y[1, 0])),
    (2, lambda y, x: y[0, 1] - (x[0] != x[1])),
    (2, lambda y, x: y[0, 1] * (x[0] == "a") * ((x[1] == "a") + (x[0] == x[1]) - (not x[1] < "c"))),
    (2, lambda y, x: y[0, 1] if x[0] == x[1] and x[0] in ("a", "b") else 0),
    (2, lambda y, x: y[0, 1] * SCORES[x[0]] * len(x[1]) + x[1].startswith("b")),
    (3, lambda y, x: y[0, 1] * y[1, 2] * y[2, 0] * float(x[0] == x[1] == x[2])),
    (3, lambda y, x: y[0, 1] * y[0, 2] * (x[1] != x[2]) * (x[0] < x[1])),
    (3, lambda y, x: y.sum() * len(set(x)) + (x == "a").sum()),
    (4, lambda y, x: np.prod(y[np.triu_indices(4, 1)]) * (x[0] == x[3]) * (x[1] == "b")),
]
NUMBERS = [
    (2, lambda y, x: y[0, 1] * x[0] * x[1]),
    (2, lambda y, x: y[0, 1] ** 2 * abs(x[0] - x[1]) / 3),
    (2, lambda y, x: (x[0] - x[1]) ** 2 + np.exp(-np.abs(x[0] - x[1]))),
    (2, lambda y, x: y[0, 1] * (np.log(x[0]) if x[0] > 0 else 0) / (1 + x[1] ** 2)),
    (2, lambda y, x: y[1, 0] * max(x) + math.sin(x[0]) + (y * x[0]).sum()),
    (3, lambda y, x: y[0, 1] * y[1, 2] * (x.mean() ** 2 + np.cos(x).sum())),
    (3, lambda y, x: y[0, 1] * abs(x[0] + x[1] - x[2]) + x @ y @ x),
]
BIPARTITE = [
    ((1, 1), lambda y, x: y[0, 0] * (x[0] == x[1])),
    ((2, 1), lambda y, x: y[0, 0] * y[1, 0] * (x[0] == x[1])),
    ((1, 2), lambda y, x: y[0, 0] * y[0, 1] * (x[1] < x[2])),
    ((2, 2), lambda y, x: y.prod() * (x[0] != x[3]) + y[0, 0] * (x[1] == x[2])),
]


def brute_force(function, shape, y, x, kind):
    m, n = y.shape
    if kind == "bipartite":
        choices = product(permutations(range(m), shape[0]), permutations(range(n), shape[1]))
        picks = [(np.ix_(r, c), [*r, *(m + j for j in c)]) for r, c in choices]
    else:
        y = y - np.diag(np.diag(y))
        picks = [(np.ix_(r, r), list(r)) for r in permutations(range(m), shape)]
    values = np.array([function(y[cells].astype(float), x[nodes]) for cells, nodes in picks], float)
    return lambda *gone: values[[set(gone).isdisjoint(nodes) for _, nodes in picks]].mean()


def check(function, shape, y, x, kind, *, enumerated=False):
    kernel, mean = (
        ew.kernel(function, shape, attribute="x"),
        brute_force(function, shape, y, x, kind),
    )
    net = ew.Network(y, kind, attributes={"x": x})
    offset = len(y) * (kind == "bipartite")
    with np.errstate(all="ignore"):
        means = Means(Request(net, [kernel], binary=False, leave_out=2))
        pairs = means.without([kernel], *means.request.cell_axes)[0]
        rows = means.without([kernel], 0)[0]
    assert bool(means.enumerated) == enumerated
    assert means.of[kernel] == pytest.approx(mean())
    assert rows == pytest.approx([mean(i) for i in range(len(y))], abs=1e-9)
    for i, j in product(*map(range, y.shape)):
        if i < j + offset:
            assert pairs[i, j] == pytest.approx(mean(i, j + offset), abs=1e-9)
    assert ew.estimate(net, kernel).estimate == pytest.approx(mean())


@pytest.mark.parametrize("kind", ["undirected", "directed"])
@pytest.mark.parametrize("most", [1, 3])
@pytest.mark.parametrize("case", range(len(TEXT + NUMBERS)))
def test_one_mode_kernels_equal_brute_force(kind, most, case):
    k, function = (TEXT + NUMBERS)[case]
    y = reference.random_matrix(np.random.default_rng(case), kind, (6, 6), 0.85, most)
    x = np.array(list("abacba")) if case < len(TEXT) else np.array([0.5, -1, 2, 0.5, 3.25, 0])
    check(function, k, y, x, kind)


@pytest.mark.parametrize("x", [np.array(list("abcabbaca")), np.arange(9) % 4])
@pytest.mark.parametrize(("shape", "function"), BIPARTITE)
def test_bipartite_kernels_equal_brute_force(x, shape, function):
    y = reference.random_matrix(np.random.default_rng(1), "bipartite", (4, 5), 0.8)
    check(function, shape, y, x, "bipartite")


@pytest.mark.parametrize("most", [1, 3])
def test_only_a_function_that_is_no_polynomial_in_the_weights_is_enumerated(most):
    y = reference.random_matrix(np.random.default_rng(1), "directed", (6, 6), most=most)
    x = np.array(list("abacba"))
    check(lambda y, x: y.max() * (x[0] == x[2]), 3, y, x, "directed", enumerated=most > 1)


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_sparse_storage_gives_the_same_sums(kind):
    rng = np.random.default_rng(2)
    y = reference.random_matrix(rng, kind, (12, 12), 0.5)
    cases = BIPARTITE if kind == "bipartite" else TEXT
    x = rng.choice(list("abc"), 24 if kind == "bipartite" else 12)
    net, kernels = ew.Network(y, kind), [ew.kernel(f, k, attribute=x) for k, f in cases]
    request = Request(net, kernels, binary=False, leave_out=1)
    needs = [request.assembly(sides) for sides in ("", *request.sides)]
    plans = [
        planning.Plan(request.plan.nodes, request.plan.cost, dense, compiled)
        for dense, compiled in ((True, False), (False, False), (False, True))
    ]
    first, *others = (plan.start(net, np.float64, request.attributes) for plan in plans)
    for need, other in product(needs, others):
        np.testing.assert_allclose(need.evaluate(other), need.evaluate(first), atol=1e-7)


def test_a_large_sparse_network_with_a_continuous_attribute():
    rng, n = np.random.default_rng(0), 50_000
    i, j = rng.integers(n, size=(2, 200_000))
    y = sparse.csr_array((np.ones((i != j).sum()), (i[i != j], j[i != j])), (n, n)).tocoo()
    age = rng.uniform(18, 80, n)
    gap = ew.kernel(lambda y, x: y[0, 1] * abs(x[0] - x[1]), 2, attribute=age)
    weight = ew.kernel(lambda y: y[0, 1], 2)
    found = ew.estimate(y, gap / weight, kind="directed")
    gaps = np.abs(age[y.row] - age[y.col])
    assert found.estimate == pytest.approx(np.average(gaps, weights=y.data))
    assert found.conf_low < 62 / 3 < found.conf_high < 1.02 * found.conf_low
    assert found.method == "jackknife"
    with pytest.raises(ew.InputError, match="too many different values"):
        ew.estimate(y, ew.kernel(lambda y, x: abs(x[0] - x[1]), 2, attribute=age), kind="directed")


def test_an_attribute_of_one_side():
    y = reference.random_matrix(np.random.default_rng(1), "bipartite", (4, 5))
    mass = np.array([1.0, 2, 3, 4, 5])
    for given in (mass, [None] * 4 + list(mass), dict(zip("vwxyz", mass, strict=True))):
        net = ew.Network(y, row_names=list("abcd"), column_names=list("vwxyz"))
        found = ew.estimate(net, ew.kernel(lambda y, x: y[0, 0] * x[1], (1, 1), attribute=given))
        assert found.estimate == pytest.approx((y * mass).mean())
    with pytest.raises(ew.InputError, match="the rows have no value"):
        ew.estimate(y, ew.kernel(lambda y, x: y[0, 0] * x[0], (1, 1), attribute=mass))


def test_every_analysis_takes_the_kernel():
    club = ew.Network(nx.karate_club_graph(), binary=True)
    same = ew.kernel(lambda y, x: y[0, 1] * (x[0] == x[1]), 2, attribute="club")
    share = (same / ew.kernel(lambda y: y[0, 1], 2)).named("within", bounds=(0, 1))
    assert ew.estimate(club, share).estimate == pytest.approx(67 / 78)
    assert ew.null_test(club, share, n=99).p_value < 0.05
    assert ew.null_test(club, share, null=ew.CompositeSBM([[0.14]]), n=99).p_value < 0.05
    part = ew.Network(club, exclude=["0", "33"])
    kept = nx.restricted_view(nx.karate_club_graph(), [0, 33], [])
    within = np.mean([kept.nodes[a]["club"] == kept.nodes[b]["club"] for a, b in kept.edges])
    assert ew.compare(club, part, share).estimate == pytest.approx(67 / 78 - within)
    rng = np.random.default_rng(0)
    shuffled = [
        ew.Network(club, attributes={"club": rng.permutation(club.attributes["club"])})
        for _ in range(5)
    ]
    nets = dict(enumerate([club, part] * 2 + shuffled))
    assert ew.compare_groups(nets, list("aaaabbbbb"), share).p_value < 0.05


@pytest.mark.parametrize(
    ("attribute", "function", "message"),
    [
        ("age", lambda y, x: x[0], "no node attributes"),
        ([1, 2], lambda y, x: x[0], "2 attribute values for 4 nodes"),
        (3, lambda y, x: x[0], "got 3"),
        (pd.Series([1, None, 2, 3]), lambda y, x: x[0], "missing for 1 node, such as '1'"),
        ([1, 0, 2, 3], lambda y, x: np.log(x[0]), "not finite where its attribute is 0"),
        (list("abab"), lambda y, x: y[0, 1] * (x[0] - x[1]), "kernel failed"),
        (list("abab"), lambda y, x: y[0, 1] * x[0], "kernel failed"),
        (list("abab"), lambda y, x: x[2] == "a", "kernel failed"),
        (list("abab"), lambda y, x: ~(x[0] == x[1]), "Use not"),
        (list("abab"), lambda y: y[0, 1], "kernel failed"),
    ],
)
def test_bad_input(attribute, function, message):
    with pytest.raises(ew.InputError, match=message):
        ew.estimate(1 - np.eye(4), ew.kernel(function, 2, attribute=attribute))

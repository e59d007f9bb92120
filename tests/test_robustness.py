"""Every public analysis on awkward input: the right value or an InputError, and no side effect."""

import inspect
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from scipy import sparse

import edgewise as ew
from edgewise.network import KINDS
from edgewise.results import NUMBER_COLUMNS, Result


def weighted(kind):
    return {"bipartite": "row_", "undirected": "", "directed": "in_"}[kind] + "heterogeneity"


def two_groups(y, kind):
    nets = [y, y, usual(kind), shaped(kind, np.ones)]
    return ew.compare_groups(nets, list("abab"), weighted(kind), kind=kind)


def on_a_trait(y, kind):
    nets = [y, y, *[usual(kind), shaped(kind, np.ones)] * 2]
    return ew.regress(nets, f"{weighted(kind)} ~ x", metadata={"x": range(6)}, n=19, kind=kind)


def links_of_groups(y, kind):
    fixed = shaped(kind, np.ones, y.shape[0])
    return ew.compare_links([y, y, fixed, 2 * fixed], list("abab"), n=9, kind=kind)


def by_parity(y, kind):
    nodes = sum(y.shape) if kind == "bipartite" else y.shape[0]
    return ew.mixing(y, np.array(["even", "odd"])[np.arange(nodes) % 2], kind=kind)


def surveys(y, kind):
    return ew.Network.from_surveys([y, y, y], kind)


ANALYSES = {
    "indices": lambda y, kind: ew.indices(y, kind=kind),
    "completeness": lambda y, kind: ew.completeness(surveys(y, kind)),
    "rarefy": lambda y, kind: ew.rarefy(surveys(y, kind), efforts=[2]),
    "modules": lambda y, kind: ew.modules(y, n=3, kind=kind),
    "nodes": lambda y, kind: ew.nodes(y, kind=kind),
    "turnover": lambda y, kind: ew.turnover(y, y, kind=kind),
    "mixing": by_parity,
    "compare_links": links_of_groups,
    "estimate": lambda y, kind: ew.estimate(y, weighted(kind), kind=kind),
    "summary": lambda y, kind: ew.summary(y, kind=kind),
    "plan": lambda y, kind: ew.plan(y, "density", kind=kind),
    "motifs": lambda y, kind: ew.motifs(y, 3, kind=kind),
    "positions": lambda y, kind: ew.positions(y, 3, kind=kind),
    "compare": lambda y, kind: ew.compare(y, usual(kind), weighted(kind), kind=kind),
    "compare_motifs": lambda y, kind: ew.compare_motifs(y, usual(kind), 3, kind=kind),
    "compare_groups": two_groups,
    "regress": on_a_trait,
    "null_test": lambda y, kind: ew.null_test(y, weighted(kind), n=3, kind=kind),
    "exchangeability_test": lambda y, kind: ew.exchangeability_test(y, n=19, kind=kind),
    "cluster": lambda y, kind: ew.cluster(y, kind=kind),
    "fit_blocks": lambda y, kind: ew.fit_blocks(y, kind=kind),
    "fit_graphon": lambda y, kind: ew.fit_graphon(y, kind=kind),
    "fit_dependence": lambda y, kind: ew.fit_dependence(y, kind=kind),
    "fit_transitions": lambda y, kind: ew.fit_transitions(y, "row", kind=kind),
    "fit_tail": lambda y, kind: ew.fit_tail(y, kind=kind),
    "fit_bedd": lambda y, kind: ew.fit_bedd(y, kind=kind),
}
PRESENCE_ONLY = {"motifs", "positions", "compare_motifs", "exchangeability_test", "cluster"}
PRESENCE_ONLY |= {"fit_blocks", "fit_graphon", "fit_dependence", "fit_tail", "fit_transitions"}
REFUSED = {("fit_dependence", "bipartite"), ("fit_bedd", "undirected"), ("fit_bedd", "directed")}
REFUSED |= {("fit_transitions", "bipartite")}
CASES = [(name, kind) for name in ANALYSES for kind in KINDS if (name, kind) not in REFUSED]
every_case = pytest.mark.parametrize(("name", "kind"), CASES)


def shaped(kind, fill, n=8):
    """A matrix of this kind from ``fill(shape)``, with no loops."""
    if kind == "bipartite":
        return fill((n, n))
    y = fill((n, n)) * ~np.eye(n, dtype=bool)
    return np.triu(y) + np.triu(y).T if kind == "undirected" else y


def usual(kind, most=1):
    rng = np.random.default_rng(1)
    return shaped(kind, lambda s: (rng.random(s) < 0.4) * rng.integers(1, most + 1, s), 12)


def degenerate(kind):
    yield "no nodes", np.zeros((0, 0))
    yield "no nodes, sparse", sparse.csr_array((0, 0))
    yield "no rows", np.zeros((0, 3))
    yield "one node", np.zeros((1, 1))
    yield "one cell", np.ones((1, 1))
    yield "two nodes", shaped(kind, np.ones, 2)
    yield "empty", shaped(kind, np.zeros)
    yield "empty, sparse", sparse.csr_array((8, 8))
    yield "complete", shaped(kind, np.ones)
    yield "star", shaped(kind, lambda s: np.ones(s) * (np.arange(8) == 0)[:, None])
    yield "disconnected", shaped(kind, lambda s: np.kron(np.diag([1, 1, 0]), np.ones((3, 3))), 9)


def disguises(y):
    """The matrix ``y``, stored in other ways."""
    frozen, coo = y.astype(float), sparse.coo_array(y)
    frozen.flags.writeable = False
    yield "read-only", frozen
    yield "non-contiguous", np.kron(y, np.ones((2, 2)))[::2, ::2]
    yield "Fortran order", np.asfortranarray(y, float)
    yield "narrow type", y.astype(bool if y.max() == 1 else np.int8)
    yield "narrow type, sparse", sparse.csr_array(y.astype(bool if y.max() == 1 else np.int8))
    every = np.indices(y.shape).reshape(2, -1)
    yield "stored zeros", sparse.csr_array((y.ravel(), tuple(every)), y.shape)
    csr = coo.tocsr()
    halves = np.repeat(csr.data / 2, 2), np.repeat(csr.indices, 2), csr.indptr * 2
    yield "repeated entries", sparse.csr_array(halves, y.shape)
    for array in buffers(csr):
        array.flags.writeable = False
    yield "read-only, sparse", csr


def buffers(y):
    return [y.data, y.indices, y.indptr] if sparse.issparse(y) else [y]


def numbers(result):
    """The table's numbers, once it is seen to have the shared columns."""
    if not isinstance(result, Result):  # a plan, whose costs depend on the storage
        assert result.seconds >= 0
        return np.empty((0, len(NUMBER_COLUMNS)))
    frame = result.to_frame()
    if "node" in (frame.index.name, *frame):  # a row for each node, and no shared columns
        values = frame.select_dtypes("number").to_numpy()
        return np.outer(values, np.ones(len(NUMBER_COLUMNS))) * [1, 0, 1, 1, 0]
    assert {"term", *NUMBER_COLUMNS, "method"} <= set(frame.columns)
    assert repr(result)
    return frame[list(NUMBER_COLUMNS)].to_numpy()


def run(name, y, kind):
    before = [array.copy() for array in buffers(y)]
    try:
        return ANALYSES[name](y, kind)
    finally:
        for array, copy in zip(buffers(y), before, strict=True):
            np.testing.assert_array_equal(array, copy, "The caller's data changed.")


def assert_same(found, expected, why=""):
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9, err_msg=why)


def test_the_sweep_has_every_analysis():
    functions = {name: getattr(ew, name) for name in ew.__all__}
    firsts = {
        name: next(iter(inspect.signature(f).parameters))
        for name, f in functions.items()
        if inspect.isfunction(f)
    }
    analyses = {name for name, first in firsts.items() if first in ("data", "a", "nets")}
    assert analyses - {"write_report"} == set(ANALYSES)


@every_case
def test_degenerate_networks(name, kind):
    for why, y in degenerate(kind):
        try:
            result = run(name, y, kind)
        except ew.InputError:
            assert why not in ("complete", "star", "disconnected"), why
            continue
        estimate, error, low, high, p = numbers(result).T
        assert not np.isinf(estimate).any(), why
        assert not ((error < 0) | (low > high) | (p < 0) | (p > 1)).any(), why


@pytest.mark.parametrize("kind", KINDS)
def test_values_on_degenerate_networks(kind):
    cases = dict(degenerate(kind))
    for why in ("complete", "star", "disconnected"):
        y = cases[why]
        density = y.sum() / (y.size - len(y) * (kind != "bipartite"))
        assert ew.estimate(y, "density", kind=kind).estimate == pytest.approx(density)
        if kind != "directed":
            assert ew.fit_blocks(y, 1, kind=kind).probabilities.item() == pytest.approx(density)
    assert ew.fit_graphon(cases["complete"], kind=kind).predict(0, 1) == 1
    assert ew.null_test(cases["star"], "density", n=9, kind=kind).p_value == 1
    assert ew.cluster(cases["empty"], kind=kind).k == 1


@every_case
def test_storage_changes_nothing(name, kind):
    for most in (1,) if name in PRESENCE_ONLY else (1, 127):
        clean = usual(kind, most)
        expected = numbers(run(name, clean, kind))
        for why, y in disguises(clean):
            assert_same(numbers(run(name, y, kind)), expected, why)


@every_case
@pytest.mark.parametrize("scale", [2**55, 1e300, 1e-60])
def test_extreme_weights(name, kind, scale):
    """Presence and heterogeneity do not depend on the unit of the weights."""
    y = usual(kind, 127)
    try:
        found = run(name, y * scale, kind)
    except ew.InputError:
        assert name not in PRESENCE_ONLY
        return
    expected = run(name, y, kind)
    if name in ("nodes", "compare_links"):  # these are in the weights' own unit
        assert not np.isinf(numbers(found)[:, 0]).any()
        return
    free = {"summary": weighted(kind), "fit_bedd": "F2", "indices": "modularity", "mixing": 0}
    if name in free:
        found, expected = found[free[name]], expected[free[name]]
    assert_same(numbers(found)[:, 0], numbers(expected)[:, 0])


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, ew.Network):
        yield value.weights
    elif isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item)
    elif is_dataclass(value) and hasattr(value, "rows"):
        yield from arrays_in([getattr(value, field.name) for field in fields(value)])


@every_case
def test_results_are_immutable_and_picklable(name, kind):
    y = usual(kind).astype(float)
    expected, result = numbers(run(name, y.copy(), kind)), run(name, y, kind)
    y[:] = 1 - y
    with pytest.raises(AttributeError):
        setattr(result, fields(result)[0].name, None)
    for array in arrays_in(result):
        assert not array.flags.writeable
        assert not np.shares_memory(array, y)
    assert_same(numbers(result), expected)
    assert_same(numbers(pickle.loads(pickle.dumps(result))), expected)


def everything(nets):
    found = [numbers(ANALYSES[name](nets[kind], kind)) for name, kind in CASES]
    return np.vstack([*found, ew.replicate(ew.EdgeChain(0.1, 0.5), 5, degrees, 3, rng=1)])


def degrees(net):
    return net.to_numpy().sum(axis=0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_two_threads_and_a_fork(monkeypatch):
    monkeypatch.setenv("EDGEWISE_THREADS", "2")
    nets = {kind: ew.Network(usual(kind, 3), kind) for kind in KINDS}
    with ThreadPoolExecutor(2) as pool:
        threaded = list(pool.map(everything, [nets, nets]))
    expected = everything(nets)
    for found in threaded:
        np.testing.assert_array_equal(found, expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            forked = pool.apply_async(everything, [nets]).get(timeout=300)
        np.testing.assert_array_equal(forked, expected)

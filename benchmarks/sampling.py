"""The one-mode samplers against networkit, and their exact laws against plain numpy."""

from functools import partial

import numpy as np

import edgewise as ew
from edgewise.orders import as_order, n_pairs
from edgewise.parallel import n_threads

DEGREE = 20
FOUR_BLOCKS = (1 + 4 * np.eye(4)) / 2
"""Multiples of the density."""


def smooth(x, y):
    return 4 * x * y


def hubs(x, y):
    return 0.36 * (x * y) ** -0.4


def matrix_of(model, n, **options):
    return model.sample(n, rng=1, **options).to_scipy()


def repeat(function, times):
    for _ in range(times):
        function()


def sampler_cases(n, networkit):
    p, generators = min(DEGREE / n, 0.2), networkit.generators
    times = max(1, 20_000 // n)

    def plain():
        return generators.ErdosRenyiGenerator(n, p).generate()

    def clustered():
        return generators.ClusteredRandomGraphGenerator(n, 4, 2.5 * p, 0.5 * p).generate()

    def case(name, model, peer_name, peer, **options):
        ours = partial(repeat, partial(matrix_of, model, n, **options), times)
        return f"{name}, n = {n:,}", ours, f"networkit {peer_name}", partial(repeat, peer, times)

    for order in ("row", "diagonal", "column", "random"):
        chain = ew.EdgeChain(0.4 * p, 0.6 + 0.4 * p, order)
        yield case(f"EdgeChain, {order}", chain, "Erdos-Renyi", plain)
    yield case(
        "EdgeChain, shuffled", ew.EdgeChain(0.4 * p, 0.6), "Erdos-Renyi", plain, shuffle=True
    )
    sbm = partial(ew.CompositeSBM, FOUR_BLOCKS * p)
    graphon = partial(ew.CompositeGraphon, persistence=0.6, scale=p)
    for name, model in {
        "CompositeSBM": sbm(persistence=0.6),
        "CompositeSBM, sorted, persistence 0.99": sbm(persistence=0.99, labels="sorted"),
        "CompositeSBM, three lags": sbm(persistence=0.6, lags=(0.5, 0.3, 0.2)),
        "CompositeGraphon, smooth": graphon(smooth),
        "CompositeGraphon, hubs": graphon(lambda x, y: np.minimum(hubs(x, y), 0.5 / p)),
    }.items():
        yield case(name, model, "4 blocks", clustered)


def every_node(model, n):
    """The recursion over each node's gaps, all nodes at once, cut off at degree 400."""
    others = np.arange(n - 1) + (np.arange(n - 1) >= np.arange(n)[:, None])
    gaps = np.diff(np.sort(model.order.rank(np.arange(n)[:, None], others, n)))
    p, off, on = model.stationary, np.zeros((n, 400)), np.zeros((n, 400))
    off[:, 0] = 1
    for slope in [0.0, *(model.correlation ** gaps.T[..., None])]:
        edge = off * p * (1 - slope) + on * (p + (1 - p) * slope)
        off, on = off + on - edge, np.roll(edge, 1, axis=1)
    return (off + on).mean(axis=0)


def simulated(model, n):
    degrees = [np.diff(model.sample(n, rng=seed).matrix.indptr) for seed in range(1000)]
    return np.bincount(np.concatenate(degrees))


def dense_likelihood(model, net):
    n = net.shape[0]
    edges = net.to_numpy()[as_order("row").pair(np.arange(n_pairs(n)), n)] == 1
    chance = np.where(edges[:-1], model.p1, model.p0)
    return np.log(np.where(edges[1:], chance, 1 - chance)).sum()


def cases(scale: float = 1.0):
    import networkit

    networkit.setNumberOfThreads(n_threads())
    for n in (100, 100 + int(10**4 * scale), 100 + int(10**6 * scale)):
        yield from sampler_cases(n, networkit)
    small, large = (max(20, int(size * scale)) for size in (1000, 10_000))
    for order in ("row", "diagonal", "random"):
        for n, name, baseline in [(small, "numpy", every_node), (large, "1000 samples", simulated)]:
            model = ew.EdgeChain.from_rates(n, 1, 1, 0.3, order)
            ours, theirs = partial(model.degree_distribution, n), partial(baseline, model, n)
            yield f"degree_distribution, {order}, n = {n:,}", ours, name, theirs
    chain = ew.EdgeChain(0.01, 0.6)
    net = chain.sample(3 * small, rng=1)
    for model in (chain, ew.CompositeSBM.from_tables([0.01], [[0.6]])):
        name = f"log_likelihood, {type(model).__name__}, n = {3 * small:,}"
        yield (
            name,
            partial(model.log_likelihood, net),
            "numpy",
            partial(dense_likelihood, chain, net),
        )

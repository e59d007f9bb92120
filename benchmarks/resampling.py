"""Bipartite samplers, null tests, group comparisons and replication, against peers or baselines."""

from functools import partial

import numpy as np
from scipy import sparse, special, stats

import edgewise as ew


def lognormal(u):
    return np.exp(1.5 * special.ndtri(u) - 1.125)


def every_cell(model, size):
    rng = np.random.default_rng(0)
    f, g = model.f(rng.random(size[0])), model.g(rng.random(size[1]))
    return rng.poisson(model.intensity * np.outer(f, g))


def scattered_units(model, size):
    rng = np.random.default_rng(0)
    f, g = model.f(rng.random(size[0])), model.g(rng.random(size[1]))
    total = rng.poisson(model.intensity * f.sum() * g.sum())
    ends = tuple(rng.choice(len(x), total, p=x / x.sum()) for x in (f, g))
    return sparse.coo_array((np.ones(total, int), ends), shape=size).tocsr()


def sampler_cases(scale):
    for size in ((20, 40), (200, 400), (int(2000 * scale) + 2, 4000)):
        model = ew.BEDD(2, 2)
        ours = partial(model.sample, size, rng=0)
        yield f"BEDD sample {size}", ours, "numpy, every cell", partial(every_cell, model, size)
    size = (100_000, 200_000)
    for links in (int(1e6 * scale), int(1e7 * scale)):
        density = links / size[0] / size[1]
        for name, f in (("even", 1.5), ("hubs", lognormal)):
            model = ew.BEDD(f, f, density)
            ours, theirs = partial(model.sample, size, rng=0), partial(scattered_units, model, size)
            yield f"BEDD sample, {links:,} links, {name}", ours, "numpy choice, scipy", theirs
        blocks = ew.LatentBlockModel(density * (0.5 + 2 * np.eye(4)))
        theirs = partial(sparse.random_array, size, density=density, format="csr", rng=0)
        ours = partial(blocks.sample, size, rng=0)
        yield f"block sample, {links:,} links", ours, "scipy random_array", theirs
    side = int(2000 * scale) + 2
    ours = partial(ew.BipartiteGraphon(np.multiply, "poisson").sample, (side, side), rng=0)
    theirs = partial(every_cell, ew.BEDD(4 / 3, 4 / 3, 0.25), (side, side))
    yield f"graphon sample {side} x {side}", ours, "numpy, every cell", theirs


def scipy_tables(y, draws):
    tables = stats.random_table(y.sum(axis=1), y.sum(axis=0), seed=0)
    return [ew.estimate(table, "row_heterogeneity").estimate for table in tables.rvs(draws)]


def null_cases(scale):
    import attrimotif
    import igraph

    for size, f, draws in (((13, 22), 1, 500), ((50, 100), 1, 500), ((160, 320), lognormal, 20)):
        draws = int(draws * scale) + 2
        y = ew.BEDD(f, f, 0.105).sample(size, rng=0).to_numpy()
        edges = [(f"r{i}", f"c{j}") for i, j in np.argwhere(y)]
        yield (
            f"null_test, fixed degrees, {size}, {draws} draws",
            partial(ew.null_test, y, "butterfly", n=draws),
            "attrimotif",
            partial(attrimotif.null_test, edges, "overlap", n_samples=draws),
        )
        counts = ew.BEDD(f, f, 3).sample(size, rng=0).to_numpy()
        ours = partial(ew.null_test, counts, "row_heterogeneity", n=draws)
        theirs = partial(scipy_tables, counts, draws)
        yield f"null_test, fixed totals, {size}", ours, "scipy random_table, estimate", theirs
    graph, draws = igraph.Graph.Barabasi(int(5000 * scale) + 50, 5), 20

    def rewired():
        for _ in range(draws):
            copy = graph.copy()
            copy.rewire(5 * graph.ecount())
            copy.transitivity_undirected()

    ours = partial(ew.null_test, ew.Network(graph), "transitivity", n=draws)
    yield f"null_test, undirected, {graph.vcount()} nodes, hubs", ours, "igraph rewire", rewired


def scipy_groups(nets):
    values = np.array([ew.estimate(net, "row_heterogeneity").estimate for net in nets])
    return stats.permutation_test(
        (values[::2], values[1::2]),
        lambda a, b, axis: stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic,
        rng=0,
    )


def study_cases(scale):
    model = ew.BEDD(2, 2)
    for count in (8, 64, 2 * int(320 * scale) + 4):
        nets = [model.sample((20, 40), rng=seed) for seed in range(count)]
        ours = partial(ew.compare_groups, nets, ["a", "b"] * (count // 2), "row_heterogeneity")
        theirs = partial(scipy_groups, nets)
        yield f"compare_groups, {count} networks", ours, "scipy permutation_test", theirs
    for size in ((20, 40), (200, 400)):
        net = model.sample(size, rng=0)
        yield f"fit_bedd {size}", partial(ew.fit_bedd, net), "summary", partial(ew.summary, net)

    def analyse(net):
        return ew.estimate(net, "row_heterogeneity").estimate

    def loop(count):
        return [analyse(model.sample((20, 40), rng=seed)) for seed in range(count)]

    for count in (int(100 * scale) + 1, int(10_000 * scale) + 1):
        ours = partial(ew.replicate, model, (20, 40), analyse, n=count, rng=0)
        yield f"replicate, {count:,} analyses", ours, "a plain loop", partial(loop, count)


def cases(scale: float = 1.0):
    yield from sampler_cases(scale)
    yield from null_cases(scale)
    yield from study_cases(scale)

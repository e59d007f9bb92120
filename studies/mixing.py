"""How often the intervals of mixing, and of a kernel with an attribute, hold the truth.

python studies/mixing.py [--runs N]
"""

import argparse
from itertools import product

import numpy as np
from clustering import real_networks
from dependence import BLOCKS, GRAPHS, table
from nodes import SIZE, community, surveyed

import edgewise as ew

SAME = ew.kernel(lambda y, x: y[0, 1] * (x[0] == x[1]), 2, attribute="group", binary=True)
WITHIN = (SAME / ew.kernel(lambda y: y[0, 1], 2, binary=True)).named("kernel", bounds=(0, 1))
SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "exponential": lambda rng, size: rng.exponential(size=size),
}


def coverage(samples, truth, *, weighted=False):
    """Of the assortativity, the share within, the blocks (least and mean), and the kernel."""
    prefix, symbol = ("weighted_", "mean_weight[") if weighted else ("", "p[")
    held = {}
    for matrix, kind, labels in samples:
        net = ew.Network(matrix, kind, attributes={"group": labels})
        found = [*ew.mixing(net, "group")]
        found += [] if weighted or kind == "bipartite" else [ew.estimate(net, WITHIN)]
        for x in found:
            value = truth.get("within_share" if x.term == "kernel" else x.term)
            if x.interval is not None and value is not None:
                held.setdefault(x.term, []).append(x.conf_low <= value <= x.conf_high)
    shares = {term: np.mean(x) for term, x in held.items()}
    blocks = [x for term, x in shares.items() if term.startswith(symbol)]
    overall = (shares[prefix + term] for term in ("assortativity", "within_share"))
    return *overall, min(blocks), np.mean(blocks), shares.get("kernel", "")


def real(runs, rng):
    """A fifth of a real network's nodes should give the whole network's values."""
    for name, net, labels in real_networks(GRAPHS):
        for kind in ("directed", "undirected") if name in ("polblogs", "cora") else ():
            links, n = net.adjacency(undirected=kind == "undirected"), len(labels) // 5
            truth = {x.term: x.estimate for x in ew.mixing(links, labels, kind=kind)}
            picks = (rng.choice(len(labels), n, replace=False) for _ in range(runs))
            samples = ((links[x][:, x], kind, labels[x]) for x in picks)
            yield f"{name}, {kind}", n, *coverage(samples, truth)


def simulated(runs, rng):
    """Poisson counts among three groups, with lognormal activities of sigma 0.5."""
    within = BLOCKS.trace() / BLOCKS.sum()
    chance = BLOCKS.sum(axis=0) @ BLOCKS.sum(axis=1) / BLOCKS.sum() ** 2
    truth = {f"mean_weight[{g},{h}]": 3 * x for (g, h), x in np.ndenumerate(BLOCKS)}
    truth["weighted_within_share"] = within
    truth["weighted_assortativity"] = (within - chance) / (1 - chance)

    def sample(kind, n):
        labels, own = rng.integers(3, size=(2, n)), rng.lognormal(-0.125, 0.5, (2, n))
        other = int(kind == "bipartite")
        means = 3 * BLOCKS[np.ix_(labels[0], labels[other])] * np.outer(own[0], own[other])
        y = rng.poisson(means)
        y = np.triu(y, 1) + np.triu(y, 1).T if kind == "undirected" else y
        return y, kind, labels[: 1 + other].ravel()

    for kind in ("undirected", "directed", "bipartite"):
        for n in (40, 200):
            samples = (sample(kind, n) for _ in range(runs))
            yield f"counts, {kind}", n, *coverage(samples, truth, weighted=True)


def numeric(runs, rng):
    """Counts that fall with the gap between two numbers, among nodes of uneven activity."""

    def closeness(gaps, width):
        return np.exp(-((gaps / width) ** 2) / 2)

    for (name, draw), width in product(SHAPES.items(), (0.3, 1.5, np.inf)):
        a, b = draw(rng, (2, 4_000_000))
        cov = np.cov(a, b, aweights=closeness(a - b, width))
        truth, shares = cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1]), []
        for kind, n in (
            ("undirected", 40),
            ("undirected", 200),
            ("directed", 40),
            ("bipartite", 40),
        ):
            held, other = 0, int(kind == "bipartite")
            for _ in range(runs):
                x, own = draw(rng, (2, n)), rng.lognormal(-0.125, 0.5, (2, n))
                means = closeness(x[0][:, None] - x[other], width) * np.outer(own[0], own[other])
                y = rng.poisson(means * 6 / means.sum(axis=1).mean())
                y = np.triu(y, 1) + np.triu(y, 1).T if kind == "undirected" else y
                found = ew.mixing(y, x[: 1 + other].ravel(), kind=kind)[-1]
                held += found.conf_low <= truth <= found.conf_high
            shares.append(held / runs)
        yield name, f"{abs(truth):.2f}", *shares


def over_surveys(runs, rng):
    """One community, surveyed again and again. The truth is each term's mean at that effort."""
    means, groups, numbers = community("undirected", rng), np.arange(SIZE) % 2, rng.random(SIZE)
    for days in (6, 20):
        nets, shares = [surveyed(means, "undirected", days, rng) for _ in range(runs)], []
        for attribute in (groups, numbers):
            found = [ew.mixing(net, attribute, over="surveys").intervals for net in nets]
            truth = np.mean([x.estimate for x in found], axis=0)
            low, high = np.array([x.limits(0.95) for x in found]).transpose(1, 0, 2)
            held = ((low <= truth) & (truth <= high)).mean(axis=0)
            shares += [held.min(), held.mean()]
        yield days, *shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    header = "Network", "Nodes", "Assortativity", "Share within", "Blocks, least", "Blocks, mean"
    table([*header, "Kernel"], (x for study in (real, simulated) for x in study(runs, rng)))
    header = "Undirected, 40", "Undirected, 200", "Directed, 40", "Bipartite, 40"
    table(["Numbers", "True r", *header], numeric(runs // 2, rng))
    header = "Groups, least", "Groups, mean", "Numbers, least", "Numbers, mean"
    table(["Days", *header], over_surveys(runs // 2, rng))

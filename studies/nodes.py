"""How often the limits in the table of nodes hold the truth.

python studies/nodes.py [--runs N]
"""

import argparse

import numpy as np
from dependence import table

import edgewise as ew

SIZE = 24


def community(kind, rng):
    """Visits a day: three modules, and nodes of lognormal activity."""
    labels, own = rng.integers(3, size=(2, SIZE)), rng.lognormal(0, 0.7, (2, SIZE))
    other = int(kind == "bipartite")
    return np.where(labels[0][:, None] == labels[other], 0.3, 0.03) * np.outer(own[0], own[other])


def surveyed(means, kind, days, rng):
    """Each day has its own weather, and each pair's visits come in bursts."""
    y = rng.poisson(means * rng.gamma(4, 1 / 4, (days, 1, 1)) * rng.gamma(1, 1, (days, SIZE, SIZE)))
    y = np.triu(y, 1) + np.triu(y, 1).transpose(0, 2, 1) if kind == "undirected" else y
    return ew.Network.from_surveys(list(y), kind)


def coverage(kind, days, runs, rng):
    """The truth is a column's mean at this effort; for the rank, the rank of that mean."""
    means = community(kind, rng)
    found = [ew.nodes(surveyed(means, kind, days, rng), centralities=True) for _ in range(runs)]
    shares = {}
    for column in (x.removesuffix("_low") for x in found[0] if x.endswith("_low")):
        value, low, high = (
            np.array([x[column + end] for x in found], float) for end in ("", "_low", "_high")
        )
        truth = np.ma.masked_invalid(value).mean(axis=0)
        if column == "rank":
            sums = [means.sum(axis=1) - means.diagonal()]
            sums = [means.sum(axis=1), means.sum(axis=0)] if kind == "bipartite" else sums
            truth = np.concatenate([1 + np.argsort(np.argsort(-x)) for x in sums])
        shares[column] = float(((low <= truth) & (truth <= high))[np.isfinite(low)].mean())
    return shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    cases = [(kind, days) for kind in ("bipartite", "undirected") for days in (6, 20)]
    found = [coverage(*case, runs, rng) for case in cases]
    columns = dict.fromkeys(column for own in found for column in own)
    header = ["Column", *(f"{kind}, {days} days" for kind, days in cases)]
    table(header, ([f"`{x}`", *(own.get(x, "") for own in found)] for x in columns))

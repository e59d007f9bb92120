"""Intervals for indices, and comparisons at a common effort.

python studies/surveys.py [coverage | effort | connectance] [--runs N]

`connectance` reads ../shared/data; the others simulate.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import edgewise as ew
from edgewise.inference.p_values import monte_carlo_p
from edgewise.measures.catalogue import INDICES
from edgewise.models.nulls.connectance import fixed_connectance
from edgewise.parallel import repeat

DATA = Path(__file__).resolve().parents[2] / "shared/data"


def table(header, rows):
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for cells in rows:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def community(shape, rng, sigma=1.0):
    """Lognormal abundances, and a trait that partners must match. The mean cell is about 1."""
    rows, columns = (rng.lognormal(-(sigma**2) / 2, sigma, n) for n in shape)
    gaps = rng.random(shape[0])[:, None] - rng.random(shape[1])
    return 2 * np.outer(rows, columns) * np.exp(-((gaps / 0.35) ** 2))


def surveyed(rates, days, rng, weather=0.4, dated=True):
    """Each day has its weather, and an effect on each species. A burst has 2.5 visits."""
    m, n = rates.shape
    for size, sigma in (((days, 1, 1), weather), ((days, m, 1), 0.5), ((days, 1, n), 0.5)):
        rates = rates * rng.lognormal(-(sigma**2) / 2, sigma, size)
    bursts = rng.poisson(rates)
    counts = bursts + rng.negative_binomial(np.maximum(bursts, 1), 0.4) * (bursts > 0)
    counts = counts[:, counts.any((0, 2))][..., counts.any((0, 1))]
    if dated:
        return ew.Network.from_surveys(list(counts), "bipartite")
    return ew.Network(counts.sum(axis=0), "bipartite")


def graph(n, sigma, rng):
    """Three groups, with lognormal degrees and counts as weights."""
    groups, activity = rng.integers(3, size=n), rng.lognormal(-(sigma**2) / 2, sigma, n)
    means = np.where(groups[:, None] == groups, 0.4, 0.06) * np.outer(activity, activity)
    upper = np.triu(rng.poisson(means), 1)
    return ew.Network(upper + upper.T, "undirected")


def values_of(net):
    """The indices that `ew.indices` gives, without their intervals."""
    return np.array([x.function(net) for x in INDICES[net.kind].values()])


def calibration(label, draw, over, runs, rng):
    def one(stream):
        found = ew.estimate(draw(stream), names, over=over)
        return found.conf_low, found.conf_high

    names = list(INDICES[draw(rng).kind])
    truth = np.array(repeat(lambda stream: values_of(draw(stream)), 5 * runs, rng))
    low, high = np.swapaxes(repeat(one, runs, rng), 0, 1)
    mean, ideal = np.nanmean(truth, 0), np.ptp(np.nanpercentile(truth, [2.5, 97.5], axis=0), axis=0)
    kept = np.flatnonzero((np.isfinite(low).mean(axis=0) > 0.5) & (ideal > 0))
    held = 100 * ((low <= mean) & (mean <= high)).sum(0)[kept] / np.isfinite(low).sum(0)[kept]
    width = np.nanmedian((high - low)[:, kept], axis=0) / ideal[kept]
    least = f"{held.min():.0f} ({names[kept[held.argmin()]]})"
    most = f"{width.max():.2f} ({names[kept[width.argmax()]]})"
    over = "links" if over == "surveys" and not draw(rng).n_surveys else over
    return label, over, f"{held.mean():.1f}", least, f"{width.mean():.2f}", most


def coverage(runs, rng):
    yield "Simulated", "Over", "Mean coverage", "Least", "Mean width", "Greatest"
    for shape, days, bursts in [
        ((10, 20), 4, 100),
        ((10, 20), 12, 150),
        ((20, 40), 6, 250),
        ((30, 60), 30, 600),
    ]:
        rates = community(shape, rng)
        rates *= bursts / days / rates.sum()
        label = f"{shape[0]} x {shape[1]}, {days} surveys"
        for dated in (True, False):
            draw = partial(surveyed, rates, days, dated=dated)
            yield calibration(label, draw, "surveys", runs, rng)
    for shape, sigma in [((10, 20), 1.0), ((25, 60), 1.0), ((25, 60), 0.4)]:

        def draw(x, shape=shape, sigma=sigma):
            return surveyed(community(shape, x, sigma) / 8, 5, x, weather=0)  # other nodes share it

        yield calibration(f"{shape[0]} x {shape[1]}, sigma {sigma}", draw, "nodes", runs, rng)
    for n, sigma in [(40, 0.7), (120, 0.7), (120, 0.2)]:
        label = f"{n} nodes, sigma {sigma}"
        yield calibration(label, lambda x, n=n, s=sigma: graph(n, s, x), "nodes", runs, rng)


def seen(counts):
    return ew.Network(counts[counts.any(1)][:, counts.any(0)], "bipartite")


def effort(runs, rng):
    names = [
        "density",
        "mean_weight",
        "row_heterogeneity",
        "column_heterogeneity",
        "butterfly",
        "checkerboard",
        "closure",
    ]
    yield "Common / observed effort", *names, "motif profile"

    def visits(shape, mean, x, sigma=0.7):
        rows, columns = (
            x.lognormal(-(sigma**2) / 2, sigma, shape[0]),
            x.lognormal(-0.5, 1, shape[1]),
        )
        return mean * np.outer(rows, columns)

    cases = {
        "One community, fourfold effort": lambda x: [r := visits((30, 60), 0.15, x), 4 * r],
        "Two alike, fourfold effort": lambda x: [visits((30, 60), m, x) for m in (0.15, 0.6)],
        "20 x 40 and 60 x 120, equal effort": lambda x: [
            visits(s, 0.5, x) for s in ((20, 40), (60, 120))
        ],
        "F2 of 1.04 and 1.9, equal effort": lambda x: [
            visits((40, 80), 0.5, x, s) for s in (0.2, 0.8)
        ],
    }
    for label, draw in cases.items():

        def one(x, draw=draw):
            a, b = (seen(x.poisson(means)) for means in draw(x))
            return [
                [
                    y.p_value < 0.05
                    for y in (*ew.compare(a, b, names, effort=e), ew.compare_motifs(a, b, effort=e))
                ]
                for e in ("common", "observed")
            ]

        yield (
            label,
            *(f"{a:.1f} / {b:.0f}" for a, b in 100 * np.mean(repeat(one, runs, rng), axis=0).T),
        )


def connectance(runs, rng):
    names = ["nodf", "h2", "weighted_nodf"]
    yield "Corrected / plain test", *names
    for name in ("Safariland", "mosquin1967", "memmott1999"):
        draw = fixed_connectance(ew.read(DATA / f"webs/{name}.csv"))

        def one(x, draw=draw):
            found = ew.null_test(draw(x), names, "connectance", n=199, rng=x)
            return [(y.p_value, monte_carlo_p(y.estimate, y.draws, y.alternative)) for y in found]

        rates = 100 * np.mean(np.array(repeat(one, runs, rng)) <= 0.05, axis=0)
        yield name, *(f"{a:.1f} / {b:.0f}" for a, b in rates)


if __name__ == "__main__":
    studies = {x.__name__: x for x in (coverage, effort, connectance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="*", default=list(studies))
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    for name in arguments.study:
        lines = studies[name](arguments.runs, np.random.default_rng(0))
        table(next(lines), lines)

"""Sightings, time series, and the same people twice: false alarms, power and coverage.

python studies/sources.py [twice | sightings | series] [--runs N]

All are simulated, but for the rows on real flocks and recordings, which read ../shared/data.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal, special

import edgewise as ew
from edgewise.parallel import repeat

DATA = Path(__file__).resolve().parents[2] / "shared/data"


def percent(trial, runs):
    return [f"{x:.1f}" for x in 100 * np.nanmean(np.array(repeat(trial, runs, 0), float), axis=0)]


def ties(chances, rng):
    upper = np.triu(rng.random(chances.shape) < chances, 1)
    return upper + upper.T


def two_times(case, rng, n=40):
    """Two networks among people of unequal sociability."""
    own, other = rng.normal(0, 0.6, (2, n))
    chances = special.expit(own[:, None] + own - 1.3)
    first = ties(chances, rng)
    if case == "A fifth of the ties lost":
        return first, first & ties(np.full((n, n), 0.8), rng)
    if case.startswith("A third of the pairs drawn again"):
        second = np.where(ties(np.full((n, n), 1 / 3), rng), ties(chances, rng), first)
        if case.endswith("again"):
            return first, second
        spans = np.arange(n - 8), np.arange(8, n)
        each = zip((first, second), spans, strict=True)
        return [ew.Network(x[k][:, k], "undirected", row_names=k) for x, k in each]
    own = {"Opposed relations": -own, "The same people afresh": own}.get(case, other)
    denser = 0.6 * case.endswith("denser")
    return first, ties(special.expit(own[:, None] + own - 1.3 + denser), rng)


def twice(runs):
    names = ["density", "transitivity", "heterogeneity"]

    def trial(case, rng):
        nets = [ew.Network(x, "undirected") for x in two_times(case, rng)]
        apart = ew.compare(*(ew.estimate(x, names) for x in nets))
        return [x.p_value < 0.05 for x in (*ew.compare(*nets, names), apart[0])]

    yield "40 people: rejected", *names, "density, if taken as independent"
    for case in (
        "The same people afresh",
        "A third of the pairs drawn again",
        "A third of the pairs drawn again, 24 of 32 shared",
        "Opposed relations",
        "Unrelated",
        "Unrelated, and denser",
        "A fifth of the ties lost",
    ):
        yield case, *percent(partial(trial, case), 2 * runs)


def flocks(rng, birds=30, count=150, liking=1.0):
    """Birds that are unequally easy to see. A flock has ``liking`` times more of one half."""
    seen = 0.12 * np.exp(np.linspace(-0.8, 0.8, birds))
    own = rng.integers(2, size=(count, 1)) == np.arange(birds) % 2
    return rng.random((count, birds)) < seen * np.where(own, liking**0.5, liking**-0.5)


def rejected(net, names, rng, **options):
    found = ew.null_test(net, names, n=39, rng=rng, **options)
    return [found[x].p_value <= 0.05 if x in found else np.nan for x in names]


def covered(draw, names, runs):
    """How often the limits hold each statistic's mean over repeats."""
    tables = repeat(lambda x: ew.estimate(draw(x), names).to_frame(), runs, 1)
    value, low, high = np.array([x[["estimate", "conf_low", "conf_high"]] for x in tables]).T
    mean = value.mean(axis=1, keepdims=True)
    return [f"{x:.1f}" for x in 100 * ((low <= mean) & (mean <= high)).mean(axis=1)]


def sightings(runs):
    names = ["mean_weight", "heterogeneity", "weighted_clustering", "modularity"]
    real = pd.read_csv(DATA / "sightings/flocks.csv")

    def dealt(rng):
        records = real.assign(bird=rng.permutation(real["bird"].to_numpy()))
        return ew.Network.from_sightings(records, rows="flock", columns="bird", weight="none")

    def simulated(rng, **options):
        return ew.Network.from_sightings(flocks(rng, **options))

    yield "Sightings", *names
    for label, draw, count in (
        ("Birds dealt at random: rejected", simulated, runs),
        ("The real flocks' birds dealt at random: rejected", dealt, runs),
        ("Two halves that flock apart, 4 to 1: rejected", partial(simulated, liking=4), runs // 2),
    ):
        yield label, *percent(lambda x, draw=draw: rejected(draw(x), names, x), count)
    yield (
        "Those halves, 60 flocks: covered",
        *covered(partial(simulated, liking=4, count=60), names, runs),
    )


def recording(rng, memory, times=300, nodes=20, shared=0.0):
    """Autoregressive series. Each half of them shares this part of its variance."""
    noise = rng.normal(size=(times + 50, nodes + 2))
    mixed = (1 - shared) ** 0.5 * noise[:, 2:] + shared**0.5 * noise[:, np.arange(nodes) % 2]
    return signal.lfilter([1], [1, -memory], mixed, axis=0)[50:]


def series(runs):
    names = ["mean_weight", "clustering", "efficiency", "modularity"]
    real = np.load(DATA / "series/resting_state.npz")

    def simulated(rng, **options):
        return ew.Network.from_series(recording(rng, **options), density=0.2)

    def unrelated(rng):
        """Each region from its own stretch of a real recording."""
        starts, x = rng.integers(1200, size=20), np.vstack([real[k] for k in real])
        x = [x[start : start + 300, k] for k, start in enumerate(starts // 2 + 1200 * (starts % 2))]
        return ew.Network.from_series(np.transpose(x), density=0.2)

    yield "20 series of 300 times, at a density of 0.2", *names
    cases = {f"Noise, autocorrelation {x}": partial(simulated, memory=x) for x in (0, 0.5, 0.9)}
    cases["Real regions, from unrelated stretches"] = unrelated
    cases["Two halves correlated at 0.2"] = partial(simulated, memory=0.5, shared=0.2)
    for label, draw in cases.items():
        yield f"{label}: rejected", *percent(lambda x, draw=draw: rejected(draw(x), names, x), runs)
    for memory in (0, 0.5, 0.9):
        draw = partial(simulated, memory=memory, shared=0.2)
        yield f"Those halves, autocorrelation {memory}: covered", *covered(draw, names, runs)


if __name__ == "__main__":
    studies = {x.__name__: x for x in (twice, sightings, series)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="*", default=list(studies))
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    for name in arguments.study:
        header = next(lines := studies[name](arguments.runs))
        print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
        for cells in lines:
            print("| " + " | ".join(cells) + " |", flush=True)

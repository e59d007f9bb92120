"""The level of compare_groups with covariates, the coverage of its bands, and the family-wise error
of compare_links, on simulated data and on the mice with shuffled labels.

Run: python studies/groups_level.py [covariates|bands|links|counts|mice ...] [--replications N]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import edgewise as ew

MICE = Path(__file__).resolve().parents[2] / "shared" / "data" / "connectomes"


def noise(rng, shape, skewed):
    return rng.exponential(size=shape) - 1 if skewed else rng.normal(size=shape)


def study(rng, outcomes, sizes, spreads=(1, 1, 1), skewed=False, design="", age=True):
    """Values that age drives and the groups do not, though each group is older than the last."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    units = np.arange(len(groups)) % sizes[0] if design == "pairs" else np.arange(len(groups))
    if design == "clusters":
        groups, units = np.repeat(groups, 3), np.repeat(units, 3)
    ages = groups + rng.normal(size=units.max() + 1)[units]
    ages += rng.normal(size=len(ages)) if design in ("pairs", "clusters") else 0
    spread = np.take(spreads, groups)[:, None]
    values = 2 * age * ages[:, None] + spread * noise(rng, (len(ages), outcomes), skewed)
    options = {"groups": groups, "covariates": {"age": ages} if age else None, "slope": False}
    if design == "slope":
        options |= {"groups": groups + rng.random(len(groups)), "slope": True}
    elif design:
        values += 2 * noise(rng, (units.max() + 1, outcomes), skewed)[units]
        options[design] = units
    return 100 + values, options | {"rng": rng}


DESIGNS = {
    "15 and 15": {"sizes": (15, 15)},
    "15 and 15, skewed": {"sizes": (15, 15), "skewed": True},
    "8 and 22, skewed": {"sizes": (8, 22), "skewed": True},
    "8 and 22, the 8 spread 3 times as far": {"sizes": (8, 22), "spreads": (3, 1)},
    "8 and 22, the 22 spread 3 times as far": {"sizes": (8, 22), "spreads": (1, 3)},
    "6, 10 and 14, spreads 3, 2 and 1": {"sizes": (6, 10, 14), "spreads": (3, 2, 1)},
    "10 and 10 sites, 3 networks at each": {"sizes": (10, 10), "design": "clusters"},
    "15 pairs": {"sizes": (15, 15), "design": "pairs"},
    "12 matched triples": {"sizes": (12, 12, 12), "design": "pairs"},
    "a slope over 30, spread growing 3 times": {
        "sizes": (10, 10, 10),
        "spreads": (1, 2, 3),
        "design": "slope",
    },
    "15 and 15, skewed, one spread 3 times as far": {
        "sizes": (15, 15),
        "spreads": (3, 1),
        "skewed": True,
    },
    "8 and 22, skewed, the 8 spread 3 times as far": {
        "sizes": (8, 22),
        "spreads": (3, 1),
        "skewed": True,
    },
}


def table(columns, trials, replications):
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for seed, (name, trial) in enumerate(trials):
        rng = np.random.default_rng(seed)
        rates = np.mean([trial(rng) for _ in range(replications)], axis=0)
        print(f"| {name} | {' | '.join(f'{x:.1%}' for x in rates)} |", flush=True)


def covariates(design, rng):
    values, options = study(rng, 1, **design)
    nets = values[:, :, None] * np.ones((1, 2))
    found = ew.compare_groups(nets, statistic=lambda net: net.total_weight, n=399, **options)
    return [found.p_value <= 0.05]


def bands(design, rng):
    """Each network's heaviest links are known, and the groups' curves lie 0 to 30 apart."""
    values, options = study(rng, 8, **design)
    truth = -np.linspace(0, 30, 8)
    steps = values.cumsum(axis=1) / np.arange(1, 9) - truth * np.array(options["groups"])[:, None]
    nets = (steps + 1000 * np.arange(8, 0, -1))[:, None, :]
    found = ew.compare_groups(
        nets,
        statistic=lambda net: net.weights[net.weights > 0].min(),
        densities=np.arange(1, 9) / 8,
        n=399,
        **options,
    )
    band, truth = found.bands[0], -truth if found.slope else truth
    return [((band.conf_low <= truth) & (truth <= band.conf_high)).all()]


def errors(nets, n=199, **options):
    """Whether any link, or any component is falsely found."""
    many = not options.get("slope") and len(set(options["groups"])) > 2
    found = ew.compare_links(nets, threshold=5 if many else 2.5, n=n, **options)
    component = any(x.p_value <= 0.05 for x in found.components)
    return [found.p_value <= 0.05, component]


def links(design, rng):
    values, options = study(rng, 435, **design)
    nets = np.zeros((len(values), 30, 30))
    nets[:, *np.triu_indices(30, 1)] = values
    return errors(nets + nets.transpose(0, 2, 1), **options)


def counts(sizes, dispersions, mean, rng):
    """False alarms among 435 links of equal means; and power if three have five times the mean."""
    groups = np.repeat([0, 1], sizes)
    shapes, means = (
        1 / np.take(dispersions, groups)[:, None, None],
        np.full((len(groups), 15, 29), mean),
    )
    draw = lambda: rng.poisson(means * rng.gamma(shapes, 1 / shapes, means.shape))  # noqa: E731
    alike = errors(draw(), groups=groups, rng=rng)
    means[groups == 1, 0, :3] *= 5
    found = ew.compare_links(draw(), groups, n=199, rng=rng)
    return [*alike, (found.p_adjusted[:3] <= 0.05).any()]


COUNTS = {
    "15 and 15, a mean of 0.5, alike": ((15, 15), (0.2, 0.2), 0.5),
    "15 and 15, a mean of 4, alike": ((15, 15), (0.2, 0.2), 4.0),
    "15 and 15, a mean of 0.5, one overdispersed": ((15, 15), (4, 0.2), 0.5),
    "15 and 15, a mean of 4, one overdispersed": ((15, 15), (2, 0.2), 4.0),
    "15 and 15, a mean of 50, one a little overdispersed": ((15, 15), (0.1, 0.001), 50.0),
    "8 and 22, a mean of 4, the 8 overdispersed": ((8, 22), (2, 0.2), 4.0),
}


def mice():
    upper = np.load(MICE / "mice.npz")["streamlines"]
    nets = [ew.Network(x + x.T) for x in upper]
    _, genotype, sex = np.loadtxt(MICE / "participants.csv", str, delimiter=",", skiprows=1).T

    def shuffled(labels, **options):
        return lambda rng: errors(nets, 59, groups=rng.permutation(labels), rng=rng, **options)

    yield "sex shuffled", shuffled(sex)
    yield "sex shuffled, genotype as a covariate", shuffled(sex, covariates={"genotype": genotype})
    yield "genotype shuffled, sex as a covariate", shuffled(genotype, covariates={"sex": sex})
    yield "8 against 24 at random", shuffled(genotype == "B6")


def each(trial, **more):
    return [(name, lambda rng, x=x: trial(x | more, rng)) for name, x in DESIGNS.items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["covariates", "bands", "links", "counts", "mice"]
    )
    parser.add_argument("--replications", type=int, default=500)
    asked = parser.parse_args()
    family = ["Max-T", "Components"]
    for part, columns, trials in [
        ("covariates", ["Simulated networks", "Rejected"], each(covariates)),
        ("bands", ["Simulated networks", "Band covers"], each(bands)),
        ("links", ["Simulated networks, no covariate", *family], each(links, age=False)),
        ("links", ["Simulated networks, with age", *family], each(links)),
        (
            "counts",
            ["Simulated counts", *family, "Power"],
            [(k, partial(counts, *x)) for k, x in COUNTS.items()],
        ),
        ("mice", ["Mice", *family], mice() if MICE.is_dir() else []),
    ]:
        if part in asked.parts:
            table(columns, trials, asked.replications)
    print(f"\nMonte Carlo error near 5%: {(0.05 * 0.95 / asked.replications) ** 0.5:.1%}.")

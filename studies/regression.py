"""How well `regress` holds its level, on simulated networks and with placebos on real ones.

python studies/regression.py [PART ...] [--runs N]

The parts are: coverage, placebos, power, nodes, indices, networks, mantel, nulls.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from dependence import table
from scipy.special import expit

import edgewise as ew

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETTINGS = [
    ("bipartite", (13, 22), "logit", "plain"),
    ("bipartite", (13, 22), "logit", "uneven"),
    ("bipartite", (13, 22), "logit", "generalists"),
    ("bipartite", (13, 22), "counts", "plain"),
    ("bipartite", (13, 22), "counts", "uneven"),
    ("bipartite", (13, 22), "counts", "overdispersed"),
    ("bipartite", (13, 22), "counts", "generalists"),
    ("bipartite", (13, 22), "counts", "own slopes"),
    ("bipartite", (13, 22), "gaussian", "plain"),
    ("bipartite", (25, 60), "logit", "uneven"),
    ("bipartite", (25, 60), "counts", "overdispersed"),
    ("directed", (30, 30), "logit", "reciprocity"),
    ("directed", (30, 30), "counts", "reciprocity"),
    ("directed", (70, 70), "logit", "uneven"),
    ("undirected", (30, 30), "logit", "generalists"),
    ("undirected", (30, 30), "gaussian", "own slopes"),
]


def simulated(kind, shape, family, feature, rng, trait=0.4, match=-0.5):
    """A network, a formula, and its true coefficients. Each node has a normal trait x."""
    (m, n), two_mode, symmetric = shape, kind == "bipartite", kind == "undirected"
    x = rng.normal(size=m + n * two_mode)
    spread = 1.2 if feature == "uneven" else 0.6
    own = rng.normal(0, spread, (2, len(x)))
    if feature == "generalists":
        own, match = own - 0.9 * (np.abs(x) - 0.8), 0.0
    slopes = rng.normal(0, 0.25 * (feature == "own slopes"), len(x))
    a, b = own[0, :m], own[int(not symmetric), -n:]
    rows, columns = x[:m, None], x[-n:]
    eta = a[:, None] + b + trait * (rows + columns * symmetric)
    eta += (match + slopes[:m, None] + slopes[-n:]) * np.abs(rows - columns)
    truth = {"both(x)": trait} if symmetric else {"row(x)": trait, "column(x)": 0.0}
    truth["absdiff(x)"] = match

    def mirrored(y):
        return np.triu(y, 1) + np.triu(y, 1).T

    if family == "gaussian":
        y = eta + rng.normal(size=shape)
    elif family == "logit" and feature == "reciprocity":
        eta, truth["reciprocal"] = eta - 1.2, 1.5
        states = np.array([0 * eta, eta, eta.T, eta + eta.T + 1.5])
        state = np.argmax(states + rng.gumbel(size=states.shape), axis=0)
        y = np.triu(state % 2, 1) + np.triu(state // 2, 1).T
    elif family == "logit":
        y = rng.random(shape) < expit(eta - 0.5)
    else:
        k = 0.4 if feature == "overdispersed" else 2
        bursts = rng.gamma(k, 1 / k, shape)
        y = rng.poisson(
            np.exp(eta + 0.5) * (mirrored(bursts) if feature == "reciprocity" else bursts)
        )
    y = mirrored(y * 1) if symmetric else y * 1 if two_mode else y * (1 - np.eye(m, dtype=int))
    return ew.Network(y, kind, attributes={"x": x}), f"weight ~ {' + '.join(truth)}", truth


def real_networks():
    """Webs of counts, two of them as presence too, and one-mode networks."""
    webs = "olesen2002flores bezerra2009 mosquin1967 Safariland small1976 motten1982"
    webs += " ollerton2003 memmott1999"
    found = {x: (ew.read(DATA / f"webs/{x}.csv"), "weight") for x in webs.split()}
    found |= {f"{x}, presence": (found[x][0], "link") for x in ("Safariland", "memmott1999")}
    birds = ew.read_many(DATA / "traits/tinoco_pairs.csv", by="site")
    found["hummingbirds"] = birds["shrubs"], "weight"
    found["sheep"] = ew.read(DATA / "traits/sheep_pairs.csv", kind="directed"), "weight"
    lawyers = ew.read(DATA / "traits/lazega_pairs.csv", weight="friendship", kind="directed")
    return found | {
        "lawyers": (lawyers, "link"),
        "karate": (ew.read(DATA / "graphs/karate.gml"), "link"),
    }


def with_placebo(net, left, rng):
    """The network with a random trait, and a formula in it."""
    x = rng.normal(size=len(net.node_names))
    traits = "both(x)" if net.kind == "undirected" else "row(x) + column(x)"
    return ew.Network(net.matrix, net.kind, attributes={"x": x}), f"{left} ~ {traits} + absdiff(x)"


def mrqap(net, rng, draws=199):
    """The p-values of Dekker's double semi-partialling, for the traits and absdiff(x)."""
    (m, n), x, y = net.shape, net.attributes["x"], net.to_numpy().astype(float)
    rows, columns = x[:m, None] + 0 * y, x[-n:] + 0 * y
    terms = [rows + columns] if net.kind == "undirected" else [rows, columns]
    terms.append(np.abs(rows - columns))
    known = np.ones((m, n), bool) if net.kind == "bipartite" else ~np.eye(m, dtype=bool)
    i = np.array([np.arange(m), *(rng.permutation(m) for _ in range(draws))])
    j = np.array([np.arange(n), *(rng.permutation(n) for _ in range(draws))]) if known.all() else i
    found = []
    for k, term in enumerate(terms):
        others = [np.ones((m, n)), *terms[:k], *terms[k + 1 :]]
        basis = np.linalg.qr(np.transpose([z[known] for z in others]))[0]
        rest, outcome = np.zeros((m, n)), y[known] - basis @ (basis.T @ y[known])
        rest[known] = term[known] - basis @ (basis.T @ term[known])
        moved = rest[i[:, :, None], j[:, None]][:, known]
        sizes = (moved @ outcome) ** 2 / (
            (moved**2).sum(axis=1) - ((moved @ basis) ** 2).sum(axis=1)
        )
        found.append(np.mean(sizes >= sizes[0]))
    return found


NODE_SETTINGS = {
    "plain": {},
    "uneven nodes": {"spread": 0.5},
    "like links to like": {"liking": 4},
    "like links to like, uneven nodes": {"liking": 4, "spread": 0.5},
    "like links to like, equal groups": {"liking": 4, "spread": 0.3, "equal": True},
    "like avoids like": {"liking": 0.25},
    "rare group": {"share": 0.15, "spread": 0.3},
}


def society(rng, n=50, liking=1, spread=0.0, equal=False, share=0.5, effect=0.0):
    """Counts of contacts, where the two sexes are alike unless there is an ``effect``."""
    male = rng.random(n) < share
    male[:2], male[2:4] = True, False
    male = np.arange(n) % 2 == 0 if equal else male
    own = rng.lognormal(effect * male, spread)
    rates = np.outer(own, own) * np.where(male[:, None] == male, liking, 1) / (1 + liking)
    y = np.triu(rng.poisson(0.6 * rates), 1)
    return ew.Network(y + y.T, "undirected", attributes={"sex": np.where(male, "M", "F")})


def flocks(rng, n=40, days=40, seen=(0.5, 0.9), liking=0.0, effect=0.0):
    """Each day the birds form flocks, and each bird is seen with a chance that goes by its sex."""
    male = rng.random(n) < 0.5
    male[:2], male[2:4] = True, False
    chance = np.where(male, seen[1], seen[0]) * rng.uniform(0.6, 1, n)
    keen, groups = rng.normal(effect * male, 0.3), []
    for _ in range(days):
        sizes, leaning = rng.normal(0, 0.7, 8), rng.choice([-1, 1], 8)
        taste = (1 + keen[:, None]) * sizes + liking * np.outer(2 * male - 1, leaning)
        chosen = np.argmax(taste + rng.gumbel(size=taste.shape), axis=1)
        groups.append((chosen == np.arange(8)[:, None]) & (rng.random(n) < chance))
    sex = np.where(male, "M", "F")
    return ew.Network(ew.Network.from_sightings(np.vstack(groups) * 1), attributes={"sex": sex})


def real_flocks(rng):
    """Real groups at feeders. A random half are called male; the rest are missed half the time."""
    records = pd.read_csv(DATA / "sightings/flocks.csv")
    seen = pd.crosstab(records.flock, records.bird).to_numpy() > 0
    male = rng.random(seen.shape[1]) < 0.5
    seen = seen & (male | (rng.random(seen.shape) < 0.5))
    kept = seen.any(axis=0)
    sex = np.where(male, "M", "F")[kept]
    return ew.Network(ew.Network.from_sightings(seen[:, kept] * 1), attributes={"sex": sex})


FLOCK_SETTINGS = {
    "flocks, equally visible": {"seen": (0.8, 0.8)},
    "flocks, males easier to see": {},
    "flocks, like joins like": {"seen": (0.8, 0.8), "liking": 0.5},
    "flocks, both": {"liking": 0.5},
}


def named(kind, shape, family, feature):
    size = f"{shape[0]} x {shape[1]}" if kind == "bipartite" else f"{shape[0]}, {kind}"
    return f"{size}, {family}, {feature}"


def percent(x):
    return f"{100 * np.mean(x):.1f}"


def coverage(runs, rng):
    """Width is the mean interval's, over that of 1.96 root mean squared errors each way."""
    every = []
    for setting in SETTINGS:
        found = []
        for _ in range(runs):
            net, formula, truth = simulated(*setting, rng)
            fit = ew.regress(net, formula)
            found.append([[getattr(fit[k], x) - v for x in LIMITS] for k, v in truth.items()])
        error, low, high = np.transpose(found, (2, 0, 1))
        held = ((low <= 0) & (high >= 0)).mean(axis=0)
        width = (high - low).mean(axis=0) / (3.92 * np.sqrt((error**2).mean(axis=0)))
        every += zip(held, width, strict=True)
        yield (
            named(*setting),
            " ".join(map(percent, held)),
            " ".join(f"{x:.2f}" for x in width),
        )
    held, width = np.transpose(every)
    yield "mean (least)", f"{percent(held)} ({percent(held.min())})", f"{width.mean():.3f}"


def placebos(runs, rng):
    """A normal trait; and a category that about a fifth of the nodes have."""
    every = []
    for name, (net, left) in real_networks().items():
        found = []
        for _ in range(runs):
            own, formula = with_placebo(net, left, rng)
            found.append(ew.regress(own, formula).p_value[1:] < 0.05)
        rare = []
        for _ in range(runs // 2):
            marks = np.concatenate([rng.permutation(x) < max(2, x / 5) for x in net.shape])
            own = ew.Network(net.matrix, net.kind, attributes={"x": marks[: len(net.node_names)]})
            rare.append(ew.regress(own, formula.replace("absdiff", "same")).p_value[1:] < 0.05)
        every.append([np.mean(found, axis=0), np.mean(rare, axis=0)])
        yield name, *(" ".join(map(percent, x)) for x in every[-1])
    yield (
        "mean (most)",
        *(f"{percent(x)} ({percent(x.max())})" for x in map(np.hstack, zip(*every, strict=True))),
    )


def power(runs, rng):
    """Of a node's trait and of a pair's, where MRQAP's own level is sound."""
    every = []
    for setting in (x for x in SETTINGS if x[3] not in ("generalists", "own slopes")):
        found, size = [], 22 / setting[1][1]
        for _ in range(runs // 2):
            net, formula, _ = simulated(*setting, rng, trait=0.5 * size**0.5, match=-0.45 * size)
            fit, theirs = ew.regress(net, formula), mrqap(net, rng)
            found.append([fit[1].p_value, theirs[0], fit["absdiff(x)"].p_value, theirs[-1]])
        every.append((np.array(found) <= 0.05).mean(axis=0))
        yield named(*setting), *every[-1]
    yield "mean", *np.mean(every, axis=0)


def nodes(runs, rng):
    """The test of sex, beside that of ordinary least squares."""
    from scipy.stats import ttest_ind

    cases = [(k, partial(society, **x), 0.15) for k, x in NODE_SETTINGS.items()]
    cases += [(k, partial(flocks, **x), 0.8) for k, x in FLOCK_SETTINGS.items()]
    for name, make, effect in [*cases, ("real flocks, males easier to see", real_flocks, 0)]:
        found = []
        for options in [{}] * runs + [{"effect": effect}] * (runs // 4 if effect else 0):
            net = make(rng, **options)
            y, male = net.to_numpy().sum(axis=1), net.attributes["sex"] == "M"
            fit = ew.regress(net, "strength ~ sex")
            found.append([fit["sex"].p_value, ttest_ind(y[male], y[~male]).pvalue])
        ours, plain = np.transpose(found) < 0.05
        yield name, percent(ours[:runs]), plain[:runs].mean(), ours[runs:].mean() if effect else ""


def indices(runs, rng):
    """A placebo trait of the nodes of real networks."""
    nets = real_networks()
    cases = [("karate", x) for x in ("degree", "betweenness", "eigenvector", "local_clustering")]
    for name, index in [*cases, ("sheep", "out_strength"), ("Safariland", "d_prime")]:
        fits = (
            ew.regress(with_placebo(*nets[name], rng)[0], f"{index} ~ x") for _ in range(runs // 2)
        )
        yield name, index, percent([x["x"].p_value < 0.05 for x in fits])


def networks(runs, rng):
    """Placebos on the densities of the real gradient's sites, alone and in simulated clusters."""
    nets = list(ew.read_many(DATA / "gradient/bumblebee_records.csv.gz", by="site").values())[:24]
    nets = [ew.Network(x, binary=True) for x in nets]
    blocks = np.argsort(np.argsort([ew.estimate(x, "density").estimate for x in nets])) // 2
    designs = {
        "a curve and a category": ("poly(x, 2) + g", False, "none"),
        "an interaction": ("x * g", False, "none"),
        "between clusters of alike sites": ("poly(x, 2) + g", True, blocks),
        "between and within those clusters": ("g * t", True, blocks),
    }
    for name, (terms, between, clusters) in designs.items():
        found = []
        for _ in range(runs):
            x, g = rng.normal(size=24), rng.permutation(12 if between else 24) % 2
            t = rng.permutation(24)
            t = t > np.bincount(blocks, t)[blocks] / 2
            known = {"x": x[blocks], "g": g[blocks], "t": t} if between else {"x": x, "g": g}
            fit = ew.regress(
                nets, f"density ~ {terms}", metadata=known, clusters=clusters, n=199, rng=rng
            )
            found.append([x.p_value <= 0.05 for x in fit.tests])
        yield name, terms, " ".join(map(percent, np.transpose(found)))


def mantel(runs, rng):
    """Real turnover between 25 sites, or 10 of them, on a placebo; and on the true elevation."""
    sites = DATA / "gradient/sites.csv"
    nets = ew.read_many(DATA / "gradient/bumblebee_records.csv.gz", by="site", metadata=sites)
    whole = ew.turnover(nets).to_network("whole")
    for size in (25, 10):
        for name, draw in (
            ("normal", rng.normal),
            ("skewed", rng.exponential),
            ("elevation", None),
        ):
            found = []
            for _ in range(runs if draw or size < 25 else 1):
                own = rng.permutation(25)[:size]
                x = draw(size=size) if draw else whole.attributes["elevation"][own]
                net = ew.Network(
                    whole.to_numpy()[np.ix_(own, own)], "undirected", attributes={"x": x}
                )
                found.append(ew.regress(net, "weight ~ absdiff(x)")[1].p_value < 0.05)
            yield size, name, percent(found)


def nulls(runs, rng):
    """Networks from the fitted form; and with two modules that the formula does not know."""
    for shape, family, feature in (
        ((13, 22), "counts", "plain"),
        ((13, 22), "counts", "overdispersed"),
        ((13, 22), "counts", "uneven"),
        ((13, 22), "logit", "uneven"),
        ((25, 60), "counts", "plain"),
    ):
        asked, found = ["nodf", "butterfly", *["h2"] * (family == "counts")], []
        for modular in [False] * (runs // 2) + [True] * (runs // 8):
            net, formula, _ = simulated("bipartite", shape, family, feature, rng)
            across = np.not_equal.outer(*(np.arange(x) % 2 for x in shape))
            y = rng.binomial(net.to_numpy(), np.where(across & modular, 0.1, 1))
            net = ew.Network(y, "bipartite", attributes=net.attributes, drop_empty=True)
            tests = ew.null_test(net, asked, null=ew.regress(net, formula), n=99, rng=rng)
            found.append([x.p_value <= 0.05 for x in tests])
        each = np.array(found[: runs // 2]).T, np.array(found[runs // 2 :]).T
        yield (
            f"{shape[0]} x {shape[1]}, {family}, {feature}",
            ", ".join(asked),
            *(" ".join(map(percent, x)) for x in each),
        )


LIMITS = ("estimate", "conf_low", "conf_high")
PARTS = {
    coverage: ["Simulated", "Covers, %: each term", "Width"],
    placebos: ["Real network", "Normal trait, % significant", "Rare category"],
    power: ["Simulated", "Node's trait", "MRQAP", "Pair's trait", "MRQAP"],
    nodes: ["Simulated", "False alarms, %", "Least squares", "Power"],
    indices: ["Real network", "Index", "False alarms, %"],
    networks: ["Design", "Terms", "False alarms, %"],
    mantel: ["Sites", "Trait", "Significant, %"],
    nulls: ["Simulated", "Statistics", "Rejected, %", "With modules"],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*")
    parser.add_argument("--runs", type=int, default=400)
    arguments = parser.parse_args()
    for part, header in PARTS.items():
        if part.__name__ in (arguments.part or [part.__name__]):
            table(header, part(arguments.runs, np.random.default_rng(2027)))

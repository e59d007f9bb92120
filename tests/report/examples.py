"""One example of everything that can be plotted, and names that are hard to show."""

from functools import cache

import numpy as np

import edgewise as ew

AWKWARD = [
    "<script>alert(1)</script>",
    "$x^2$ costs $\\bad",
    "[bold red]Apis[/]",
    'a & "b" {{ 7*7 }}',
    "_hidden",
    "日本の蜂",
    "نحلة العسل",
    "bee 🐝",
]


def awkward_web():
    cells = np.random.default_rng(0).poisson(1.5, (8, 9))
    columns = [f"{name} 2" for name in AWKWARD] + ["</svg></table>"]
    return ew.Network(cells, row_names=AWKWARD, column_names=columns)


@cache
def web(seed=0, intensity=1.0):
    return ew.BEDD(1.5, 1.5, intensity=intensity).sample((14, 20), rng=seed)


@cache
def graph():
    return ew.CompositeSBM([[0.5, 0.08], [0.08, 0.4]], persistence=0.5).sample(80, rng=1)


def surveyed(days, seed=0):
    counts = np.random.default_rng(seed).poisson(0.2, (days, 7, 9))
    return ew.Network(
        ew.Network.from_surveys(counts), row_names="abcdefg", column_names="rstuvwxyz"
    )


def arrows():
    return ew.Network(np.random.default_rng(2).random((30, 30)) < 0.2, "directed")


def study(count=12):
    return {f"site {k}": web(k, 0.4 if k % 2 else 2.0) for k in range(count)}


def grouped(statistic, levels=("meadow", "road")):
    return ew.compare_groups(
        study(), list(levels) * (12 // len(levels)), statistic, n=199, effort="observed"
    )


def regression():
    rng, team = np.random.default_rng(0), np.arange(20) % 2
    counts = rng.poisson(np.where(team[:, None] == team, 3, 1)) * (1 - np.eye(20))
    net = ew.Network(counts, "directed", attributes={"team": team, "age": rng.uniform(1, 9, 20)})
    return ew.regress(net, "weight ~ same(team) + absdiff(age)")


@cache
def results():
    """Each example by name, with the options to plot it with."""
    summary, blocks = ew.summary(web()), ew.fit_blocks(graph(), 2)
    three = grouped("density", "abc")
    plain = {
        "network": web(),
        "study": study(),
        "estimate": summary[0],
        "test": summary["row_heterogeneity"].test(1),
        "summary": summary,
        "list": [ew.estimate(net, "density") for net in study(4).values()],
        "dict": {"first": summary, "second": ew.summary(web(1))},
        "across": ew.summary(study(5)),
        "motifs": ew.motifs(web(), 5),
        "graphlets": ew.motifs(graph()),
        "triads": ew.motifs(arrows()),
        "positions": ew.positions(web()),
        "comparison": ew.compare(web(), web(1), "density"),
        "comparisons": ew.compare(web(), web(1), ["density", "closure"]),
        "groups": three,
        "contrast": three.pairwise[0],
        "groups table": grouped(["density", "closure"]),
        "slope": ew.compare_groups(study(), range(12), "density", n=99, effort="observed"),
        "curves": ew.compare_groups(study(), [0, 1] * 6, "closure", densities=[0.1, 0.2], n=99),
        "links": ew.compare_links(study(), [0, 1] * 6, threshold=3, n=99),
        "per node": ew.compare_links(study(), [0, 1] * 6, statistic="degree", n=99),
        "indices": ew.indices(web()),
        "completeness": ew.completeness(web()),
        "rarefaction": ew.rarefy(web(), ["links", "nodf"], [10, 30, 60]),
        "modules": ew.modules(web(), n=19),
        "nodes": ew.nodes(web()),
        "turnover": ew.turnover(web(), web(1)),
        "null": ew.null_test(web(), "closure", n=99),
        "nulls": ew.null_test(web(), ["density", "butterfly"], n=99),
        "exchangeability": ew.exchangeability_test(graph(), n=99),
        "clustering": ew.cluster(graph(), 2),
        "blocks": blocks,
        "regression": (fit := regression()),
        "coefficient": fit["same(team)"],
        "mixing": ew.mixing(arrows(), list("abc") * 10),
        "graphon": ew.fit_graphon(graph()),
        "bedd": ew.fit_bedd(web()),
        "tail": ew.fit_tail(np.random.default_rng(1).zipf(2.2, 2000)),
        "dependence": ew.fit_dependence(graph()),
        "transitions": ew.fit_transitions(graph(), "row", labels="latent"),
        "indices across": ew.indices(study(2)),
        "completeness across": ew.completeness(study(3)),
        "curves across": ew.rarefy(study(2), efforts=[10, 30]),
        "turnover across": ew.turnover(study(3)),
    }
    look = {"italic": True, "colour_by": ["alien", "native"] * 17, "row_title": "Plants"}
    return {name: (result, {}) for name, result in plain.items()} | {
        "effect curves": (fit, {"style": "curves"}),
        "coloured matrix": (web(), look),
        "coloured web": (web(), {"style": "web", **look}),
        "web": (web(), {"style": "web"}),
        "degrees": (web(), {"style": "degrees", "model": plain["bedd"], "draws": 39}),
        "tail with band": (ew.fit_tail(graph()), {"model": blocks, "draws": 39}),
        "probabilities": (blocks, {"style": "probabilities"}),
        "unnamed web": (web(), {"style": "web", "names": False}),
        "turnover forest": (plain["turnover across"], {"style": "forest"}),
        "contrasts": (three, {"style": "forest"}),
        "coloured": (plain["across"], {"groups": list("ababa"), "terms": "density"}),
    }

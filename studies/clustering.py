"""Error of `cluster` on simulated block models, its choice of k, and its error on real networks.

Usage: python studies/clustering.py [FOLDER], where FOLDER holds football.gml,
polblogs.gml, email-Eu-core.txt with its department labels, and cora.npz.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import edgewise as ew


def planted(k, inside, between):
    return np.where(np.eye(k, dtype=bool), inside, between)


def error(found, truth):
    return 100 * ew.misclustered(found, truth) / len(truth)


def simulated_errors(rng):
    print("| Nodes | Inside / between | Runs | Error % | Told every other label |")
    print("|---|---|---|---|---|")
    for n, inside, between, runs in [
        (2000, 0.14, 0.09, 30),
        (100_000, 50e-5, 10e-5, 5),
        (100_000, 38e-5, 14e-5, 3),
    ]:
        errors = []
        for _ in range(runs):
            truth = rng.permutation(n) % 4
            net = ew.CompositeSBM(planted(4, inside, between), labels=truth).sample(n, rng=rng)
            votes = net.to_scipy() @ np.eye(4)[truth] + rng.random((n, 4)) / 2
            errors.append([error(ew.cluster(net, 4), truth), error(votes.argmax(axis=1), truth)])
        ours, told = np.mean(errors, axis=0)
        print(f"| {n:,} | {inside:g} / {between:g} | {runs} | {ours:.2f} | {told:.2f} |")


def draw(n, chances, rng, *, shares=None, spread=0.0):
    """A block model whose nodes have lognormal activities."""
    labels, activity = rng.choice(len(chances), n, p=shares), rng.lognormal(0, spread, n)
    activity /= activity.mean()
    chance = np.asarray(chances)[labels][:, labels] * np.outer(activity, activity)
    upper = np.triu(rng.random((n, n)) < chance, 1)
    return sparse.csr_array(upper | upper.T)


def choice_of_k(rng, runs=50):
    print(f"\n| Simulated model | Nodes | True k | Right, of {runs} |\n|---|---|---|---|")
    for name, n, chances, options in [
        ("Erdos-Renyi, small", 50, [[0.1]], {}),
        ("Erdos-Renyi, mean degree 3", 1000, [[0.003]], {}),
        ("Erdos-Renyi, dense", 300, [[0.8]], {}),
        ("Uneven degrees, no groups", 1000, [[0.02]], {"spread": 1.0}),
        ("Mean degree 7", 1000, planted(2, 0.012, 0.002), {}),
        ("Dense", 300, planted(3, 0.9, 0.7), {}),
        ("Disassortative", 300, planted(3, 0.02, 0.2), {}),
        ("Uneven degrees", 1000, planted(3, 0.06, 0.01), {"spread": 0.8}),
        ("Core and periphery", 300, [[0.4, 0.2], [0.2, 0.1]], {}),
        ("Sizes 70, 20 and 10%", 1000, planted(3, 0.1, 0.02), {"shares": [0.7, 0.2, 0.1]}),
        ("Many groups", 1000, planted(20, 0.5, 0.01), {}),
    ]:
        chosen = [ew.cluster(draw(n, chances, rng, **options)).k for _ in range(runs)]
        print(f"| {name} | {n:,} | {len(chances)} | {chosen.count(len(chances))} |")


def real_networks(folder):
    import networkx as nx

    karate = nx.karate_club_graph()
    yield "karate", ew.Network(karate), np.array([club for _, club in karate.nodes(data="club")])
    for name in ("football", "polblogs"):
        net = ew.read(folder / f"{name}.gml")
        yield name, net, net.attributes["value"]
    net = ew.read(folder / "email-Eu-core.txt", kind="directed")
    departments = np.loadtxt(folder / "email-Eu-core-department-labels.txt", dtype=int)[:, 1]
    yield "email-Eu-core", net, departments[[int(name) for name in net.node_names]]
    cora = np.load(folder / "cora.npz")
    matrix = sparse.csr_array((cora["adj_data"], cora["adj_indices"], cora["adj_indptr"]))
    yield "cora", ew.Network(matrix, "directed"), cora["labels"]


def real_errors(folder):
    print("\n| Network | True k | Error % | Range over 10 seeds | Chosen k |")
    print("|---|---|---|---|---|")
    defaults = []
    for name, net, truth in real_networks(folder):
        links = net.adjacency(undirected=True)
        components = connected_components(links)[1]
        largest = np.flatnonzero(components == np.bincount(components).argmax())
        links, truth = links[largest][:, largest], truth[largest]
        k = len(set(truth))
        errors = [error(ew.cluster(links, k, rng=seed), truth) for seed in range(10)]
        defaults.append(errors[0])
        span = f"{min(errors):.1f} to {max(errors):.1f}"
        print(f"| {name} | {k} | {errors[0]:.1f} | {span} | {ew.cluster(links).k} |")
    print(f"| Mean | | {np.mean(defaults):.1f} | | |")


if __name__ == "__main__":
    simulated_errors(np.random.default_rng(1))
    choice_of_k(np.random.default_rng(2))
    if len(sys.argv) > 1:
        real_errors(Path(sys.argv[1]))

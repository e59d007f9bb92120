"""Degrees under dependence: Figures 2, 3 and B.5 to B.12 of Wu, Olhede and Wolfe, "Tractably
Modelling Dependence in Networks Beyond Exchangeability", and the slopes of its section 7.2.

Run: python studies/degrees.py [replications]. The figures go to studies/output/.
"""

import sys
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import edgewise as ew
from edgewise.fit.tail import degree_slope

REPLICATIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
OUTPUT = Path(__file__).parent / "output"
SETTINGS = [  # figure, order, n, c, printed slope
    ("3", "row", 1000, 0.3, -2.4),
    ("B.6", "row", 10_000, 0.3, -2.74),
    ("B.7", "diagonal", 1000, 0.3, -5.6),
    ("B.8", "diagonal", 10_000, 0.3, -10.2),
    ("B.9", "independent", 1000, 0.3, -5.6),
    ("B.10", "independent", 10_000, 0.3, -10.6),
    ("B.11", "row", 10_000, 0.2, -2.97),
    ("B.12", "row", 10_000, 0.4, -2.52),
]


def model_for(order, n, c):
    if order != "independent":
        return ew.EdgeChain.from_rates(n, 1, 1, c, order)
    p = ew.EdgeChain.from_rates(n, 1, 1, c).stationary
    return ew.EdgeChain(p, p)


def typical_graphs():
    """Figures 2 (the matrices) and B.5 (the drawings)."""
    figure = Figure(figsize=(12, 8), layout="constrained")
    columns = figure.subplots(2, 3).T
    for (above, below), order in zip(columns, ("row", "diagonal", "independent"), strict=True):
        matrix = model_for(order, 100, 1 / 3).sample(100, rng=1).to_numpy()
        above.imshow(matrix, cmap="Greys")
        above.set_title(f"{order}, simulated")
        graph = nx.from_numpy_array(matrix)
        nx.draw(graph, nx.spring_layout(graph, seed=1), ax=below, node_size=12, width=0.4)
    figure.savefig(OUTPUT / "degrees_graphs.png")


def draw(axes, shares, exact, slope):
    """The mean distribution with its 95% band and the exact law, then the slope on log scales."""
    linear, logarithmic = axes
    mean, degree = shares.mean(axis=0), np.arange(shares.shape[1])
    linear.fill_between(degree, *np.quantile(shares, [0.025, 0.975], axis=0), alpha=0.25)
    for ax in axes:
        ax.plot(degree[1:], np.where(mean, mean, np.nan)[1:], label="simulated")
        ax.plot(degree[1:], exact[degree[1:]], "k:", label="exact")
        ax.set(xlabel="degree", ylabel="share of nodes")
    tail = degree[1 + mean[1:].argmax() :]
    tail = tail[mean[tail] >= 1 / len(exact)]
    level = np.exp(np.mean(np.log(mean[tail]) - slope * np.log(tail)))
    logarithmic.loglog(tail, level * tail**slope, "--", label=f"slope {slope:.2f}")
    logarithmic.legend()


def main():
    OUTPUT.mkdir(exist_ok=True)
    typical_graphs()
    figure = Figure(figsize=(16, 13), layout="constrained")
    print("| Figure | Order | n | c | Printed slope | Mean slope | Off by | Distance from exact |")
    print("|---|---|---|---|---|---|---|---|")
    for axes, setting in zip(figure.subplots(4, 4).reshape(8, 2), SETTINGS, strict=True):
        name, order, n, c, printed = setting
        model, rng = model_for(order, n, c), np.random.default_rng(1)
        degrees = [np.diff(model.sample(n, rng).matrix.indptr) for _ in range(REPLICATIONS)]
        slope, top = np.mean([degree_slope(d) for d in degrees]), np.max(degrees) + 1
        shares = np.array([np.bincount(d, minlength=top) for d in degrees]) / n
        exact = model.degree_distribution(n)
        distance = (np.abs(shares.mean(axis=0) - exact[:top]).sum() + exact[top:].sum()) / 2
        draw(axes, shares, exact, slope)
        axes[0].set_title(f"Figure {name}: {order}, n = {n:,}, c = {c}")
        print(
            f"| {name} | {order} | {n:,} | {c} | {printed} | {slope:.2f} "
            f"| {abs(slope / printed - 1):.1%} | {distance:.4f} |"
        )
    figure.savefig(OUTPUT / "degrees.png")


if __name__ == "__main__":
    main()

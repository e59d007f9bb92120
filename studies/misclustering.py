"""Mis-clustered nodes under the Laplacian method: Figures 1 and A.4 of Wu, Olhede and Wolfe.

The groups are equal and sorted. The figure goes to studies/output/misclustering.png.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import edgewise as ew

SIZES = {50: 1000, 75: 200, 100: 200, 150: 50}


def counts(name, order, n, runs, rng):
    named = ew.CompositeSBM.named(name)
    labels = np.arange(n) * named.k // n
    if order == "independent":
        model = ew.CompositeSBM(named.probabilities, labels=labels)
    else:
        model = ew.CompositeSBM.named(name, order, labels=labels)

    def both(net):
        found, truth = ew.cluster(net, model.k, "laplacian"), net.attributes["latent"]
        return ew.misclustered(found, truth), ew.misclustered(found, truth, method="centroids")

    return np.array(ew.replicate(model, n, both, n=runs, rng=rng))


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    print("| Model | Order | By matching, n = 50 | By centroids, n = 50 | By matching, n = 100 |")
    print("|---|---|---|---|---|")
    for ax, name in zip(figure.subplots(1, 2), ("two-group", "three-group"), strict=True):
        for order in ("row", "diagonal", "independent"):
            runs = {n: counts(name, order, n, count, rng) for n, count in SIZES.items()}
            shown = runs[50][:, 0], runs[50][:, 1], runs[100][:, 0]
            cells = " | ".join(f"{x.mean():.2f} ± {x.std() / len(x) ** 0.5:.2f}" for x in shown)
            print(f"| {name} | {order} | {cells} |", flush=True)
            low, high = np.transpose([np.quantile(x[:, 0], [0.05, 0.95]) for x in runs.values()])
            ax.plot(list(runs), [x[:, 0].mean() for x in runs.values()], marker="o", label=order)
            ax.fill_between(list(runs), low, high, alpha=0.15)
        ax.set(title=name, xlabel="nodes", ylabel="mis-clustered: mean, 5% to 95%")
        ax.legend()
    folder = Path(__file__).parent / "output"
    folder.mkdir(exist_ok=True)
    figure.savefig(folder / "misclustering.png", dpi=150)

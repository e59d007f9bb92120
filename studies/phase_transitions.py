"""Both transitions of Theorem C.1 in Wu, Olhede and Wolfe, "Tractably Modelling Dependence in
Networks Beyond Exchangeability": connectivity at log(n) / n and a giant component at 1 / n.

Run: python studies/phase_transitions.py [replications]. The figure goes to studies/output/.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse.csgraph import connected_components

import edgewise as ew

REPLICATIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 100
N = 10_000
RATES = [0.4, 0.6, 0.8, 1.2, 1.6, 2.0]
RATIOS = [0.75, 1.0, 1.2, 100.0]
"""p1 / p0. The theorem is silent where the two lie on either side of the threshold."""
VERDICTS = {True: "yes", False: "no", None: "silent"}


def largest_shares(model):
    rng = np.random.default_rng(1)
    samples = (model.sample(N, rng).matrix for _ in range(REPLICATIONS))
    return np.array([np.bincount(connected_components(m)[1]).max() for m in samples]) / N


def transition(ax, title, threshold, measure, regime):
    print(f"\n{title}, n = {N:,}, with the theorem's verdict\n")
    print("| p1 / p0 | " + " | ".join(f"lambda0 = {rate}" for rate in RATES) + " |")
    print("|---" * (len(RATES) + 1) + "|")
    for ratio in RATIOS:
        models = [ew.EdgeChain(rate * threshold, ratio * rate * threshold) for rate in RATES]
        found = [measure(largest_shares(model)) for model in models]
        verdicts = [VERDICTS[getattr(model.regimes(N), regime)] for model in models]
        cells = (f"{x:.3f} ({verdict})" for x, verdict in zip(found, verdicts, strict=True))
        print(f"| {ratio:g} | {' | '.join(cells)} |")
        ax.plot(RATES, found, marker="o", label=f"p1 = {ratio:g} p0")
    ax.axvline(1, color="grey", linestyle=":")
    ax.set(title=f"{title}, simulated", xlabel="lambda0")
    ax.legend()


def main():
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    title = "Share of connected graphs at p0 = lambda0 log(n) / n"
    transition(left, title, np.log(N) / N, lambda shares: np.mean(shares == 1), "connected")
    title = "Largest component's share at p0 = lambda0 / n"
    transition(right, title, 1 / N, np.mean, "giant_component")
    output = Path(__file__).parent / "output"
    output.mkdir(exist_ok=True)
    figure.savefig(output / "phase_transitions.png")


if __name__ == "__main__":
    main()

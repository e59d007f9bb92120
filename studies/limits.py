"""Limit laws of U-statistics on simulated bipartite networks.

They are those of Le Minh, "Weak convergence of U-statistics on a row-column exchangeable matrix".
Run: python studies/limits.py [replications]. The figure goes to studies/output/limits.png.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import edgewise as ew

REPLICATIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
C = 1 / 3
MODEL = ew.BEDD(1.5, 1.3, intensity=1.0)
H1 = ew.kernel(lambda y: y[0, 0] * y[0, 1], shape=(2, 2))
H2 = ew.kernel(lambda y: y[0, 0] * y[1, 1], shape=(2, 2))
H3 = ew.kernel(lambda y: y[0, 0] * y[1, 0], shape=(2, 2))
H4 = ew.kernel(lambda y: y[0, 0] * (y[0, 0] - 1) * y[0, 1] * (y[0, 1] - 1), shape=(2, 2))


def simulate(model, step, func, count=REPLICATIONS):
    return np.array(ew.replicate(model, ew.growth_size(step, C), func, n=count, rng=step))


def values(net, statistics):
    return [found.estimate for found in ew.estimate(net, statistics, method="asymptotic")]


def limit_law(ax, title, parts, step=300):
    """The error around each network's own limit, against an equal mixture of Gaussians."""
    limits = np.array([part.expected(H1) for part in parts])
    variances = np.array([part.asymptotic_variance(H1, C) for part in parts])

    def error(net):
        return step**0.5 * (values(net, [H1])[0] - limits[net.attributes["effect"][0]])

    errors = simulate(ew.Mixture(parts), step, error)
    kurtosis = 3 * np.mean(variances**2) / variances.mean() ** 2
    print(
        f"| {title} | {errors.var():.1f} | {variances.mean():.1f} "
        f"| {stats.kurtosis(errors, fisher=False):.2f} | {kurtosis:.2f} |"
    )
    x = np.linspace(errors.min(), errors.max(), 300)
    ax.hist(errors, 40, density=True, color="0.75", label="simulated")
    ax.plot(x, stats.norm.pdf(x[:, None], scale=variances**0.5).mean(axis=1), label="limit")
    ax.set(title=title, xlabel=r"$\sqrt{N}\,(U_N - U_\infty)$")
    ax.legend()


def degenerate_rates(ax):
    """On independent Poisson(1) cells, the variance of these kernels falls as N^-d."""
    kernels = {
        2: ew.kernel(lambda y: y[0, 0] - 1, shape=(2, 2)),
        3: ew.kernel(lambda y: (y[0, 0] - 1) * (y[0, 1] - 1), shape=(2, 2)),
        4: ew.kernel(lambda y: np.prod(y - 1), shape=(2, 2)),
    }
    steps = [30, 60, 120, 240]
    nodes = [sum(ew.growth_size(step, C)) for step in steps]
    variances = np.transpose(
        [
            simulate(
                ew.BEDD(1, 1), step, lambda net: values(net, [*kernels.values()]), REPLICATIONS // 2
            ).var(axis=0)
            for step in steps
        ]
    )
    print("\n| d | Slope of log variance on log nodes |\n|---|---|")
    for d, own in zip(kernels, variances, strict=True):
        print(f"| {d} | {np.polyfit(np.log(nodes), np.log(own), 1)[0]:.2f} |")
        ax.loglog(nodes, own, "o-", label=f"d = {d}")
    ax.set(title="Degenerate kernels", xlabel="nodes", ylabel="variance")
    ax.set_xticks(nodes, nodes)
    ax.minorticks_off()
    ax.legend()


def f2_intervals(ax, step=300):
    """The printed interval uses the variance of the numerator alone."""

    def intervals(net):
        u1, u2, u3, u4 = values(net, [H1, H2, H3, H4])
        printed = (u4 * u2**2 / u3**2 - u1**2) / C + 4 * u1**2 * (u3 / u2 - 1) / (1 - C)
        half = 1.96 * (printed / step) ** 0.5 / u2
        ours = (ew.estimate(net, H1 / H2, method=method) for method in ("asymptotic", "jackknife"))
        return [(u1 / u2 - half, u1 / u2 + half), *((x.conf_low, x.conf_high) for x in ours)]

    truth, found = MODEL.expected(H1 / H2), simulate(MODEL, step, intervals)
    print("\n| Interval for F2 | Coverage | Mean width |\n|---|---|---|")
    for at, name in enumerate(("as printed", "corrected (asymptotic)", "default (jackknife)")):
        low, high = found[:, at].T
        coverage = np.mean((low < truth) & (truth < high))
        print(f"| {name} | {coverage:.1%} | {np.mean(high - low):.3f} |")
        ax.vlines(np.arange(1, 11) + at / 4, low[:10], high[:10], color=f"C{at}", label=name)
    ax.axhline(truth, color="black", linewidth=0.8)
    ax.set(title="95% intervals for F2", xlabel="simulated network")
    ax.margins(y=0.4)
    ax.legend(fontsize="small")


if __name__ == "__main__":
    figure = Figure(figsize=(10, 7), layout="constrained")
    axes = figure.subplots(2, 2).ravel()
    print("| Law | Variance | In the limit | Kurtosis | In the limit |\n|---|---|---|---|---|")
    limit_law(axes[0], "Gaussian (Theorem 2)", [MODEL])
    limit_law(axes[1], "Gaussian mixture (Theorem 1)", [ew.BEDD(1.5, 1.3, x) for x in (0.6, 1.4)])
    degenerate_rates(axes[2])
    f2_intervals(axes[3])
    output = Path(__file__).parent / "output"
    output.mkdir(exist_ok=True)
    figure.savefig(output / "limits.png", dpi=150)

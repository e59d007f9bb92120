"""Plots and reports, against the plain matplotlib that a user would otherwise write."""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import special

import edgewise as ew


def lognormal(u):
    return np.exp(1.5 * special.ndtri(u) - 1.125)


def saved(draw, form, size=(6, 5)):
    figure = Figure(size, layout="constrained")
    draw(figure)
    figure.savefig(io.BytesIO(), format=form, dpi=300)


def spy(matrix, figure):
    rows, columns = (np.argsort(-matrix.sum(axis=axis)) for axis in (1, 0))
    figure.add_subplot().spy(matrix[rows][:, columns], markersize=0.5, aspect="auto")


def error_bars(frame, figure):
    terms = frame.groupby("term")
    for ax, (term, x) in zip(figure.subplots(1, len(terms), sharey=True), terms, strict=True):
        bars = [x.estimate - x.conf_low, x.conf_high - x.estimate]
        ax.errorbar(x.estimate, x.network, xerr=bars, fmt="o")
        ax.set_title(term)


def analyses_alone(net):
    ew.summary(net), ew.motifs(net), ew.fit_tail(net), ew.fit_bedd(net), ew.cluster(net)
    if net.n_links < 5000:
        ew.null_test(net, "closure", binary=True)


def cases(scale: float = 1.0):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for links in (100, int(1e5 * scale) + 200, int(1e6 * scale) + 400):
            size = (13, 22) if links == 100 else (links // 20, links // 10)
            for shape, f in (("even", 1.5), ("hubs", lognormal)):
                net = ew.BEDD(f, f, links / size[0] / size[1]).sample(size, rng=0)
                ours = partial(ew.save_plot, net, folder / "a.png", overwrite=True)
                theirs = partial(saved, partial(spy, net.to_scipy()), "png")
                yield f"matrix plot, {links:,} links, {shape}", ours, "matplotlib spy", theirs
                if links < 5e5:
                    ours = partial(ew.write_report, net, folder / "a.html", overwrite=True)
                    theirs = partial(analyses_alone, net)
                    yield f"report, {links:,} links, {shape}", ours, "its analyses alone", theirs
        for count in (6, int(64 * scale) + 7, int(640 * scale) + 8):
            found = ew.summary(
                {f"web {k}": ew.BEDD(2, 2).sample((13, 22), k) for k in range(count)}
            )
            ours = partial(ew.save_plot, found, folder / "a.svg", overwrite=True)
            theirs = partial(saved, partial(error_bars, found.to_frame()), "svg", (11, 9))
            yield f"forest plot, {count} networks", ours, "matplotlib errorbar", theirs

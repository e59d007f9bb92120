"""Degree distributions, BEDD's functions, and correlation by lag."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.errors import InputError, check_choice, check_count, described
from edgewise.fit.bedd import BEDDFit
from edgewise.fit.dependence.fit import DependenceFit
from edgewise.fit.tail import SIDES, TailFit, fit_tail
from edgewise.models.base import Model
from edgewise.network import Network
from edgewise.parallel import ANALYSIS_SEED, Seed, repeat
from edgewise.report.plots import lettering as words
from edgewise.report.plots.canvas import BLUE, GREY, PALE, RED, WIDTH, Canvas
from edgewise.report.plots.matrices import degrees_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLES = {"all": "Degree", "in": "In-degree", "out": "Out-degree"}
_MOST_POINTS = 600


def sides_of(net: Network) -> tuple[str, ...]:
    """The degrees worth showing for this kind of network."""
    return SIDES[net.kind][-2:]


def side_titles(net: Network) -> dict[str, str]:
    """What to call the degrees of each side."""
    rows, columns = (words.label(f"Degree of the {x[1]}") for x in words.side_nouns(net))
    return {**_TITLES, "rows": rows, "columns": columns}


def degrees(
    canvas: Canvas, net: Network, *, model: Any = None, draws: int = 199, rng: Seed = ANALYSIS_SEED
) -> None:
    """Each side's degrees with their fitted tail, and the band of a model."""
    size = net.shape if net.kind == "bipartite" else net.shape[0]
    fits = {side: fit_tail(net, side=side, rng=rng) for side in sides_of(net)}
    tails(canvas, fits, model, size, draws, rng, side_titles(net))


def tail(
    canvas: Canvas,
    fit: TailFit,
    *,
    model: Any = None,
    draws: int = 199,
    rng: Seed = ANALYSIS_SEED,
) -> None:
    """The share of nodes with at least each degree, with the fit and the band of a model."""
    if getattr(getattr(model, "model", model), "kind", None) == "bipartite":
        raise InputError(
            "A bipartite model's band needs the sizes of both sides. Use "
            "plot(network, style='degrees', model=model)."
        )
    tails(canvas, {"all": fit}, model, int(fit.counts.sum()), draws, rng)


def tails(
    canvas: Canvas,
    fits: dict[str, TailFit],
    model: Any = None,
    size: Any = None,
    draws: int = 199,
    rng: Seed = ANALYSIS_SEED,
    titles: dict[str, str] = _TITLES,
) -> None:
    """A panel for each side's fit."""
    if not all((fit.values > 0).any() for fit in fits.values()):
        raise InputError("No degree is above 0, so there is nothing to draw on log axes.")
    model = getattr(model, "model", model)
    if model is not None:
        if not isinstance(model, Model):
            raise InputError(f"model must be a model or a fit; got {described(model)}.")
        kind = next(kind for kind, sides in SIDES.items() if next(iter(fits)) in sides)
        check_choice("kind of model", model.kind, [kind])
        sample = partial(_sampled_degrees, model, size)
        drawn = repeat(sample, check_count("draws", draws, 2), rng, label="Draws")
    panels = canvas.panels(len(fits), len(fits), WIDTH if len(fits) > 1 else 4.6, 3.3)
    for at, (ax, (side, fit)) in enumerate(zip(panels, fits.items(), strict=True)):
        key = {} if model is None else _band(ax, fit, [x[at] for x in drawn])
        key = _tail_panel(ax, fit) | key
        ax.set_xlabel(titles[side], **words.PLAIN)
        ax.set_ylabel("Share with at least this degree")
        corner = (0, 0) if model is None else (0, 1)  # a band leaves no corner free
        words.legend(ax, [*key.values()], [*key], loc="lower left", bbox_to_anchor=corner)


def _sampled_degrees(model: Model, size: Any, rng: np.random.Generator) -> list[np.ndarray]:
    """For each side of a sample, the share of nodes with a degree of at least 0, 1, 2 and so on."""
    sides = degrees_of(model.sample(size, rng=rng).adjacency())
    return [np.bincount(x)[::-1].cumsum()[::-1] / len(x) for x in sides]


def _band(ax: Axes, fit: TailFit, curves: list[np.ndarray]) -> dict[str, Any]:
    top = max(2, *map(len, curves))
    x = np.unique(np.geomspace(1, top, _MOST_POINTS).round().astype(int))
    shares = [np.append(curve, 0)[np.minimum(x, len(curve))] for curve in curves]
    low, high = np.quantile(shares, [(1 - fit.level) / 2, (1 + fit.level) / 2], axis=0)
    floor = 0.1 / fit.counts.sum()
    band = ax.fill_between(x, low.clip(floor), high.clip(floor), color=GREY, alpha=0.25, lw=0)
    return {f"Model, {words.percent(fit.level)} of draws": band}


def _tail_panel(ax: Axes, fit: TailFit) -> dict[str, Any]:
    total, kept = fit.counts.sum(), fit.values > 0
    x, y = fit.values[kept].astype(float), (fit.counts[::-1].cumsum()[::-1] / total)[kept]
    if len(x) > _MOST_POINTS:  # one point for each pixel of the picture
        pixels = np.round(np.log([x, y]) * 40)
        shown = np.unique(pixels, axis=1, return_index=True)[1]
        x, y = x[shown], y[shown]
    key = {"Observed": ax.loglog(x, y, "o", color=BLUE, markersize=3.2, markeredgewidth=0)[0]}
    if np.isfinite(fit.estimate):
        along = np.unique(np.geomspace(fit.xmin, x.max(), 80).round())
        name = f"Power law, exponent {words.number(fit.estimate)}"
        key[name] = ax.plot(along, fit.survival(along), color=RED, linewidth=1.3)[0]
    ax.set_ylim(min(0.5 / total, 0.1), 1.4)
    for axis in (ax.xaxis, ax.yaxis):
        words.number_ticks(axis, 6, whole=axis is ax.xaxis)
    return key


def bedd(canvas: Canvas, fit: BEDDFit) -> None:
    """The functions f and g, over each node's total as observed."""
    sides = (("f", "row", fit.f, fit.row_factors), ("g", "column", fit.g, fit.column_factors))
    panels = canvas.panels(2, 2, WIDTH, 3.0)
    for ax, (letter, noun, function, factors) in zip(panels, sides, strict=True):
        count = len(factors)
        ranks = np.unique(np.linspace(0, count - 1, _MOST_POINTS).round().astype(int))
        u = (ranks + 0.5) / count
        ax.axhline(1, color=GREY, linestyle="--", linewidth=0.8)
        seen = ax.plot(u, np.sort(factors)[ranks], "o", color=BLUE, markersize=3, mew=0)[0]
        edges = np.append(ranks, count) / count
        fitted = ax.stairs(function(u), edges, baseline=None, color=RED, linewidth=1.3, zorder=3)
        ax.set(xlim=(0, 1.02), ylim=(0, None), xlabel=f"Quantile of the {noun}s")
        ax.set_ylabel(f"{noun.capitalize()} total, relative to the mean")
        second = fit[f"{letter.upper()}2"]
        limits = words.span(second.conf_low, second.conf_high)
        words.title(ax, f"{second.term} = {words.number(second.estimate)} ({limits})")
        words.legend(ax, [seen, fitted], ["Observed", f"Fitted {letter}"], loc="upper left")


def correlations(canvas: Canvas, fit: DependenceFit) -> None:
    """The correlation of edges at each lag, against what independent edges would give."""
    ax, lags = canvas.panel(), fit.lags
    edges = np.append(lags - 0.5, lags[-1] + 0.5)
    width = np.append(fit.band, fit.band[-1])
    band = ax.fill_between(edges, -width, width, step="post", color=PALE, linewidth=0)
    ax.axhline(0, color=GREY, linewidth=0.7)
    ax.vlines(lags, 0, fit.correlations, color=BLUE, linewidth=1.2)
    seen = ax.plot(lags, fit.correlations, "o", color=BLUE, ms=4.5 if len(lags) < 50 else 2)[0]
    low, high = ax.get_ylim()
    ax.set(xlim=edges[[0, -1]], ylim=(low, high + 0.25 * (high - low)))
    ax.set(xlabel=f"Lag along the {fit.order} order", ylabel="Correlation of edges, given blocks")
    words.number_ticks(ax.xaxis, 10, whole=True)
    limits = words.span(fit.conf_low, fit.conf_high)
    words.title(ax, f"Persistence {words.number(fit.estimate)} ({limits})")
    names = ["Observed", f"Independent edges, {words.percent(fit.level)}"]
    words.legend(ax, [seen, band], names, loc="upper right")

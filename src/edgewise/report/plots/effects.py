"""A regression: its coefficients as a forest, and its effect curves over the data."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.errors import InputError
from edgewise.inference.regression.curves import Curve
from edgewise.inference.regression.design import INTERCEPT
from edgewise.inference.regression.results import Regression
from edgewise.parallel import generator
from edgewise.report.plots import forests
from edgewise.report.plots import lettering as words
from edgewise.report.plots.canvas import BLUE, GREY, Canvas
from edgewise.report.plots.lettering import SMALL
from edgewise.results import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS, _MOST_CURVES, _BINS = 1500, 9, 10
_SCALES = {"gaussian": "coefficient", "logit": "log odds ratio"}


def _slopes(fit: Regression) -> list[Row]:
    rows = [x.rows()[0] for x in fit]
    return [x for x in rows if x["term"] != INTERCEPT] or rows


def _caption(fit: Regression, gap: str = " ") -> str:
    scale = _SCALES.get(fit.family, "log rate ratio")
    return f"{scale},{gap}with its {words.percent(fit.level)} interval"


def forest(canvas: Canvas, fit: Regression, *, terms: Any = None) -> None:
    """A strip for each coefficient but the intercept."""
    forests.strips(canvas, _slopes(fit), _caption(fit), 0, terms)


def by_network(
    canvas: Canvas, fits: Mapping[str, Regression], *, terms: Any = None, groups: Any = None
) -> None:
    """A panel for each coefficient, with a line for each network."""
    forests.forest(canvas, fits, _slopes, _caption(next(iter(fits.values())), "\n"), terms, groups)
    for ax in canvas.made:
        low, high = ax.get_xlim()
        if ax.get_xscale() == "linear":
            ax.axvline(0, color=GREY, linestyle="--", linewidth=0.8)
            ax.set_xlim(min(low, (low - high) / 20), max(high, (high - low) / 20))


def curves(canvas: Canvas, fit: Regression, *, terms: Any = None) -> None:
    """A panel for each variable: the mean prediction along it, with its band, over the data."""
    names = (
        [terms] if isinstance(terms, str) else list(terms or fit.curves.variables)[:_MOST_CURVES]
    )
    if not names:
        raise InputError("This formula has no variable to draw a curve along.")
    columns = len(names) if len(names) <= 3 else 2 if len(names) == 4 else 3
    size = 1.6 + 2.4 * columns, 0.5 + 2.5 * math.ceil(len(names) / columns)
    panels = canvas.panels(len(names), columns, *size)
    outcome = fit.curves.design.formula.response.label
    for at, (ax, name) in enumerate(zip(panels, names, strict=True)):
        _curve(ax, fit.curves.along(name, fit.level), fit)
        if at % columns == 0:
            ax.set_ylabel(
                "chance of a link" if fit.family == "logit" else words.label(outcome), **SMALL
            )


def _curve(ax: Axes, curve: Curve, fit: Regression) -> None:
    y, x, grid, (middle, low, high) = fit.curves.y, curve.x, curve.grid, curve.numbers
    if curve.is_discrete:
        x, grid = np.searchsorted(grid, x).astype(float), np.arange(len(grid))
        names = [f"{k:g}" if isinstance(k, float) else k for k in curve.grid.tolist()]
        slanted = {"rotation": 40, "ha": "right"} if words.inches(names) * len(names) > 2.2 else {}
        words.name_ticks(ax.xaxis, grid, names, **slanted)
        ax.set_xlim(-0.6, len(grid) - 0.4)
    else:
        ax.set_xscale("log" if curve.is_logarithmic else "linear")
        words.number_ticks(ax.xaxis, 5)
    if fit.family != "gaussian" and y.max() <= 1:  # shares say more than two lines of points
        cuts = np.unique(np.quantile(x, np.linspace(0, 1, _BINS + 1)[1:-1]))
        bins = np.unique(x if curve.is_discrete else np.searchsorted(cuts, x), return_inverse=True)[
            1
        ]
        x, y = (np.bincount(bins, own) / np.bincount(bins) for own in (x, y))
        x -= 0.15 * curve.is_discrete
    elif curve.is_discrete:
        x = x + generator(0).uniform(-0.2, 0.2, len(x))
    step, many = -(-len(x) // _MOST_POINTS), len(x) > 100
    dots: dict[str, Any] = {
        "markersize": 2.5 if many else 4,
        "alpha": 0.35 if many else 0.8,
        "markeredgewidth": 0,
    }
    ax.plot(x[::step], y[::step], "o", color=GREY, **dots)
    if curve.is_discrete:
        ax.vlines(grid, low, high, color=BLUE, linewidth=1.6, zorder=3)
        ax.plot(grid, middle, "o", color=BLUE, markersize=5, zorder=3)
    else:
        ax.fill_between(grid, low, high, color=BLUE, alpha=0.18, linewidth=0)
        ax.plot(grid, middle, color=BLUE, linewidth=1.6)
    if fit.family != "gaussian" and y.max() > 30 * (typical := np.quantile(y[y > 0], 0.1)):
        ax.set_yscale(
            "symlog", linthresh=(unit := 10.0 ** math.floor(math.log10(typical))), linscale=0.4
        )
        top = math.ceil(math.log10(y.max() / unit))
        ticks = [0, *(unit * 10.0**k for k in range(0, top + 1, 1 + top // 6))]
        ax.set_yticks(ticks, [words.number(k) for k in ticks])
        ax.set_yticks([], minor=True)
        ax.set_ylim(-0.2 * unit, 3 * y.max())
    else:
        words.number_ticks(ax.yaxis, 5)
        if fit.family != "gaussian":
            ax.set_ylim(
                -0.02
                * (
                    top := 1.1
                    * np.fmax(y.max(), np.fmin(high.max(), 3 * max(y.max(), middle.max())))
                ),
                top,
            )
    ax.set_xlabel(words.label(curve.label), **SMALL)

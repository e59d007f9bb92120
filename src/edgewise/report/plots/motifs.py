"""The motif profile, with a small drawing of each motif."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.inference.motifs import MotifProfile
from edgewise.report.plots import lettering as words
from edgewise.report.plots.canvas import BLUE, GREY, INK, ORANGE, PALE, WIDTH, Canvas
from edgewise.report.plots.forests import chosen, draw_intervals, numbers_of, scale_for
from edgewise.ustats.motifs import Motif

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.offsetbox import DrawingArea

_MOST_IN_LINE = 17
_LARGEST_DRAWING = 24
"""Points."""
_MARGIN = 1.2
"""The most inches that the upright axis takes."""


def profile(canvas: Canvas, result: MotifProfile, *, terms: Any = None, log: bool = True) -> None:
    """Each motif's frequency and interval, above its drawing."""
    pairs = list(zip(result.motifs, result.rows(), strict=True))
    pairs = chosen(pairs, [x.term for x in result], terms)
    numbers = numbers_of([row for _, row in pairs])
    log, low, high = scale_for(numbers, log=log)
    lines = math.ceil(len(pairs) / _MOST_IN_LINE)
    each = math.ceil(len(pairs) / lines)
    size = min(WIDTH, 2 + 0.55 * each), 0.9 + 2.3 * lines
    width = canvas.room(*size)[0]
    points = min(_LARGEST_DRAWING, 0.65 * 72 * width / each)
    for line, ax in enumerate(canvas.panels(lines, 1, *size)):
        part = slice(line * each, (line + 1) * each)
        motifs = [motif for motif, _ in pairs[part]]
        ax.set(yscale="log" if log else "linear", ylim=(low, high), xlim=(-0.6, each - 0.4))
        words.number_ticks(ax.yaxis, 6)
        ax.grid(axis="y", color=PALE, linewidth=0.6)
        draw_intervals(ax, range(len(motifs)), numbers[:, part], upright=True)
        for place in np.flatnonzero(np.isnan(numbers[0, part])).tolist():
            style: dict[str, Any] = {"rotation": 90, "ha": "center", "color": GREY, **words.SMALL}
            ax.text(place, 0.03, "undefined", transform=ax.get_xaxis_transform(), **style)
        share = "Share of node sets" if result.normalise == "nodesets" else "Share of motifs"
        ax.set_ylabel(f"{share}\n({words.percent(result[0].level)} interval)", **words.SMALL)
        _drawings_below(ax, motifs, points, (width - _MARGIN) / each)


def _drawings_below(ax: Axes, motifs: list[Motif], points: float, inches: float) -> None:
    from matplotlib.offsetbox import AnnotationBbox

    names = [motif.name.partition("_")[2] or motif.name for motif in motifs]
    turned = words.inches(names) > inches
    words.name_ticks(ax.xaxis, range(len(motifs)), names, rotation=90 if turned else 0)
    ax.tick_params(axis="x", pad=points + 11)
    for place, motif in enumerate(motifs):
        box = AnnotationBbox(
            drawing(motif, points),
            (place, 0),
            xybox=(0, -7),
            xycoords=("data", "axes fraction"),
            boxcoords="offset points",
            box_alignment=(0.5, 1),
            frameon=False,
            annotation_clip=False,
        )
        ax.add_artist(box)


def drawing(motif: Motif, points: float) -> DrawingArea:
    """A motif in a square. Columns are squares above, rows are circles below."""
    from matplotlib.lines import Line2D
    from matplotlib.offsetbox import DrawingArea
    from matplotlib.patches import FancyArrowPatch

    area, dot = DrawingArea(points, points), points / 6.5
    rows, columns = (points * (0.5 + 0.42 * x) for x in _places(motif))
    for i, j in np.argwhere(np.triu(motif.matrix) if motif.kind == "undirected" else motif.matrix):
        if motif.kind == "directed":
            ends = {"shrinkA": dot, "shrinkB": dot / 2, "mutation_scale": points / 4}
            style: dict[str, Any] = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.6, **ends}
            area.add_artist(FancyArrowPatch(rows[i], columns[j], **style))
        else:
            area.add_artist(Line2D(*np.transpose([rows[i], columns[j]]), color=INK, linewidth=0.7))
    sides = [(rows, "o", BLUE), (columns, "s", ORANGE)]
    for nodes, shape, colour in sides[: 2 if motif.kind == "bipartite" else 1]:
        style = {"marker": shape, "markersize": dot, "markeredgewidth": 0, "color": colour}
        area.add_artist(Line2D(*nodes.T, linestyle="none", **style))
    return area


def _places(motif: Motif) -> tuple[np.ndarray, np.ndarray]:
    """Where the rows and the columns go, between -1 and 1."""
    if motif.kind == "bipartite":
        step = 2 / max(*motif.shape, 2.6) * (1 + 1 / max(*motif.shape, 3))
        rows, columns = (
            np.column_stack([(np.arange(k) - (k - 1) / 2) * step, np.full(k, y)])
            for k, y in zip(motif.shape, (-0.8, 0.8), strict=True)
        )
        return rows, columns
    corners = {
        2: [(-1, 0), (1, 0)],
        3: [(0, 0.9), (-1, -0.9), (1, -0.9)],
        4: [(-0.9, -0.9), (-0.9, 0.9), (0.9, 0.9), (0.9, -0.9)],
    }
    return np.array(corners[motif.size]), np.array(corners[motif.size])

"""Matrices as pictures. Large ones are binned straight from their links."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from edgewise.errors import InputError, check_count
from edgewise.fit.blocks.clustering import Clustering
from edgewise.fit.blocks.fit import BlockFit
from edgewise.fit.dependence.transitions import TransitionFit
from edgewise.fit.graphon.fit import GraphonFit
from edgewise.inference.attributes.mixing import Mixing
from edgewise.inference.motifs import Positions
from edgewise.network import Network
from edgewise.report.plots import lettering as words
from edgewise.report.plots.appearance import PLAINLY, Appearance, Colouring
from edgewise.report.plots.canvas import GREY, INK, RED, Canvas
from edgewise.report.plots.lettering import LINE, SMALL
from edgewise.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMED = 60
MOST_CELLS = 700
"""A side with more nodes than this is cut into BINS bins."""
BINS = 200
_CELLS_PER_INCH = 140
_MOST_RULED = 16
Names = Sequence[str] | None


def degrees_of(links: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The number of links in each row and in each column."""
    return np.diff(links.indptr), np.bincount(links.indices, minlength=links.shape[1])


def bins_of(order: np.ndarray, count: int) -> np.ndarray:
    """Each node's bin, when the nodes in this order are cut into ``count`` even runs."""
    bins = np.empty(len(order), np.int32)
    bins[order] = np.arange(len(order)) * count // len(order)
    return bins


def binned(links: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The share of cells that hold a link, for each bin of rows and bin of columns."""
    heights, widths = np.bincount(rows), np.bincount(columns)
    cells = np.repeat(rows.astype(np.intp) * len(widths), np.diff(links.indptr))
    cells += columns[links.indices]
    counts = np.bincount(cells, minlength=len(heights) * len(widths))
    return counts.reshape(len(heights), -1) / np.outer(heights, widths)


def matrix(
    canvas: Canvas,
    net: Network,
    *,
    sort: bool = True,
    bins: int | None = None,
    appearance: Appearance = PLAINLY,
) -> None:
    """The matrix of weights, with the best-linked nodes first."""
    sorted_matrix(canvas, net, None, sort, bins, appearance)


def by_block(
    canvas: Canvas,
    fit: Clustering | BlockFit,
    *,
    bins: int | None = None,
    appearance: Appearance = PLAINLY,
) -> None:
    """The matrix sorted by group. Lines part the groups; for many, marks along the edges do."""
    ax = sorted_matrix(
        canvas, fit.network, (fit.row_labels, fit.column_labels), True, bins, appearance
    )
    for labels, line in ((fit.row_labels, ax.axhline), (fit.column_labels, ax.axvline)):
        ends = np.cumsum(np.bincount(labels))[:-1]
        reach = (0, 1) if len(ends) < _MOST_RULED else (0.985, 1)
        for end in ends:
            line(end, *reach, color=RED, linewidth=0.6)


def sorted_matrix(
    canvas: Canvas, net: Network, labels: Any, sort: bool, bins: int | None, appearance: Appearance
) -> Axes:
    """The nodes go by their ``labels``, if any; then by colour, and by falling degree."""
    if 0 in net.shape:
        raise InputError("The network has no nodes on one side, so there is nothing to draw.")
    links = sparse.csr_array(net.matrix)
    degrees = degrees_of(links)
    if net.kind != "bipartite":
        degrees = (degrees[0] + degrees[1],) * 2
    colouring = appearance.colouring(net)
    keys = [x for x in (sort and colouring and colouring.classes, labels) if x]
    orders = [
        np.lexsort((-degree * sort, *(key[side] for key in keys)))
        for side, degree in enumerate(degrees)
    ]
    if bins is not None and check_count("bins", bins) > 2000:
        raise InputError(f"bins may be at most 2,000; got {bins:,}.")
    ax, room = _frame(canvas, net, orders if appearance.names else ())
    shape = [
        min(n, bins or (n if n <= min(MOST_CELLS, x * _CELLS_PER_INCH) else BINS))
        for n, x in zip(net.shape, room, strict=True)
    ]
    if tuple(shape) == net.shape:
        cells, meaning = links[orders[0]][:, orders[1]].toarray().astype(float), "Weight"
    else:
        cells = binned(links, *map(bins_of, orders, shape))
        meaning = f"Share of cells linked, in {shape[0]} \u00d7 {shape[1]} bins"
    keyed = meaning != "Weight" or not net.is_binary
    # The smaller a cell, the darker it must be to be seen.
    paint(ax, cells, net.shape, meaning if keyed else None, 0.55 if max(shape) > BINS else 0.25)
    how = "by group, then degree" if keys else "by degree" if sort else "as given"
    _caption_sides(ax, net, how, appearance)
    if colouring:
        _colour_margins(ax, colouring, orders, room)
    return ax


def _colour_margins(
    ax: Axes, colouring: Colouring, orders: Sequence[np.ndarray], room: list[float]
) -> None:
    """A band of the nodes' colours along the right edge, and one along the top."""
    from matplotlib.colors import to_rgba_array

    tall, wide = (0.08 / max(x, 0.5) for x in room)
    boxes = (1 + wide / 4, 0, wide, 1), (0, 1 + tall / 4, 1, tall)
    for side, (order, box) in enumerate(zip(orders, boxes, strict=True)):
        shown = order[
            np.linspace(0, len(order) - 1, min(len(order), MOST_CELLS)).round().astype(int)
        ]
        colours = to_rgba_array(colouring.colours)[colouring.classes[side][shown]]
        band = ax.inset_axes(box)
        band.imshow(
            np.expand_dims(colours, 1 - side), aspect="auto", interpolation="none", origin="upper"
        )
        band.set_axis_off()
    colouring.key_above(ax, 10)


def _frame(canvas: Canvas, net: Network, orders: Sequence[np.ndarray]) -> tuple[Axes, list[float]]:
    """Axes in the matrix's proportions, with the names of each side that has room for them."""
    names: list[Names] = [None, None]
    for side, order in enumerate(orders):
        if len(order) <= MOST_NAMED and net.has_names:
            every = net.column_names if side else net.row_names
            names[side] = [every[k] for k in order]
    return named_frame(canvas, net.shape, names)


def named_frame(
    canvas: Canvas, shape: tuple[int, int], names: Sequence[Names]
) -> tuple[Axes, list[float]]:
    """Axes for a matrix, and the inches of its height and width."""
    cell = min(0.26, (5.0 if shape[0] != shape[1] else 4.2) / max(shape))
    if any(names):
        cell = max(cell, min(LINE * 1.1, 8.3 / max(shape)))
    tall, wide = (
        max(n * cell, n * LINE * 1.1 if own else 2.4, 1.2)
        for n, own in zip(shape, names, strict=True)
    )
    left, below = (words.inches(own) if own else 0.4 for own in names)
    size = wide + left + 1.3, tall + below + 0.5
    if canvas.ax is not None:
        width, height = canvas.room(*size)
        room = [height - max(below - 0.3, 0), width - max(left - 0.3, 0)]
    else:
        width, height = canvas.room(*size)
        room = [tall + height - size[1], wide + width - size[0]]
    ax = canvas.panel(*size)
    ax.spines[:].set_visible(True)
    ax.set(xlim=(0, shape[1]), ylim=(shape[0], 0))
    for axis, own, length, turn in zip((ax.yaxis, ax.xaxis), names, room, (0, 90), strict=True):
        if own and len(own) * LINE <= length:
            size_name = "small" if len(own) * 0.17 <= length else "x-small"
            words.name_ticks(axis, np.arange(len(own)) + 0.5, own, rotation=turn, size=size_name)
        else:
            words.number_ticks(axis, 5, whole=True)
    return ax, room


def _caption_sides(ax: Axes, net: Network, how: str, appearance: Appearance = PLAINLY) -> None:
    from matplotlib.ticker import FixedLocator

    for side, (axis, nouns) in enumerate(
        zip((ax.yaxis, ax.xaxis), words.side_nouns(net), strict=True)
    ):
        usual = words.label(words.so_many(net.shape[side], nouns)) + f", {how}" * side
        axis.set_label_text(appearance.title(side, usual), **words.PLAIN)
        for text in (
            axis.get_ticklabels() if isinstance(axis.get_major_locator(), FixedLocator) else ()
        ):
            text.set(**appearance.slant(side))


def paint(
    ax: Axes, cells: np.ndarray, shape: tuple[int, int], meaning: str | None, palest: float = 0.12
) -> None:
    """Cells as colours that darken with size; ``meaning`` labels the key.

    Masked cells are white, or with no mask those that are 0.
    """
    from matplotlib import colormaps, colors

    cells = cells if np.ma.isMaskedArray(cells) else np.ma.masked_equal(cells, 0)
    filled = np.ma.compressed(cells)
    low, high = (filled.min(), filled.max()) if filled.size else (1, 1)
    shades: Any = colors.ListedColormap(colormaps["YlGnBu"](np.linspace(palest, 1, 256)))
    norm = colors.Normalize(low if low < 0.99 * high else 0, high)
    if 0 < low < high / 20:
        norm = colors.LogNorm(low, high)
    if meaning is None:
        shades = colors.ListedColormap([INK])
    elif low < 0:
        shades, norm = "RdBu", colors.Normalize(-max(-low, high), max(-low, high))
    image = ax.imshow(
        cells,
        cmap=shades,
        norm=norm,
        aspect="auto",
        interpolation="none",
        origin="upper",
        extent=(0, shape[1], shape[0], 0),
    )
    ax.grid(False)
    if not filled.size:
        ax.text(0.5, 0.5, "All cells are 0", transform=ax.transAxes, ha="center", **SMALL)
    elif meaning is not None:
        key = ax.figure.colorbar(image, ax=ax, fraction=0.04, pad=0.03, aspect=25)
        key.set_label(meaning, **SMALL)
        key.ax.spines[:].set_visible(False)
        key.ax.tick_params(labelsize="small", color=GREY, length=2)
        words.number_ticks(key.ax.yaxis, 6, whole=bool((filled % 1 == 0).all()))


def probabilities(canvas: Canvas, fit: Clustering | BlockFit | Mixing) -> None:
    """The share of pairs linked between each two groups, with intervals where they fit."""
    cells = np.nan_to_num(fit.probabilities)
    m, n = cells.shape
    size = min(0.95 * n, 5.7) + 1.6, min(0.6 * m, 5) + 0.9
    room, ax = canvas.room(*size), canvas.panel(*size)
    paint(ax, cells, (m, n), "Link probability")
    names: Any = (range(m), range(n))
    if isinstance(fit, BlockFit):
        names = fit.row_block_names, fit.column_block_names
    elif isinstance(fit, Mixing):
        names = fit.row_groups, fit.column_groups
    for axis, side in zip((ax.yaxis, ax.xaxis), names, strict=True):
        shown = np.arange(0, len(side), -(-len(side) // 16))
        words.name_ticks(axis, shown + 0.5, [side[g] for g in shown])
    kind, sides = fit.kind if isinstance(fit, Mixing) else fit.network.kind, ("Group", "Group")
    if kind == "bipartite":
        sides = "Row group", "Column group"
    elif kind == "directed" and isinstance(fit, Mixing):
        sides = "From group", "To group"
    ax.set(ylabel=sides[0], xlabel=sides[1])
    if (room[0] - 1.2) / n < 0.9 or (room[1] - 0.9) / m < 0.3:
        return
    shade: Any = ax.images[-1].norm
    for g, h in product(range(m), range(n)):
        text = words.number(fit.probabilities[g, h], 2)
        if isinstance(fit, BlockFit | Mixing) and np.isfinite(fit.conf_low[g, h]):
            text += "\n" + "\u2013".join(
                words.number(x[g, h], 2) for x in (fit.conf_low, fit.conf_high)
            )
        dark = cells[g, h] > 0 and shade(cells[g, h]) > 0.5
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": "x-small"}
        ax.text(h + 0.5, g + 0.5, text, color="white" if dark else "black", **style)


def transitions(canvas: Canvas, fit: TransitionFit) -> None:
    """The chance of an edge after an edge, where it was observed."""
    names, shape = ["-".join(pair) for pair in fit.classes], fit.after_edge.shape
    ax, _ = named_frame(canvas, shape, [names if len(names) <= MOST_NAMED else None] * 2)
    paint(ax, fit.after_edge * (fit.trials > 0), shape, "Chance after an edge")
    ax.set(xlabel="This pair's blocks", ylabel="Previous pair's blocks")


def graphon(canvas: Canvas, fit: GraphonFit) -> None:
    """Fitted probabilities, with the nodes in whichever of two orders shows more structure."""
    rows, columns = fit.row_factors, fit.column_factors
    choices = {"by fitted degree": (-rows @ columns.mean(axis=0), -columns @ rows.mean(axis=0))}
    if min(fit.rank, *fit.network.shape) > 1:
        (left, a), (right, b) = np.linalg.qr(rows), np.linalg.qr(columns)
        u, _, v = np.linalg.svd(a @ b.T)
        choices["by second singular vector"] = (left @ u[:, 1], right @ v[1])
    sortings = {
        how: [np.argsort(x, kind="stable") for x in (keys if _two_mode(fit) else keys[:1] * 2)]
        for how, keys in choices.items()
    }
    how = max(sortings, key=lambda x: _mean_chances(fit, sortings[x], 12).var())
    ax, _ = _frame(canvas, fit.network, sortings[how])
    paint(ax, _mean_chances(fit, sortings[how], BINS), fit.network.shape, "Fitted link probability")
    _caption_sides(ax, fit.network, how)


def _two_mode(fit: GraphonFit) -> bool:
    return fit.network.kind == "bipartite"


def _mean_chances(fit: GraphonFit, orders: Sequence[np.ndarray], most: int) -> np.ndarray:
    rows, columns = (
        np.array(
            [factors[run].mean(axis=0) for run in np.array_split(order, min(len(order), most))]
        )
        for factors, order in zip((fit.row_factors, fit.column_factors), orders, strict=True)
    )
    chances = (rows @ columns.T).clip(0, 1)
    return chances.clip(1e-4 * chances.max())


def positions(canvas: Canvas, result: Positions, *, most: int = 40) -> None:
    """How often the busiest nodes hold each position."""
    counts, net = result.counts.astype(float), result.network
    if not counts.size:
        raise InputError("The network has no nodes, so there is nothing to draw.")
    sides = np.split(np.arange(len(counts)), [net.shape[0]] if net.kind == "bipartite" else [])
    each = -(-check_count("most", most) // len(sides))
    totals = counts.sum(axis=1)
    kept = np.concatenate([x[np.argsort(-totals[x], kind="stable")[:each]] for x in sides])
    nodes, (noun, _, _) = result.nodes, result.terms[0].partition("_")
    terms = [term.partition("_")[2] for term in result.terms]
    names = [[nodes[k] for k in kept], terms]
    shape = len(kept), len(terms)
    ax, _ = named_frame(canvas, shape, [x if len(x) <= MOST_NAMED else None for x in names])
    paint(ax, counts[kept], shape, "Times held")
    if len(sides) == 2:
        ax.axhline(min(each, net.shape[0]), color=RED, linewidth=0.9)
    busiest = f"The {len(kept):,} busiest of " if len(kept) < len(counts) else ""
    ax.set(xlabel=noun.capitalize(), ylabel=busiest + counted(len(counts), "node"))

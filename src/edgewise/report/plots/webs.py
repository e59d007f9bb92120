"""The two-row web: a bar for each node, and a ribbon for each link."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from edgewise.errors import InputError, check_count
from edgewise.network import Network
from edgewise.report.plots import lettering as words
from edgewise.report.plots.appearance import PLAINLY, Appearance
from edgewise.report.plots.canvas import BLUE, GREY, ORANGE, WIDTH, Canvas

MOST_NODES = 40
_BAR = 0.07
_GAP = words.LINE * 1.1


def web(
    canvas: Canvas, net: Network, *, most: int = MOST_NODES, appearance: Appearance = PLAINLY
) -> None:
    """Columns above and rows below, as wide as their totals. The weakest share one grey bar."""
    from matplotlib.collections import PolyCollection

    _check(net)
    if not 2 <= check_count("most", most) <= 200:
        raise InputError(f"most must lie between 2 and 200; got {most:,}.")
    links = sparse.csr_array(net.matrix).astype(float)
    links /= links.max()
    width = canvas.room(max(WIDTH, 2.6 + _GAP * min(most, max(net.shape))), 0)[0]
    pitch = _GAP if appearance.names else _GAP / 4
    most = min(most, max(2, int(0.75 * width / pitch)))
    rows, row_names, rows_pooled = _pooled(links.sum(axis=1), net.row_names, most)
    columns, column_names, columns_pooled = _pooled(links.sum(axis=0), net.column_names, most)
    cells = (rows @ links @ columns.T).toarray()
    pooled = rows_pooled, columns_pooled
    orders = _barycentre_orders(cells, pooled)
    cells = cells[np.ix_(*orders)]
    gap = pitch / (width - 0.3)
    cells *= (1 - gap * max(max(cells.shape), 0.15 / gap)) / cells.sum()
    colouring, nouns = appearance.colouring(net), words.side_nouns(net)
    below, above = (words.inches(x) * appearance.names for x in (row_names, column_names))
    ax = canvas.panel(width, 2.8 + 0.5 * bool(colouring) + below + above)
    starts = []
    sides = zip((row_names, column_names), orders, pooled, (BLUE, ORANGE), strict=True)
    for side, (names, order, has_pool, colour) in enumerate(sides):
        totals = cells.sum(axis=1 - side)
        left = (
            np.cumsum(totals)
            - totals
            + (np.arange(len(totals)) + 0.5) * ((1 - totals.sum()) / len(totals))
        )
        colours = [colour] * (len(totals) - has_pool) + [GREY] * has_pool
        if colouring:
            heaviest = np.argsort(-links.sum(axis=1 - side), kind="stable")
            own = colouring.classes[side][heaviest[order[: len(order) - has_pool]]]
            colours = [colouring.colours[k] for k in own] + [GREY] * has_pool
        style = {"color": colours, "edgecolor": colours, "linewidth": 0.4}
        ax.bar(left, _BAR, totals, 1 if side else -_BAR, align="edge", **style)  # type: ignore[arg-type]
        holder = ax.secondary_xaxis("top") if side else ax
        holder.spines[:].set_visible(False)
        shown = [names[k] * appearance.names for k in order]
        words.name_ticks(
            holder.xaxis,
            left + totals / 2,
            shown,
            rotation=90,
            size="x-small",
            **appearance.slant(side),
        )
        if has_pool:
            holder.xaxis.get_ticklabels()[-1].set_fontstyle("normal")
        usual = words.label(words.so_many(net.shape[side], nouns[side]))
        holder.set_xlabel(appearance.title(side, usual), **words.SMALL)
        starts.append(left)
    ribbons = _ribbons(cells, *starts)
    ax.add_collection(PolyCollection(list(ribbons), color=GREY, alpha=0.35, linewidth=0.25))
    ax.set(xlim=(0, 1), ylim=(-_BAR, 1 + _BAR), yticks=[])
    if colouring:
        colouring.key_above(ax, 26 + 62 * above)


def _check(net: Network) -> None:
    if net.kind != "bipartite":
        raise InputError(f"A web is bipartite, and this network is {net.kind}. Use style='matrix'.")
    if net.weight_range[0] < 0 or not net.n_links:
        raise InputError("A web needs links, and no weight below 0. Use style='matrix'.")


def _pooled(
    totals: np.ndarray, names: tuple[str, ...], most: int
) -> tuple[sparse.csr_array, list[str], bool]:
    """A matrix that sums the nodes into bars, the bars' names, and whether the last is a pool."""
    order, count = np.argsort(-totals, kind="stable"), len(totals)
    bars = np.minimum(np.arange(count), most - 1)
    shown = [names[k] for k in order[:most]]
    if count > most:
        shown[-1] = f"{count - most + 1:,} others"
    return sparse.csr_array((np.ones(count), (bars, order))), shown, count > most


def _barycentre_orders(cells: np.ndarray, pooled: tuple[bool, bool]) -> list[np.ndarray]:
    """Orders with few crossings: each node moves to the mean place of its partners, in turn."""
    ranks = [np.arange(n) for n in cells.shape]
    own = cells[: len(cells) - pooled[0], : cells.shape[1] - pooled[1]]
    for side in (1, 0) * 10:
        weights = own.T if side else own
        totals = weights.sum(axis=1)
        moments = weights @ ranks[1 - side][: weights.shape[1]]
        centres = np.divide(moments, totals, out=np.full(len(totals), np.inf), where=totals > 0)
        ranks[side][: len(centres)] = np.argsort(np.argsort(centres, kind="stable"))
    return [np.argsort(rank) for rank in ranks]


def _ribbons(cells: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The outline of each link, as an S-shaped band from its row to its column."""
    i, j = np.nonzero(cells)
    below = (rows[:, None] + cells.cumsum(axis=1) - cells)[i, j, None]
    above = (columns + cells.cumsum(axis=0) - cells)[i, j, None]
    y = np.linspace(0, 1, 17)
    left = below + (above - below) * y**2 * (3 - 2 * y)
    x = np.hstack([left, left[:, ::-1] + cells[i, j, None]])
    return np.stack([x, np.broadcast_to(np.append(y, y[::-1]), x.shape)], axis=2)

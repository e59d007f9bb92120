"""Rows and columns of a matrix that are totals or sampling effort, not nodes."""

import re
from collections.abc import Collection

import numpy as np

from edgewise.errors import Doubt, caution
from edgewise.notes import Note, option
from edgewise.tables import vocabulary as words
from edgewise.tables.vocabulary import means


def find_margins(
    values: np.ndarray, names: tuple[list[str], list[str]], keep: Collection[str]
) -> tuple[list[np.ndarray], list[list[int]], list[Note]]:
    """For rows and columns, which are nodes and which effort; and a note on each that is no node.

    Numbers alone never condemn a line: a species may equal the sum of the others by chance.
    """
    efforts: list[list[int]] = [[], []]
    nodes = [np.ones(size, bool) for size in values.shape]
    suspects: list[tuple[int, int]] = []
    notes, namesakes = [], names[0][-1:] == names[1][-1:]
    for axis, what in enumerate(("row", "column")):
        effort = _named(words.EFFORT, names[axis], keep)
        totals = sorted({*_named(words.TOTAL, names[axis], keep)} - {*effort})
        if 2 * len(effort) <= min(len(names[axis]), 100) and names[0] != names[1]:
            nodes[axis][effort], efforts[axis] = False, effort
            others = np.setdiff1d(np.flatnonzero(nodes[axis]), totals).tolist() if effort else []
            for name in (names[axis][k] for k in effort if others and others[0] < k < others[-1]):
                raise Doubt.of_node(name, f"{name!r} is named like effort, but is among the nodes.")
            text = "Left out {side} {name!r} as effort, not a node."
            notes += [caution("effort", text, side=what, name=names[axis][k]) for k in effort]
        last = len(names[axis]) - 1
        if last >= 2 - namesakes and _named(words.PERHAPS_TOTAL, names[axis][last:], keep):
            totals.append(last)
        suspects += [(axis, k) for k in totals]
    shared = namesakes and names[0] != names[1] and names[0][-1] not in keep
    if shared and has_sums_on_both_edges(values):  # totals, in any language
        suspects = sorted({*suspects, *((axis, n - 1) for axis, n in enumerate(values.shape))})
    plain = [side.copy() for side in nodes]
    for axis, k in suspects:
        plain[axis][k] = False
    for axis, k in suspects:
        cells = np.moveaxis(values, axis, 0)[:, plain[1 - axis]]
        cells = np.where(np.isfinite(cells), cells, 0)
        name, what = names[axis][k], ("row", "column")[axis]
        certain = means(words.TOTAL, name)
        follows_total = not certain and (axis, k - 1) in suspects  # a share, or a count of links
        counts = certain or name.lower() == "degree"
        if follows_total or _adds_up(cells[k], cells[plain[axis]], counts=counts):
            nodes[axis][k] = False
            text = "Left out {side} {name!r}, which holds totals."
            notes.append(Note("totals", text, warning=not certain, side=what, name=name))
        elif certain and not (k < len(names[axis]) - 1 and name in names[1 - axis][:-1]):
            raise Doubt.of_node(name, f"The {what} {name!r} is named like a total, but is not one.")
    return nodes, efforts, notes + _heavy_nodes(values, names, nodes, keep)


def _heavy_nodes(
    values: np.ndarray,
    names: tuple[list[str], list[str]],
    nodes: list[np.ndarray],
    keep: Collection[str],
) -> list[Note]:
    """Point out a first or last node that, all along, is as heavy as the others together."""
    notes = []
    for axis, what in enumerate(("row", "column")):
        kept = np.flatnonzero(nodes[axis])
        if not names[axis] or len(kept) < 4 or nodes[1 - axis].sum() < 4:
            continue
        cells = np.moveaxis(values, axis, 0)
        with np.errstate(over="ignore"):
            sums = cells.sum(axis=0, where=nodes[axis][:, None] & np.isfinite(cells))
        for k in kept[[0, -1]]:
            heavy = (cells[k] >= sums / 2) & (cells[k] > 0)
            if heavy[nodes[1 - axis]].all() and (name := names[axis][k]) not in keep:
                text = "Kept {side} {name!r}, which weighs as much as all others throughout. "
                text += "If it is effort or a total, give {how}."
                how = option("exclude", name)
                notes.append(caution("heavy_node", text, side=what, name=name, how=how))
    return notes


def has_sums_on_both_edges(values: np.ndarray) -> bool:
    """Even with no names to go by, that is too much for chance."""
    cells = np.nan_to_num(values, posinf=0)
    body = cells[:-1, :-1]
    if min(body.shape) < 2 or np.count_nonzero(body) < 4:
        return False
    edges = ((cells[-1, :-1], body), (cells[:-1, -1], body.T))
    return all(_adds_up(line, others, counts=False) for line, others in edges)


def _named(pattern: re.Pattern[str], names: list[str], keep: Collection[str]) -> list[int]:
    found = {name for name in set(names) if name not in keep and means(pattern, name)}
    return [k for k, name in enumerate(names) if name in found]


def _adds_up(line: np.ndarray, others: np.ndarray, *, counts: bool) -> bool:
    """Whether the line holds the sums, give or take rounding, or else the numbers of links."""
    rounding = 0 if np.array_equal(others, np.rint(others)) else 0.01
    with np.errstate(over="ignore"):
        if np.allclose(line, others.sum(axis=0), rtol=rounding, atol=0):
            return counts or bool(line.any())
    return counts and np.array_equal(line, np.count_nonzero(others, axis=0))

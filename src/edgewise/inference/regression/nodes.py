"""The regression of nodes: least squares, with errors that allow for their shared links.

Each node is left out in turn, the index is worked out again for all the others, and the line is
fitted again. That counts the noise of a link at both of its ends. So the second-order term of Efron
and Stein (1981), "The jackknife estimate of variance", is estimated by leaving out two groups of
nodes at once, and is taken off.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.inference.regression import visibility
from edgewise.inference.regression.curves import Curves, centred_covariance, some_rows
from edgewise.inference.regression.design import (
    Design,
    as_variable,
    complete,
    finite,
    listed,
    offset_of,
    taken,
)
from edgewise.inference.regression.formula import Formula
from edgewise.inference.regression.influence import without_pairs
from edgewise.inference.regression.results import Regression, from_moves
from edgewise.inference.regression.visibility import SIGHTINGS
from edgewise.intervals.limits import quietly
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.parallel import generator
from edgewise.resampling.leaving_out import evaluate, on_subsets
from edgewise.resampling.statistics import Statistics, Values
from edgewise.resampling.subsets import DEALING_SEED
from edgewise.resampling.units import QUESTIONS, Nodes

_GROUPS, _PARTNERS = 24, 5
"""For the second-order term, each of so many groups is left out with so many others."""
_IN_GROUPS = 0.5
"""The share of that term to take off for sightings. A group moves many nodes at once, and the sum
over pairs counts that again for each two of them."""
_SPARE_NODES = 3


@dataclass(frozen=True, eq=False)
class _Line:
    """Least squares of an index on fixed columns, for any part of the network."""

    formula: Formula
    values: Values
    rows: np.ndarray
    """For each node of the whole network, its row of ``basis``, or -1."""
    basis: np.ndarray
    """Orthonormal columns."""
    offset: np.ndarray

    def __call__(self, net: Network, nodes: np.ndarray) -> np.ndarray:
        """The coefficients of the basis; NaN if the part's nodes do not determine them."""
        index = self.values.near(net, nodes)[self.rows >= 0]
        y = self.formula.response({self.formula.outcome: index}) - self.offset
        kept = np.isfinite(y)
        gram = np.eye(self.basis.shape[1]) - self.basis[~kept].T @ self.basis[~kept]
        return np.linalg.solve(gram + 1e-12 * np.eye(len(gram)), y[kept] @ self.basis[kept])


def regress_nodes(net: Network, formula: Formula, effort: str | None, level: float) -> Regression:
    """The regression whose rows are the nodes of one network."""
    formula.refuse_ends("nodes")
    allows = SIGHTINGS in net.attributes and effort != "observed"
    if effort == "common" and not allows:
        raise InputError(f"For nodes, {option('effort', effort)} needs their {SIGHTINGS}.")
    levelled = visibility.levelled(net, formula.outcome) if allows else None
    units, statistics = Nodes(net), Statistics.of(levelled or formula.outcome, net.kind)
    if why := units.why_no_interval():
        raise InputError(f"A regression of nodes {why}.")
    calls = units.calls + _GROUPS * (1 + _PARTNERS)
    statistics.spend(lambda own: calls * own.seconds(net, near=True), "ask for another index")
    values, notes = Values(statistics, net), list[Note]()
    if np.isnan(values.observed).all():
        raise InputError(f"{formula.outcome} is undefined here: {values.reasons[0]}.")

    def lacking(label: str, nodes: np.ndarray) -> None:
        text = "Left out {count:# node} with no value of {name}: {names}. Their links still count."
        notes.append(
            Note(
                "no_trait",
                text,
                count=int(nodes.sum()),
                name=label,
                names=listed(net.node_names, nodes),
            )
        )

    leaves = {name: _attribute(net, name) for name in formula.leaves}
    side = _one_side(net, leaves, notes)
    kept = complete(leaves | {formula.outcome: values.observed}, side, lacking)
    leaves, count = taken(leaves, kept), int(kept.sum())
    if count <= _SPARE_NODES:
        raise InputError("Too few nodes have a value of everything in the formula.")
    y = finite(formula.response, {formula.outcome: values.observed[kept]}, "node")
    if np.ptp(y) <= 1e-12 * np.abs(y).max():
        raise InputError(f"{formula.response.label} is the same for all nodes.")
    design, x = Design.of(formula, leaves, count, "node")
    size, offset = x.shape[1], np.zeros(count) + offset_of(formula, leaves, "node")
    design.check_columns(x, "node", _SPARE_NODES)
    if allows:
        x = np.hstack([x, visibility.columns(net, kept, design, x, partners=not levelled)])
        notes.append(visibility.note())
    basis, triangle = np.linalg.qr(x)
    line, back = (
        _Line(formula, values, np.where(kept, np.cumsum(kept) - 1, -1), basis, offset),
        np.linalg.inv(triangle),
    )
    back = np.vstack([x.mean(axis=0) @ back, back[:size]])  # the mean, then the coefficients
    estimate, sides = (
        back[1:] @ (basis.T @ (y - offset)),
        _moves(units, line, _strata(net, kept, leaves)),
    )
    moves = back @ np.hstack(sides)
    twice = ((back @ _second_order(units, line)) ** 2).sum(axis=1)
    twice *= _IN_GROUPS if SIGHTINGS in net.attributes else 1
    variance = without_pairs((moves**2).sum(axis=1), twice)[1:]
    alone = np.abs(back[1:] @ basis[(basis**2).sum(axis=1) > 1 - 1e-8].T).sum(
        axis=1
    ) > 1e-8 * np.linalg.norm(back[1:], axis=1)
    variance[alone] = np.nan
    df = np.minimum(_freedom(back[1:] @ basis.T, x.shape[1]), moves.shape[1] - len(sides))
    shown, predictor = some_rows(count), offset + basis @ (basis.T @ (y - offset))
    covariance = centred_covariance(moves[1:], moves[0], variance)
    allowed = ", allowing for how often each node and its partners were seen" * allows
    return from_moves(
        design,
        estimate,
        variance,
        df,
        moves[1:],
        np.where(alone, "no interval: it rests on one node", "jackknife over nodes").tolist(),
        level=level,
        notes=(*notes, Note("question", f"The intervals{QUESTIONS['node']}", unit="node")),
        n_rows=count,
        methods=(
            f"We fitted {formula.text} to {count:,} nodes by least squares{allowed}. Standard "
            "errors come from a jackknife over nodes that worked out the index again each time, "
            "less its second-order term (Efron and Stein 1981), and intervals from Student's t."
        ),
        curves=Curves(
            design, taken(leaves, shown), y[shown], predictor[shown], estimate, covariance, df
        ),
    )


def _attribute(net: Network, name: str) -> np.ndarray:
    sides = {"side": np.repeat(["row", "column"], net.shape)} if net.kind == "bipartite" else {}
    if not (known := {**sides, **net.attributes}):
        raise InputError(
            f"The nodes have no attribute {name!r}. Give a table as {option('nodes')}."
        )
    if known[check_choice("attribute", name, known)].ndim != 1:
        raise InputError(f"The attribute {name!r} has several values for each node.")
    return as_variable(known[name])


def _one_side(net: Network, leaves: dict[str, Any], notes: list[Note]) -> np.ndarray:
    """The nodes to consider: one side of a bipartite network, if the other has no values."""
    every = np.ones(len(net.node_names), bool)
    if net.kind != "bipartite":
        return every
    known, rows = complete(leaves, every, lambda *_: None), np.arange(len(every)) < net.shape[0]
    for side, name in ((rows, "rows"), (~rows, "columns")):
        if known.any() and not known[~side].any():
            notes.append(Note("one_side", "Only the {side} have these attributes.", side=name))
            return side
    if "side" not in leaves:
        text = "Rows and columns were fitted as one sample. To tell them apart, add the term side."
        notes.append(Note("both_sides", text))
    return every


def _strata(net: Network, kept: np.ndarray, leaves: dict[str, Any]) -> np.ndarray:
    """The groups of an attribute that has equally many nodes in each, as a design would give."""
    found = np.zeros(len(kept), int)
    for values in leaves.values():
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        if counts.min() == counts.max() >= 5:
            found[kept] = codes + 1
            break
    return found


def _moves(units: Nodes, line: _Line, strata: np.ndarray) -> list[np.ndarray]:
    """For each side, coefficients by subsets, scaled as in a jackknife."""
    found = []
    for side in units.sides:
        values = on_subsets(units, side, line).values
        groups = np.zeros(len(values), int)
        if side.units == len(values):
            inside = side.groups < len(values)
            groups[side.groups[inside]] = strata[inside]
        for group in np.unique(groups):
            values[groups == group] -= values[groups == group].mean(axis=0)
        found.append(
            values.T * np.sqrt((1 - side.share) / side.share / (len(values) - len({*groups}) + 1))
        )
    return found


@quietly
def _second_order(units: Nodes, line: _Line) -> np.ndarray:
    """Coefficients by pairs of groups: terms whose squares sum to what was counted twice."""
    records = units.records
    count = min(_GROUPS, len(records.ranks))
    groups = generator(DEALING_SEED).permutation(len(records.ranks))[records.ranks] % count
    steps = range(1, min(_PARTNERS, (count - 1) // 2) + 1)
    pairs = [(g, (g + step) % count) for step in (0, *steps) for g in range(count)]
    values = evaluate(lambda x: line(*records.part(records.weights, ~np.isin(groups, x))), pairs)
    first, second = np.transpose(pairs[count:])
    found = values[count:] - values[first] - values[second]
    return (found - found.mean(axis=0)).T * (count - 2) / np.sqrt(2 * len(found))


def _freedom(weights: np.ndarray, columns: int) -> np.ndarray:
    """Satterthwaite degrees of freedom for each coefficient, from its weights on the nodes."""
    squares = weights**2
    return np.maximum(
        squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1) * (1 - columns / weights.shape[1]), 1
    )

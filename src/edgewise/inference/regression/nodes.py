"""The regression of nodes: least squares, with errors that allow for their shared links.

Each node is left out in turn, the index is worked out again for all the others, and the line is
fitted again. That counts the noise of a link at both of its ends. So the second-order term of Efron
and Stein (1981), "The jackknife estimate of variance", is estimated by leaving out two groups of
nodes at once, and is taken off.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.inference.definitions import defined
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
from edgewise.inference.regression.links.influence import without_pairs
from edgewise.inference.regression.results import Regression, from_moves
from edgewise.inference.regression.visibility import (
    LEVELLED,
    SIGHTINGS,
    Levelling,
    association_of,
    check_alike,
)
from edgewise.intervals.limits import quietly
from edgewise.methods import Step, step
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
    """Weighted least squares of an index on fixed columns, for any part of the network."""

    formula: Formula
    index: Callable[[Network, np.ndarray], tuple[np.ndarray, np.ndarray]]
    """From a part to a value and a weight for each of its nodes."""
    rows: np.ndarray
    """For each node of the whole network, its row of ``basis``, or -1."""
    basis: np.ndarray
    """Orthonormal columns."""
    offset: np.ndarray
    first: int
    """So many leading columns are also fitted alone."""

    def outcomes(self, net: Network, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The left side and the weight of each row, which is 0 if it has no value."""
        (index, weights), rows = np.zeros((2, len(self.basis) + 1)), self.rows[nodes]
        index[rows], weights[rows] = self.index(net, nodes)
        y = self.formula.response({self.formula.outcome: index[:-1]})
        return np.where(np.isfinite(y), y, 0), weights[:-1] * np.isfinite(y)

    def __call__(self, net: Network, nodes: np.ndarray) -> np.ndarray:
        """The coefficients of the whole basis, and then those of its first columns."""
        (y, weights), k = self.outcomes(net, nodes), self.first
        gram = self.basis.T * weights @ self.basis + 1e-12 * np.eye(self.basis.shape[1])
        right = weights * (y - self.offset) @ self.basis
        return np.append(np.linalg.solve(gram, right), np.linalg.solve(gram[:k, :k], right[:k]))


def regress_nodes(net: Network, formula: Formula, effort: str | None, level: float) -> Regression:
    """The regression whose rows are the nodes of one network."""
    formula.refuse_ends("nodes")
    units, statistics = Nodes(net), Statistics.of(formula.outcome, net.kind)
    if why := units.why_no_interval():
        raise InputError(f"A regression of nodes {why}.")
    calls = units.calls + _GROUPS * (1 + _PARTNERS)
    statistics.spend(lambda own: calls * own.seconds(net, near=True), "ask for another index")
    values, notes = Values(statistics, net), list[Note]()
    kept, leaves = _rows(values, formula, notes)
    count, every = int(kept.sum()), np.arange(len(kept))
    design, x = Design.of(formula, leaves, count, "node")
    design.check_columns(x, "node", _SPARE_NODES)
    levelling, apart = _levelling(net, design, x, kept, effort, notes)
    # The terms in sightings come last, and the others are fitted without them.
    order, first = np.argsort(apart, kind="stable"), int(np.count_nonzero(~apart))
    basis, triangle = np.linalg.qr(x[:, order])
    inverse, size = np.linalg.inv(triangle), len(order)
    back = np.zeros((size, size + first))
    back[order[:first], size:], back[order[first:], :size] = (
        inverse[:first, :first],
        inverse[first:],
    )
    offset = np.zeros(count) + offset_of(formula, leaves, "node")
    index = levelling or partial(_as_observed, values)
    line = _Line(formula, index, np.where(kept, np.cumsum(kept) - 1, -1), basis, offset, first)

    whole, sides = line(net, every), _moves(units, line, _strata(kept, leaves))
    estimate, moves = back @ whole, np.hstack(sides)
    twice = ((back @ _second_order(units, line)) ** 2).sum(axis=1)
    variance = ((back @ moves) ** 2).sum(axis=1)
    # A term that passes the whole shows an index that jumps when groups go. It is then no guide.
    twice = np.minimum(twice, np.maximum(2 * variance - twice, 0))
    variance = without_pairs(variance, twice * (_IN_GROUPS if SIGHTINGS in net.attributes else 1))
    weights = back @ np.hstack([basis, basis[:, :first]]).T
    lone = np.abs(weights[:, (basis**2).sum(axis=1) > 1 - 1e-8]).sum(axis=1)
    variance[alone := lone > 1e-8 * np.linalg.norm(weights, axis=1)] = np.nan
    df = np.minimum(_freedom(weights), moves.shape[1] - len(sides))
    y, predictor, shown = (
        line.outcomes(net, every)[0],
        offset + basis @ whole[:size],
        some_rows(count),
    )
    covariance = centred_covariance(back @ moves, basis.mean(axis=0) @ moves[:size], variance)
    return from_moves(
        design,
        estimate,
        variance,
        df,
        back @ moves,
        np.where(alone, "no interval: it rests on one node", "jackknife over nodes").tolist(),
        level=level,
        notes=(*notes, Note("question", f"The intervals{QUESTIONS['node']}", unit="node")),
        n_rows=count,
        _steps=(*defined(statistics, net), *_steps(formula, count, levelling is not None)),
        curves=Curves(
            design, taken(leaves, shown), y[shown], predictor[shown], estimate, covariance, df
        ),
    )


def _as_observed(values: Values, net: Network, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found = values.observed if net is values.net else values.near(net, nodes)[nodes]
    return found, np.ones(len(nodes))


def _rows(values: Values, formula: Formula, notes: list[Note]) -> tuple[np.ndarray, dict[str, Any]]:
    """Which nodes have all that the formula names, and their attributes."""
    net, outcome = values.net, formula.outcome
    if np.isnan(values.observed).all():
        raise InputError(f"{outcome} is undefined here: {values.reasons[0]}.")

    def lacking(label: str, nodes: np.ndarray) -> None:
        text = "Left out {count:# node} with no value of {name}: {names}. Their links still count."
        names = listed(net.node_names, nodes)
        notes.append(Note("no_trait", text, count=int(nodes.sum()), name=label, names=names))

    leaves = {name: _attribute(net, name) for name in formula.leaves}
    kept = complete(leaves | {outcome: values.observed}, _one_side(net, leaves, notes), lacking)
    if kept.sum() <= _SPARE_NODES:
        raise InputError("Too few nodes have a value of everything in the formula.")
    y = finite(formula.response, {outcome: values.observed[kept]}, "node")
    if np.ptp(y) <= 1e-12 * np.abs(y).max():
        raise InputError(f"{formula.response.label} is the same for all nodes.")
    return kept, taken(leaves, kept)


def _levelling(
    net: Network,
    design: Design,
    x: np.ndarray,
    kept: np.ndarray,
    effort: str | None,
    notes: list[Note],
) -> tuple[Levelling | None, np.ndarray]:
    """The way to allow for sightings, if any; and which columns are then fitted apart."""
    apart, outcome = np.zeros(x.shape[1], bool), design.formula.outcome
    if effort == "observed" or (effort is None and SIGHTINGS not in net.attributes):
        return None, apart
    association = association_of(net) if SIGHTINGS in net.attributes else None
    if effort == "common" and not (association and outcome in LEVELLED):
        raise InputError(
            f"For nodes, {option('effort', effort)} needs a network from sightings, and one of: "
            f"{', '.join(LEVELLED)}."
        )
    for term, columns in zip(design.formula.terms, design.terms.values(), strict=True):
        apart[columns] = any(SIGHTINGS in factor.variable.names for factor in term)
    if apart[1:].all():
        return None, apart & False
    if not (association and outcome in LEVELLED):
        check_alike(net, kept, x[:, ~apart], outcome)
        return None, apart & False
    kinds = np.full((len(kept), np.count_nonzero(~apart)), np.nan)
    kinds[kept] = np.linalg.qr(x[:, ~apart])[0]
    levelling = Levelling(outcome, association, kinds)
    text = (
        "Sightings were thinned to {share:.0%}, where they no longer go with the terms, so being "
        f"easier to see is no effect. {option('effort', 'observed')} takes them as they are."
    )
    text += " The other terms were fitted without those in sightings." * bool(apart.any())
    notes.append(Note("sightings", text, share=levelling.share_kept(net)))
    return levelling, apart


def _steps(formula: Formula, count: int, levelled: bool) -> list[Step]:
    fitted = "We fitted {formula} to {count:# node} by least squares."
    thinned = "Sightings were first thinned, in expectation, to one mean along the terms."
    errors = (
        "Standard errors come from a jackknife over nodes that worked out the index again each "
        "time, less its second-order term ({EFRON_STEIN}), and intervals from Student's t."
    )
    return [
        step(fitted, formula=formula.text, count=count),
        *[step(thinned)] * levelled,
        step(errors),
    ]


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


def _strata(kept: np.ndarray, leaves: dict[str, Any]) -> np.ndarray:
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


def _freedom(weights: np.ndarray) -> np.ndarray:
    """Satterthwaite degrees of freedom for each coefficient, from its weights on the nodes."""
    squares, (size, count) = weights**2, weights.shape
    return np.maximum(squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1) * (1 - size / count), 1)

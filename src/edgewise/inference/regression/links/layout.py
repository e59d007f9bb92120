"""A network and a formula as the arrays of a regression of links."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.budget import TooCostly, spend
from edgewise.errors import InputError, check_choice
from edgewise.inference.regression.curves import some_rows
from edgewise.inference.regression.design import Design, finite, is_known, listed, offset_of, taken
from edgewise.inference.regression.families import FAMILIES, Family
from edgewise.inference.regression.formula import Formula
from edgewise.inference.regression.links.cells import Cells, Classes, Pairs, Sides
from edgewise.inference.regression.links.pairs import Ends, Sources
from edgewise.models.nulls.fixed_margins import stripped
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.parallel import generator

MOST_BYTES = 3e9
"""The memory that the arrays of all pairs may take."""
FEW_PAIRS = 250_000
"""Up to this many, pairs are fitted one by one even where classes would do."""
_MOST_CLASS_PAIRS = 250_000
_FEWEST_NODES = 3
Unknown = Callable[[], np.ndarray] | None
"""What marks the pairs whose weights are not known, if there are any."""


@dataclass(frozen=True, eq=False)
class Layout:
    """The cells, whose covariates are all columns but the intercept, centred and scaled."""

    design: Design
    cells: Cells
    family: Family
    means: np.ndarray
    spreads: np.ndarray
    shown: Sides
    """The rows and columns of the pairs that a picture shows."""
    leaves: dict[str, Any]
    """The leaves of those pairs."""
    notes: list[Note]


def layout_of(
    net: Network, formula: Formula, pairs: Any, family: str | None, unknown: Unknown
) -> Layout:
    """Pair by pair or, for a large network under the Poisson family, by classes of nodes."""
    if min(net.shape) < _FEWEST_NODES + (net.kind != "bipartite"):
        raise InputError("A regression of links needs at least 3 rows and 3 columns, or 4 nodes.")
    sources, notes = Sources(net, pairs), list[Note]()
    ends = {k: sources.ends(leaf) for k, leaf in formula.leaves.items() if leaf.end}
    bare = [k for k in formula.leaves if k not in ends]
    for name in bare:
        sources.check(name)
    net = stripped(net, binary=formula.outcome == "link")
    if not net.n_links:
        raise InputError("The network has no links between different nodes.")
    usable = _usable_nodes(net, ends, notes)
    size = math.prod(net.shape)
    columns = sum(math.prod(_width(x, ends) for x in term) for term in formula.terms)
    too_large = 8 * size * (4 * columns + 8) > MOST_BYTES
    classes = None
    if too_large or (family == "poisson" and size > FEW_PAIRS):
        plain = (
            not bare and unknown is None and formula.response.is_plain and net.weight_range[0] >= 0
        )
        classes = _classes(net, ends) if plain and family in (None, "poisson") else None
    if too_large and classes is None:
        raise TooCostly(
            f"The {size:,} pairs of this network would take over {MOST_BYTES / 1e9:g} GB. So large "
            f"a network needs {option('family', 'poisson')}, no unknown pairs, and only terms in "
            "categories of the nodes, such as row(type) + same(region). Cut numbers into classes."
        )
    if classes is not None:
        if family is None:
            text = "Took the Poisson family, which alone needs no array of all {pairs:,} pairs."
            notes.append(Note("family", text, pairs=size, family="poisson"))
        return _by_classes(net, formula, ends, usable, classes, notes)
    spend(2e-3 + size * (8e-7 + 1e-7 * columns + 4e-9 * columns**2), "use fewer terms")
    weights = net.to_numpy().astype(float, copy=False)
    known = np.outer(*usable)
    if net.kind != "bipartite":
        np.fill_diagonal(known, False)
    if unknown is not None:
        weights[unknown()] = np.nan
    matrices = {name: sources.matrix(name, weights) for name in bare}
    for name, values in {formula.outcome: weights, **matrices}.items():
        lacking = known & ~is_known(values.ravel()).reshape(net.shape)
        if count := int(np.count_nonzero(lacking)) // (1 + (net.kind == "undirected")):
            text = "Left out {pairs:# pair} with no value of {name}. They are unknown, and not 0."
            notes.append(Note("unknown_pairs", text, pairs=count, name=name))
        known &= ~lacking
    i, j = np.nonzero(known)
    if not len(i):
        raise InputError("No pair has a value of everything in the formula.")
    y = np.zeros(net.shape)
    y[known] = finite(formula.response, {formula.outcome: weights[known]}, "pair")
    leaves = {k: x.at(i, j) for k, x in ends.items()} | {k: x[known] for k, x in matrices.items()}
    rows = some_rows(len(i))
    shown, own = (i[rows], j[rows]), y[known]
    del i, j, weights, matrices
    chosen = _family(family, formula, own, notes)
    notes += _separations(formula, leaves, own, chosen)
    design, arrays = _arrays(formula, leaves, known, None, net.kind)
    cells = Pairs(y, arrays[0], arrays[1], known, net.kind)
    return Layout(design, cells, chosen, *arrays[2:], shown, taken(leaves, rows), notes)


def _width(factor: Any, ends: dict[str, Ends]) -> int:
    """A forecast of the columns of a factor."""
    own = ends.get(factor.variable.label)
    if own and own.end != "same":
        values = own.values[own.end == "column"]
        if values.dtype == object or factor.basis.startswith("C("):
            return len({*values[is_known(values)].tolist()}) - 1
    return 1 if factor.basis == "@" else 3


def _usable_nodes(net: Network, ends: dict[str, Ends], notes: list[Note]) -> Sides:
    """Those that have every trait that is read of their side."""
    usable = np.ones(net.shape[0], bool), np.ones(net.shape[1], bool)
    text = "Left out the pairs of {count:# node} with no value for {term}: {names}."
    for label, own in ends.items():
        lacking = [usable[side] & ~np.asarray(own.known(side)) for side in (0, 1)]
        nodes = np.concatenate(lacking) if net.kind == "bipartite" else lacking[0] | lacking[1]
        if count := int(nodes.sum()):
            notes.append(
                Note("no_trait", text, count=count, term=label, names=listed(net.node_names, nodes))
            )
        for side in (0, 1):
            usable[side][lacking[side]] = False
    if min(x.sum() for x in usable) < _FEWEST_NODES:
        raise InputError("Fewer than 3 nodes on a side have all the traits in the formula.")
    return usable


def _family(asked: str | None, formula: Formula, y: np.ndarray, notes: list[Note]) -> Family:
    if y.min() == y.max():
        raise InputError(
            f"{formula.response.label} is {y[0]:g} for every pair that is known, so there is "
            "nothing to explain. A variable of the pairs needs a value where there is no link too."
        )
    if not 1e-12 < np.abs(y).max() < 1e18:
        raise InputError("The weights are too large or too small to fit. Change their unit.")
    counts = y.min() >= 0 and bool((y == np.rint(y)).all())
    suits = {"logit": counts and y.max() == 1, "negative_binomial": counts, "gaussian": True}
    suits["poisson"] = y.min() >= 0
    needs = {"logit": "0 or 1", "negative_binomial": "counts", "poisson": "at least 0"}
    if asked is not None:
        if not suits[check_choice("family", asked, FAMILIES)]:
            raise InputError(
                f"{option('family', asked)} needs weights that are {needs[asked]}. Leave it out"
                + (", or put link on the left side." if asked == "logit" else ".")
            )
        return FAMILIES[asked]
    name = next(x for x, suited in suits.items() if suited)
    text = "Took the {family} family, as {outcome} holds {held}."
    if (
        name == "gaussian"
        and suits["poisson"]
        and formula.response.is_plain
        and y.max() > 20 * y.mean()
    ):
        text += f" For flows, whose effects multiply, give {option('family', 'poisson')}."
    held = needs.get(name, "real numbers")
    notes.append(Note("family", text, family=name, outcome=formula.response.label, held=held))
    return FAMILIES[name]


def _separations(
    formula: Formula, leaves: dict[str, Any], y: np.ndarray, family: Family
) -> list[Note]:
    """Variables with a level, or a range, in which the outcome never varies."""
    import pandas as pd

    notes, linked = [], y > 0
    unlinked = ~linked | (family.name != "logit")
    for label, factor in formula.factors.items() if family.ratio else ():
        x, where = np.asarray(factor.variable(leaves)), ""
        if x.dtype == object or factor.basis.startswith("C("):
            codes, levels = pd.factorize(x)
            for kept, what in ((linked, "no pair"), (unlinked, "every pair")):
                for level in levels[np.bincount(codes[kept], minlength=len(levels)) == 0][:1]:
                    shown = level if x.dtype == object else f"{level:g}"
                    where = f"{what} is linked where it is {shown}"
        elif x.ndim == 1 and x.min() < x.max():
            some, others = x[linked], x[unlinked]
            if some.min() >= others.max() or some.max() <= others.min():
                where = "it parts the linked pairs from the others"
        if where:
            text = (
                "Separation by {term}: {where}. The data then give the direction of its effect "
                "but no size, so its numbers rest on the prior."
            )
            notes.append(Note("separation", text, term=label, where=where))
    return notes


def _arrays(
    formula: Formula, leaves: dict[str, Any], known: np.ndarray, sizes: np.ndarray | None, kind: str
) -> tuple[Design, tuple[np.ndarray, Any, np.ndarray, np.ndarray]]:
    """The design; and the covariates and offset, shaped as ``known``, the means and spreads."""
    count = int(np.count_nonzero(known))
    design, matrix = Design.of(formula, leaves, count, "pair")
    x, offset = np.zeros((matrix.shape[1] - 1, *known.shape)), offset_of(formula, leaves, "pair")
    means = np.array([np.average(column, weights=sizes) for column in matrix.T[1:]])
    for own, column, mean in zip(x, matrix.T[1:], means, strict=True):
        own[known] = column - mean
    del matrix
    flat = x.reshape(len(x), known.size)
    covariance = (
        flat @ flat.T / count
        if sizes is None
        else np.cov(x[:, known], aweights=sizes, bias=True).reshape(len(x), len(x))
    )
    design.check_rank(covariance, means, "pair")
    spreads = np.sqrt(np.diag(covariance))
    x /= spreads[:, None, None]
    if np.ndim(offset):
        offset, values = np.zeros(known.shape), offset
        offset[known] = values
    for name, own in zip(["The offset", *design.names[1:]], [offset, *x], strict=True):
        if (
            kind == "undirected"
            and np.ndim(own)
            and not ((known == known.T).all() and np.abs(own - own.T).max() < 1e-8)
        ):
            raise InputError(
                f"{name} differs between the two directions of a pair, and an undirected network "
                "has no directions. For a trait of the nodes, write both(), same() or absdiff()."
            )
    return design, (x, offset, means, spreads)


def _classes(net: Network, ends: dict[str, Ends]) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """For each side, a node of each class and each node's class; None if there are too many."""
    import pandas as pd

    found = []
    for side, size in enumerate(net.shape):
        codes = np.zeros(size, int)
        for own in ends.values():
            for values in own.values[side : side + 1] if net.kind == "bipartite" else own.values:
                if values is not None:
                    codes = pd.factorize(codes * (size + 1) + pd.factorize(values)[0] + 1)[0]
        found.append(np.unique(codes, return_index=True, return_inverse=True)[1:])
    return found if len(found[0][0]) * len(found[1][0]) <= _MOST_CLASS_PAIRS else None


def _by_classes(
    net: Network,
    formula: Formula,
    ends: dict[str, Ends],
    usable: Sides,
    classes: list[tuple[np.ndarray, np.ndarray]],
    notes: list[Note],
) -> Layout:
    (rows, row_class), (columns, column_class) = classes
    sizes = np.outer(np.bincount(row_class), np.bincount(column_class)).astype(float)
    if net.kind != "bipartite":
        sizes -= np.diag(np.bincount(row_class))
    known = np.outer(usable[0][rows], usable[1][columns]) & (sizes > 0)
    k, m = np.nonzero(known)
    leaves = {label: x.at(rows[k], columns[m]) for label, x in ends.items()}
    if any(x.variable.state for x in formula.factors.values() if x.variable(leaves) is not None):
        raise InputError("On so large a network, centre or scale inside, as in row(scale(x)).")
    links = net.to_scipy().astype(float).tocoo()
    kept = usable[0][links.row] & usable[1][links.col]
    y = sparse.csr_array((links.data[kept], (links.row[kept], links.col[kept])), net.shape)
    if not y.nnz:
        raise InputError("The nodes that have all the traits have no links between them.")
    design, arrays = _arrays(formula, leaves, known, sizes[known], net.kind)
    p, nodes = len(design.names), sum(net.shape)
    spend(
        2e-8 * y.nnz * (10 + p) + nodes * (2e-5 + 3e-9 * p**3 + 1e-8 * p * p * max(known.shape)),
        "use fewer categories",
    )
    cells = Classes(y, arrays[0], arrays[1], known, net.kind, (row_class, column_class))
    notes += _separations(formula, leaves, cells.totals[0][known], FAMILIES["poisson"])
    i, j = (
        generator(side).choice(np.flatnonzero(x), len(some_rows(10**9)))
        for side, x in enumerate(usable)
    )
    shown = (i, j) if net.kind == "bipartite" else (i[i != j], j[i != j])
    leaves = {label: x.at(*shown) for label, x in ends.items()}
    return Layout(design, cells, FAMILIES["poisson"], *arrays[2:], shown, leaves, notes)


def without_constant_nodes(layout: Layout) -> Layout:
    """Fixed effects are infinite for a node with no link or, under the logit, with all."""
    cells, known = layout.cells, layout.cells.known
    if not isinstance(cells, Pairs) or not layout.family.ratio:
        return layout
    while True:
        linked = (cells.y > 0) & known
        kept = [
            linked.any(axis) & ((known & ~linked).any(axis) | (layout.family.name != "logit"))
            for axis in (1, 0)
        ]
        if ((rest := known & np.outer(*kept)) == known).all():
            break
        known = rest
    if min(x.sum() for x in kept) < _FEWEST_NODES:
        raise InputError(
            f"Too few nodes vary for fixed effects. Leave out {option('node_effects')}."
        )
    if not (lost := int(np.count_nonzero(cells.known & ~known)) // cells.copies):
        return layout
    text = "Left out {pairs:# pair} of nodes whose links do not vary, as fixed effects require."
    rows = known[layout.shown]
    return replace(
        layout,
        cells=replace(cells, known=known),
        shown=(layout.shown[0][rows], layout.shown[1][rows]),
        leaves=taken(layout.leaves, rows),
        notes=[*layout.notes, Note("constant_nodes", text, pairs=lost)],
    )

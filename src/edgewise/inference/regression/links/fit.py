"""The regression of links: two fits, and errors from leaving out nodes."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.inference.regression.curves import Curves, centred_covariance
from edgewise.inference.regression.design import independent
from edgewise.inference.regression.families import Family, NegativeBinomial
from edgewise.inference.regression.formula import Formula
from edgewise.inference.regression.links import draws, mixed
from edgewise.inference.regression.links.cells import Classes, Pairs, Point, Sides, Sums
from edgewise.inference.regression.links.influence import Errors, errors_of
from edgewise.inference.regression.links.layout import (
    Layout,
    Unknown,
    layout_of,
    without_constant_nodes,
)
from edgewise.inference.regression.links.mixed import Diverged, Expansion, Model
from edgewise.inference.regression.results import Regression, from_moves
from edgewise.methods import Step, step
from edgewise.network import Network
from edgewise.notes import Note, coded, option
from edgewise.resampling.units import QUESTIONS

NODE_EFFECTS = {"shrunk": 1.0, "fixed": 0.0, "none": math.inf}
"""Each with its penalty, or the one to start from."""
PRIOR_SPREAD = 2.5
"""Of a slope, for a step of one standard deviation, as in Gelman and others (2008)."""
_ADDITIVE = 1e-7
"""A column that keeps less of its variance than this, after the nodes' effects, is their trait."""
_NEW = 1e-3
"""A mean is added to the second fit if the traits leave this share of its variance."""
_BOUNDLESS = 100.0
"""A standard error above this, for a step of one standard deviation, shows separation."""
_HELD_BACK = 0.5
"""So does a slope that one step without the prior would move this far."""
_MANY_NODES = 200


@dataclass(frozen=True, eq=False)
class Problem:
    """A model, where to start, and which column of the design each coefficient stands for."""

    model: Model
    start: Point
    columns: np.ndarray
    paired: np.ndarray
    """Which columns of the design belong to pairs, and are no traits of nodes."""
    plain: Sums
    """The sums with equal weights, over all columns but the intercept."""
    scale: float
    """What the outcome was divided by."""

    @property
    def count(self) -> float:
        """The known pairs, each undirected one twice."""
        return float(self.plain.node_w[0].sum())


def regress_links(
    net: Network,
    formula: Formula,
    pairs: Any,
    family: str | None,
    node_effects: str,
    level: float,
    unknown: Unknown,
) -> Regression:
    """The regression whose rows are the pairs of one network."""
    layout = layout_of(net, formula, pairs, family, unknown)
    if node_effects != "shrunk":
        for note in coded(layout.notes, "separation"):
            raise _separated(f"by {note.fields['term']}: {note.fields['where']}")
    layout = without_constant_nodes(layout) if node_effects == "fixed" else layout
    problem = _problem(layout, node_effects)
    layout = replace(layout, cells=problem.model.cells)
    size, columns, q = len(layout.design.names), problem.columns, len(problem.model.cells.x)
    near, best = _solved(problem, layout)
    model, aic = near.model, _criterion(near, problem)
    # From the fit's coefficients, in its own order and units, to those of the design.
    back = np.eye(size)
    back[0, 1:], back[1:] = -layout.means / layout.spreads, back[1:] / layout.spreads[:, None]
    back = back[:, columns] * problem.scale
    twice = model.is_shrunk and q > 0
    wanted = np.arange(q * twice, len(columns))
    errors = errors_of(near, best, back, problem.paired & (not twice), wanted)
    estimate, mean_moves = back @ best.slopes, np.append(1, layout.means) @ errors.moves
    notes = [*layout.notes, *_held_back(near, problem, layout)]
    del near  # its arrays are as large as the network
    if twice:
        _refit_pairs(_with_means(problem, model, best), layout, back, estimate, errors)
    absorbed = ~np.isin(range(size), columns)
    estimate[absorbed] = errors.variance[absorbed] = np.nan
    methods = np.where(
        np.isnan(errors.variance), "no interval: it rests on one node", "jackknife over nodes"
    )
    methods = np.where(absorbed, "undefined: the fixed effects absorb it", methods)
    predictor, y = (x * problem.scale for x in _on_shown(layout, best))
    covariance = centred_covariance(
        errors.moves, mean_moves * (node_effects != "fixed"), errors.variance
    )
    curves = Curves(
        layout.design,
        layout.leaves,
        y,
        predictor,
        estimate,
        covariance,
        errors.df,
        model.family,
    )
    count = round(problem.count / model.cells.copies)
    return from_moves(
        layout.design,
        estimate,
        errors.variance,
        errors.df,
        errors.moves,
        methods.tolist(),
        level=level,
        notes=(*notes, *_notes(layout, node_effects, absorbed, count, aic)),
        n_rows=count,
        _steps=_steps(model, formula, count, twice),
        family=model.family.name,
        node_effects=node_effects,
        aic=aic,
        curves=curves,
        _draws=partial(
            draws.sampler,
            draws.Fitted(net, formula, pairs, layout, model, best, columns, problem.scale),
        ),
    )


def _refit_pairs(
    problem: Problem, layout: Layout, back: np.ndarray, estimate: np.ndarray, errors: Errors
) -> None:
    """Put the second fit's slopes of the pairs in place. The intercept keeps the mean predictor."""
    (near, best), q = _solved(problem, layout), len(problem.model.cells.x)
    own = problem.columns[:q]
    rows = np.pad(back[own], ((0, 0), (0, len(best.slopes) - back.shape[1])))
    slopes, found = (
        rows @ best.slopes,
        errors_of(near, best, rows, problem.paired[own], np.arange(q)),
    )
    means = layout.means[own - 1]
    moves = errors.moves[0] + means @ (errors.moves[own] - found.moves)
    estimate[0] += means @ (estimate[own] - slopes)
    errors.variance[0] *= moves @ moves / max(errors.moves[0] @ errors.moves[0], 1e-300)
    estimate[own], errors.moves[0] = slopes, moves
    for whole, part in zip(errors, found, strict=True):
        whole[own] = part


def _problem(layout: Layout, node_effects: str) -> Problem:
    """Tell the pairs' own columns from the nodes' traits, by what the nodes' effects leave."""
    cells, family, (m, n) = layout.cells, layout.family, layout.cells.y.shape
    plain, size = cells.unweighted(), len(cells.x)
    nothing = Point(np.zeros(size), (np.zeros(m), np.zeros(n)))
    count, values = (
        plain.node_w[0].sum(),
        cells.y[cells.known] if isinstance(cells, Pairs) else cells.y.data,
    )
    mean, scale = values.sum() / count, 1.0
    if not family.ratio:
        scale = float(values.std())
        cells = replace(cells, y=cells.y / scale, offset=cells.offset / scale)
    elif family.has_dispersion and not _is_presence(values):
        family = replace(family, dispersion=float(values @ values / values.sum()))
    offsets = cells.offset[cells.known] if np.ndim(cells.offset) else np.zeros(1)
    typical = (
        offsets.max() + np.log(np.exp(offsets - offsets.max()).mean())
        if family.ratio
        else offsets.mean()
    )
    intercept = family.link(mean / scale) - typical
    penalty = NODE_EFFECTS[node_effects] * family.dispersion
    own, others, traits = np.arange(size), np.arange(0), (np.zeros((m, size)), np.zeros((n, size)))
    paired = np.zeros(size + 1, bool)
    if size:
        free = Expansion(Model(cells, Family(), traits, (0.0, 0.0), np.zeros(size)), nothing, plain)
        paired[1:] = np.diag(free.hessian) > _ADDITIVE * count
        if node_effects == "fixed":
            own = np.array(independent(free.hessian, _ADDITIVE * count), int)
        elif node_effects == "shrunk":
            own, others = np.flatnonzero(paired[1:]), np.flatnonzero(~paired[1:])
            traits = free.partialled.fitted
    if node_effects == "fixed":
        if not len(own):
            raise InputError(
                "Fixed effects absorb the traits of single nodes, and this formula has no other "
                f"term. Leave out {option('node_effects')}."
            )
        columns, traits = own + 1, (np.zeros((m, len(own))), np.zeros((n, len(own))))
    else:
        columns = np.concatenate([own + 1, others + 1, [0]])
        rows, beside = (
            np.column_stack([np.zeros((len(x), len(own))), x[:, others], np.full(len(x), 0.5)])
            for x in traits
        )
        traits = rows, beside
    x = cells.x if len(own) == size else cells.x[own]
    slopes, effects = (
        np.where(columns == 0, intercept, 0.0),
        (np.full(m, intercept / 2), np.full(n, intercept / 2)),
    )
    if node_effects == "none":
        x, effects = np.concatenate([x, np.ones((1, *cells.known.shape))]), nothing.effects
    prior = (columns > 0) * (node_effects == "shrunk" and bool(family.ratio)) / PRIOR_SPREAD**2
    model = Model(replace(cells, x=x), family, traits, (penalty, penalty), prior)
    return Problem(
        model, Point(slopes, effects), columns, paired, plain._replace(w=None, r=None), scale
    )


def _is_presence(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _with_means(problem: Problem, model: Model, best: Point) -> Problem:
    """Add each node's mean of each pair covariate as a trait, after Mundlak (1978).

    Otherwise generalists with middling traits would pose as trait matching.
    """
    plain, q, p = problem.plain, len(model.cells.x), len(best.slopes)
    sides = []
    for side, (w, wx) in enumerate(zip(plain.node_w, plain.node_wx, strict=True)):
        means = wx[:, problem.columns[:q] - 1] / np.maximum(w, 1)[:, None]
        apart = [] if model.cells.kind == "undirected" else [np.zeros_like(means)]
        sides.append(np.hstack([model.traits[side], *[means, *apart][:: -1 if side else 1]]))
    rows, columns = (
        np.cov(x.T, aweights=w.clip(0), bias=True) for x, w in zip(sides, plain.node_w, strict=True)
    )
    covariance = rows + columns
    spreads = np.sqrt(np.diag(covariance))
    least = np.where(np.arange(len(spreads)) < p, 1e-12, _NEW * spreads**2 + 1e-10)
    added = [k for k in independent(covariance, least) if k >= p]
    rows, columns = (np.hstack([x[:, :p], x[:, added] / spreads[added]]) for x in sides)
    prior = np.append(model.prior, np.full(len(added), model.prior.max()))
    start = Point(np.pad(best.slopes, (0, len(added))), best.effects)
    return replace(problem, model=replace(model, traits=(rows, columns), prior=prior), start=start)


def _solved(problem: Problem, layout: Layout) -> tuple[Expansion, Point]:
    model, q = problem.model, len(problem.model.cells.x)
    values = model.cells.y.data if isinstance(model.cells, Classes) else model.cells.y
    free = model.family.has_dispersion and not (model.family.ratio and _is_presence(values))
    try:
        near, best = mixed.fit(model, problem.start, problem.count, estimate_dispersion=free)
        doubts = np.abs(np.diag(near.inverse))[:q] * near.model.family.dispersion
        if model.family.ratio and doubts.max(initial=0) > _BOUNDLESS**2:
            raise Diverged(doubts)
    except (Diverged, np.linalg.LinAlgError) as error:
        sizes = np.nan_to_num(np.abs(getattr(error, "slopes", np.ones(1))))[: len(problem.columns)]
        sizes[problem.columns[: len(sizes)] == 0] = 0
        names = [
            layout.design.names[k] for k in problem.columns[: len(sizes)][sizes >= sizes.max() / 10]
        ]
        if model.is_shrunk:
            raise InputError(
                "The fit did not converge. Try fewer terms, or another family."
            ) from None
        raise _separated(f"by {', '.join(names)}: some pairs are predicted without error") from None
    return near, best


def _held_back(near: Expansion, problem: Problem, layout: Layout) -> list[Note]:
    """Several terms may separate the pairs together. Only the prior then stops their slopes."""
    q = len(near.model.cells.x)
    pulled = np.abs(near.inverse @ (near.model.ridge * near.at.slopes))[:q] > _HELD_BACK
    if coded(layout.notes, "separation") or not pulled.any():
        return []
    text = "Separation, or nearly, by {term}: the sizes of these effects rest much on the prior."
    names = (layout.design.names[k] for k in problem.columns[:q][pulled])
    return [Note("separation", text, term=", ".join(names))]


def _separated(how: str) -> InputError:
    return InputError(
        f"Separation {how}, so the coefficient is infinite. Leave that term out, or leave out "
        f"{option('node_effects')}, whose default has a prior that keeps it finite."
    )


def _criterion(near: Expansion, problem: Problem) -> float:
    """Akaike's, on the likelihood with shrunk effects integrated out."""
    model, cells, family = near.model, near.model.cells, near.model.family
    y = cells.y[cells.known] if isinstance(cells, Pairs) else cells.y.data
    if family.name == "poisson":
        if (y != np.rint(y)).any():
            return math.nan
        family = replace(family, dispersion=1.0)
    count: float = len(problem.columns) + (not family.ratio or isinstance(family, NegativeBinomial))
    count += (2 if model.is_shrunk else max(sum(near.freedoms) - cells.copies, 0)) / cells.copies
    constant = family.constant(y) + len(y) * math.log(problem.scale)
    return 2 * count - 2 * mixed.log_likelihood(near, family, constant)


def _on_shown(layout: Layout, best: Point) -> Sides:
    """The predictors and the outcomes of the pairs that a picture shows."""
    cells, (i, j) = layout.cells, layout.shown
    if isinstance(cells, Classes):
        own = cells.table(best)[cells.classes[0][i], cells.classes[1][j]]
        return own + best.effects[0][i] + best.effects[1][j], cells.y[i, j]
    assert isinstance(cells, Pairs)
    return cells.predictor(best)[i, j], cells.y[i, j]


def _notes(
    layout: Layout, node_effects: str, absorbed: np.ndarray, count: int, aic: float
) -> list[Note]:
    family, notes = layout.family, []
    if names := [x for x, gone in zip(layout.design.names[1:], absorbed[1:], strict=True) if gone]:
        text = "The fixed effects absorb {terms}. Shrunk ones, the default, would not."
        notes.append(Note("absorbed", text, terms=", ".join(names)))
    if (
        node_effects == "fixed"
        and family.name == "logit"
        and min(layout.cells.y.shape) < _MANY_NODES
    ):
        text = "With so few nodes, fixed effects bias a logit's slopes away from 0."
        notes.append(Note("fixed_logit", text))
    text = "Fitted to {pairs:# pair}, with {effects} effects of the nodes"
    text += "." if math.isnan(aic) else "; AIC {aic:,.1f}."
    text += f" A ratio is the {family.ratio} for a step of 1." * bool(family.ratio)
    notes.append(
        Note("fitted", text, pairs=count, effects=node_effects.replace("none", "no"), aic=aic)
    )
    return [*notes, Note("question", f"The intervals{QUESTIONS['node']}", unit="node")]


def _steps(model: Model, formula: Formula, count: int, twice: bool) -> tuple[Step, ...]:
    kinds = {"logit": "logistic", "gaussian": "linear", "poisson": "quasi-Poisson"}
    kind = kinds.get(model.family.name, "negative binomial")
    effects = "shrunk (random)" if model.is_shrunk else "no" if model.penalties[0] else "fixed"
    fitted = (
        f"We fitted {{formula}} to {{count:# pair}} of nodes by {kind} regression, with {effects} "
        "effects of the nodes."
    )
    prior = f"Standardised slopes had a normal prior with standard deviation {PRIOR_SPREAD}."
    second = (
        "Coefficients of the pairs' covariates come from a second fit, which added each node's "
        "mean of them ({MUNDLAK})."
    )
    return (
        step(fitted, formula=formula.text, count=count),
        *[step(prior)] * bool(model.prior.any()),
        *[step(second)] * twice,
        step("Standard errors come from a jackknife over nodes, and intervals from Student's t."),
    )

"""A statistic along a range of densities: the area under its curve, and a band for a contrast."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from edgewise.errors import InputError, described
from edgewise.inference.groups.families import scan
from edgewise.inference.groups.linear import GroupModel, Untestable
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.groups.results import Band, GroupComparison
from edgewise.inference.groups.sample import Cohort, some
from edgewise.models.nulls.fixed_margins import stripped
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.resampling.statistics import Statistics, Values

_MISSED = 0.05
"""How far a network's links may be from those asked for, as a share, before a note says so."""


def check_densities(given: Any, sample: Cohort) -> np.ndarray:
    """The densities in rising order."""
    try:
        densities = np.array([] if isinstance(given, str) else list(given), float)
    except (TypeError, ValueError):
        densities = np.empty(0)
    distinct = np.unique(densities)
    if densities.ndim != 1 or len(distinct) < 2 or not 0 < distinct[0] < distinct[-1] <= 1:
        raise InputError(
            "densities must be two or more numbers above 0 and at most 1, such as [0.1, 0.15, "
            f"0.2]; got {described(given)}. For one, read the networks with {option('density')}."
        )
    if all(net.is_binary for net in sample.networks.values()):
        raise InputError(
            "densities keeps the heaviest links, but these networks have no weights. Read them "
            "with their weights; binary=True of compare_groups drops those after each cut."
        )
    return distinct


def trace(
    statistics: Statistics, densities: np.ndarray, net: Network
) -> tuple[list[str], np.ndarray]:
    """The terms and, for each density, their values. The first is the number of links kept."""
    cuts = [Network(stripped(net), density=x) for x in densities.tolist()]
    values = Values(statistics, cuts[-1])
    return ["links kept", *values.terms], np.array([[x.n_links, *values(x)] for x in cuts])


def free_curves(
    terms: list[str], traced: np.ndarray, densities: np.ndarray, sample: Cohort
) -> tuple[list[tuple[str, np.ndarray, np.ndarray]], list[Note]]:
    """The term, curves and areas of each statistic that the cut does not fix; and notes."""
    links, shapes = traced[..., 0], np.array([net.shape for net in sample.networks.values()])
    free, fixed = [], []
    for term, curves in zip(terms, np.moveaxis(traced[..., 1:], 2, 0), strict=True):
        if _is_fixed(curves, links, shapes):
            fixed.append(term)
        else:
            free.append((term, curves, (curves[:, 1:] + curves[:, :-1]) @ np.diff(densities) / 2))
    if not free:
        raise InputError(
            f"The density fixes {some(fixed)}, so there is nothing to compare. Choose another "
            f"statistic, or leave out {option('densities')}."
        )
    template = (
        "The tests are of the area under each curve, from density {least:.4g} to {most:.4g}. Each "
        "band holds at all {count} densities at once."
    )
    notes = [Note("areas", template, least=densities[0], most=densities[-1], count=len(densities))]
    if fixed:
        template = "Left out {terms}, which the density fixes."
        notes.append(Note("fixed_by_density", template, terms=some(fixed)))
    pairs = shapes[:, 0] * (shapes[:, 1] - (sample.kind != "bipartite"))
    wanted = np.outer(pairs / (2 if sample.kind == "undirected" else 1), densities)
    for sign, why in ((-1, "too few links to reach"), (1, "tied weights that take the cut past")):
        missed = sign * (links - wanted) > np.maximum(_MISSED * wanted, 1)
        if out := [sample.names[k] for k in np.flatnonzero(missed.any(axis=1))]:
            template = (
                f"In {{count:# network}} ({{names}}) there are {why} a density asked for, first at "
                "{first:.4g}. Differences there may be ones of density."
            )
            first = densities[missed.any(axis=0)][0]
            notes.append(
                Note("density_missed", template, count=len(out), names=some(out), first=first)
            )
    return free, notes


def _is_fixed(curves: np.ndarray, links: np.ndarray, shapes: np.ndarray) -> bool:
    """Whether it is the same in all networks, or follows their links, which ties make unequal."""
    if np.allclose(curves, curves[0], rtol=1e-9, atol=0):
        return bool(np.isfinite(curves).all())
    _, first, size = np.unique(shapes, axis=0, return_index=True, return_inverse=True)
    per_link = curves[first, -1] / np.maximum(links[first, -1], 1)
    follows = np.allclose(curves, per_link[size.ravel(), None] * links, rtol=1e-9, atol=0)
    return bool(follows and np.ptp(links, axis=1).any())


def with_bands(
    found: GroupComparison,
    curves: np.ndarray,
    densities: np.ndarray,
    sample: Cohort,
    settings: Settings,
) -> GroupComparison:
    """Add the curves to the test of their areas, and a band for each contrast that has a test.

    The band's width comes from the largest t along the curve, in residuals from which the effect
    is taken out: a real effect would tie the densities together, and so narrow it.
    """
    bands = []
    for pair in sample.study.contrasts:
        with suppress(Untestable):
            model = GroupModel(sample.study, np.isfinite(found.values), pair)
            fit = model.fit(curves)
            critical = scan(model, fit.residuals, settings).critical(settings.alpha)
            alone = stdtrit(fit.freedom, 1 - settings.alpha / settings.sides)
            half = np.maximum(critical, alone) * fit.std_error if critical < np.inf else np.inf
            low = fit.estimate - (np.inf if settings.alternative == "less" else half)
            high = fit.estimate + (np.inf if settings.alternative == "greater" else half)
            numbers = fit.estimate, fit.std_error, low, high
            bands.append(Band(found.term, sample.contrast(pair), densities, *numbers))
    return replace(found, densities=densities, curves=curves, bands=tuple(bands))

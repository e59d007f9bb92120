"""The named statistics. To add one, add an entry to `named_statistics`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from edgewise.errors import InputError, check_choice, described
from edgewise.ustats.kernels import Bounds, Kernel, Statistic
from edgewise.ustats.motifs import Motif, catalogue

_SHARE, _UNEVENNESS = (0.0, 1.0), (1.0, math.inf)


def _presence(name: str, p: int, q: int, function: Callable[..., Any]) -> Kernel:
    return Kernel(function, (p, q), name, presence=True)


def _weights(name: str, p: int, q: int, function: Callable[..., Any]) -> Kernel:
    kernel = Kernel(function, (p, q), name)
    kernel.needs_counts = True
    return kernel


_Entries = dict[str, tuple[Statistic, Bounds | None]]
_APART = "the product of links that share no node"


def _bipartite() -> _Entries:
    apart = _weights(_APART, 2, 2, lambda y: y[0, 0] * y[1, 1])
    same_row = _weights("the product within rows", 2, 2, lambda y: y[0, 0] * y[0, 1])
    same_column = _weights("the product within columns", 2, 2, lambda y: y[0, 0] * y[1, 0])
    butterfly = Motif("the number of butterflies", "bipartite", "11/11")
    paths = _presence("the number of three-link paths", 2, 2, lambda y: y[0, 0] * y[0, 1] * y[1, 0])
    return {
        "density": (_presence("density", 1, 1, lambda y: y[0, 0]), None),
        "mean_weight": (Kernel(lambda y: y[0, 0], (1, 1), "the mean weight"), None),
        "row_heterogeneity": (same_row / apart, _UNEVENNESS),
        "column_heterogeneity": (same_column / apart, _UNEVENNESS),
        "butterfly": (butterfly, None),
        "checkerboard": (Motif("the number of checkerboards", "bipartite", "10/01"), None),
        "closure": (butterfly / paths, _SHARE),
    }


def _one_mode(kind: str) -> _Entries:
    density = _presence("density", 2, 2, lambda y: y[0, 1])
    apart = _weights(_APART, 4, 4, lambda y: y[0, 1] * y[2, 3])
    outward = _weights("the product at a node", 3, 3, lambda y: y[0, 1] * y[0, 2])
    paths = _presence("the number of two-link paths", 3, 3, lambda y: y[0, 1] * y[1, 2])
    entries: _Entries = {
        "density": (density, None),
        "mean_weight": (Kernel(lambda y: y[0, 1], (2, 2), "the mean weight"), None),
    }
    if kind == "undirected":
        triangle = Motif("the number of triangles", kind, "011/101/110")
        return entries | {
            "heterogeneity": (outward / apart, _UNEVENNESS),
            "triangle": (triangle, None),
            "transitivity": (triangle / paths, _SHARE),
        }
    mutual = _presence("the number of mutual links", 2, 2, lambda y: y[0, 1] * y[1, 0])
    inward = _weights("the product at a node", 3, 3, lambda y: y[1, 0] * y[2, 0])
    closed = _presence("the number of closed paths", 3, 3, lambda y: y[0, 1] * y[1, 2] * y[0, 2])
    return entries | {
        "reciprocity": (mutual / density, _SHARE),
        "out_heterogeneity": (outward / apart, _UNEVENNESS),
        "in_heterogeneity": (inward / apart, _UNEVENNESS),
        "transitivity": (closed / paths, _SHARE),
    }


@cache
def named_statistics(kind: str) -> dict[str, Statistic]:
    """The statistics of `summary` for this kind of network, by name."""
    entries = _bipartite() if kind == "bipartite" else _one_mode(kind)
    found = {name: x.named(name, bounds=bounds) for name, (x, bounds) in entries.items()}
    for statistic in found.values():
        statistic.is_heterogeneity = statistic.known_range == _UNEVENNESS
    return found


def find(name: str, kind: str) -> Statistic:
    """A named statistic or a motif."""
    named = named_statistics(kind)
    if name in named:
        return named[name]
    motifs = {motif.name: motif for motif in catalogue(kind)}
    if name.startswith(("motif", "graphlet", "triad")):
        return motifs[check_choice(f"{kind} motif", name, motifs)]
    return named[check_choice(f"{kind} statistic", name, named)]


def is_single(statistic: Any) -> bool:
    """Whether the argument is one statistic, rather than a list."""
    return isinstance(statistic, str | Statistic)


def resolve(statistic: Any, kind: str) -> list[Statistic]:
    """The statistics that a name, a statistic, or a list of either stands for."""
    several = isinstance(statistic, Iterable) and not is_single(statistic)
    found = [
        find(x, kind) if isinstance(x, str) else x for x in (statistic if several else [statistic])
    ]
    if not found or not all(isinstance(x, Statistic) for x in found):
        raise InputError(
            "Expected a statistic's name, a kernel, or a list of them; got "
            f"{described(statistic)}. Wrap a function of a submatrix in edgewise.kernel."
        )
    return found

"""Kernels, indices and users' functions, as one array of keyed values for each network."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from edgewise.budget import budget, seconds_left, spend
from edgewise.errors import InputError, check_choice, described
from edgewise.intervals.limits import ANY, quietly
from edgewise.measures.catalogue import CURVES, INDICES, NODE_INDICES, Index
from edgewise.measures.links import Undefined, has_fixed_density, is_complete, is_signed, node_count
from edgewise.models.nulls.fixed_margins import stripped
from edgewise.network import Network
from edgewise.notes import Note, option
from edgewise.ustats.estimates import point_values, request_for
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.named import find, named_statistics

Item = Statistic | Index | Callable[[Network], Any]
_SECONDS_A_PART, _SECONDS_A_LINK = 1e-4, 1e-7
_FROM_NEAR = 0.1
"""The share of its forecast that an index takes when it starts from the whole network's answer."""
_TWINS = ("mean_weight", "weighted_efficiency", "weighted_path_length")
"""On 0 and 1 they repeat another statistic."""


class Outcome(NamedTuple):
    """What one item gave on one network: a number, or an array. ``why`` explains a NaN."""

    values: Any
    why: str
    keys: list[str] | None = None


@dataclass(frozen=True)
class Statistics:
    """What a ``statistic`` argument stands for."""

    items: Sequence[Any]
    names: list[str]
    binary: bool = False
    same_nodes: bool = False
    """Whether a node that a part lacks went unseen there, rather than being left out."""

    @classmethod
    def of(cls, statistic: Any, kind: str, binary: bool = False) -> Statistics:
        """From a name, a kernel or a function, or a list of them."""
        items = [_item(x, kind) for x in (statistic if is_many(statistic) else [statistic])]
        if not items:
            raise InputError("Name at least one statistic, such as 'density'.")
        return cls(items, [_name(item, place) for place, item in enumerate(items, 1)], binary)

    @classmethod
    def usual(
        cls, names: Iterable[str], nets: Sequence[Network], binary: bool = False
    ) -> tuple[Statistics, list[Note]]:
        """A default list, less its twins and what has no meaning here; and a note on the latter."""
        twins = _TWINS if binary or all(net.is_binary for net in nets) else ()
        return cls.of([x for x in names if x not in twins], nets[0].kind, binary).meaningful(nets)

    def meaningful(self, nets: Sequence[Network]) -> tuple[Statistics, list[Note]]:
        """Those that `check` lets through on all these networks, if any; and a note on the rest."""
        kept, notes = self, []
        for net in sorted(nets, key=is_signed, reverse=True):
            places, why = kept._meaningless(net)
            if len(places) == len(kept.items):
                kept.check(net)
            if places:
                terms = kept.only(places).names
                template = "Left out {terms}, since {why}"
                fields = {"terms": ", ".join(terms), "why": why, "left_out": tuple(terms)}
                notes.append(Note("needs_cut", template, warning=False, **fields))
                kept = kept.only([at for at in range(len(kept.items)) if at not in places])
        return kept, notes

    def check(self, net: Network) -> None:
        """Refuse what counts links where every pair has one, or takes signed weights as amounts."""
        places, why = self._meaningless(net)
        if places:
            raise InputError(f"{self.names[places[0]]} has no meaning here, since {why}")

    def fixed_by_cut(self, net: Network) -> list[str]:
        """The names of those that are a density which the user chose, and so have no error."""
        if not has_fixed_density(net):
            return []
        names = ["density", *["mean_weight"] * (self.binary or net.is_binary)]
        same = [find(name, net.kind) for name in names]
        each = zip(self.names, self.items, strict=True)
        return [name for name, x in each if x in same or getattr(x, "as_density", None)]

    def _meaningless(self, net: Network) -> tuple[list[int], str]:
        signed = is_signed(net)
        if not signed and not is_complete(net):
            return [], ""
        places = [
            at
            for at, item in enumerate(self.items)
            if self.binary or _counts_links(item) or (signed and _needs_amounts(item))
        ]
        return places, needs_cut(net)

    def only(self, places: Sequence[int]) -> Statistics:
        """The items at these places."""
        items, names = ([every[at] for at in places] for every in (self.items, self.names))
        return replace(self, items=items, names=names)

    def seconds(self, net: Network, *, near: bool = False) -> float:
        """A forecast of one call on one core. Users' functions give none, and count as 0."""
        found = _SECONDS_A_PART + _SECONDS_A_LINK * net.n_links
        if self.kernels:
            plan = request_for(net, self.kernels, None, self.binary).plan
            found += plan.seconds if plan.is_affordable(math.inf) else math.inf
        indices = (x for x in self.items if isinstance(x, Index))
        return found + sum(
            x.seconds(net) * (_FROM_NEAR if near and x.update else 1) for x in indices
        )

    def spend(self, seconds: Callable[[Statistics], float], mend: str = "") -> None:
        """Take the time for some work on these items, or refuse it and name the dearest."""
        total, dearest = seconds(self), None
        if total > seconds_left():
            dearest = self.names[int(np.argmax([seconds(x) for x in self.each()]))]
        spend(total, mend or "ask for other statistics", dearest)

    def each(self) -> list[Statistics]:
        """The items one by one."""
        return [self.only([at]) for at in range(len(self.items))]

    @cached_property
    def kernels(self) -> list[Statistic]:
        """The items that the engine computes."""
        return [item for item in self.items if isinstance(item, Statistic)]

    def outcomes(self, net: Network) -> list[Outcome]:
        """What each item gives on this network, which is taken as checked."""
        found = iter(point_values(net, self.kernels, self.binary) if self.kernels else ())
        if self.binary and len(self.kernels) < len(self.items):
            net = stripped(net, binary=True)
        return [
            Outcome(next(found), "0/0, or too few nodes")
            if isinstance(item, Statistic)
            else _call(item, net)
            for item in self.items
        ]


class Values:
    """Statistics on one network, term by term. Call it on a part, or a draw, for the same terms.

    An item that gives one number has one term. One that gives an array has a term for each entry.
    """

    def __init__(self, statistics: Statistics, net: Network) -> None:
        statistics.check(net)
        self.statistics, self.net = statistics, net
        self._whole = [
            x._replace(values=np.full(node_count(net), np.nan))
            if getattr(item, "per_node", False) and not np.ndim(x.values)
            else x
            for item, x in zip(statistics.items, statistics.outcomes(net), strict=True)
        ]
        self.is_keyed = any(np.ndim(x.values) for x in self._whole)
        self.observed = np.hstack([np.ravel(x.values) for x in self._whole]).astype(float)
        self.owners = np.repeat(range(len(self._whole)), [np.size(x.values) for x in self._whole])
        """For each term, the place of its item."""

    @cached_property
    def terms(self) -> list[str]:
        """A Series gives its own keys, unless another item has them too."""
        shared = Counter(key for x in self._whole for key in x.keys or ())
        shared.update(self.statistics.names)
        found = []
        for item, name, own in zip(*self._items, strict=True):
            keys = own.keys
            if getattr(item, "per_node", False):
                keys = node_keys(self.net)
            elif keys is None and np.ndim(own.values):
                keys = [",".join(map(str, at)) for at in np.ndindex(own.values.shape)]
            elif keys is None or all(shared[key] == 1 for key in keys):
                found += [name] if keys is None else keys
                continue
            found += [f"{name}[{key}]" for key in keys]
        return found

    @property
    def _items(self) -> tuple[Sequence[Any], list[str], list[Outcome]]:
        return self.statistics.items, self.statistics.names, self._whole

    @property
    def reasons(self) -> list[str]:
        """For each term, why it would be undefined."""
        return [self._whole[at].why for at in self.owners.tolist()]

    @cached_property
    @quietly
    def bounds(self) -> np.ndarray:
        """The least and the greatest that each term can be on networks like this one."""
        own, found = self.statistics, np.empty((2, len(self.owners)))
        ranges = (
            request_for(self.net, own.kernels, None, own.binary).ranges() if own.kernels else {}
        )
        for at, item in enumerate(own.items):
            ends = item.bounds(ranges) if isinstance(item, Statistic) else ANY
            ends = item.bounds(self.net) if isinstance(item, Index) else ends
            found[0, self.owners == at], found[1, self.owners == at] = ends
        return found

    def __call__(self, net: Network, nodes: np.ndarray | None = None) -> np.ndarray:
        """``nodes`` are the places in the whole network of those of ``net``, if it lacks some."""
        return self._aligned(self.statistics.outcomes(net), nodes)

    def near(self, net: Network, nodes: np.ndarray) -> np.ndarray:
        """The same for a part that lacks little, by quick updates where an index has them."""
        items = [
            partial(self._updates[at], nodes) if at in self._updates else item
            for at, item in enumerate(self.statistics.items)
        ]
        own = replace(self.statistics, items=items) if self._updates else self.statistics
        return self._aligned(own.outcomes(net), nodes)

    @cached_property
    def _updates(self) -> dict[int, Any]:
        whole = stripped(self.net, binary=True) if self.statistics.binary else self.net
        each = enumerate(self.statistics.items)
        return {at: x.update(whole) for at, x in each if isinstance(x, Index) and x.update}

    def _aligned(self, outcomes: list[Outcome], nodes: np.ndarray | None) -> np.ndarray:
        found = [self._like(*each, nodes) for each in zip(*self._items, outcomes, strict=True)]
        return np.hstack(found) if self.is_keyed else np.array(found, float)

    def _like(
        self, item: Any, name: str, whole: Outcome, own: Outcome, nodes: np.ndarray | None
    ) -> Any:
        """Entries are matched by key; else by position; else, if there are fewer, by node."""
        if isinstance(own.values, float) and (
            isinstance(whole.values, float) or own.values != own.values
        ):
            return own.values if isinstance(whole.values, float) else whole.values.ravel() * np.nan
        if whole.keys is not None and own.keys is not None and whole.keys != own.keys:
            by_key = dict(zip(own.keys, own.values.tolist(), strict=True))
            return [by_key.get(key, np.nan) for key in whole.keys]
        if np.shape(own.values) == np.shape(whole.values):
            return own.values.ravel()
        m, n = self.net.shape
        first = node_count(self.net) - n
        for start, size in ((0, first + n), (0, m), (first, n)) if nodes is not None else ():
            places = nodes[(start <= nodes) & (nodes < start + size)] - start  # type: ignore[index,operator]
            if (np.shape(whole.values), np.shape(own.values)) == ((size,), places.shape):
                unseen = self.statistics.same_nodes and isinstance(item, Index)
                found = np.full(size, item.unlinked if unseen else np.nan)
                found[places] = own.values
                return found
        raise InputError(
            f"{name} gave an array of shape {np.shape(whole.values)} on the network, and one of "
            f"{np.shape(own.values)} on a resample of it. Return as many numbers each time, one "
            "for each node, or a pandas Series whose index names them."
        )


def node_keys(net: Network) -> list[str]:
    """Each node's name, with its side where a row and a column share one."""
    if net.kind == "bipartite" and not set(net.row_names).isdisjoint(net.column_names):
        return [*(f"row {x}" for x in net.row_names), *(f"column {x}" for x in net.column_names)]
    return list(net.node_names)


def is_many(statistic: Any) -> bool:
    """Whether the argument is a list of statistics, rather than one."""
    return isinstance(statistic, Iterable) and not isinstance(statistic, str)


def is_own(item: Item) -> bool:
    """Whether this is a plain Python function of a network."""
    return not isinstance(item, Statistic | Index)


def needs_cut(net: Network) -> str:
    """Why a signed or complete network has no links to count, and the mend."""
    why = "some weights are negative" if is_signed(net) else "every pair has a weight"
    return (
        f"{why}. To keep the strongest pairs as links, give {option('threshold')} or, say, "
        f"{option('density', 0.1)} when you read the network."
    )


def _counts_links(item: Item) -> bool:
    if isinstance(item, Statistic):
        return any(kernel.presence for kernel in item.kernels)
    return isinstance(item, Index) and (item.counts_links or not item.weighted)


def _needs_amounts(item: Item) -> bool:
    return not item.signed if isinstance(item, Index) else getattr(item, "needs_counts", False)


def _item(given: Any, kind: str) -> Item:
    if isinstance(given, str):
        indices = INDICES[kind] | ({} if kind == "bipartite" else CURVES) | NODE_INDICES
        if not given.startswith(("motif", "graphlet", "triad")):
            check_choice(f"{kind} statistic", given, [*named_statistics(kind), *indices])
        return indices.get(given) or find(given, kind)
    if not callable(given) and not isinstance(given, Statistic | Index):
        raise InputError(
            "A statistic is a name, a kernel or a function of a network, or a list of them; got "
            f"{described(given)}."
        )
    return given


def _name(item: Item, place: int) -> str:
    if isinstance(item, Statistic):
        return item.name
    name = getattr(getattr(item, "function", item), "__name__", "")
    return name if name.isidentifier() else f"function {place}"


def _call(item: Any, net: Network) -> Outcome:
    try:
        if isinstance(item, Index):
            value = item.function(net)
            if not isinstance(value, dict):
                return Outcome(
                    value if item.per_node else float(value), "the node has too few links"
                )
            value = {f"{item.function.__name__}[{key}]": x for key, x in value.items()}
        else:
            with budget(math.inf, apart=True):  # it may run analyses of its own, again and again
                value = item(net)
    except Undefined as error:
        return Outcome(math.nan, error.reason)
    keys = getattr(value, "terms", None)
    numbers = value.intervals.estimate if keys else getattr(value, "estimate", value)
    if isinstance(numbers, Mapping) or (hasattr(numbers, "to_dict") and numbers.ndim == 1):
        labels, numbers = [key for key, _ in numbers.items()], [x for _, x in numbers.items()]
        keys = None if labels == list(range(len(labels))) else list(map(str, labels))
    try:
        array = np.asarray(float(numbers) if isinstance(numbers, int) else numbers)
    except ValueError:
        array = np.empty(0)
    if not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            "A function used as a statistic must return a number, an array of numbers or a pandas "
            f"Series; got {described(value)}."
        )
    if keys and len(set(keys)) < len(keys):
        raise InputError("A function used as a statistic returned two values under one name.")
    values = array.astype(float) if array.ndim else float(array)
    return Outcome(values, "the function gave no finite number", keys)

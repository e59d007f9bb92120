"""What every analysis shares: dicts of networks, ``workers``, ``max_seconds`` and notes."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial, wraps
from itertools import combinations
from types import MappingProxyType
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    cast,
    overload,
)

import numpy as np

from edgewise.budget import MOST_SECONDS, TooCostly, budget, seconds_left, spend
from edgewise.errors import InputError, check_key
from edgewise.methods import Step, step, together
from edgewise.network import Network, as_network, holds_several
from edgewise.notes import Note
from edgewise.parallel import chunked_map, fixed_seed
from edgewise.results import Result, Row
from edgewise.tables.frames import is_frame
from edgewise.text import counted
from edgewise.workers import limited_to

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
R = TypeVar("R", bound=Result)
T = TypeVar("T")
_FEW_LINKS = 500
"""Even the smallest network takes about as long as this many links add."""
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]{0,14})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_NO_VALUE = {"", "na", "n/a", "nan", "<na>"}


@dataclass(frozen=True, repr=False, eq=False)
class ByNetwork(Result, Mapping[str, R], Generic[R]):
    """One analysis of many networks: a mapping from each network's name to its own result."""

    _results: dict[str, R]
    _failures: dict[str, str]
    metadata: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What `read_many` knew of each network, such as its site. `to_frame` has it as columns."""
    _apart: ClassVar[str] = "The analysis was made separately for {count:# network}."

    @property
    def results(self) -> Mapping[str, R]:
        """Each network's own result."""
        return MappingProxyType(self._results)

    @property
    def failures(self) -> Mapping[str, str]:
        """For each network that could not be read or analysed, the reason."""
        return MappingProxyType(self._failures)

    @property
    def notes(self) -> tuple[Note, ...]:
        """The networks' notes. One that several share comes once, with their names."""
        return shared_notes({name: x.remarks() for name, x in self._results.items()})

    def steps(self) -> tuple[Step, ...]:
        own = together({name: x.steps() for name, x in self._results.items()})
        return (step(self._apart, count=len(self)), *own, *self._steps)

    def __getitem__(self, name: str) -> R:
        return self._results[check_key("network", name, self._results)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def rows(self) -> list[Row]:
        return [{"network": k, **row} for k, x in self._results.items() for row in x.rows()]

    def to_frame(self) -> pd.DataFrame:
        """The table as a pandas DataFrame, with each network's metadata beside its results."""
        frame = super().to_frame()
        for name in dict.fromkeys(key for own in self.metadata.values() for key in own):
            if name not in frame and len(frame):
                frame[name] = typed([self.metadata.get(x, {}).get(name) for x in frame["network"]])
        return frame

    def remarks(self) -> tuple[Note, ...]:
        each = self._failures.items()
        return (*self.notes, *(Note("failed", "No result. {why}", why=x).about(k) for k, x in each))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ByPair(ByNetwork[R]):
    """One analysis of each two of several networks. Index it by their two names, or by "a - b"."""

    pairs: Mapping[str, tuple[str, str]]
    """The two networks of each key."""
    _apart = "The analysis was made separately for {count:# pair} of networks."

    def __getitem__(self, name: Any) -> R:
        return super().__getitem__(_pair_key(name) if isinstance(name, tuple) else name)

    def rows(self) -> list[Row]:
        return [
            dict(zip(("network_a", "network_b"), self.pairs[key], strict=True)) | row
            for key, result in self._results.items()
            for row in result.rows()
        ]

    def to_frame(self) -> pd.DataFrame:
        """The table as a pandas DataFrame, with a column for each network of a pair."""
        return Result.to_frame(self)


def typed(values: list[Any]) -> list[Any]:
    """A column of metadata as numbers, with NaN for the gaps, if that is all that it holds.

    Codes with a leading zero, such as 007, stay text.

    >>> typed(["817", "1.5e3", "NA"]), typed(["01", "02"]), typed(["1", "2"])
    ([817, 1500.0, nan], ['01', '02'], [1, 2])
    """
    texts = ["" if x is None else str(x).strip() for x in values]
    known = [x for x in texts if x.lower() not in _NO_VALUE]
    if not known or not all(map(_NUMBER.fullmatch, known)):
        return values
    numbers = {x: int(x) if x.lstrip("+-").isdigit() else float(x) for x in known}
    return [numbers.get(x, math.nan) for x in texts]


def _pair_key(pair: Iterable[Any]) -> str:
    return " - ".join(f"({x})" if " - " in str(x) else str(x) for x in pair)


def shared_notes(notes: Mapping[str, Iterable[Note]]) -> tuple[Note, ...]:
    """The notes of several networks: each once, with its owners' names unless all have it."""
    owners: dict[Note, list[str]] = {}
    for name, own in notes.items():
        for note in dict.fromkeys(own):
            owners.setdefault(note, []).append(name)
    return tuple(
        note if 1 < len(names) == len(notes) else note.about(_listed(names))
        for note, names in owners.items()
    )


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {counted(len(names) - 3, 'other')}" if names[3:] else "")


class Analysis(Protocol[P, R]):
    """A function of one network, or of each in a dict."""

    @overload
    def __call__(self, data: Network, *args: P.args, **options: P.kwargs) -> R: ...
    @overload
    def __call__(self, data: Mapping[Any, Any], *args: Any, **options: Any) -> ByNetwork[R]: ...
    @overload
    def __call__(self, data: object, *args: Any, **options: Any) -> R: ...


def with_workers(function: Callable[P, T]) -> Callable[..., T]:
    """Give ``function`` the option ``workers``: the most cores that it may use."""

    @wraps(function)
    def limited(*args: Any, workers: int | None = None, **options: Any) -> T:
        with limited_to(workers):
            return function(*args, **options)

    return _declare(limited, "workers", "int | None")


def timed(function: Callable[P, T]) -> Callable[P, T]:
    """Give ``function`` the option ``max_seconds``: a budget for the work that it asks for.

    Within another budget, that one alone holds by default.
    """

    @wraps(function)
    def within(*args: Any, **options: Any) -> T:
        usual = MOST_SECONDS if seconds_left() == math.inf else math.inf
        with budget(options.pop("max_seconds", usual)):
            return function(*args, **options)

    return _declare(within, "max_seconds", "float", MOST_SECONDS)


def analysis(function: Callable[Concatenate[Any, P], R]) -> Analysis[P, R]:
    """Make an analysis of a function of one network.

    It takes a dict of networks too, which ``executor`` may then work on, and ``workers``. Its
    result repeats the warnings from reading.
    """
    own = inspect.signature(function).parameters

    def one(args: Any, data: Any, **options: Any) -> R:
        data, notes = with_reading_notes(data, options.get("kind"))
        found = function(data, *args, **options).with_steps(*made_from(data))
        return found.with_notes(notes) if notes else found

    @wraps(function)
    def each(data: Any, *args: Any, executor: Executor | None = None, **options: Any) -> Any:
        if holds_several(data):
            return by_network(data, partial(one, args), executor, **options)
        return one(args, data, **options, **({"executor": executor} if "executor" in own else {}))

    declared = _declare(each, "executor", "Executor | None", returns="ByNetwork")
    return cast("Analysis[P, R]", with_workers(declared))


def of_two(
    function: Callable[Concatenate[Any, Any, P], R],
    finish: Callable[[ByPair[R], Mapping[str, Any]], Any] = lambda found, options: found,
) -> Callable[..., Any]:
    """The same for a function of two networks. A dict gives each pair; ``finish`` sees all."""

    def two(args: Any, pair: Any, **options: Any) -> R:
        (a, first), (b, second) = (with_reading_notes(x, options.get("kind")) for x in pair)
        notes = [x.about("First network") for x in first]
        notes += [x.about("Second network") for x in second]
        made = of_both(made_from(a), made_from(b))
        return function(a, b, *args, **options).with_notes(notes).with_steps(*made)

    @wraps(function)
    def each(a: Any, b: Any = None, *args: Any, **options: Any) -> Any:
        if b is not None and holds_several(a):
            raise InputError("With a dict of networks, give the other arguments by keyword.")
        if b is not None:
            return two(args, (a, b), **options)
        if not holds_several(a) or len(a) < 2:
            raise InputError("Give two networks, or a dict of two or more.")
        pairs = {_pair_key(x): x for x in combinations(a, 2)}
        nets = {key: (a[x], a[y]) for key, (x, y) in pairs.items()}
        found = by_network(nets, partial(two, args), None, **options)
        failures = {**getattr(a, "failures", {}), **found.failures}
        named = {key: (str(x), str(y)) for key, (x, y) in pairs.items()}
        metadata = dict(getattr(a, "metadata", {}))
        return finish(ByPair(dict(found.results), failures, metadata, pairs=named), options)

    return with_workers(_declare(each, "b", "Any", returns="ByPair"))


def made_from(data: Any) -> list[Step]:
    """How a network was built, if that was from surveys, sightings or series."""
    if not isinstance(data, Network):
        return []
    if (source := data.source) is None:
        said = "The links were pooled from {count:# survey}."
        return [step(said, code="data", count=int(data.n_surveys))] * bool(data.n_surveys)
    said = "Links were Pearson's correlations between {nodes:,} series, over {rows:# time}"
    fields: dict[str, Any] = {"rows": source.table.shape[0], "nodes": source.table.shape[1]}
    if not source.is_series:
        said = "Links were the {index} index ({CAIRNS}) of {nodes:# individual} in {rows:# group}"
        fields["index"] = source.index.replace("_", "-")
    if source.surveys is not None:
        said += ", seen in {surveys:# survey}"
        fields["surveys"] = int(source.surveys[-1]) + 1
    said += ", and were then filtered to {links:# link}" * bool(source.steps)
    return [step(said + ".", code="data", links=int(data.n_links), **fields)]


def of_both(first: Iterable[Step], second: Iterable[Step]) -> tuple[Step, ...]:
    """The steps of two networks."""
    return together({"First network": first, "Second network": second})


def with_reading_notes(data: Any, kind: str | None) -> tuple[Any, list[Note]]:
    """The data, and what its results must repeat: all notes, if the user never saw the network."""
    if is_frame(data):
        net = as_network(data, kind)
        return net, list(net.notes)
    return data, [x for x in data.notes if x.warning] if isinstance(data, Network) else []


def _declare(function: Any, name: str, kind: str, default: Any = None, returns: str = "") -> Any:
    """Show a wrapper's keyword, and what else it can return, in its signature."""
    signature = inspect.signature(function)
    parameters = dict(signature.parameters)
    added = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind)
    parameters[name] = parameters.get(name, added).replace(default=default)
    result = (
        f"{signature.return_annotation} | {returns}" if returns else signature.return_annotation
    )
    ordered = sorted(parameters.values(), key=lambda x: x.kind)
    function.__signature__ = signature.replace(parameters=ordered, return_annotation=result)
    return function


def by_network(
    nets: Mapping[Any, Any], analyse: Callable[..., R], executor: Executor | None, **options: Any
) -> ByNetwork[R]:
    """``analyse`` each network, with one seed. One that fails is reported, and loses no other.

    An enclosing budget is shared out by the networks' sizes, and holds for all or none.
    """
    if not nets:
        raise InputError("There are no networks to analyse.")
    if "rng" in options:
        options["rng"] = fixed_seed(options["rng"])
    sizes = np.array([_FEW_LINKS + getattr(x, "n_links", 0) for x in nets.values()])
    pieces = zip(nets.values(), (seconds_left() * sizes / sizes.sum()).tolist(), strict=True)
    job = partial(_attempt, partial(analyse, **options))
    done = chunked_map(job, pieces, executor=executor, python_bound=True, label="Networks")
    spend(sum(seconds for _, seconds in done) * (1 - 1e-9))
    named = {str(name): x for name, (x, _) in zip(nets, done, strict=True)}
    failures = {name: x for name, x in named.items() if isinstance(x, str)}
    results = {name: x for name, x in named.items() if not isinstance(x, str)}
    if not results:
        name, why = next(iter(failures.items()))
        raise InputError(f"No network could be analysed. {name}: {why}")
    failures = {**getattr(nets, "failures", {}), **failures}
    return ByNetwork(results, failures, dict(getattr(nets, "metadata", {})))


def _attempt(analyse: Callable[[Any], R], piece: tuple[Any, float]) -> tuple[R | str, float]:
    data, share = piece
    try:
        with budget(share, apart=True) as own:
            return analyse(data), own.spent
    except InputError as error:
        if isinstance(error, TooCostly) and share < math.inf:
            raise
        return str(error), 0.0

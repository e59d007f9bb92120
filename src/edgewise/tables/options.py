"""The options that say how to make a network of a table, checked once."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

from edgewise.errors import InputError, Way, check_choice, described, named, whole

KINDS = ("bipartite", "undirected", "directed")
_CHOICES = {
    "kind": KINDS,
    "symmetrise": ("mean", "sum", "max"),
    "sightings": ("simple_ratio", "half_weight"),
    "counts": ("bursts", "independent"),
    "missing": ("zero", "drop", "drop+zero"),
    "layout": ("matrix", "edges", "lists"),
    "decimal": (".", ","),
}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """Columns are given by name, or by position counting from 1."""

    kind: str | None = None
    """bipartite, undirected or directed; needed only where the file leaves it open."""
    rows: str | None = None
    """The column that names the rows, or the sources of links; 'genus+species' joins two."""
    columns: str | None = None
    """In a list of links, the column that names the other end."""
    weight: str | None = None
    """The column or edge attribute that holds the weights; 'none' counts the records."""
    survey: str | None = None
    """The column that says on which day or transect each record was made; or 'date+transect'."""
    counts: str | None = None
    """'independent' if each count is an observation of its own; by default they may be 'bursts'."""
    sightings: str | None = None
    """The rows are groups, of the individuals in the columns: 'simple_ratio' or 'half_weight'."""
    series: bool = False
    """The rows are times, and the columns are series: make the network of their correlations."""
    layout: str | None = None
    """'matrix', 'edges' for one link a line, or 'lists' for a node and then its partners."""
    nodes: str | None = None
    """A table with a row for each node, which adds isolated nodes and attributes."""
    exclude: tuple[str, ...] = ()
    """Columns or nodes to leave out."""
    keep: tuple[str, ...] = ()
    """Names that are nodes, although they look like totals, sampling effort or NA."""
    side_names: tuple[str, str] | None = None
    """What to call the rows and the columns, such as plant and pollinator, in plots and reports."""
    symmetrise: str | None = None
    """Make one undirected link of two directions, by their mean, sum or max."""
    transpose: bool = False
    """Swap rows and columns, or reverse every link."""
    binary: bool = False
    """Give every link the weight 1."""
    threshold: float | None = None
    """Keep the links with at least this weight."""
    density: float | None = None
    """Keep the heaviest links, as many as fill this share of all pairs."""
    drop_empty: bool = False
    """Drop the nodes that have no link."""
    missing: str | None = None
    """'zero' reads NA and blanks as no link; 'drop' leaves out nodes that have nothing else."""
    decimal: str | None = None
    """The decimal mark: '.' or ','."""

    @classmethod
    def from_keywords(cls, options: Mapping[str, Any]) -> Self:
        """As the constructor, with a suggestion for a misspelt option."""
        for option in options:
            check_choice("option", option, [field.name for field in fields(cls)])
        return cls(**options)

    def __post_init__(self) -> None:
        own = self.__dict__
        self._as_text("rows", "columns", "weight", "survey", "missing")
        for name in ("exclude", "keep"):
            values = [own[name]] if isinstance(own[name], str | Real) else own[name]
            self._check(name, isinstance(values, Iterable | None), "a name or a list")
            own[name] = () if values is None else tuple(str(whole(item)).strip() for item in values)
        for name in ("transpose", "binary", "drop_empty", "series"):
            flag = isinstance(own[name], Hashable) and own[name] in {True, False, None}
            self._check(name, flag, "True or False")
        if (sides := self.side_names) is not None:
            two = isinstance(sides, tuple | list) and [isinstance(x, str) for x in sides] == [1, 1]
            self._check("side_names", two, "two names, rows first")
            own["side_names"] = tuple(sides)
        if self.missing == "0":
            own["missing"] = "zero"
        if self.weight in ("False", "None"):
            own["weight"] = "none"
        for name, allowed in _CHOICES.items():
            if own[name] is not None:
                check_choice(name, own[name], allowed)
        if self.series:
            self.refuse("does not apply to series", "sightings", "survey", "missing", "weight")
        if self.sightings or self.series:
            self.refuse(
                "does not apply to sightings or series", "symmetrise", "side_names", "counts"
            )
            self._check("kind", self.kind != "directed", "left out for sightings or series")
            own["kind"] = "bipartite"  # that of the table
        if self.symmetrise and self.kind not in (None, "undirected"):
            self.refuse(f"makes an undirected network, not a {self.kind} one", "symmetrise")
        for name in ("threshold", "density"):
            finite = isinstance(own[name], Real) and math.isfinite(own[name])
            self._check(name, finite or own[name] is None, "a finite number")
        if self.threshold is not None and self.density is not None:
            raise InputError(f"Give {named('threshold')} or {named('density')}, not both.")
        share = self.density is None or 0 < self.density <= 1
        self._check("density", share, "a share of all pairs, such as 0.1")

    def given(self) -> Way:
        """The options that differ from their defaults."""
        return {k: x for k, x in vars(self).items() if x is not getattr(type(self), k)}

    def adding(self, way: Way) -> Way:
        """What is new in a way; nothing if it contradicts these options or is none of them."""
        added: Way = {}
        for name, value in way.items():
            if isinstance(own := getattr(self, name, ...), tuple):
                added |= {} if value in own else {name: [*own, value]}
            elif own is None:
                added[name] = value
            elif (own, value) == ("drop", "zero"):
                added[name] = "drop+zero"
            elif own != value:
                return {}
        return added

    @property
    def kind_as_listed(self) -> str | None:
        """The kind to read the links as, before any symmetrising."""
        return "directed" if self.symmetrise else self.kind

    def missing_is(self, what: str) -> bool:
        """Whether ``missing`` says "drop", or "zero"."""
        return what in (self.missing or "")

    def refuse(self, why: str, *names: str) -> None:
        """An option that would have no effect is an error."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"{named(name)} {why}.")

    def _check(self, name: str, valid: bool, wanted: str) -> None:
        if not valid:
            got = described(getattr(self, name))
            raise InputError(f"{named(name)} must be {wanted}; got {got}.")

    def _as_text(self, *names: str) -> None:
        """Positions may come as numbers."""
        for name in names:
            value = self.__dict__[name]
            self._check(name, isinstance(value, str | Real | None), "a name or a position")
            self.__dict__[name] = None if value is None else str(whole(value)).strip()

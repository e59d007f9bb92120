"""The steps that an analysis took, kept as data, and the text for a paper that they make."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from string import Formatter
from typing import Any

from edgewise.notes import Note, Span
from edgewise.text import joined
from edgewise.works import WORKS

_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Step:
    """One thing that a call did. Make it with `step`."""

    template: str
    fields: Mapping[str, Any]
    terms: Sequence[str] | None
    code: str

    @property
    def works(self) -> list[str]:
        """The keys of the works that it cites."""
        return [x for _, x, _, _ in Formatter().parse(self.template) if x in WORKS]

    def among(self, terms: Container[str]) -> Step:
        """As far as it concerns these terms."""
        if self.terms is None:
            return self
        return replace(self, terms=[x for x in self.terms if x in terms])

    def __str__(self) -> str:
        names = list(dict.fromkeys(x.partition("[")[0] for x in self.terms or ()))
        fields: dict[str, Any] = {x: WORKS[x][0] for x in self.works}
        fields["terms"] = _some(names, "statistics")
        return str(Note(self.code, self.template, **fields, **self.fields))


def step(
    template: str, /, terms: Sequence[str] | None = None, code: str = "", **fields: Any
) -> Step:
    """A sentence of the methods, which stands alone. Its template is that of a `Note`.

    A key of `WORKS` cites that work. ``terms`` are the rows that it concerns, if not all. A later
    step with the same ``code`` takes its place. Numbers and users' text belong in ``fields``.

    >>> print(step("The {n:# test} of {terms} were adjusted ({HOLM}).", ["nodf", "h2"], n=2))
    The 2 tests of nodf and h2 were adjusted (Holm 1979).
    """
    return Step(template, fields, terms, code)


def _some(names: Sequence[str], noun: str) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[:3], f"{len(names) - 3:,} other {noun}"]
    return joined(names)


class _Two(Span):
    """A count in the first of two networks, and in the second."""

    def __format__(self, spec: str) -> str:
        return f"{self[0]:{spec}} and {self[1]:{spec}}"


def _alike(steps: Iterable[tuple[str, Step]], counts: bool) -> list[list[tuple[str, Step]]]:
    """Named steps that say the same but for their terms and, unless ``counts``, their counts."""
    found: dict[Any, list[tuple[str, Step]]] = {}
    for name, x in steps:
        if x.terms is None or len(x.terms):
            fields = [str(y) for y in x.fields.values() if counts or type(y) is not int]
            found.setdefault((x.template, *fields), []).append((name, x))
    return list(found.values())


def _as_one(steps: Sequence[Step]) -> Step:
    terms = list(dict.fromkeys(term for x in steps for term in x.terms or ()))
    return replace(steps[0], terms=terms or None)


def together(each: Mapping[str, Iterable[Step]]) -> tuple[Step, ...]:
    """The steps of several networks: each once, with its counts' range, and whose if not all's."""
    found = []
    for alike in _alike(((name, x) for name, own in each.items() for x in own), counts=False):
        owners, one = dict(alike), _as_one([x for _, x in alike])
        fields, template = dict(one.fields), one.template
        for key in (key for key, x in one.fields.items() if type(x) is int):
            if len(set(counts := [x.fields[key] for x in owners.values()])) > 1:
                fields[key] = _Two(*counts) if len(each) == 2 else Span(min(counts), max(counts))
        if len(owners) < len(each):
            key = f"whose_{len(fields)}"
            fields[key], template = _some(list(owners), "networks"), f"{{{key}}}: {template}"
        found.append(replace(one, template=template, fields=fields))
    return tuple(found)


def sentences(steps: Iterable[Step]) -> list[str]:
    """Each once, beginning with how the data were made and what the terms mean."""
    ordered = sorted(steps, key=lambda x: (x.code != "data", x.code != "definition"))
    return [str(_as_one([x for _, x in own])) for own in _alike((("", x) for x in ordered), True)]


def references(steps: Iterable[Step]) -> list[str]:
    """The works that the steps cite, in alphabetical order."""
    return sorted({WORKS[key][1] for x in steps if x.terms is None or x.terms for key in x.works})


def software() -> str:
    """The sentence that gives the version."""
    from edgewise import __version__

    return f"The analysis used edgewise {__version__}."


def written(steps: Sequence[Step]) -> str:
    """A paragraph, and then a line for each reference."""
    text, works = " ".join([*sentences(steps), software()]), references(steps)
    return "\n".join([text, "", "References:", *works]) if works else text

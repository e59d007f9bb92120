"""What a report is made of, before it becomes HTML, and the time that it may spend."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from shlex import quote
from typing import Any, NamedTuple

from edgewise.budget import TooCostly, budget, roughly
from edgewise.errors import InputError
from edgewise.methods import Step, sentences
from edgewise.notes import option, without
from edgewise.report.page.terms import HEADLINES, named_terms, usual_terms
from edgewise.text import joined

Row = dict[str, Any]
MOST_SECONDS = 10.0
"""The whole report may be expected to take this long on one core. Forecasts rest on the network
alone, never on a clock, so a report has the same sections on every machine."""
_SHARE, _LEAST_SHARE = 0.6, 0.03
"""One analysis may take this much of the time that is left, or else this much of the whole."""
_PICTURE_SECONDS, _CELL_SECONDS = 0.15, 1.5e-6
_DRAWS = (999, 199)
_MOST_LEADING = 5


class Heading(str):
    """A column's heading that holds users' text, and so is never taken for one of ours."""


@dataclass(frozen=True)
class Picture:
    """A drawing, its caption, and the command that draws it. Only a ``wide`` one may scroll."""

    subject: Any
    """A result, a network, or a function that draws on a canvas."""
    options: Mapping[str, Any]
    caption: str
    command: str
    wide: bool = False
    alone: bool = False
    """Whether the command can pick one network from a file of several."""


@dataclass(frozen=True)
class Listing:
    """A table and its caption."""

    rows: Sequence[Row]
    caption: str
    meanings: Mapping[str, str] = field(default_factory=dict)
    """Of the terms that mean something else here than in other tables."""


@dataclass
class Section:
    """One analysis: the command that gives it, what it found and shows, and how it was done."""

    title: str
    command: str
    findings: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Listing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    leading: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def lead(self, *findings: str) -> None:
        """Add findings that the page may open with."""
        self.leading += findings
        self.findings += findings

    def show(
        self, result: Any, caption: str, typed: str = "", *, wide: bool = False, **options: Any
    ) -> None:
        """Add a plot that the section's own command draws, given the ``typed`` options."""
        command = " ".join(filter(None, [self.command, typed, "--plot figure.svg"]))
        self.pictures.append(Picture(result, options, caption, command, wide))

    def add(self, result: Any, *unwanted: str) -> None:
        """Add a result's methods, and its notes but for those with these codes."""
        self.steps += result.steps()
        self.notes += _own_notes(result, unwanted)


class Omission(NamedTuple):
    """What a report leaves out, why, and the command that gives it."""

    what: str
    why: str
    command: str


@dataclass
class Report:
    """The settings of a report, and its sections so far."""

    level: float
    rng: int
    executor: Executor | None
    max_seconds: float = MOST_SECONDS
    statistics: list[str] | None = None
    k: Any = None
    effort: str | None = None
    formula: str | None = None
    clusters: Any = None
    metadata_file: str | None = None
    appearance: dict[str, Any] = field(default_factory=dict)
    source: str = "FILE"
    design: str = "--groups COLUMN"
    sides: Sequence[tuple[str, str]] = (("row", "rows"), ("column", "columns"))
    """What to call one node of each side, and several."""
    network: str | None = None
    """Which of the source's networks this is, if it has several."""
    subtitle: str = ""
    cover: list[Picture] = field(default_factory=list)
    """The small pictures of the first screen."""
    sections: list[Section] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)
    spent: float = 0.0

    @property
    def leading(self) -> list[tuple[int, str]]:
        """The findings of the first screen, each with the number of its section."""
        each = enumerate(self.sections, 1)
        return [(k, x) for k, section in each for x in section.leading][:_MOST_LEADING]

    @property
    def methods(self) -> list[tuple[str, list[str]]]:
        """Each section's sentences. What is true of the data, or of a term, is said once."""
        found, said = [], set[str]()
        for section in self.sections:
            found.append((section.title, [x for x in sentences(section.steps) if x not in said]))
            said.update(sentences(x for x in section.steps if x.code in ("data", "definition")))
        return [(title, own) for title, own in found if own]

    def command(self, words: str) -> str:
        """A command's name and options, as they would be typed for these data."""
        name, _, options = words.partition(" ")
        return f"edgewise {name} {self.source} {options}".strip()

    def plot(
        self, subject: Any, caption: str, typed: str, *, wide: bool = False, **options: Any
    ) -> Picture:
        """A picture that ``edgewise plot`` draws. The wide ones are those that show nodes."""
        options |= self.appearance if wide else {}
        italic, colours = options.get("italic"), options.get("colour_by")
        typed += f" --italic {'all' if italic is True else italic}" if italic else ""
        typed += f" --colour-by {quote(colours)}" if isinstance(colours, str) else ""
        typed += f" {option('network', self.network, command=True)}" if self.network else ""
        command = self.command(f"plot --style {typed} -o figure.svg")
        return Picture(subject, options, caption, command, wide, alone=True)

    def leave_out(self, what: str, why: str, command: str) -> None:
        """Say that something is missing."""
        self.skipped.append(Omission(what, why, self.command(command)))

    @contextmanager
    def section(self, title: str, command: str, *, asked: bool = False) -> Iterator[Section]:
        """A section to fill. If its analysis is refused, the reason is kept in its place.

        One that was ``asked`` for may only be refused for want of time.
        """
        section = Section(title, self.command(command))
        try:
            yield section
        except InputError as error:
            if asked and not isinstance(error, TooCostly):
                raise
            self.skipped.append(Omission(title, str(error), section.command))
        else:
            self.sections.append(section)
            cells = sum(len(x.rows) * len(x.rows[0]) for x in section.tables if x.rows)
            self.spent += _PICTURE_SECONDS * len(section.pictures) + _CELL_SECONDS * cells

    def too_long(self, seconds: float = math.inf) -> str:
        """Why there is no time for this."""
        cost = f"roughly {roughly(seconds)} s on one core, " * (seconds < math.inf)
        return (
            f"It would take {cost}too much of the {self.max_seconds:g} s for the whole report "
            f"({option('max_seconds')})."
        )

    def run(self, analyse: Callable[..., Any], *args: Any, part: float = 1, **options: Any) -> Any:
        """Call an analysis, which may refuse, with a ``part`` of the time that it may take."""
        left = max(_SHARE * (self.max_seconds - self.spent), _LEAST_SHARE * self.max_seconds)
        try:
            with budget(part * left, apart=True) as own:
                found = analyse(*args, **options)
        except TooCostly as error:
            whole = error.seconds if error.seconds > part * left else math.inf  # or one network's
            raise TooCostly(self.too_long(whole), error.seconds, error.term) from error
        self.spent += own.spent
        return found

    def with_draws(
        self, test: Callable[..., Any], *args: Any, least: int = 199, **options: Any
    ) -> Any:
        """`run` a test with as many random draws as there is time for."""
        options |= {"rng": self.rng, "executor": self.executor}
        for n in _DRAWS:
            with suppress(TooCostly):
                return self.run(test, *args, n=n, part=1 / 3, **options)
        return self.run(test, *args, n=least, **options)

    def with_most_of(
        self,
        analyse: Callable[..., Any],
        terms: list[str],
        what: str,
        command: str,
        part: float = 1,
    ) -> Any:
        """`run` an analysis of those statistics that there is time for, and list the others."""
        if not terms:
            raise InputError("None was among the statistics asked for.")
        kept, why = list(terms), ""
        while True:
            try:
                found = self.run(analyse, kept, part=part)
                break
            except TooCostly as error:
                if error.term not in kept or len(kept) == 1:
                    raise
                kept, why = [x for x in kept if x != error.term], why or str(error)
        if rest := [x for x in terms if x not in kept]:
            self.leave_out(f"{what} {joined(rest)}", why, f"{command} {choosing(rest)}")
        return found


@dataclass(frozen=True)
class Study:
    """Networks by name, each one's group and cluster, and what those two are called."""

    nets: dict[str, Any]
    metadata: Mapping[str, Mapping[str, Any]]
    groups: dict[str, str] | None
    clusters: dict[str, str] | None
    group_noun: str
    cluster_noun: str

    def labelled(self, rows: Iterable[Row]) -> list[Row]:
        """Rows that name a network, with its group and cluster, or else its metadata, beside it."""
        design = {self.group_noun: self.groups, self.cluster_noun: self.clusters}
        known = {
            name: {
                k: x for k, x in self.metadata.get(name, {}).items() if k != "file" and x != name
            }
            | {noun: labels[name] for noun, labels in design.items() if labels}
            for name in self.nets
        }
        return [
            {"network": row["network"]}
            | {
                Heading(f"{k} (file)" if k in row else k): x
                for k, x in known[row["network"]].items()
            }
            | row
            for row in rows
        ]

    def terms(self, report: Report) -> list[str]:
        """Those asked for; else the main indices, and the statistics of `summary`."""
        nets = self.nets.values()
        kinds, counts = {net.kind for net in nets}, not any(net.is_binary for net in nets)
        if len(kinds) > 1:
            raise InputError(
                f"The networks are of different kinds. If they are of one, give {option('kind')}."
            )
        main = [x for x in HEADLINES[kinds.pop()] if counts or x != "h2"]
        return report.statistics or usual_terms([*main, *named_terms(*nets)], *nets)[0]

    def is_pair(self) -> bool:
        """Whether it is of two networks, with no groups."""
        return self.groups is None and len(self.nets) == 2

    def list_notes(self, section: Section, notes: Mapping[str, Iterable[str]]) -> None:
        """A note that all the networks have comes once, and the others in a table."""
        holders: dict[str, list[str]] = {}
        for name, own in notes.items():
            for note in dict.fromkeys(own):
                holders.setdefault(note, []).append(name)
        common = [note for note, who in holders.items() if len(who) == len(notes)]
        section.notes += [f"Every network: {x}" for x in common]
        others = ((x, who) for x, who in holders.items() if x not in common)
        rows = self.labelled({"network": name, "note": x} for x, who in others for name in who)
        section.tables.append(Listing(rows, "Notes on single networks."))

    def list_each(
        self, section: Section, report: Report, found: Any, table: Listing, *unwanted: str
    ) -> None:
        """The table, notes and failures of one analysis of every network."""
        section.tables.append(replace(table, rows=self.labelled(table.rows)))
        section.steps += found.steps()
        self.list_notes(section, {name: _own_notes(x, unwanted) for name, x in found.items()})
        for name, why in found.failures.items():
            report.skipped.append(Omission(f"{section.title}: {name}", why, section.command))


def _own_notes(result: Any, unwanted: Iterable[str]) -> list[str]:
    """The warnings from reading stand once, in the first section."""
    return [x for x in without(result.remarks(), *unwanted) if not x.warning]


def choosing(terms: Sequence[str]) -> str:
    """The option that asks for these statistics."""
    return option("statistic", ",".join(terms), command=True)

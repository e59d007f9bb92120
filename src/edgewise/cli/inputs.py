"""Read a command's files, and say what they held."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

import edgewise as ew
from edgewise.cli import BAD_INPUT
from edgewise.cli.options import Reading, refuse
from edgewise.errors import InputError, Way, spelt
from edgewise.notes import Note, Span
from edgewise.progress import erased
from edgewise.text import counted, printable

_SUMMED = ("n_links", "total_weight", "n_surveys")


def say(*lines: str) -> None:
    """Write to standard error."""
    for line in lines:
        print(printable(line), file=sys.stderr)


@dataclass
class Inputs:
    """The networks of a command by name, and why any others gave no result."""

    networks: Mapping[str, Any]
    several: bool = False
    """Whether the results name their network, as they do for a folder that holds only one."""
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def first(self) -> Any:
        return next(iter(self.networks.values()))

    @property
    def exit_code(self) -> int:
        return BAD_INPUT if self.failures else 0

    def announce(self, verb: str = "Read") -> None:
        """Each network's kind, size and notes. A note that several have comes once."""
        from edgewise.tables.table import listed

        nets = self.networks
        alike: dict[tuple[str, ...], dict[str, Note]] = {}
        for name, net in nets.items():
            for note in net.notes:
                alike.setdefault(_pattern(note), {}).setdefault(name, note)
        shared = {key: notes for key, notes in alike.items() if _are_shared(notes, len(nets))}
        for name, net in nets.items():
            own = [x for x in net.notes if shared.get(_pattern(x), {}).get(name) != x]
            say(f"{verb} {name}: {net.describe()}.", *_indented(own))
        for owners, group in groupby(sorted(shared.values(), key=len, reverse=True), key=list):
            which = "each" if len(owners) == len(nets) else f"{len(owners):,}"
            some = "" if len(owners) == len(nets) else f" ({listed(owners, 3)})"
            say(f"In {which} of the {counted(len(nets), 'network')}{some}:")
            say(*_indented(_merged(list(notes.values())) for notes in group))
        say(*getattr(nets, "notes", ()))

    def described(self) -> dict[str, Any]:
        """The part of the JSON that says what was read."""
        each = {name: _described(net) for name, net in self.networks.items()}
        if not self.several:
            return {"network": _described(self.first)}

        def common(key: str) -> Any:
            values = {one[key] for one in each.values()}
            return values.pop() if len(values) == 1 else None

        notes = [f"{name}: {note}" for name, one in each.items() for note in one["notes"]]
        together = {
            **{key: common(key) for key in ("kind", "shape")},
            **{key: sum(one[key] for one in each.values()) for key in _SUMMED},
            "notes": [*notes, *getattr(self.networks, "notes", ())],
        }
        networks = [{"name": name, **one} for name, one in each.items()]
        return {"network": together, "networks": networks, "failures": self.failures}


def _pattern(note: Note) -> tuple[str, ...]:
    """The note without its counts."""
    others = (repr(x) for x in note.fields.values() if type(x) is not int)
    return note.code, note.template, *others


def _are_shared(notes: Mapping[str, str], networks: int) -> bool:
    """Two networks keep their own counts; among more, a range says enough."""
    return len(notes) > 2 or (len(notes) == networks > 1 and len(set(notes.values())) == 1)


def _merged(notes: list[Note]) -> Note:
    """One note for all, with the range of each count."""
    first, fields = notes[0], dict(notes[0].fields)
    for key in (key for key, value in first.fields.items() if type(value) is int):
        if len(counts := {note.fields[key] for note in notes}) > 1:
            fields[key] = Span(min(counts), max(counts))
    return Note(first.code, first.template, warning=first.warning, **fields)


def _described(net: Any) -> dict[str, Any]:
    return {key: getattr(net, key) for key in ("kind", "shape", *_SUMMED, "notes")}


def _indented(notes: Iterable[str]) -> list[str]:
    return [f"  {note}" for note in notes]


def _keywords(reading: Reading | None) -> dict[str, Any]:
    return {} if reading is None else asdict(reading)


def _asking(read: Callable[..., Any], paths: Sequence[str], options: Way) -> tuple[Any, Way]:
    """What is read, and with which options. On a terminal, the user may answer by a number."""
    try:
        return read(**options), options
    except InputError as error:
        piped = any(
            x == "-" or (os.path.exists(x) and not (os.path.isfile(x) or os.path.isdir(x)))
            for x in paths
        )
        if piped or not (
            error.choices and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
        ):
            raise
        numbered = {str(k): choice for k, choice in enumerate(error.choices, 1)}
        with erased():
            say(*str(error).split("\n"))
            print("Type a number, or Enter to stop: ", end="", file=sys.stderr, flush=True)
            choice = numbered.get(sys.stdin.readline().strip().rstrip("."))
        if choice is None:
            raise InputError("No reading was chosen.") from None
    say(f"Next time, add: {spelt({k: x for k, x in choice.items() if x != options.get(k)})}")
    return read(**options | choice), options | choice


def is_one_file(path: str) -> bool:
    """Whether this names a file, a pipe or standard input, rather than a folder or a glob."""
    path = os.path.expanduser(path)
    return not os.path.isdir(path) and (os.path.exists(path) or not set(path) & set("*?["))


def read_each(paths: Sequence[str], reading: Reading | None) -> Inputs:
    """One network from each path, all of which must read."""
    networks = {}
    for path in paths:
        if not is_one_file(path):
            raise InputError(f"{path} is a folder or a pattern. This command takes one file.")
        name = "standard input" if path == "-" else path
        net, _ = _asking(partial(ew.read, path), [path], _keywords(reading))
        networks[f"{name} (2)" if name in networks else name] = net
    inputs = Inputs(networks, several=len(paths) > 1)
    inputs.announce()
    return inputs


def read_study(
    paths: Sequence[str],
    reading: Reading | None,
    by: str | None,
    metadata: str | None = None,
    *,
    one_plot: Any = None,
) -> Inputs:
    """Every network that the paths hold. Those that do not read are listed as failures.

    ``one_plot`` is the output options of a command whose plot shows one network.
    """
    one_file = len(paths) == 1 and is_one_file(paths[0])
    read = partial(ew.read_many, paths, metadata=metadata, warn=False)
    nets, options = _asking(read, paths, _keywords(reading) | {"by": by})
    alone = one_file and options["by"] is None
    inputs = Inputs(nets, not alone or len(nets) + len(nets.failures) > 1, dict(nets.failures))
    if inputs.several and one_plot:
        refuse("draws one network only", plot=one_plot.plot)
    inputs.announce()
    return inputs

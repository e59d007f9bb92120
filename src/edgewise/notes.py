"""Notes, which people read as sentences and code as fields; and options, as they are typed."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from string import Formatter
from typing import Any, NamedTuple

from edgewise.text import counted


class Span(NamedTuple):
    """The least and the greatest of a count, in a note that several networks share."""

    least: int
    most: int

    def __format__(self, spec: str) -> str:
        return f"{self.least:{spec}} to {self.most:{spec}}"


class _Sentences(Formatter):
    """As `str.format`, and ``{n:# row}`` gives "1 row" or "3 rows"."""

    def format_field(self, value: Any, spec: str) -> str:
        if not spec.startswith("# "):
            return format(value, spec)
        return f"{value:,} {spec[2:]}s" if isinstance(value, Span) else counted(value, spec[2:])


class Note(str):
    """A sentence under a table, or about how a network was read.

    Attributes
    ----------
    code
        What kind of note it is, such as "common_effort". Unlike the wording, it is stable.
    fields
        The numbers and names in the sentence.
    warning
        Whether it casts doubt on how a network was read. Every result then repeats it.

    Examples
    --------
    >>> note = Note("loops", "Left out {loops:# loop}.", loops=2)
    >>> note, note.code, note.fields["loops"]
    ('Left out 2 loops.', 'loops', 2)
    """

    code: str
    template: str
    fields: Mapping[str, Any]
    warning: bool

    def __new__(cls, code: str, template: str, /, *, warning: bool = False, **fields: Any) -> Note:
        """With no fields the template is taken as it stands. Users' text belongs in a field."""
        text = _Sentences().vformat(template, (), fields) if fields else template
        note = super().__new__(cls, text)
        note.code, note.template, note.fields, note.warning = code, template, fields, warning
        return note

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Note, warning=self.warning, **self.fields), (self.code, self.template)

    def about(self, subject: str) -> Note:
        """The same note, headed by the network or networks that it is about."""
        escaped = self.replace("{", "{{").replace("}", "}}")
        key = "subject" + "_" * sum(x.startswith("subject") for x in self.fields)
        template = f"{{{key}}}: {self.template if self.fields else escaped}"
        return Note(self.code, template, warning=self.warning, **self.fields, **{key: subject})


def coded(notes: Iterable[Note], *codes: str) -> list[Note]:
    """The notes of these kinds."""
    return [note for note in notes if note.code in codes]


def without(notes: Iterable[Note], *codes: str) -> list[Note]:
    """The notes of all other kinds."""
    return [note for note in notes if note.code not in codes]


_typing_commands = False


def on_command_line() -> bool:
    """Whether the user reached edgewise through a command, rather than from Python."""
    return _typing_commands


@contextmanager
def command_line(active: bool = True) -> Iterator[None]:
    """Inside the block, messages spell options for the command line."""
    global _typing_commands
    before, _typing_commands = _typing_commands, active
    try:
        yield
    finally:
        _typing_commands = before


def option(name: str, value: Any = ..., *, flag: str = "", command: bool | None = None) -> str:
    """An option as its user would type it, with its value if one is given.

    ``flag`` is its name on the command line, where that differs. Call this when a message is made,
    not when a module is imported.

    >>> option("effort", "observed"), option("drop_empty", True), option("survey")
    ("effort='observed'", 'drop_empty=True', 'survey=')
    >>> with command_line():
    ...     option("effort", "observed"), option("slope", False), option("keep", ["a b", "-"])
    ('--effort observed', '--no-slope', "--keep 'a b' --keep=-")
    """
    if not (_typing_commands if command is None else command):
        return f"{name}={'' if value is ... else repr(value)}"
    flag = flag or name.replace("_", "-")
    if value is ... or isinstance(value, bool):
        return f"--{'no-' * (value is False)}{flag}"
    words = map(str, value if isinstance(value, list | tuple) else [value])
    return " ".join(f"--{flag}{'=' if x.startswith('-') else ' '}{shlex.quote(x)}" for x in words)

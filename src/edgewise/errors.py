"""The one error that bad input raises, and the checks that many functions share."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import partial
from numbers import Integral, Number, Real
from typing import Any

from edgewise.notes import Note, on_command_line, option

ALTERNATIVES = ("two-sided", "greater", "less")
MOST_DRAWS = 10**7

caution = partial(Note, warning=True)
"""A note on a guess, or on data left out or merged unasked: short of an error, but a warning."""


Way = dict[str, Any]
"""Reading options, by name."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the mend.

    Attributes
    ----------
    choices
        Where the input can be read in several ways, those that the message lists: the likeliest
        first, each a dict of all the options to give. Otherwise it is empty.
    """

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.choices: list[Way] = []

    def about(self, subject: str) -> InputError:
        """The same error, headed by the file or network that it is about."""
        error = InputError(f"{subject}: {self}")
        error.choices = self.choices
        return error


class Doubt(InputError):
    """A rule of reading cannot decide. `questions` makes the question of it.

    Parameters
    ----------
    cause
        What is open, as a sentence.
    ways
        The options that would settle it, the likeliest first.
    ask
        Whether to ask even if only one way works, since that way is the user's to choose.
    step
        How much less likely each way is than the one before; near 0 if they are all alike.
    hint
        A mend that is no option, such as correcting a cell.
    """

    def __init__(
        self, cause: str, *ways: Way, ask: bool = False, step: float = 1, hint: str = ""
    ) -> None:
        super().__init__(cause)
        self.ways, self.ask, self.step, self.hint = ways, ask, step, hint

    @classmethod
    def of_kind(cls, cause: str, *kinds: str, ask: bool = False) -> Doubt:
        """Between these kinds of network."""
        return cls(cause, *({"kind": kind} for kind in kinds), ask=ask, step=0.8)

    @classmethod
    def of_node(cls, name: str, cause: str, *more: Way) -> Doubt:
        """Between leaving out a name and keeping it as a node."""
        return cls(cause, {"exclude": name}, {"keep": name}, *more, ask=True)

    @classmethod
    def of_header(cls, cause: str) -> Doubt:
        """Between a header and a first line of data."""
        return cls(cause, {"header": True}, {"header": False}, ask=True)


class MissingKeyError(InputError, KeyError):
    """A table has no such entry."""

    __str__ = InputError.__str__


def spelt(options: Mapping[str, Any]) -> str:
    """Several options, ready to paste into a call or a command."""
    lone = {k: x[0] for k, x in options.items() if isinstance(x, list) and len(x) == 1}
    return (" " if on_command_line() else ", ").join(
        option(*x) for x in {**options, **lone}.items()
    )


def named(name: str) -> str:
    """An option as the subject of a sentence."""
    return option(name).removesuffix("=")


def described(value: object) -> str:
    """A wrong value for a message: itself if it is short and plain, else the name of its type."""
    plain = value is None or isinstance(value, str | Number | tuple)
    if plain and len(text := repr(value)) <= 60 and "\n" not in text:
        return text
    name = type(value).__name__
    return f"{'an' if name[0].lower() in 'aeiou' or name == 'ndarray' else 'a'} {name}"


def check_key(what: str, key: object, keys: Collection[str]) -> str:
    """`check_choice` for looking something up in a container."""
    try:
        return check_choice(what, key, keys)
    except InputError as error:
        raise MissingKeyError(str(error)) from None


def check_choice(what: str, value: object, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of ``choices``; else suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return value
    shown = repr(value) if isinstance(value, str) else f"({described(value)})"
    near = get_close_matches(shown.strip("'").lower(), list(choices), n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise InputError(f"Unknown {what} {shown}.{hint} Choose from: {', '.join(choices)}.")


def check_level(level: float) -> float:
    """Return a confidence level that lies strictly between 0 and 1."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(
            f"{named('level')} must lie between 0 and 1, such as 0.95; got {described(level)}."
        )
    return float(level)


def check_seconds(max_seconds: float) -> float:
    """Return a limit on time that is above 0."""
    if not isinstance(max_seconds, Real) or not max_seconds > 0:
        raise InputError(
            f"{named('max_seconds')} must be a number above 0; got {described(max_seconds)}."
        )
    return float(max_seconds)


def whole(value: Any) -> Any:
    """99.0 as 99, since R passes every number as a float; anything else as it is."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_count(what: str, value: object, least: int = 1) -> int:
    """Return ``value`` as an int if it is a whole number of at least ``least``."""
    value = whole(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(
            f"{what} must be a whole number of at least {least}; got {described(value)}."
        )
    return int(value)


def check_draws(count: object, least: int = 1) -> int:
    """Return ``n``, a number of draws, permutations or replications, if it is within the limit."""
    if (n := check_count("n", count, least)) > MOST_DRAWS:
        raise InputError(f"{named('n')} may be at most {MOST_DRAWS:,}; got {n:,}.")
    return n

"""Where a table can be read in several ways, try them all and ask once.

A rule that cannot decide raises a `Doubt` with the options that would settle its own point.
`settle` follows these, and the doubts that they lead to, until it has whole answers.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from heapq import heappop, heappush
from typing import Any, NamedTuple, TypeVar

from scipy import sparse

from edgewise.convert import Parts
from edgewise.errors import Doubt, InputError, caution, spelt
from edgewise.tables.groups import Group
from edgewise.tables.options import TableOptions
from edgewise.text import counted

Options = TypeVar("Options", bound=TableOptions)
_MOST_ANSWERS, _MOST_TRIALS = 5, 60


class _Trial(NamedTuple):
    cost: float
    ranks: tuple[int, ...]
    """Which way it takes at each doubt."""
    added: dict[str, Any]
    assumes: bool
    """Whether only the user may choose it."""


def settle(
    attempt: Callable[[Options], list[Group]], options: Options, describe: Callable[[Parts], str]
) -> list[Group]:
    """The groups that ``attempt`` reads. Those that stay in doubt hold the question as their error.

    A lone answer is taken unless a likelier one failed: a typing error must not choose the reading.
    """
    groups = _outcome(attempt, options)
    doubts = [(group, group.parts) for group in groups if isinstance(group.parts, Doubt)]
    if not doubts:
        return groups
    answers: list[tuple[_Trial, list[Group], list[Parts]]] = []
    first, failure = doubts[0][1], ""
    for trial, found in _trials(attempt, options, first):
        read = [group.parts for group in found if isinstance(group.parts, Parts)]
        if not (read or answers or failure):
            failure = f"With {spelt(trial.added)} it cannot be read: {found[0].parts}"
        elif read and not any(_are_same(read, other) for *_, other in answers):
            answers.append((trial, found, read))
        if len(answers) == _MOST_ANSWERS:
            break
    if len(answers) == 1 and not (failure or answers[0][0].assumes):
        ((trial, found, read),), text = (
            answers,
            "{cause} Read it with {how}, as no other way works.",
        )
        for parts in read:
            parts.notes.append(
                caution("only_reading", text, cause=str(first), how=spelt(trial.added))
            )
        return found
    typed = [spelt(trial.added) for trial, *_ in answers]
    lines = [
        f"{k}. {how:{max(map(len, typed))}}   "
        + f"{counted(len(read), 'network')}, the first " * (len(read) > 1)
        + describe(read[0])
        for k, (how, (*_, read)) in enumerate(zip(typed, answers, strict=True), 1)
    ]
    split = [x for x in first.ways if "by" in x and first.ways[0].items() <= x.items()]
    split = [] if hasattr(options, "by") else split
    more = [failure, *(f"For several networks, give {spelt(x)} to read_many." for x in split[:1])]
    give = "" if not answers else " Give this:" if len(answers) == 1 else " Give one of these:"
    for group, doubt in doubts:
        group.parts = InputError(
            "\n".join(filter(None, [f"{doubt}{give}", *lines, doubt.hint, *more]))
        )
        group.parts.choices = [options.given() | trial.added for trial, *_ in answers]
    return groups


def _outcome(attempt: Callable[[Options], list[Group]], options: Options) -> list[Group]:
    try:
        return attempt(options)
    except InputError as error:
        return [Group(error)]


def _trials(
    attempt: Callable[[Options], list[Group]], options: Options, doubt: Doubt
) -> Iterator[tuple[_Trial, list[Group]]]:
    """The readings that leave no doubt, whether they work or fail; the likeliest first."""
    queue: list[_Trial] = []

    def branch(trial: _Trial, doubt: Doubt) -> None:
        so_far = replace(options, **trial.added)
        for rank, added in enumerate(filter(None, map(so_far.adding, doubt.ways))):
            cost, assumes = trial.cost + rank * doubt.step, trial.assumes or doubt.ask
            heappush(queue, _Trial(cost, (*trial.ranks, rank), trial.added | added, assumes))

    branch(_Trial(0, (), {}, False), doubt)
    for _ in range(_MOST_TRIALS):
        if not queue:
            return
        trial = heappop(queue)
        found = _outcome(attempt, replace(options, **trial.added))
        if doubts := [group.parts for group in found if isinstance(group.parts, Doubt)]:
            branch(trial, doubts[0])
        else:
            yield trial, found


def _are_same(first: list[Parts], second: list[Parts]) -> bool:
    return len(first) == len(second) and all(
        (a.kind, a.matrix.shape) == (b.kind, b.matrix.shape)
        and not (sparse.csr_array(a.matrix) != sparse.csr_array(b.matrix)).nnz
        and (a.names(0), a.names(1)) == (b.names(0), b.names(1))
        for a, b in zip(first, second, strict=True)
    )

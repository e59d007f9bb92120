"""Which columns of a list of links hold the two ends."""

from collections.abc import Sequence
from itertools import combinations, product, starmap

import numpy as np

from edgewise.errors import Doubt, InputError, Way, named, spelt
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import NO_NAME
from edgewise.tables.options import TableOptions
from edgewise.tables.records.weight import is_clock
from edgewise.tables.surveys import holds_dates
from edgewise.tables.table import Table

_WIDEST = 80
"""The most columns among which pairs are compared."""


def choose_ends(table: Table, free: list[int], options: TableOptions) -> list[list[int]]:
    """The columns of each end; more than one where names are joined."""
    given = [table.find(options.rows), table.find(options.columns)]
    if given[0] and given[0] == given[1]:
        raise InputError(f"{named('rows')} and {named('columns')} name the same column.")
    taken = given[0] + given[1] + table.find(None if options.weight == "none" else options.weight)
    free, needed = [k for k in free if k not in taken], given.count([])
    found = _plain_ends(table, free, needed) if needed else []
    if len(found) < needed:
        ways = end_ways(table, free, given)
        if needed < 2 or not ways or not _are_key(table, free[:2], ways):
            cause = f"Two of the columns {table.titles(free):60} must hold the two ends of a link."
            raise Doubt(cause, *ways, {"layout": "lists"}, ask=True)
        found = free[:2]
    ends = [columns or [found.pop(0)] for columns in given]
    if (finer := _finer(table, ends, free)) != ends:
        cause = f"Different nodes may share a name in {table.titles(x[0] for x in ends)}."
        if needed == 2:
            raise Doubt(cause, _way(table, finer), _way(table, ends))
        how = spelt(_way(table, finer))
        table.warn("names_merged", "{cause} {how} would keep them apart.", cause=cause, how=how)
    return ends


def named_ends(table: Table, free: list[int]) -> list[int]:
    """The two columns whose headings name the ends, source first; else none."""
    ends = [k for k in free if words.names_an_end(table.heading(k))]
    for pattern in (words.END, words.BARE_END):  # origin rather than origin_name
        ends = plain if len(plain := [k for k in ends if table.means(pattern, k)]) == 2 else ends
    if len(ends) == 2:
        first, second = map(table.heading, ends)
        series = sum(x[:-1] == first[:-1] for x in table.header or ()) > 2  # sp1, sp2, sp3
        sure = any(table.means(words.END, k) for k in ends) or words.name_two_sides(first, second)
        return _source_first(table, ends) if sure and not series else []
    text = _candidates(table, table.text_among(free[:_WIDEST])) if len(ends) < 2 else []
    marked = [x for x in combinations(text, 2) if words.from_and_to(*map(table.heading, x))]
    return _source_first(table, marked[0]) if len(marked) == 1 else []


def _source_first(table: Table, pair: Sequence[int]) -> list[int]:
    return sorted(pair, key=lambda k: words.mentions(words.TARGET, table.heading(k)))


def _plain_ends(table: Table, free: list[int], needed: int) -> list[int]:
    """By their headings; else the only columns of names; else the first, with no clock before."""
    if table.declared.positional:
        return free[:needed]
    if table.header:
        free = [k for k in free if table.heading(k) or table.columns[k].is_text] or free
    own = [k for k in free if words.names_an_end(table.heading(k))]
    if len(own := own if needed == 1 else named_ends(table, free)) == needed:
        return own
    text = table.text_among(rest := _candidates(table, free))
    if len(rest) == needed:
        return rest
    if len(text) == needed and (table.header or text[0] in rest[:2]):
        return text
    plain = needed < len(rest) <= 4 and set(text) <= set(rest[:needed])
    return rest[:needed] if plain and not is_clock(*(table.columns[k] for k in rest[:2])) else []


def _candidates(table: Table, free: list[int]) -> list[int]:
    """All but the times and the counts."""
    rest = [k for k in free if not (table.means(words.TIME, k) or holds_dates(table.columns[k]))]
    return [k for k in rest if table.columns[k].is_text or not table.means(words.WEIGHT, k)]


def _are_key(table: Table, first: list[int], ways: list[Way]) -> bool:
    """Whether the likeliest ends lead the table, and only together tell its lines apart."""
    leading = ways[:1] == [_way(table, [[k] for k in first])] and table.text_among(first) == first
    return leading and table.is_key(first) and not any(table.is_key([k]) for k in first)


def end_ways(table: Table, free: list[int], given: list[list[int]] | None = None) -> list[Way]:
    """The pairs of columns that may be the ends, the likeliest first, judged on a sample."""
    given = given or [[], []]
    fixed, sample = [x[0] for x in given if x], table.sample()
    own = _candidates(table, free[:_WIDEST])
    own = [k for k in own if sample.columns[k].is_text or sample.columns[k].may_be_ids]
    merit = {k: _merit(sample, k) - 0.1 * place for place, k in enumerate(own + fixed)}
    best = sorted(sorted(own, key=lambda k: -merit[k])[:16] + fixed)
    pairs = [pair for pair in combinations(best, 2) if set(fixed) <= set(pair)]
    score = {(a, b): merit[a] + merit[b] + _affinity(sample, a, b) for a, b in pairs}
    ways = []
    for pair in sorted(pairs, key=lambda pair: -score[pair])[:4]:
        if score[pair] > max(score.values()) - 3:
            others = (k for k in _source_first(table, pair) if k not in fixed)
            ends = [columns or [next(others)] for columns in given]
            ways += [_way(table, _finer(table, ends, free)), _way(table, ends)]
    return [way for k, way in enumerate(ways) if way not in ways[:k]]


def _merit(table: Table, k: int) -> float:
    """Nodes have words for names, and are many, but come again. The heading may speak of them."""
    column, count, heading = table.columns[k], table.count([k]), table.heading(k)
    headed = words.names_an_end(heading) + words.mentions(words.NODES, heading)
    odd = table.means(words.DESCRIPTOR, k) + (count > 0.8 * len(table) > 8) + 2 * (count == 1)
    return column.is_text + headed + np.log10(count) - 2 * odd - 4 * column.holds(NO_NAME).mean()


def _affinity(table: Table, a: int, b: int) -> float:
    """Ends are alike, share names and stand together, and neither only describes the other."""
    first, second = table.heading(a), table.heading(b)
    odd = "".join(words.difference(first, second))
    sides = any(starmap(words.name_two_sides, product(*map(words.words_in, (first, second)))))
    headed = bool(odd) + 2 * (
        sides or odd in ("12", "ab", "ij") or words.from_and_to(first, second)
    )
    describes = table.count([a, b]) == max(table.count([a]), table.count([b])) < len(table)
    return headed + 3 * table.overlap(a, b) + 0.5 * (b == a + 1) - 3 * describes


def _finer(table: Table, ends: list[list[int]], free: list[int]) -> list[list[int]]:
    """The ends, or what tells their namesakes apart: a genus before them, or codes beside them."""
    finer, coded = list(ends), {}
    for side, (end, *joined) in enumerate(ends):
        for k in (k for k in (end + 1, end - 1) if k in free and [k] not in ends and not joined):
            code = table.means(words.CODE, k) if table.header else k < end
            if k < end and table.means(words.GENUS, k) and not table.determines(end, k):
                finer[side] = [k, end]
            elif code and table.determines(k, end) and table.count([k]) <= 2 * table.count([end]):
                coded[side] = [k]
    if any(table.count(ends[x]) < table.count(k) < len(table) for x, k in coded.items()):
        return [coded.get(side, end) for side, end in enumerate(finer)]
    return finer


def _way(table: Table, ends: list[list[int]]) -> Way:
    return dict(zip(("rows", "columns"), ("+".join(table.titles(x)) for x in ends), strict=True))

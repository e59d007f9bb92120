"""Compiled passes over the bytes of a long list of links.

A name is stored as one integer: its value if it is a plain id, so that 7 is and 007 is not, else
minus its span, which packs where it starts and how long it is.
"""

import numpy as np

from edgewise.jit import jit

SKIP, WEIGHT = -1, -2
LENGTH_BITS = 16
_LENGTH_MASK = 2**LENGTH_BITS - 1
_POWERS = np.array([float(10**k) for k in range(23)])
_TAB, _NEWLINE, _SPACE, _QUOTE, _HASH, _PERCENT, _PLUS, _MINUS, _ZERO = b'\t\n "#%+-0'
_E = ord("e")


@jit
def split_lines(
    data: np.ndarray,
    separator: int,
    mark: int,
    slots: np.ndarray,
    names: np.ndarray,
    weights: np.ndarray,
    unread: np.ndarray,
    origin: tuple[int, int],
) -> tuple[int, int]:
    """Put each column where ``slots`` says. ``data`` ends in a newline.

    ``origin`` is where it starts in the file, and its first record's place in ``names``.

    Returns the number of records, and the start of the first irregular line or -1. A weight that
    is not simply a number is left to the caller, as a span in ``unread``.
    """
    (offset, first), spaced, width = origin, separator == _SPACE, len(slots)
    needed = width
    while not spaced and slots[needed - 1] == SKIP:
        needed -= 1
    at = count = 0
    while at < len(data):
        line = at
        while data[at] == _SPACE or (spaced and data[at] == _TAB):
            at += 1
        if data[at] == _HASH or data[at] == _PERCENT:
            if data[at + 1] != _SPACE and data[at + 1] != _NEWLINE:
                return count, line
            while data[at] != _NEWLINE:
                at += 1
        after = at
        while data[after] == separator:
            after += 1
        if data[after] == _NEWLINE:
            at = after + 1
            continue
        column = 0
        while True:
            start, value = at, 0
            while _ZERO <= data[np.uint64(at)] <= _ZERO + 9:
                value = 10 * value + (data[np.uint64(at)] - _ZERO)
                at += 1
            stop = at
            plain = 0 < stop - start <= 18 and (data[start] != _ZERO or stop - start == 1)
            if data[at] != separator and data[at] != _NEWLINE:
                plain = False
                start, stop, at = _cell(data, start, separator)
            slot = slots[column] if column < width else SKIP
            if not 0 <= stop - start <= _LENGTH_MASK or (column >= width and stop > start):
                return count, line
            span = ((offset + start) << LENGTH_BITS) + stop - start
            if slot >= 0:
                if stop == start:
                    return count, line
                names[np.uint64(slot), np.uint64(first + count)] = value if plain else -span
            elif slot == WEIGHT:
                weights[count] = value if plain else _number(data, start, stop, mark)
                if not abs(weights[count]) < 2.0**53:
                    unread[count] = span
            column += 1
            while spaced and (data[at] == _SPACE or data[at] == _TAB):
                at += 1
            if data[at] == _NEWLINE:
                break
            at += not spaced
        if column < needed:
            return count, line
        at += 1
        count += 1
    return count, -1


@jit
def _cell(data: np.ndarray, at: int, separator: int) -> tuple[int, int, int]:
    """Where a cell's text starts and stops, and where the cell ends. Irregular: stop < start."""
    other = _TAB if separator == _SPACE else separator
    while data[at] == _SPACE and separator != _SPACE:
        at += 1
    if data[at] == _QUOTE:
        start = at = at + 1
        while data[at] != _QUOTE or data[at + 1] == _QUOTE:
            if data[at] == _NEWLINE:
                return 1, 0, at
            at += 2 if data[at] == _QUOTE else 1
        stop, at = at, at + 1
        while data[at] == _SPACE and separator != _SPACE:
            at += 1
        regular = data[at] == separator or data[at] == other or data[at] == _NEWLINE
        return (start, stop, at) if regular else (1, 0, at)
    start = at
    while data[at] != separator and data[at] != other and data[at] != _NEWLINE:
        if data[at] == _QUOTE:
            return 1, 0, at
        at += 1
    stop = at
    while stop > start and data[stop - 1] == _SPACE:
        stop -= 1
    return start, stop, at


@jit
def _number(data: np.ndarray, at: int, stop: int, mark: int) -> float:
    """The nearest float to a decimal; NaN wherever that is not certain."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    at += data[at] == _MINUS
    whole = digits = places = 0
    rest, worth, marked = 0.0, 0.1, False
    while at < stop and data[at] | 32 != _E:
        digit = data[at] - _ZERO
        if data[at] == mark and not marked:
            marked = True
        elif not 0 <= digit <= 9 or (whole >= 10**17 and not marked):
            return np.nan
        elif whole < 10**17:
            whole, digits, places = 10 * whole + digit, digits + 1, places + marked
        else:
            rest, worth = rest + digit * worth, worth / 10
        at += 1
    if at < stop:
        direction = 1 if data[at + 1] == _MINUS else -1
        at += 2 if data[at + 1] == _MINUS or data[at + 1] == _PLUS else 1
        if not 0 < stop - at <= 3:
            return np.nan
        exponent = 0
        for k in range(at, stop):
            if not 0 <= data[k] - _ZERO <= 9:
                return np.nan
            exponent = 10 * exponent + (data[k] - _ZERO)
        places += direction * exponent
    if not digits or abs(places) > 22:
        return np.nan
    if whole < 2**53:
        return sign * (whole / _POWERS[places] if places >= 0 else whole * _POWERS[-places])
    return sign * _quotient(whole, rest, _POWERS[places]) if places >= 0 else np.nan


@jit
def _quotient(whole: int, rest: float, power: float) -> float:
    """(whole + rest) / power, in twice the precision by Dekker's product; NaN if nearly a tie."""
    high = float(whole)
    guess = high / power
    a = guess * 134217729.0 - (guess * 134217729.0 - guess)
    b = power * 134217729.0 - (power * 134217729.0 - power)
    product = guess * power
    error = ((a * b - product) + a * (power - b) + (guess - a) * b) + (guess - a) * (power - b)
    step = (((high - product) - error) + ((whole - int(high)) + rest)) / power
    doubt = guess * 1e-25
    return guess + step if guess + (step - doubt) == guess + (step + doubt) else np.nan


@jit
def digests(data: np.ndarray, names: np.ndarray, salt: int, out: np.ndarray) -> None:
    """A plain id as itself, and any other name as a negative hash of its bytes."""
    for k in range(len(names)):
        digest = names[k]
        if digest < 0:
            start, length = -digest >> LENGTH_BITS, -digest & _LENGTH_MASK
            digest = salt
            for byte in data[start : start + length]:
                digest = (digest ^ byte) * 6364136223846793005
                digest ^= (digest >> 32) & 0xFFFFFFFF
            digest |= -(2**63)
        out[k] = digest


@jit
def first_of_each(names: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """The first name with each code, where codes are numbered as they appear."""
    firsts, known = np.empty(count, np.int64), 0
    for k in range(len(codes)):
        if codes[k] == known:
            firsts[known] = names[k]
            known += 1
    return firsts


@jit
def gather(data: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of the spans, each followed by a newline, and where each starts."""
    starts = np.zeros(len(spans) + 1, np.int64)
    for k in range(len(spans)):
        starts[k + 1] = starts[k] + (spans[k] & _LENGTH_MASK) + 1
    out = np.full(starts[-1], _NEWLINE, np.uint8)
    for k in range(len(spans)):
        for byte in range(spans[k] & _LENGTH_MASK):
            out[starts[k] + byte] = data[(spans[k] >> LENGTH_BITS) + byte]
    return out, starts


@jit
def all_match(
    data: np.ndarray, names: np.ndarray, codes: np.ndarray, known: np.ndarray, starts: np.ndarray
) -> bool:
    """Whether each name is spelt as the ``known`` name of its code."""
    places = starts[codes]  # in a pass of its own, these cache misses overlap
    ends = known[np.minimum(places + (-names & _LENGTH_MASK), len(known) - 1)]
    differ = 0
    for k in range(len(names)):
        if names[k] < 0:
            if ends[k] != _NEWLINE:
                return False
            start, place = np.uint64(-names[k] >> LENGTH_BITS), np.uint64(places[k])
            for byte in range(np.uint64(-names[k] & _LENGTH_MASK)):
                differ |= data[start + byte] ^ known[place + byte]
    return differ == 0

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
    offset: int,
) -> tuple[int, int]:
    """Put each column where ``slots`` says. ``data`` ends in a newline and starts at ``offset``.

    Returns the number of records, and the start of the first irregular line or -1. A weight that
    is not simply a number is left to the caller, as a span in ``unread``.
    """
    spaced, width = separator == _SPACE, len(slots)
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
            while 0 <= data[at] - _ZERO <= 9:
                value = 10 * value + (data[at] - _ZERO)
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
                names[slot, count] = value if plain else -span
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
def intern(
    data: np.ndarray, names: np.ndarray, at: int, table: np.ndarray, firsts: np.ndarray, known: int
) -> tuple[int, int]:
    """Replace names by codes, from ``at`` until ``firsts``, each code's first name, is full.

    ``table`` is an open hash table, empty on entry, whose entries hold 31 bits of a name's hash
    above its code plus 1. Returns where it stopped, and the number of codes.
    """
    mask = len(table) - 1
    for k in range(-known, len(names) - at):
        name = firsts[k + known] if k < 0 else names[at + k]
        start, length = -name >> LENGTH_BITS, -name & _LENGTH_MASK
        digest = name
        if name < 0:
            digest = length
            for byte in range(start, start + length):
                digest = (digest ^ data[byte]) * 1099511628211
        digest = (digest ^ (digest >> 29)) * 6364136223846793005
        tag, place = (digest >> 33) & 0x7FFFFFFF, (digest ^ (digest >> 32)) & mask
        while table[place]:
            if table[place] >> 32 == tag:
                first = firsts[(table[place] & 0xFFFFFFFF) - 1]
                same = first == name
                if name < 0 and first < 0 and -first & _LENGTH_MASK == length:
                    same, shift = True, (-first >> LENGTH_BITS) - start
                    for byte in range(start, start + length):
                        same &= data[byte] == data[byte + shift]
                if same:
                    break
            place = (place + 1) & mask
        if k < 0:
            table[place] = (tag << 32) + k + known + 1
            continue
        if not table[place]:
            if known == len(firsts):
                return at + k, known
            firsts[known] = name
            known += 1
            table[place] = (tag << 32) + known
        names[at + k] = (table[place] & 0xFFFFFFFF) - 1
    return len(names), known

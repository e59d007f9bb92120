"""Columns of a long delimited text, read on all cores with no Python object for each cell."""

from itertools import pairwise

import numpy as np

from edgewise.io import scan_loops as loops
from edgewise.io.cells import to_numbers
from edgewise.io.groups import encode
from edgewise.io.table import Fields, Request
from edgewise.parallel import chunked_map

_CHUNK_BYTES = 2**22


def scan(data: bytes, start: int, separator: str, request: Request) -> Fields | int:
    """The columns asked for, or where a line starts that needs a closer look."""
    chunks = _chunks(data, start)
    sizes = [int(np.count_nonzero(chunk == ord("\n"))) for _, chunk in chunks]
    firsts = np.cumsum([0, *sizes]).tolist()
    slots = np.full(request.width, loops.SKIP)
    slots[request.names] = np.arange(len(request.names))
    if request.weight is not None:
        slots[request.weight] = loops.WEIGHT
    names = np.empty((len(request.names), firsts[-1]), np.int64)
    weights = np.empty(0 if request.weight is None else firsts[-1])

    def read_chunk(k: int) -> tuple[int, int]:
        (offset, chunk), span = chunks[k], slice(firsts[k], firsts[k + 1])
        own, values = np.empty((len(names), sizes[k]), np.int64), weights[span]
        unread = np.zeros(len(values), np.int64)
        marks = ord(separator), ord(request.decimal)
        count, snag = loops.split_lines(chunk, *marks, slots, own, values, unread, offset)
        if snag >= 0:
            return count, offset + snag
        names[:, span] = own
        left = np.flatnonzero(unread)
        cells = _texts(data, unread[left])
        values[left] = to_numbers(cells, request.decimal, separator)
        for at, cell in zip(left.tolist(), cells, strict=True):
            inexact = cell.lstrip("-").isdecimal() and 2**53 <= abs(values[at]) < 2**62
            if inexact or np.isinf(values[at]) or (np.isnan(values[at]) and not request.gaps):
                return count, data.rfind(b"\n", 0, int(unread[at]) >> loops.LENGTH_BITS) + 1
        return count, -1

    results = chunked_map(read_chunk, range(len(chunks)))
    for _, snag in results:
        if snag >= 0:
            return snag
    total = 0
    for first, (count, _) in zip(firsts, results, strict=False):
        if first != total:  # blank lines and comments left a gap
            names[:, total : total + count] = names[:, first : first + count]
            if len(weights):
                weights[total : total + count] = weights[first : first + count]
        total += count
    codes = [column[:total] for column in names]
    labels = _intern(data, codes) if any(column.min(initial=0) < 0 for column in codes) else None
    return Fields(codes, labels, None if request.weight is None else weights[:total])


def _chunks(data: bytes, start: int) -> list[tuple[int, np.ndarray]]:
    """Runs of whole lines, each with its offset and a final newline."""
    cuts = [start]
    while cuts[-1] < len(data):
        cuts.append(data.find(b"\n", cuts[-1] + _CHUNK_BYTES) + 1 or len(data))
    chunks = [(a, np.frombuffer(data, np.uint8, b - a, a)) for a, b in pairwise(cuts)]
    if not data.endswith(b"\n"):
        chunks[-1] = (cuts[-2], np.frombuffer(data[cuts[-2] :] + b"\n", np.uint8))
    return chunks


def _texts(data: bytes, spans: np.ndarray) -> list[str]:
    starts, lengths = np.divmod(spans, 2**loops.LENGTH_BITS)
    places = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    return [data[a:b].decode().replace('""', '"').strip() for a, b in places]


def _intern(data: bytes, columns: list[np.ndarray]) -> list[str]:
    """Turn the columns into codes in place, and give the name of each code."""
    text, firsts, known = np.frombuffer(data, np.uint8), np.empty(2**12, np.int64), 0
    for column in columns:
        at = 0
        while at < len(column):
            if known == len(firsts):
                firsts = np.resize(firsts, 4 * known)
            table = np.zeros(2 * len(firsts), np.int64)
            at, known = loops.intern(text, column, at, table, firsts, known)
    firsts = firsts[:known]
    texts = iter(_texts(data, -firsts[firsts < 0]))
    labels = [next(texts) if first < 0 else str(first) for first in firsts.tolist()]
    if len(set(labels)) == known:
        return labels
    merged = encode([labels])  # 7 and "7" are one name
    for column in columns:
        column[:] = merged.codes[0][column]
    return list(merged.labels or ())

"""Columns of a long delimited text, read on all cores with no Python object for each cell."""

from itertools import pairwise

import numpy as np

from edgewise.io import scan_loops as loops
from edgewise.io.cells import to_numbers
from edgewise.io.groups import encode
from edgewise.io.table import Fields, Request
from edgewise.parallel import chunked_map, spans

_CHUNK_BYTES = 2**22


def scan(data: bytes, start: int, separator: str, request: Request) -> Fields | int:
    """The columns asked for, or where a line starts that needs a closer look."""
    chunks, text = _chunks(data, start), np.frombuffer(data, np.uint8)
    sizes = chunked_map(lambda x: int(np.count_nonzero(x[1] == ord("\n"))), chunks)
    firsts = np.cumsum([0, *sizes]).tolist()
    slots = np.full(request.width, loops.SKIP)
    slots[request.names] = np.arange(len(request.names))
    if request.weight is not None:
        slots[request.weight] = loops.WEIGHT
    names = np.empty((len(request.names), firsts[-1]), np.int64)
    weights = np.empty(0 if request.weight is None else firsts[-1])

    def read_chunk(k: int) -> tuple[int, int]:
        (offset, chunk), span = chunks[k], slice(firsts[k], firsts[k + 1])
        values = weights[span]
        unread = np.zeros(len(values), np.int64)
        marks = ord(separator), ord(request.decimal)
        count, snag = loops.split_lines(
            chunk, *marks, slots, names, values, unread, (offset, span.start)
        )
        if snag >= 0:
            return count, offset + snag
        left = np.flatnonzero(unread)
        cells = _texts(loops.gather(text, unread[left])[0])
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
    codes, labels = names[:, :total], None
    if codes.min(initial=0) < 0:
        flat, labels = _intern(text, codes.ravel())
        codes = flat.reshape(codes.shape)
    return Fields(list(codes), labels, None if request.weight is None else weights[:total])


def _chunks(data: bytes, start: int) -> list[tuple[int, np.ndarray]]:
    """Runs of whole lines, each with its offset and a final newline."""
    cuts = [start]
    while cuts[-1] < len(data):
        cuts.append(data.find(b"\n", cuts[-1] + _CHUNK_BYTES) + 1 or len(data))
    chunks = [(a, np.frombuffer(data, np.uint8, b - a, a)) for a, b in pairwise(cuts)]
    if not data.endswith(b"\n"):
        chunks[-1] = (cuts[-2], np.frombuffer(data[cuts[-2] :] + b"\n", np.uint8))
    return chunks


def _texts(gathered: np.ndarray) -> list[str]:
    return list(map(str.strip, gathered.tobytes().decode().replace('""', '"').split("\n")[:-1]))


def _digests(text: np.ndarray, names: np.ndarray, salt: int, pieces: list[slice]) -> np.ndarray:
    hashed = np.empty_like(names)
    chunked_map(lambda at: loops.digests(text, names[at], salt, hashed[at]), pieces)
    return hashed


def _intern(text: np.ndarray, names: np.ndarray, salt: int = 1) -> tuple[np.ndarray, list[str]]:
    """A code for each name, and the name of each code. Equal hashes are checked byte by byte."""
    import pandas as pd

    pieces = [slice(*span) for span in spans(len(names), 2**14)]
    codes, distinct = pd.factorize(_digests(text, names, salt, pieces))
    firsts = loops.first_of_each(names, codes, len(distinct))
    known, starts = loops.gather(text, np.maximum(-firsts, 0))
    if not all(
        chunked_map(lambda x: loops.all_match(text, names[x], codes[x], known, starts), pieces)
    ):
        return _intern(text, names, salt + 1)
    labels = _texts(known)
    for code in np.flatnonzero(firsts >= 0).tolist():
        labels[code] = str(firsts[code])
    if len(set(labels)) == len(labels):
        return codes, labels
    merged = encode([labels])  # 7 and "7" are one name
    return merged.codes[0][codes], list(merged.labels or ())

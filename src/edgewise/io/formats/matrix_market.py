"""Matrix Market, in coordinate and array form."""

import io
import re
from typing import BinaryIO

from scipy import sparse

from edgewise.convert import Parts, convert, summed
from edgewise.errors import InputError
from edgewise.io.declaration import declare, from_comments, written
from edgewise.io.options import ReadOptions
from edgewise.io.source import MAX_NODES, Source, check_size, parsing
from edgewise.network import Network
from edgewise.notes import option
from edgewise.tables.cells import narrowed

SUFFIXES = (".mtx", ".mm")

_TOP = re.compile(rb"\s*%+ *matrixmarket([^\n]*)\n((?:[ \t]*(?:%[^\n]*)?\n)*+)([^\n]*)", re.I)
_ALLOWED = {"pattern": b"", "integer": b"-+", "unsigned-integer": b"+", "real": b"-+.eE"}


def recognises(source: Source) -> bool:
    return bool(re.match("%+ *matrixmarket", source.opening))


def parse(source: Source, options: ReadOptions) -> Parts:
    from scipy.io import mmread

    options.refuse_weight()
    top = _TOP.match(source.utf8)
    banner = top[1].decode().lower().replace("double", "real").split() if top else []
    if not top or len(banner) != 4 or banner[2] not in _ALLOWED:
        raise InputError(
            "A Matrix Market file starts like '%%MatrixMarket matrix coordinate real general', "
            "with real, integer or pattern entries. For a bare list of links, give "
            f"{option('format', 'csv')}."
        )
    body = source.utf8[top.end() :]
    _check_body(banner, top[3].split(), body)
    body = body.replace(b"+", b"")  # which SciPy refuses before a number
    halved = banner[1] == "coordinate" and banner[3] == "symmetric"
    stored = [*banner[:3], "general"] if halved else banner  # a pair may be listed both ways
    clean = b"".join(
        [f"%%MatrixMarket {' '.join(stored)}\n".encode(), top[3], body.rstrip(), b"\n"]
    )
    del body
    with parsing("Matrix Market"):
        matrix = mmread(io.BytesIO(clean), spmatrix=False)
    del clean
    if sparse.issparse(matrix):
        weights = None if banner[2] == "pattern" else narrowed(matrix.data)
        parts = summed(
            matrix.row, matrix.col, weights, matrix.shape, "undirected" if halved else None
        )
    else:
        parts = convert(matrix, None, copy=False)
    comments = top[2].decode().split("\n")
    m, n = parts.matrix.shape
    parts.row_names, parts.column_names = range(1, m + 1), range(1, n + 1)
    declared = from_comments(comments).kind
    if (own := written(comments)) and own.shape == (m, n):
        parts, declared = own.restore(parts), own.kind
    if banner[3] == "symmetric":
        parts.kind = "undirected"
    elif declared != "undirected" and m == n:
        parts.kind = declared
    return parts


def _check_body(banner: list[str], sizes: list[bytes], body: bytes) -> None:
    """SciPy trusts the sizes, and reads 1,5 or an integer 1.5 as 1."""
    coordinate = banner[1] == "coordinate"
    if len(sizes) != 2 + coordinate or not all(x.isdigit() and len(x) < 30 for x in sizes):
        mend = option("format", "csv")
        raise InputError(f"The line of sizes is missing. For a bare list of links, give {mend}.")
    m, n, *entries = map(int, sizes)
    check_size(max(m, n), MAX_NODES, "nodes")
    check_size(entries[0] if coordinate else m * n // 4, len(body), "entries, more than it holds")
    if (banner[3] != "general" and m != n) or not (coordinate or m * n):
        raise InputError(f"A {banner[1]} {banner[3]} matrix cannot be {m} x {n}.")
    if stray := body.translate(None, b"0123456789 \t\n" + _ALLOWED[banner[2]]):
        shown = stray[:20].decode(errors="replace")
        raise InputError(f"The entries are declared {banner[2]}, but hold {shown!r}.")
    first = body[:1000].strip().partition(b"\n")[0].split()
    if first and len(first) != 2 * coordinate + (banner[2] != "pattern"):
        raise InputError(f"The entries have {len(first)} fields, which {banner[2]} ones do not.")


def write(network: Network, file: BinaryIO, suffix: str) -> None:
    """Coordinates; the kind and the names go into comments."""
    from scipy.io import mmwrite

    matrix, symmetric = network.to_scipy(), network.kind == "undirected"
    mmwrite(
        file,
        sparse.tril(matrix) if symmetric else matrix.tocoo(),
        comment="\n".join(f" {line}" for line in declare(network)),
        field="pattern" if network.is_binary else None,
        symmetry="symmetric" if symmetric else "general",
    )

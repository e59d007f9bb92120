"""Drawing the cells of a bipartite network, given their means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from edgewise.convert import Matrix, Parts, from_records
from edgewise.errors import InputError, check_count, described
from edgewise.models.base import Model
from edgewise.models.parameters import check_room
from edgewise.network import Network
from edgewise.notes import Note
from edgewise.parallel import spans

FAMILIES = ("poisson", "bernoulli")
SMALL = 2**17
"""Up to this many cells, a network is drawn and stored as a dense array."""
_MOST_NODES = 10**9
_MOST_LINKS = 2 * 10**9
_MOST_CELLS = 10**11
_MOST_COUNT = 1e15
_FITS_ANYWHERE, _FORECAST_POINTS = 10**7, 16
_DENSE_SHARE = 0.2

Means = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The means of cells, from row numbers and column numbers that broadcast."""


def check_size(size: Any, model: Model, *, every_cell: bool = False) -> tuple[int, int]:
    """The rows and columns that ``size`` stands for, if ``model`` can draw such a sample."""
    try:
        m, n = size
    except (TypeError, ValueError):
        raise InputError(
            f"The size of a bipartite network is (rows, columns), such as (20, 40); "
            f"got {described(size)}."
        ) from None
    m, n = check_count("The number of rows", m), check_count("The number of columns", n)
    if max(m, n) > _MOST_NODES:
        raise InputError(f"A side may have at most {_MOST_NODES:,} nodes; got {max(m, n):,}.")
    if every_cell and m * n > _MOST_CELLS:
        raise InputError(
            f"This model draws every cell, and {m:,} x {n:,} is over the limit of "
            f"{_MOST_CELLS:,}. Ask for fewer nodes, or use a sparse BEDD or LatentBlockModel."
        )
    if m * n > _FITS_ANYWHERE:
        grid = model.grid(_FORECAST_POINTS)
        density = grid.row_weights @ _link_chance(grid.means, grid.family) @ grid.column_weights
        cell_bytes = 8 if grid.family == "poisson" else 1
        check_room(m + n, m * n * density, _MOST_LINKS, 2 * cell_bytes * m * n)
    return m, n


def check_top(top: float, family: str, what: str) -> None:
    """Refuse a greatest mean that the family cannot have."""
    if family == "bernoulli" and top > 1 + 1e-9:
        raise InputError(
            f"{what} reaches {top:.6g}, but a probability is at most 1. Scale it down, or give "
            "family='poisson' for counts."
        )
    if top > _MOST_COUNT:
        raise InputError(f"{what} reaches {top:.3g}; a mean count is at most {_MOST_COUNT:g}.")


def with_latent(
    matrix: Matrix, rows: np.ndarray, columns: np.ndarray, notes: tuple[Note, ...] = ()
) -> Network:
    """A sample with its nodes' latent values, rows first."""
    latent = np.concatenate([rows, columns])
    said = [Note("model", note) for note in notes]
    return Network.from_parts(Parts(matrix, "bipartite", attributes={"latent": latent}, notes=said))


def _draw(means: np.ndarray, family: str, rng: np.random.Generator) -> np.ndarray:
    if family == "poisson":
        return rng.poisson(means)
    return (rng.random(means.shape) < means).view(np.int8)


def draw_every_cell(
    means: Means, shape: tuple[int, int], family: str, rng: np.random.Generator
) -> Matrix:
    """Visit all cells, a band of rows at a time; a large result with few links is kept sparse."""
    m, n = shape
    columns = np.arange(n)[None, :]
    if m * n <= SMALL:
        return _draw(means(np.arange(m)[:, None], columns), family, rng)
    bands: list[Matrix] = []
    links = 0
    for start, stop in spans(m, max(1, SMALL // n)):
        band = _draw(means(np.arange(start, stop)[:, None], columns), family, rng)
        found = int(np.count_nonzero(band))
        links += found
        bands.append(band if found > _DENSE_SHARE / 4 * band.size else sparse.csr_array(band))
    if links > _DENSE_SHARE / 2 * m * n:
        return np.concatenate([b.toarray() if sparse.issparse(b) else b for b in bands])
    return sparse.vstack([sparse.csr_array(band) for band in bands], format="csr")


def _link_chance(means: np.ndarray, family: str) -> np.ndarray:
    return -np.expm1(-means) if family == "poisson" else np.minimum(means, 1.0)


def _successes(trials: int, chance: float, rng: np.random.Generator) -> np.ndarray:
    """Which of ``trials`` independent trials succeed, by skipping over the failures."""
    if chance == 1:
        return np.arange(trials)
    found, last = [], -1
    while last < trials:
        expected = (trials - last) * chance
        gaps = rng.standard_exponential(int(expected + 3 * expected**0.5) + 1)
        rate = max(-np.log1p(-chance), 1e-300)
        found.append(last + np.cumsum(np.minimum(gaps / rate, trials).astype(np.int64) + 1))
        last = int(found[-1][-1])
    places = np.concatenate(found)
    return places[: np.searchsorted(places, trials)]


def _members(classes: np.ndarray, count: int) -> list[np.ndarray]:
    order = np.argsort(classes, kind="stable").astype(np.int32)
    return np.split(order, np.cumsum(np.bincount(classes, minlength=count))[:-1])


def draw_links(
    means: Means,
    classes: tuple[np.ndarray, np.ndarray],
    tops: np.ndarray,
    family: str,
    rng: np.random.Generator,
) -> Matrix:
    """Draw in time proportional to the links, given ``tops``: a bound for each pair of classes.

    Cells are proposed at the bound's rate and thinned to their own.
    """
    shape = len(classes[0]), len(classes[1])
    rows, columns = _members(classes[0], tops.shape[0]), _members(classes[1], tops.shape[1])
    chances = _link_chance(tops, family)
    proposals = np.outer([len(x) for x in rows], [len(x) for x in columns]) * chances
    if proposals.sum() > _DENSE_SHARE * shape[0] * shape[1]:
        return draw_every_cell(means, shape, family, rng)
    records = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.int8))]
    for a, b in np.argwhere(proposals):
        places = _successes(len(rows[a]) * len(columns[b]), chances[a, b], rng)
        if len(places):
            i, j = np.divmod(places, len(columns[b]))
            records.append(_thin(rows[a][i], columns[b][j], means, chances[a, b], family, rng))
    i, j, weights = (np.concatenate(part) for part in zip(*records, strict=True))
    return from_records(i, j, weights if family == "poisson" else None, shape, "bipartite").matrix


def _thin(
    i: np.ndarray, j: np.ndarray, means: Means, chance: float, family: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The proposed cells that are links, with their weights."""
    own, uniforms = means(i, j), chance * rng.random(len(i))
    kept = np.flatnonzero(uniforms < _link_chance(own, family))
    if family == "bernoulli":
        return i[kept], j[kept], np.ones(len(kept), np.int8)
    # The uniform also fixes the first event of the cell's Poisson process; the rest is fresh.
    remaining = np.maximum(own[kept] + np.log1p(-uniforms[kept]), 0)
    return i[kept], j[kept], 1 + rng.poisson(remaining)

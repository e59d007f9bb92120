"""A Metropolis chain on tables of whole numbers with the same row and column totals."""

import math

import numpy as np

from edgewise.jit import jit


@jit
def _log_chance(count: int, logit: float, shape: float) -> float:
    """But for a constant. A ``shape`` of infinity is the Poisson's, and one of 0 is for 0 or 1."""
    if shape == 0:
        return count * logit if count <= 1 else -math.inf
    found = count * logit - math.lgamma(count + 1)
    return found if shape == math.inf else found + math.lgamma(count + shape)


@jit
def _add(
    y: np.ndarray, links: np.ndarray, places: np.ndarray, count: int, i: int, j: int, amount: int
) -> int:
    """Change a cell, keep the list of links up to date, and return their number."""
    if y[i, j] == 0:
        links[count], places[i, j] = i * y.shape[1] + j, count
        count += 1
    y[i, j] += amount
    if y[i, j] == 0:
        count -= 1
        last = links[count]
        links[places[i, j]], places[last // y.shape[1], last % y.shape[1]] = last, places[i, j]
    return count


@jit
def walk(
    y: np.ndarray,
    known: np.ndarray,
    logits: np.ndarray,
    shape: float,
    mutual: np.ndarray,
    copies: int,
    steps: int,
    rng: np.random.Generator,
) -> None:
    """Move weight from two links to the two pairs that cross them, ``steps`` times, in place.

    ``mutual`` is empty, or what the link back adds to a logit. With two ``copies``, ``y`` stays
    symmetric. The amount is log-uniform, so that large counts mix too.
    """
    n, count = y.shape[1], 0
    links, places = np.empty(y.size + 4, np.int64), np.empty(y.shape, np.int64)
    for cell in range(y.size):
        if y[cell // n, cell % n] and known[cell // n, cell % n]:
            links[count], places[cell // n, cell % n] = cell, count
            count += 1
    for _ in range(steps):
        i, j = divmod(links[int(rng.random() * count)], n)
        k, m = divmod(links[int(rng.random() * count)], n)
        if i == k or j == m or not (known[i, m] and known[k, j]):
            continue
        room = math.log(min(y[i, j], y[k, m]) + 1)
        amount = min(int(math.exp(rng.random() * room)), y[i, j], y[k, m])
        moves = ((i, j, -amount), (k, m, -amount), (i, m, amount), (k, j, amount))
        gain, after = math.log(room / math.log(min(y[i, m], y[k, j]) + amount + 1)), count
        for a, b, change in moves:
            logit = logits[a, b] + (mutual[a, b] * y[b, a] if mutual.size else 0.0)
            gain += _log_chance(y[a, b] + change, logit, shape) - _log_chance(y[a, b], logit, shape)
            after += copies * (int(y[a, b] == 0) - int(y[a, b] + change == 0))
        if rng.random() < math.exp(min(gain, 50.0)) * (count / after) ** 2:
            for a, b, change in moves:
                count = _add(y, links, places, count, a, b, change)
                if copies == 2:
                    count = _add(y, links, places, count, b, a, change)

"""Lloyd's algorithm from k-means++ seeds."""

import numpy as np

from edgewise.jit import jit


@jit
def _distances(points: np.ndarray, centre: np.ndarray, out: np.ndarray) -> None:
    """Squared distances to one centre. Points are columns, so the inner loop vectorises."""
    for i in range(len(out)):
        out[i] = 0
    for axis in range(len(centre)):
        along, place = points[axis], centre[axis]
        for i in range(len(out)):
            out[i] += (along[i] - place) * (along[i] - place)


@jit
def assign(points: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> float:
    """Label each point by its nearest centre, and return the sum of squared distances."""
    n = len(labels)
    nearest, distance = np.empty(n, np.float32), np.empty(n, np.float32)
    for c in range(len(centres)):
        _distances(points, centres[c], distance)
        for i in range(n):
            closer = c == 0 or distance[i] < nearest[i]
            labels[i] = c if closer else labels[i]
            nearest[i] = distance[i] if closer else nearest[i]
    total = 0.0
    for i in range(n):
        total += nearest[i]
    return total


@jit
def seed(points: np.ndarray, draws: np.ndarray, centres: np.ndarray) -> None:
    """Greedy k-means++: each centre is the best of a row of ``draws``, by squared distance."""
    width, n = points.shape
    nearest, distance = np.empty(n, np.float32), np.empty(n, np.float32)
    kept, trial = np.empty(n, np.float32), np.empty(width, np.float32)
    for i in range(n):
        nearest[i] = 1e30
    total = 1e30 * n
    for c in range(len(centres)):
        least = np.inf
        for draw in draws[c, : 1 if c == 0 else draws.shape[1]]:
            at, left = 0, draw * total - nearest[0]
            while left > 0 and at < n - 1:
                at += 1
                left -= nearest[at]
            for axis in range(width):
                trial[axis] = points[axis, at]
            _distances(points, trial, distance)
            cost = 0.0
            for i in range(n):
                distance[i] = min(distance[i], nearest[i])
                cost += distance[i]
            if cost < least:
                least, kept, distance = cost, distance, kept
                for axis in range(width):
                    centres[c, axis] = trial[axis]
        total, nearest, kept = least, kept, nearest


@jit
def lloyd(points: np.ndarray, centres: np.ndarray, labels: np.ndarray, tolerance: float) -> float:
    """Move ``centres`` until the cost falls by less than a share ``tolerance``; return it."""
    k, width = centres.shape
    cost = assign(points, centres, labels)
    for _ in range(100):
        sums = np.zeros((k, width + 1))
        for i in range(len(labels)):
            sums[labels[i], width] += 1
            for axis in range(width):
                sums[labels[i], axis] += points[axis, i]
        for c in range(k):
            if sums[c, width]:
                for axis in range(width):
                    centres[c, axis] = sums[c, axis] / sums[c, width]
        before, cost = cost, assign(points, centres, labels)
        if before - cost <= tolerance * before:
            break
    return cost

"""The least-squares block fit by its definition."""

from itertools import product

import numpy as np


def squared_error(matrix, labels):
    """Equation (5.2) at the block means."""
    i, j = np.triu_indices(len(matrix), 1)
    blocks = np.minimum(labels[i], labels[j]) * len(matrix) + np.maximum(labels[i], labels[j])
    return _scatter(matrix[i, j], blocks)


def squared_error_bipartite(matrix, rows, columns):
    return _scatter(matrix.ravel(), np.add.outer(rows * len(columns), columns).ravel())


def _scatter(values, blocks):
    means = np.bincount(blocks, values) / np.maximum(np.bincount(blocks), 1)
    return ((values - means[blocks]) ** 2).sum()


def labellings(n, k):
    """Every labelling that gives the first node label 0."""
    return [np.array((0, *rest)) for rest in product(range(k), repeat=n - 1)]

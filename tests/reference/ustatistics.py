"""U-statistics and their jackknife, written as they are defined."""

from itertools import permutations

import numpy as np


def mean(function, shape, y, kind):
    """The mean of the function over all ordered choices of distinct nodes."""
    rows = list(permutations(range(y.shape[0]), shape[0]))
    if kind == "bipartite":
        choices = [(r, c) for r in rows for c in permutations(range(y.shape[1]), shape[1])]
    else:
        y, choices = y - np.diag(np.diag(y)), [(r, r) for r in rows]
    return np.mean([function(y[np.ix_(r, c)]) for r, c in choices])


def without(y, kind, row=None, column=None):
    """The matrix without a row and a column; in a one-mode network, without those nodes."""
    rows, columns = ([x] if x is not None else [] for x in (row, column))
    if kind != "bipartite":
        rows = columns = rows + columns
    return np.delete(np.delete(y, rows, 0), columns, 1)


def bipartite_variance(statistic, y, shape):
    """max(V_row + V_col - V_cell, V_row / p, V_col / q) for a function of a matrix."""
    m, n = y.shape
    rows = np.array([statistic(without(y, "bipartite", row=i)) for i in range(m)])
    columns = np.array([statistic(without(y, "bipartite", column=j)) for j in range(n)])
    cells = np.array(
        [[statistic(without(y, "bipartite", i, j)) for j in range(n)] for i in range(m)]
    )
    cells = cells - cells.mean(0) - cells.mean(1)[:, None] + cells.mean()
    by_row, by_column = (m - 1) * rows.var(), (n - 1) * columns.var()
    by_cell = (m - 1) * (n - 1) * np.mean(cells**2)
    return max(by_row + by_column - by_cell, by_row / shape[0], by_column / shape[1])


def one_mode_variance(statistic, y, k):
    """max(V_node - V_pair, V_node / k), with the pairs centred by least squares."""
    n = len(y)
    nodes = np.array([statistic(without(y, "directed", i)) for i in range(n)])
    i, j = np.triu_indices(n, 1)
    pairs = np.array([statistic(without(y, "directed", a, b)) for a, b in zip(i, j, strict=True)])
    design = np.eye(n)[i] + np.eye(n)[j]
    residuals = pairs - design @ np.linalg.lstsq(design, pairs)[0]
    by_node = (n - 1) * nodes.var()
    return max(by_node - (n - 2) * (n - 3) / (n * (n - 1)) * residuals @ residuals, by_node / k)


def random_matrix(rng, kind, shape, density=0.6, most=3):
    """Whole weights from 1 to ``most`` on a share of the cells, loops included."""
    y = rng.integers(1, most + 1, shape) * (rng.random(shape) < density)
    y[0, 1] = 1
    return np.triu(y) + np.triu(y, 1).T if kind == "undirected" else y

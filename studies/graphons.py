"""Mean squared error of `fit_graphon` on five simulated graphons, times 1,000.

The comparison is the truncated eigendecomposition whose rank is best, chosen knowing the truth.
For the block model it is also the block means under the true labels.
"""

import numpy as np

import edgewise as ew


def blocks(u, v):
    k = int(np.log(len(u)))
    a, b = np.floor(u * k), np.floor(v * k)
    return np.where(a == b, a + 1, 0.3) / (k + 1)


GRAPHONS = {
    "floor(ln n) blocks": blocks,
    "sin(5 pi (u + v - 1) + 1) / 2 + 0.5": lambda u, v: (
        np.sin(5 * np.pi * (u + v - 1) + 1) / 2 + 0.5
    ),
    "logistic in abs(u - v)^0.8": lambda u, v: (
        1 / (1 + np.exp(0.1 - 15 * (0.8 * abs(u - v)) ** 0.8))
    ),
    "r cos(1 / r) / 3 + 0.15, r = u^2 + v^2": lambda u, v: (
        (u**2 + v**2) / 3 * np.cos(1 / (u**2 + v**2)) + 0.15
    ),
    "u v": lambda u, v: u * v,
}


def mse(estimate, truth):
    return 1000 * np.mean((estimate.clip(0, 1) - truth)[np.triu_indices(len(truth), 1)] ** 2)


def best_truncation(matrix, truth):
    from scipy.sparse.linalg import eigsh

    values, vectors = eigsh(matrix, 16, tol=1e-2, v0=matrix.sum(axis=0))
    order = np.argsort(-abs(values))
    kept = [order[:rank] for rank in range(1, 17)]
    return min(mse(vectors[:, x] * values[x] @ vectors[:, x].T, truth) for x in kept)


def true_block_means(matrix, u):
    k = int(np.log(len(u)))
    member = np.eye(k)[(u * k).astype(int)]
    sizes = member.sum(axis=0)
    return (
        member @ (member.T @ matrix @ member / (np.outer(sizes, sizes) - np.diag(sizes))) @ member.T
    )


def one_run(graphon, n, rng):
    u = rng.random(n)
    truth = graphon(u[:, None], u[None, :])
    upper = np.triu(rng.random((n, n)) < truth, 1)
    matrix = (upper | upper.T).astype(float)
    told = mse(true_block_means(matrix, u), truth) if graphon is blocks else np.nan
    return mse(ew.fit_graphon(matrix).to_numpy(), truth), best_truncation(matrix, truth), told


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    print("| Graphon | Nodes | Runs | `fit_graphon` | Best truncation | True labels |")
    print("|---|---|---|---|---|---|")
    for name, graphon in GRAPHONS.items():
        for n, runs in [(500, 20), (2000, 3)]:
            means = np.mean([one_run(graphon, n, rng) for _ in range(runs)], axis=0)
            cells = " | ".join("" if np.isnan(x) else f"{x:.3g}" for x in means)
            print(f"| {name} | {n:,} | {runs} | {cells} |", flush=True)

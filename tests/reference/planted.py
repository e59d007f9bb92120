"""Networks drawn cell by cell from a matrix of probabilities."""

import numpy as np


def planted(k, inside, between):
    return np.where(np.eye(k, dtype=bool), inside, between)


def draw(chances, rng):
    """A symmetric 0/1 matrix with no loops."""
    upper = np.triu(rng.random(chances.shape) < chances, 1)
    return (upper | upper.T).astype(np.int8)


def block_chances(blocks, labels, activity=1.0):
    activity = np.broadcast_to(activity / np.mean(activity), len(labels))
    return np.asarray(blocks)[labels][:, labels] * np.outer(activity, activity)

"""Networks drawn from a fit of links."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

import edgewise as ew
from edgewise.inference.regression.links.draws_loops import walk


def tables(start, known, most, symmetric):
    """All with the totals of ``start``."""
    cells = np.argwhere(np.triu(known) if symmetric else known)
    every = np.zeros(((most + 1) ** len(cells), *start.shape), int)
    every[:, *cells.T] = list(itertools.product(range(most + 1), repeat=len(cells)))
    every = every + every.transpose(0, 2, 1) if symmetric else every
    return every[(every.sum(2) == start.sum(1)).all(1) & (every.sum(1) == start.sum(0)).all(1)]


@pytest.mark.parametrize(
    ("start", "kind", "shape"),
    [
        ([[3, 0, 1], [0, 2, 2]], "bipartite", 0.7),
        ([[3, 0, 1], [0, 2, 2]], "bipartite", np.inf),
        ([[0, 3, 0, 1], [3, 0, 1, 0], [0, 1, 0, 2], [1, 0, 2, 0]], "undirected", 2.0),
        ([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]], "directed", 0.0),
    ],
)
def test_the_chain_has_the_conditional_law(start, kind, shape):
    rng, y = np.random.default_rng(0), np.array(start)
    known = np.ones(y.shape, bool) if kind == "bipartite" else ~np.eye(len(y), dtype=bool)
    logits, copies = rng.normal(-0.5, 0.4, y.shape), 1 + (kind == "undirected")
    logits = logits + logits.T if copies == 2 else logits
    mutual = np.full(y.shape, 0.6) if kind == "directed" else np.empty((0, 0))
    every = tables(y, known, 4 if shape else 1, copies == 2)
    logs = every * logits - special.gammaln(every + 1)
    logs += special.gammaln(every + shape) if 0 < shape < np.inf else 0
    logs += 0.3 * every * every.transpose(0, 2, 1) if kind == "directed" else 0
    seen = Counter()
    for _ in range(3000):
        walk(y, known, logits, shape, mutual, copies, 150, rng)
        seen[y.tobytes()] += 1
    expected = 3000 * special.softmax(logs.sum(axis=(1, 2)) / copies)
    assert stats.chisquare([seen[x.tobytes()] for x in every], expected).pvalue > 0.001


def web(rng, liking):
    group = np.arange(45) % 2
    eta = rng.normal(size=(15, 1)) + rng.normal(size=30) + liking * (group[:15, None] == group[15:])
    return ew.Network(rng.logistic(size=eta.shape) < eta - 2, attributes={"group": group})


def test_the_right_traits_explain_the_structure():
    rng, found = np.random.default_rng(1), []
    for net in (web(rng, 3) for _ in range(12)):
        fits = (ew.regress(net, f"link ~ {x}") for x in ("same(group)", "1"))
        found.append([ew.null_test(net, "butterfly", null=x, n=59).p_value < 0.05 for x in fits])
    right, wrong = np.sum(found, axis=0)
    assert right <= 2 and wrong >= 10


def test_draws_keep_totals_unknown_pairs_and_reciprocity():
    rng = np.random.default_rng(2)
    y = np.triu(rng.random((30, 30)) < 0.2, 1)
    y = (y | y.T) & (rng.random(y.shape) < 0.8)
    net, z = (
        ew.Network(y, "directed"),
        np.where(rng.random(y.shape) < 0.1, np.nan, rng.random(y.shape)),
    )
    for effects in ("shrunk", "none"):
        fit = ew.regress(net, "link ~ reciprocal + z", pairs={"z": z}, node_effects=effects)
        draw = fit.null_sampler(net)
        drawn = np.array([draw(rng).to_numpy() for _ in range(30)])
        assert (drawn[:, np.isnan(z)] == y[np.isnan(z)]).all() and (drawn != y).mean() > 0.05
        mutual = (drawn * drawn.transpose(0, 2, 1)).sum() / drawn.sum()
        assert mutual == pytest.approx((y & y.T).sum() / y.sum(), abs=0.08)
        assert (drawn.sum(axis=2) == y.sum(axis=1)).all() == (effects == "shrunk")


def test_real_weights_are_drawn_in_their_own_units():
    rng = np.random.default_rng(3)
    for family, y in (
        ("gaussian", rng.normal(50, 4, (30, 40))),
        ("poisson", rng.gamma(4, 9, (30, 40))),
    ):
        drawn = (
            ew.regress(y, "weight ~ 1", family=family).null_sampler(ew.Network(y))(rng).to_numpy()
        )
        assert (drawn.mean(), drawn.std()) == pytest.approx((y.mean(), y.std()), rel=0.1)


def test_what_is_no_null():
    net = web(np.random.default_rng(4), 1)
    with pytest.raises(ew.InputError, match="only for the network"):
        ew.null_test(net.matrix[1:], "nodf", null=ew.regress(net, "link ~ 1"))
    with pytest.raises(ew.InputError, match="link or weight"):
        ew.null_test(net, "nodf", null=ew.regress(net, "degree ~ group"))

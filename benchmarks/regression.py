"""regress against pyfixest's logit with fixed effects and two-way errors, on simulated networks."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import edgewise as ew

OURS = "link ~ same(office) + same(sex) + absdiff(age)"
THEIRS = "link ~ same_office + same_sex + age_gap | source + target"


def firm(n, rng):
    """A directed network, and its pairs as the table that the peer needs."""
    traits = {"office": rng.integers(3, size=n), "sex": rng.integers(2, size=n)}
    traits["age"] = rng.normal(size=n)
    i, j = np.nonzero(~np.eye(n, dtype=bool))
    pairs = pd.DataFrame({"source": i, "target": j})
    for name in ("office", "sex"):
        pairs[f"same_{name}"] = (traits[name][i] == traits[name][j]) * 1.0
    pairs["age_gap"] = np.abs(traits["age"][i] - traits["age"][j])
    a, b = rng.normal(0, 0.6, (2, n))
    eta = a[i] + b[j] - 1.5 + pairs.same_office + 0.3 * pairs.same_sex - 0.4 * pairs.age_gap
    pairs["link"] = (rng.logistic(size=len(i)) < eta) * 1
    links = np.zeros((n, n), np.int8)
    links[i, j] = pairs.link
    return ew.Network(links, "directed", attributes=traits), pairs


def crowd(n, rng):
    """A sparse network with ten links for each node, which keep to ten regions."""
    region, activity = rng.integers(10, size=n), rng.lognormal(0, 0.7, n)
    i, j = rng.choice(n, (2, 25 * n), p=activity / activity.sum())
    kept = (i != j) & ((region[i] == region[j]) | (rng.random(len(i)) < 1 / 3))
    links = sparse.csr_array((np.ones(kept.sum()), (i[kept], j[kept])), (n, n))
    traits = {"region": region, "type": rng.choice(list("abc"), n)}
    return ew.Network(links, "directed", attributes=traits, binary=True)


def cases(scale):
    """Only our side is timed on making the pairs' columns from the nodes' traits."""
    import pyfixest

    rng = np.random.default_rng(0)
    for n in (70, max(100, round(2000 * scale))):
        net, pairs = firm(n, rng)
        errors = {"CRV1": "source + target"}
        theirs = partial(pyfixest.feglm, THEIRS, pairs, family="logit", vcov=errors)
        for effects in ("fixed", "shrunk"):
            ours = partial(ew.regress, net, OURS, node_effects=effects)
            yield f"regress, {n:,} nodes, {effects} effects", ours, "pyfixest feglm", theirs
    net = crowd(n := max(1000, round(100_000 * scale)), rng)
    formula = "link ~ same(region) + same(type) + row(type) + column(type)"
    ours = partial(ew.regress, net, formula, family="poisson")
    yield f"regress, {n:,} sparse nodes", ours, "our mixing", partial(ew.mixing, net, "region")

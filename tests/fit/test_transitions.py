from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgewise as ew
from edgewise.fit.dependence.transitions import fit_transitions
from edgewise.models.chain.composite_sbm import PAPER_TABLES
from tests.reference import chains


@pytest.mark.parametrize("order", ["row", "diagonal", "column"])
def test_the_tables_are_the_shares_along_the_listed_pairs(order):
    model = ew.CompositeSBM([[0.4, 0.3], [0.3, 0.45]], order=order, persistence=0.3)
    net = model.sample(60, rng=1)
    y, z, pairs = net.to_numpy(), net.attributes["latent"], chains.listed_pairs(order, 60)
    linked = np.array([y[pair] > 0 for pair in pairs])
    kind = np.array([z[i] + z[j] for i, j in pairs])
    seen = Counter(zip(kind[:-1], linked[:-1], kind[1:], linked[1:], strict=True))
    fit = fit_transitions(net, order, labels=z)
    for r, c in np.ndindex(3, 3):
        hits, misses = seen[r, True, c, True], seen[r, True, c, False]
        assert fit.trials[r, c] == hits + misses
        if hits + misses > 20:
            assert fit.after_edge[r, c] == pytest.approx(hits / (hits + misses))
    densities = [linked[kind == c].mean() for c in range(3)]
    assert fit.model.probabilities[np.triu_indices(2)] == pytest.approx(densities)


@pytest.mark.parametrize(
    ("name", "order", "labels"),
    [("two-group", "row", None), ("two-group", "row", "sorted"), ("three-group", "diagonal", None)],
)
def test_intervals_cover_the_papers_tables(name, order, labels):
    model, (none, edge), runs = (
        ew.CompositeSBM.named(name, order, labels=labels),
        PAPER_TABLES[name],
        200,
    )
    fits = [fit_transitions(model.sample(150, rng=x), order, labels="latent") for x in range(runs)]
    error = np.sqrt(0.05 * 0.95 / runs)
    held = np.mean([(x.after_none_low <= none) & (none <= x.after_none_high) for x in fits], axis=0)
    assert np.abs(held - 0.95).max() < 3 * error
    held = np.mean([(x.after_edge_low <= edge) & (edge <= x.after_edge_high) for x in fits], axis=0)
    assert held.min() > 0.95 - 3.5 * error
    assert abs(held.diagonal().mean() - 0.95) < 2.5 * error


def test_one_block_gives_the_edge_chain_with_the_width_of_its_runs():
    fit = fit_transitions(
        ew.EdgeChain(0.001, 0.8).sample(3000, rng=1), "row", labels=np.zeros(3000)
    )
    assert (fit.after_none[0], fit.after_edge[0, 0]) == pytest.approx((0.001, 0.8), rel=0.05)
    runs = 0.001 * 3000 * 2999 / 2
    width = fit.after_none_high[0] - fit.after_none_low[0]
    assert width == pytest.approx(2 * 1.96 * 0.001 / np.sqrt(runs), rel=0.05)


def test_fitted_blocks_recover_the_tables():
    net = ew.CompositeSBM.named("two-group").sample(300, rng=2)
    fit, (none, edge) = fit_transitions(net, "row", k=2), PAPER_TABLES["two-group"]
    way = slice(None, None, 1 if fit.after_none[0] < fit.after_none[2] else -1)
    assert fit.after_none[way] == pytest.approx(none, abs=0.02)
    assert fit.after_edge.diagonal()[way] == pytest.approx(np.diag(edge), abs=0.06)


def test_nodes_go_by_id_and_blocks_print_by_name():
    net = ew.CompositeSBM.named("two-group", labels="sorted").sample(80, rng=1)
    i, j = np.nonzero(np.triu(net.to_numpy()))
    listed = ew.Network.from_edges(j[::-1].astype(str), i[::-1].astype(str), kind="undirected")
    names = np.where(np.array(listed.node_names, int) < 40, "left", "right")
    fit = fit_transitions(listed, "row", labels=names)
    assert fit.after_edge == pytest.approx(fit_transitions(net, "row", labels="latent").after_edge)
    table = fit.to_frame().set_index("term")
    never = table.loc["after_edge[right-right, left-left]"]
    assert (never.conf_low, never.conf_high, never.method) == (0, 1, "never observed")


@given(st.integers(0, 2**32), st.integers(2, 9), st.sampled_from([0.1, 0.5, 0.9, 1]))
def test_any_small_graph_gives_a_model_with_its_densities(seed, n, density):
    rng = np.random.default_rng(seed)
    y, z = np.triu(rng.random((n, n)) < density, 1), rng.integers(3, size=n)
    y[0, 1] = True
    fit = fit_transitions(y | y.T, "row", labels=z)
    assert all(0 <= x["conf_low"] <= x["estimate"] <= x["conf_high"] <= 1 for x in fit.rows())
    chances = fit.model.probabilities[fit.labels][:, fit.labels]
    assert np.triu(chances, 1).sum() == pytest.approx(y.sum())


@pytest.mark.parametrize(
    ("y", "options", "words"),
    [
        (np.ones((2, 3)), {}, "bipartite"),
        (np.eye(4), {}, "no links"),
        (np.ones((4, 4)), {"labels": [0, 1]}, "each of the 4 nodes"),
        (np.ones((4, 4)), {"labels": [0, 1, 0, 1], "k": 2}, "alone"),
        (np.ones((4, 4)), {"labels": "club"}, "club"),
        (np.ones((50, 50)), {"labels": np.arange(50)}, "at most 40 blocks"),
    ],
)
def test_bad_input_names_the_cause(y, options, words):
    with pytest.raises(ew.InputError, match=words):
        fit_transitions(y, "row", **options)

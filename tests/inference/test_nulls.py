from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats

import edgewise as ew

COUNTS = ew.BEDD(2, 2, 1.5).sample((12, 15), rng=1)
MODULES = np.kron(np.eye(3, dtype=int), np.ones((4, 4), int))


def corner(net):
    return net.to_numpy()[0, 0]


def test_fixed_totals_give_fishers_exact_test():
    table = [[7, 2], [3, 6]]
    net = ew.Network(table, "bipartite", counts="independent")
    found = ew.null_test(net, corner, alternative="greater", n=4999)
    assert (found.method, found.term, found.estimate) == ("fixed totals", "corner", 7)
    assert found.p_value == pytest.approx(stats.fisher_exact(table, "greater").pvalue, abs=0.012)
    law = stats.hypergeom(18, 10, 9)
    assert found.effect_size == pytest.approx((7 - law.mean()) / law.std(), rel=0.05)


@pytest.mark.parametrize(
    ("kind", "statistic"),
    [("bipartite", "butterfly"), ("undirected", "triangle"), ("directed", "reciprocity")],
)
def test_modules_are_structure_beyond_the_degrees(kind, statistic):
    found = ew.null_test(MODULES, statistic, n=99, kind=kind)
    assert found.p_value == 0.02
    assert found.effect_size > 4
    assert ("Left out 12 loops." in found.notes) == (kind != "bipartite")


def test_the_default_on_a_table_of_counts_suits_each_statistic():
    def overlap(net):
        y = (net.to_numpy() > 0).astype(int)
        return ((y @ y.T) ** 2).sum()

    def top_count(net):
        return net.to_numpy().max()

    asked = ["butterfly", "row_heterogeneity", overlap, top_count]
    table = ew.null_test(ew.Network(COUNTS, counts="independent"), asked, n=19)
    assert ["totals" in test.method for test in table] == [False, True] * 2
    table = ew.null_test(COUNTS, asked, n=19)
    assert ["equal weights" in test.method for test in table] == [False, True] * 2


def weighted(kind):
    y = np.random.default_rng(0).integers(1, 500, (20, 20))
    y *= (np.random.default_rng(1).random(y.shape) < 0.2) & ~np.eye(20, dtype=bool)
    return ew.Network(np.triu(y) + np.triu(y).T if kind == "undirected" else y, kind)


@pytest.mark.parametrize(
    ("kind", "null"),
    [("bipartite", "degrees"), *product(["undirected", "directed"], ["degrees", None])],
)
def test_fixed_degrees_keep_the_degrees_and_the_weights(kind, null):
    net, seen = weighted(kind), []

    def heaviest_row(draw):
        seen.append(draw.to_numpy())
        return seen[-1].sum(axis=1).max()

    found = ew.null_test(net, heaviest_row, null, n=9)
    assert found.method == "fixed degrees, shuffled weights" and found.null_sd > 0
    for y in seen:
        for axis in (0, 1):
            assert ((y > 0).sum(axis) == (net.to_numpy() > 0).sum(axis)).all()
        assert (np.sort(y, None) == np.sort(net.to_numpy(), None)).all()


def test_a_thinned_connectome_keeps_its_density(data):
    path = data / "saved-files" / "connectome_mouse_54776.edgelist"
    net = ew.read(path, kind="undirected", density=0.1)
    table = ew.null_test(net, ["density", "heterogeneity"], n=9)
    assert [test.term for test in table] == ["heterogeneity"] and "density" in table.notes[-1]
    with pytest.raises(ew.InputError, match=r"would take .* or lower n="):
        ew.null_test(net, "heterogeneity", "totals")


def test_constant_statistics_are_named_and_cost_no_power():
    asked = ["density", "mean_weight", "row_heterogeneity", "butterfly"]
    table = ew.null_test(MODULES, asked, n=99, kind="bipartite")
    assert [(test.term, test.p_adjusted) for test in table] == [("butterfly", 0.02)]
    assert "density, mean_weight, row_heterogeneity" in table.notes[0]
    nothing = ew.null_test(MODULES, asked[:2], n=9)
    assert len(nothing) == len(nothing.to_frame()) == 0 and "constant" in repr(nothing)
    with pytest.raises(ew.InputError, match="nothing to plot"):
        ew.plot(nothing)


def test_a_statistic_that_differs_from_all_its_equal_draws_stays():
    (test,) = ew.null_test(MODULES, ["density"], ew.LatentBlockModel([[1]]), n=99, kind="bipartite")
    assert (test.null_sd, test.p_value) == (0, 0.02)


def test_level_on_counts():
    def p_values(net):
        cases = [("butterfly", "totals"), ("row_heterogeneity", None)]
        net = ew.Network(net, counts="independent")
        return [ew.null_test(net, *case, n=19, alternative="greater").p_value for case in cases]

    p = np.array(ew.replicate(ew.BEDD(2, 2, 1.0), (12, 20), p_values, n=120, rng=0))
    assert (np.abs(p.mean(axis=0) - 0.53) < 0.1).all()
    assert ((p <= 0.05).mean(axis=0) < 0.12).all()


def test_draws_do_not_depend_on_storage_or_executor():
    expected = ew.null_test(COUNTS, "butterfly", n=30).draws
    with ThreadPoolExecutor(2) as pool:
        found = ew.null_test(sparse.coo_array(COUNTS.matrix), "butterfly", n=30, executor=pool)
    np.testing.assert_array_equal(found.draws, expected)
    assert (ew.null_test(COUNTS, "butterfly", n=30, rng=1).draws != expected).any()


def test_draws_keep_the_nodes_attributes():
    net = ew.Network(MODULES, "undirected", attributes={"team": np.arange(12) // 4})

    def within(net):
        team = net.attributes["team"]
        return net.to_numpy()[team[:, None] == team].sum()

    found = ew.null_test(net, within, n=49, alternative="greater")
    assert (found.estimate, found.p_value) == (36, 0.02)


def test_models_as_nulls():
    coin = ew.null_test(COUNTS, "mean_weight", ew.LatentBlockModel([[0.1]]), n=199)
    assert coin.estimate == pytest.approx(COUNTS.n_links / 180)
    assert (coin.null_mean, coin.null_sd) == pytest.approx((0.1, 0.3 / 180**0.5), abs=0.006)
    fit = ew.fit_bedd(COUNTS)
    by_fit, by_model = (ew.null_test(COUNTS, "mean_weight", x, n=9) for x in (fit, fit.model))
    np.testing.assert_array_equal(by_fit.draws, by_model.draws)


@pytest.mark.parametrize("model", [ew.BEDD(2, 2), ew.BEDD(1.33, 1.33, 0.24, "bernoulli")])
def test_the_bedd_null_gives_uniform_p_values(model):
    def p_value(net):
        return ew.null_test(net, "butterfly", "bedd", n=19, alternative="greater", rng=net.n_links)

    p = np.array([test.p_value for test in ew.replicate(model, (15, 30), p_value, n=100, rng=0)])
    assert abs(p.mean() - 0.53) < 0.1
    assert 0.12 < (p <= 0.25).mean() < 0.38


def test_weights_that_are_not_counts():
    rates = COUNTS.to_numpy() / 7
    assert ew.null_test(rates, "butterfly", n=9).method == "fixed degrees"
    assert ew.null_test(rates, "row_heterogeneity", binary=True, n=9).p_value == 1
    default, named = (ew.null_test(rates, "row_heterogeneity", x, n=99) for x in (None, "shuffled"))
    assert default.effect_size == named.effect_size > 2
    with pytest.raises(ew.InputError, match="null='degrees'"):
        ew.null_test(rates, "row_heterogeneity", "totals")


@pytest.mark.parametrize("y", [np.ones((3, 4)), [[1, 0, 0], [0, 0, 0]], [[1, 1, 1], [1, 0, 0]]])
def test_networks_that_their_degrees_fix(y):
    assert ew.null_test(y, "checkerboard", n=9).p_value == 1


def test_an_undefined_statistic_has_a_reason():
    found = ew.null_test([[1, 0, 1]], "butterfly", n=9)
    assert np.isnan(found.p_value)
    assert "undefined" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"null": "degree"}, "Did you mean 'degrees'"),
        ({"null": 3}, "null must be"),
        ({"statistic": "buterfly"}, "butterfly"),
        ({"statistic": []}, "at least one"),
        ({"statistic": lambda net: "many"}, "must return a number"),
        ({"n": 0}, "n must be"),
        ({"n": 10**9}, "at most"),
        ({"max_seconds": 1e-4}, "max_seconds"),
        ({"max_seconds": -1}, "above 0"),
        ({"data": np.zeros((3, 4))}, "no links"),
        ({"data": MODULES, "null": "bedd"}, "bipartite"),
        ({"data": MODULES, "null": ew.BEDD(1, 1)}, "undirected"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ew.InputError, match=message):
        ew.null_test(**{"data": COUNTS, "statistic": "density", **options})

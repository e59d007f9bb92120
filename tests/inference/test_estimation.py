import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgewise as ew
from edgewise.ustats import cell_terms
from tests.reference import ustatistics as reference

H1 = ew.kernel(lambda y: y[0, 0] * y[0, 1], shape=(2, 2))
H2 = ew.kernel(lambda y: y[0, 0] * y[1, 1], shape=(2, 2))
VISITS = reference.random_matrix(np.random.default_rng(0), "bipartite", (5, 6), 0.7, 6)


def test_asymptotic_method_matches_le_minh(data):
    for x in pd.read_csv(data / "reference/quadruplet_variances.csv").itertuples():
        net = ew.read(data / f"webs/{x.network}.csv")
        m, n = net.shape
        found = ew.estimate(net, [H1, H2], method="asymptotic")
        rows = np.array([[x.v10_h1, x.c10_h1h2], [x.c10_h1h2, x.v10_h2]])
        columns = np.array([[x.v01_h1, x.c01_h1h2], [x.c01_h1h2, x.v01_h2]])
        covariance = 4 * rows / m + 4 * columns / n
        np.testing.assert_allclose([e.estimate for e in found], [x.U_h1, x.U_h2], rtol=1e-9)
        np.testing.assert_allclose(found.covariance, covariance, rtol=1e-9)
        slopes = np.array([1 / x.U_h2, -x.U_h1 / x.U_h2**2])
        ratio = ew.estimate(net, "row_heterogeneity", method="asymptotic")
        assert ratio.std_error**2 == pytest.approx(slopes @ covariance @ slopes, rel=1e-9)


def test_bipartite_jackknife_equals_its_definition():
    def ratio(y):
        a, b = (reference.mean(h.function, (2, 2), y, "bipartite") for h in (H1, H2))
        return np.sqrt(a) / b**2 + np.log(b)

    found = ew.estimate(VISITS, np.sqrt(H1) / H2**2 + H2.log())
    assert found.estimate == pytest.approx(ratio(VISITS))
    assert found.std_error**2 == pytest.approx(reference.bipartite_variance(ratio, VISITS, (2, 2)))


@pytest.mark.parametrize("kind", ["undirected", "directed"])
def test_one_mode_jackknife_equals_its_definition(kind):
    y = reference.random_matrix(np.random.default_rng(2), kind, (9, 9), most=1)
    np.fill_diagonal(y, 0)

    def transitivity(a):
        return (a @ a * a).sum() / ((a @ a).sum() - np.trace(a @ a))

    found = ew.estimate(y, "transitivity", kind=kind)
    assert found.estimate == pytest.approx(transitivity(y))
    assert found.std_error**2 == pytest.approx(reference.one_mode_variance(transitivity, y, 3))


@pytest.mark.parametrize("kind", ["bipartite", "undirected", "directed"])
def test_cheaper_cell_terms_are_close_to_the_exact_one(kind, monkeypatch):
    y = reference.random_matrix(np.random.default_rng(1), kind, (400, 400), 0.02)
    cheap = ew.summary(y, kind=kind)
    monkeypatch.setattr(cell_terms, "choose", lambda *_: cell_terms.CellTerm.EXACT)
    both = list(zip(cheap, ew.summary(y, kind=kind), strict=True))
    assert sum(abs(a.std_error / b.std_error - 1) > 1e-7 for a, b in both) >= 1
    for found, exact in both:
        assert (
            0.97
            < found.std_error / exact.std_error
            < (1.3 if "conservative" in found.method else 1.15)
        ), found


def test_named_statistics_equal_networkx(data):
    karate = nx.Graph(nx.karate_club_graph().edges)
    found = ew.summary(karate)
    assert found["transitivity"].estimate == pytest.approx(nx.transitivity(karate))
    assert found["density"].estimate == pytest.approx(nx.density(karate))
    women = nx.davis_southern_women_graph()
    closure = nx.bipartite.robins_alexander_clustering(women)
    assert ew.estimate(women, "closure").estimate == pytest.approx(closure)
    net = ew.read(data / "graphs/email-Eu-core.txt", kind="directed")
    email = nx.from_scipy_sparse_array(net.adjacency(), create_using=nx.DiGraph)
    assert ew.estimate(net, "reciprocity").estimate == pytest.approx(nx.reciprocity(email))


def test_checkerboard_counts_both_diagonals():
    assert ew.estimate([[1, 0, 1], [0, 1, 1]], "checkerboard").estimate == pytest.approx(1 / 3)


@pytest.mark.parametrize("level", [0.8, 0.95, 0.99])
@pytest.mark.parametrize("method", ["jackknife", "asymptotic"])
def test_tests_agree_with_intervals(level, method):
    found = ew.estimate(VISITS, H1 / H2, level, method)
    for limit, alternative in ((found.conf_low, "greater"), (found.conf_high, "less")):
        assert found.test(limit).p_value == pytest.approx(1 - level)
        assert found.test(limit, alternative).p_value == pytest.approx((1 - level) / 2)


def test_one_dominant_node_gives_wide_but_finite_limits_that_agree_with_the_test():
    y = np.ones((6, 12), int)
    y[0, :2] = 500
    found = ew.estimate(y, H1 / H2)
    assert 5 < found.conf_high / found.estimate < 200
    assert found.test(found.conf_high).p_value == pytest.approx(0.05)


def test_covariance_predicts_the_variance_of_a_sum():
    y = ew.BEDD(1.5, 1.5).sample((40, 60), rng=1)
    found = ew.estimate(y, [H1, H2, H1 - H2])
    weights = np.array([1, -1, 0])
    assert weights @ found.covariance @ weights == pytest.approx(found[2].std_error ** 2, rel=1e-6)


def test_coverage_and_level_at_an_even_network():
    model, runs = ew.BEDD(1.0, 1.5, intensity=2.0), 400
    nets = [model.sample((20, 40), rng=seed) for seed in range(runs)]
    found = [ew.estimate(net, ["row_heterogeneity", "column_heterogeneity"]) for net in nets]
    error = 3 * np.sqrt(0.05 * 0.95 / runs)
    assert np.mean([x[0].test(1.0, "greater").p_value < 0.05 for x in found]) < 0.05 + error
    assert abs(np.mean([x[1].conf_low <= 1.5 <= x[1].conf_high for x in found]) - 0.95) < error


@pytest.mark.parametrize(
    "y",
    [
        np.ones((1, 5)),
        np.ones((4, 6)),
        np.eye(4, 6),
        np.pad([[3]], ((0, 5), (0, 7))),
        np.ones((2, 3)),
    ],
)
def test_extreme_networks_give_numbers_or_reasons(y):
    for x in ew.summary(y):
        if np.isnan(x.conf_low):
            assert x.method.startswith(("undefined: ", "no interval: "))
        else:
            assert x.conf_low <= x.estimate <= x.conf_high
            assert x.conf_low < x.conf_high


def test_a_count_of_zero_has_an_upper_limit():
    found = ew.estimate(np.eye(10, 12), "butterfly")
    assert found.estimate == found.conf_low == 0 < found.conf_high < 0.01


@pytest.mark.parametrize(
    ("y", "statistic", "words"),
    [
        ([[1, np.nan, 0], [1, 1, 1]], "density", "row 0, column 1 is missing"),
        ([[1, np.inf, 0], [1, 1, 1]], "density", "infinite"),
        ([["a", "b", "c"]], "density", "text"),
        (np.zeros((3, 4)), "density", "no links"),
        (np.ones((1, 4)), H1, "at least 2 x 2"),
        ([[1, -2, 0], [1, 1, 1]], "row_heterogeneity", "negative"),
        (VISITS * 1e-200, "row_heterogeneity", "underflow"),
        (VISITS, "buterfly", "Did you mean 'butterfly'"),
        (VISITS, lambda y: "high", "number"),
        (VISITS, ew.kernel(lambda y: y[2, 0]), "shape="),
        (VISITS, ew.kernel(lambda y: y[0, 1], 3), "this one is bipartite"),
        ([[1, 1], [0, 1]], "density", "kind='directed'"),
    ],
)
def test_bad_input_names_the_cause(y, statistic, words):
    with pytest.raises(ew.InputError, match=words):
        ew.estimate(y, statistic)


def test_signed_weights_suit_a_users_own_kernel():
    y = np.random.default_rng(0).normal(size=(4, 5))
    assert ew.estimate(y, H1).estimate == pytest.approx(
        reference.mean(H1.function, (2, 2), y, "bipartite")
    )


def test_the_callers_data_is_untouched():
    y = sparse.csr_array(([1, 0, 2, 2], [2, 1, 0, 0], [0, 2, 4]), shape=(2, 3))
    ew.summary(y)
    assert (y.data.tolist(), y.indices.tolist()) == ([1, 0, 2, 2], [2, 1, 0, 0])
    ew.summary(VISITS)
    assert VISITS.flags.writeable


def test_many_networks_give_one_table_and_report_failures():
    found = ew.summary({"a": VISITS, "empty": np.zeros((2, 3)), "b": VISITS.T})
    assert found.to_frame().network.unique().tolist() == ["a", "b"]
    assert "no links" in found.failures["empty"]
    assert found["b"]["column_heterogeneity"].conf_high == pytest.approx(
        found["a"]["row_heterogeneity"].conf_high
    )
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


@pytest.mark.parametrize("order", ["row", "diagonal"])
def test_summary_widens_only_under_dependence(order):
    tied = ew.EdgeChain(0.02, 0.82, order=order)
    net = tied.sample(150, rng=1)
    found, plain = ew.summary(net, order="auto"), ew.summary(net)
    assert [x.fields["order"] for x in found.notes if x.code == "widened"] == [order]
    assert [x.estimate for x in found] == [x.estimate for x in plain]
    assert found["heterogeneity"].conf_low <= 1
    exact = np.sqrt(0.1 * 0.9 * 9 / (150 * 149 / 2))  # (1 + 0.8) / (1 - 0.8) times the binomial
    assert found["density"].std_error == pytest.approx(exact, rel=0.3)
    assert [
        x.code for x in ew.summary(ew.EdgeChain(0.1, 0.1).sample(150, rng=1), order="auto").notes
    ] == ["question"]


@pytest.mark.parametrize("order", ["row", "diagonal"])
@pytest.mark.parametrize("persistence", [0, 0.7])
def test_a_widened_interval_holds_the_plain_one_and_hardly_moves_with_the_seed(order, persistence):
    net = ew.CompositeSBM([[0.15]], order=order, persistence=persistence).sample(80, rng=2)
    plain = ew.summary(net).to_frame()
    found = [ew.summary(net, order=order, rng=seed).to_frame() for seed in range(3)]
    for x in found:
        assert (x.conf_low <= plain.conf_low).all() and (x.conf_high >= plain.conf_high).all()
    widths = np.array([x.conf_high - x.conf_low for x in found])
    assert (widths.max(axis=0) < 1.05 * widths.min(axis=0)).all()

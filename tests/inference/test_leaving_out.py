"""Intervals for indices and plain functions, over surveys, links and nodes."""

import numpy as np
import pytest
from pytest import approx
from scipy import sparse, stats

import edgewise as ew

RATES = np.outer([3, 2, 1, 0.5, 0.5, 0.3], [2, 1, 1, 0.5, 0.3, 0.3, 0.2, 0.2])
DAYS = np.random.default_rng(0).poisson(RATES, (7, *RATES.shape))
SURVEYED, COUNTS = ew.Network.from_surveys(list(DAYS), "bipartite"), DAYS.sum(axis=0)


def jackknife_error(values):
    return np.sqrt((len(values) - 1) * np.var(values))


def largest_share(net):
    return net.to_numpy().max() / net.total_weight


def test_a_function_over_surveys_has_the_textbook_jackknife():
    found = ew.estimate(SURVEYED, largest_share)
    error = jackknife_error([(x := COUNTS - day).max() / x.sum() for day in DAYS])
    assert (found.estimate, found.std_error) == approx((COUNTS.max() / COUNTS.sum(), error))
    assert found.conf_high - found.estimate == approx(stats.t.ppf(0.975, 6.5) * error, rel=0.1)
    assert found.method == "jackknife over surveys" and "over surveys" in repr(found)


def test_a_function_over_nodes_adds_the_jackknives_of_rows_and_columns():
    found = ew.estimate(COUNTS, lambda net: net.to_numpy().mean(), over="nodes")
    sides = [[np.delete(COUNTS, k, x).mean() for k in range(COUNTS.shape[x])] for x in (0, 1)]
    assert found.std_error == approx(np.hypot(*map(jackknife_error, sides)))


def test_a_named_statistic_over_surveys_is_its_function_over_surveys():
    named = ew.estimate(SURVEYED, "mean_weight", over="surveys")
    plain = ew.estimate(SURVEYED, lambda net: net.to_numpy().mean())
    assert named.estimate == approx(plain.estimate)
    assert named.std_error == approx(plain.std_error, rel=0.2)  # it is taken on the log scale


def test_links_are_the_units_of_a_table_of_counts():
    """A total's variance is the links' sum of squares, and a tenth of it for the weather."""
    y = np.random.default_rng(1).poisson(2, (20, 30))
    found = ew.estimate(y, lambda net: net.total_weight)
    assert found.method == "jackknife over links"
    assert found.std_error == approx(np.hypot(np.linalg.norm(y), 0.1 * y.sum()), rel=0.1)


@pytest.mark.parametrize("over", ["surveys", "nodes"])
def test_the_order_of_the_nodes_and_their_storage_change_nothing(over):
    rng = np.random.default_rng(2)
    y = rng.poisson(np.outer(rng.lognormal(size=9), rng.lognormal(size=60)))
    y = y[y.any(axis=1)][:, y.any(axis=0)]
    other = sparse.csr_array(rng.permutation(rng.permutation(y), axis=1))
    first, second = (
        ew.indices(x, over).to_frame().set_index("term").drop("modularity") for x in (y, other)
    )
    for column in ("estimate", "conf_low", "conf_high"):
        assert second[column].to_numpy() == approx(first[column].to_numpy(), nan_ok=True)


def test_intervals_cover_with_day_effects():
    rng, runs, names = np.random.default_rng(3), 100, ["connectance", "nodf", "h2", "generality"]

    def site():
        days = rng.poisson(RATES / 2 * rng.lognormal(0, 0.6, (6, 1, RATES.shape[1])))
        days = days[:, days.any((0, 2))][..., days.any((0, 1))]
        found = ew.estimate(ew.Network.from_surveys(list(days), "bipartite"), names)
        return [(x.estimate, x.conf_low, x.conf_high) for x in found]

    value, low, high = np.array([site() for _ in range(runs)]).transpose(2, 0, 1)
    held = ((low <= value.mean(axis=0)) & (value.mean(axis=0) <= high)).mean(axis=0)
    assert held.min() >= 0.95 - 3 * np.sqrt(0.95 * 0.05 / runs)
    assert (np.median(high - low, axis=0) < 2 * 3.92 * value.std(axis=0)).all()


@pytest.mark.parametrize(
    ("net", "words"),
    [
        (ew.Network.from_surveys(list(DAYS[:2]), "bipartite"), "at least 3 surveys"),
        (ew.Network([[5, 1, 0], [2, 0, 3]]), "at least 10 links"),
        (ew.Network(COUNTS / 3.7), "neither surveys nor counts"),
    ],
)
def test_too_little_data_says_why_there_is_no_interval(net, words):
    found = ew.estimate(net, "connectance", over="surveys")
    assert found.estimate > 0 and np.isnan(found.conf_low) and words in found.method


def test_an_index_with_no_meaning_is_nan_with_the_reason():
    found = ew.indices(COUNTS > 3)
    assert np.isnan(found["h2"].estimate) and "only 0 and 1" in found["h2"].method
    assert found["nodf"].conf_low < found["nodf"].estimate < found["nodf"].conf_high


def test_a_study_keeps_its_metadata_in_one_tidy_table(tmp_path):
    rows = [
        f"{site},{site == 'a'},p{i},b{j},{day[i, j]}"
        for site, day in zip("ab", DAYS, strict=False)
        for i, j in zip(*day.nonzero(), strict=True)
    ]
    (tmp_path / "x.csv").write_text("\n".join(["site,burnt,plant,bee,visits", *rows]))
    nets = ew.read_many(tmp_path / "x.csv", "site", rows="plant", columns="bee", weight="visits")
    found = ew.null_test(nets, ["nodf", "h2"], "totals", n=19)
    frame = found.to_frame()
    ew.save_plot(found, tmp_path / "x.svg", groups="burnt")
    assert "False" in (tmp_path / "x.svg").read_text()
    assert frame["network"].tolist() == list("aabb")
    assert frame["burnt"].tolist() == ["True", "True", "False", "False"]
    assert frame["p_value"][3] == ew.null_test(nets["b"], ["nodf", "h2"], "totals", n=19)[1].p_value

"""Networks from sightings and from series, and networks that share their nodes or dates."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

import edgewise as ew
from edgewise import sources
from edgewise.cli import main

STUDY = Path(__file__).parents[2] / "studies/sources.py"
GROUPS = np.random.default_rng(0).random((24, 7)) < 0.4
GROUPS[~GROUPS.any(axis=1), 0] = True
SERIES = np.random.default_rng(0).normal(size=(120, 8))


@pytest.fixture(scope="module")
def simulate():
    if not STUDY.exists():
        pytest.skip("The studies are not here.")
    return type("Simulate", (), runpy.run_path(str(STUDY)))


def near(rate, found):
    """Whether a share is within three standard errors of this rate."""
    return abs(np.mean(found) - rate) <= 3 * np.sqrt(rate * (1 - rate) / len(found))


def jackknife(values):
    return np.std(values) * np.sqrt(len(values) - 1)


def total(net):
    return net.total_weight


@given(arrays(bool, (6, 4)), st.sampled_from(["simple_ratio", "half_weight"]))
def test_association_indices_equal_their_definitions(groups, index):
    groups = np.vstack([groups, [1, 1, 0, 0]])
    expected = np.zeros((4, 4))
    for i, j in zip(*np.nonzero(~np.eye(4, dtype=bool)), strict=True):
        both, one = np.sum(groups[:, i] & groups[:, j]), np.sum(groups[:, i] ^ groups[:, j])
        expected[i, j] = both and both / (both + one / (1 + (index == "half_weight")))
    net = ew.Network.from_sightings(groups, index)
    assert net.to_numpy() == approx(expected)
    assert net.attributes["sightings"].tolist() == groups.sum(axis=0).tolist()


@pytest.mark.parametrize("transpose", [False, True])
def test_attributes_are_those_of_the_individuals(transpose):
    table, options = GROUPS.T if transpose else GROUPS, {"transpose": transpose, "exclude": "1"}
    net = ew.Network.from_sightings(table, attributes={"sex": list("mfmmffm")}, **options)
    assert "".join(net.attributes["sex"]) == "mmmffm"


def test_strength_equals_asnipes(data):
    records = pd.read_csv(data / "sightings/flocks.csv")
    net = ew.Network.from_sightings(records, rows="flock", columns="bird", survey="hour")
    in_r = pd.read_csv(data / "reference/asnipe_strength.csv", index_col="bird")["strength"]
    assert net.to_numpy().sum(axis=1) == approx(in_r[list(net.row_names)].to_numpy())
    assert ew.estimate(net, "mean_weight").method == "jackknife over surveys"


@pytest.mark.parametrize("dense_cells", [0, 2**18])
def test_groups_are_left_out_and_the_network_is_built_again(dense_cells, monkeypatch):
    monkeypatch.setattr(sources, "_DENSE_CELLS", dense_cells)
    options = {"threshold": 0.2, "exclude": "3"}
    found = ew.estimate(ew.Network.from_sightings(GROUPS, **options), total)
    each = [ew.Network.from_sightings(np.delete(GROUPS, k, 0), **options) for k in range(24)]
    assert found.std_error == approx(jackknife(list(map(total, each))))


def test_a_source_follows_later_changes_and_is_dropped_by_others():
    people = pd.DataFrame({"id": list("gfedcbaz"), "age": range(8)})
    net = ew.Network.from_sightings(pd.DataFrame(GROUPS * 1, columns=list("abcdefg")), nodes=people)
    net = ew.Network(net, density=0.5, exclude="b", binary=True)
    assert (net.source.matrix(net.source.table) == net.matrix).all()
    assert net.source.sightings(net.source.table).tolist() == [*np.delete(GROUPS.sum(0), 1), 0]
    assert ew.Network(net, "directed").source is ew.Network(net.to_numpy()).source is None


def test_swaps_keep_each_birds_sightings_within_each_survey():
    """Birds of the morning never meet those of the evening, and no draw makes them."""
    days = [np.hstack([GROUPS, 0 * GROUPS]), np.hstack([0 * GROUPS, GROUPS])]
    net = ew.Network.from_sightings(ew.Network.from_surveys(days))

    def kept(x):
        return np.append(x.attributes["sightings"], x.to_numpy()[:7, 7:].sum())

    assert ew.null_test(net, [kept, total], n=19).terms == ["total"]


def test_birds_dealt_at_random_are_not_modular_and_flocking_ones_are(simulate):
    rng = np.random.default_rng(0)

    def clear(liking, **null):
        net = ew.Network.from_sightings(simulate.flocks(rng, birds=16, liking=liking))
        return ew.null_test(net, "modularity", n=19, alternative="greater", **null).p_value <= 0.05

    assert near(0.05, [clear(1) for _ in range(40)])
    assert np.mean([clear(6) for _ in range(10)]) > 0.7


def test_series_give_pearsons_correlations_and_leave_out_blocks():
    net = ew.Network.from_series(SERIES)
    assert net.to_numpy() == approx(np.corrcoef(SERIES.T) - np.eye(8))
    blocks = np.arange(120) * 19 // 120  # a memory of just over one time
    each = [ew.Network.from_series(SERIES[blocks != k], density=0.3) for k in range(19)]
    found = ew.estimate(ew.Network.from_series(SERIES, 0.3), [total, "links"])
    assert found[0].std_error == approx(jackknife(list(map(total, each))))
    assert np.isnan(found[1].conf_low)


def test_autocorrelated_noise_is_not_clustered_and_its_intervals_cover(simulate):
    rng = np.random.default_rng(0)
    each = [simulate.recording(rng, 0.9, 200, 14) for _ in range(60)]
    nets = [ew.Network.from_series(x, density=0.25) for x in each[:30]]
    tests = (ew.null_test(x, "clustering", n=19, alternative="greater") for x in nets)
    assert near(0.05, [x.p_value <= 0.05 for x in tests])
    found = [ew.estimate(ew.Network.from_series(x), "mean_weight") for x in each]
    assert near(0.95, [x.conf_low <= 0 <= x.conf_high for x in found])


@pytest.mark.parametrize("options", [{}, {"density": 0.3}, {"density": 0.3, "binary": True}])
def test_a_bare_correlation_matrix_asks_which_null_is_meant(options):
    net = ew.Network(np.corrcoef(SERIES.T), **options)
    with pytest.raises(ew.InputError, match=r"Which null is meant.*from_series.*'degrees'"):
        ew.null_test(net, "modularity", n=9)
    assert ew.modules(net).test is None and ew.modules(net, "degrees", n=9).test


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SERIES, {"sightings": "simple_ratio"}, "1 where an individual"),
        (GROUPS, {"sightings": "simple"}, "simple_ratio"),
        (SERIES[:5], {"series": True}, "at least 8 times"),
        (np.c_[SERIES, np.ones(120)], {"series": True}, "'8' is constant"),
    ],
)
def test_what_is_no_source_is_refused(data, options, message):
    with pytest.raises(ew.InputError, match=message):
        ew.Network(data, **options)


def test_writing_says_that_the_source_is_left_out(tmp_path):
    with pytest.warns(UserWarning, match="Left the series out"):
        ew.write(ew.Network.from_series(SERIES), tmp_path / "a.csv")


@pytest.mark.parametrize("reading", ["--sightings half_weight", "--series --density 0.4"])
@pytest.mark.parametrize(
    "command",
    [
        "summary a.csv --null auto --n 9",
        "indices a.csv b.csv",
        "motifs a.csv",
        "nodes a.csv",
        "modules a.csv --n 9 --labels labels.csv",
        "rarefy a.csv --statistic mean_weight --efforts 10",
        "turnover a.csv b.csv",
        "compare a.csv b.csv",
        "compare a.csv b.csv c.csv d.csv --metadata about.txt --groups care",
        "plot a.csv -o a.svg",
        "report a.csv -o a.html --max-seconds 1",
    ],
)
def test_both_sources_work_in_the_commands(reading, command, tmp_path, monkeypatch, few_subsets):
    monkeypatch.chdir(tmp_path)
    table = SERIES if "series" in reading else (SERIES > 0.3) * 1
    for k, name in enumerate("abcd"):
        frame = pd.DataFrame(table[20 * k : 22 * k + 30], columns=list("stuvwxyz"))
        frame.to_csv(f"{name}.csv", index=False)
    Path("about.txt").write_text("name,care\na,x\nb,x\nc,y\nd,y\n")
    assert main(f"{command} {reading}".split()) == 0


@pytest.mark.parametrize(
    "case", ["A third of the pairs drawn again, 24 of 32 shared", "Opposed relations"]
)
def test_the_same_people_twice_hold_the_level(simulate, case):
    rng = np.random.default_rng(0)
    found = [ew.compare(*simulate.two_times(case, rng), "density") for _ in range(300)]
    assert near(0.05, [x.p_value < 0.05 for x in found])


@pytest.mark.parametrize("statistic", ["density", "links"])
def test_a_loss_of_ties_among_the_same_people_is_found(simulate, statistic):
    rng = np.random.default_rng(0)
    pairs = [simulate.two_times("A fifth of the ties lost", rng) for _ in range(10)]
    assert np.mean([ew.compare(*x, statistic).p_value < 0.05 for x in pairs]) >= 0.9


def test_the_error_of_a_loss_is_that_of_the_lost_ties(simulate):
    """A few people lose most of their ties, so the loss varies by person and not only by pair."""
    rng = np.random.default_rng(0)
    before, leaving = simulate.ties(np.full((60, 60), 0.4), rng), np.arange(60) < 3
    lost = before & simulate.ties(0.3 * (leaving[:, None] | leaving), rng)
    found, alone = ew.compare(before, before & ~lost, "density"), ew.estimate(lost, "density")
    assert found.std_error == approx(alone.std_error, rel=0.1)


def test_people_are_matched_by_name(simulate):
    a, b = simulate.two_times("A fifth of the ties lost", np.random.default_rng(0))
    order = np.random.default_rng(1).permutation(40)
    named = ew.Network(a, row_names=range(40)), ew.Network(b[order][:, order], row_names=order)
    assert ew.compare(*named, "triangle").p_value == approx(ew.compare(a, b, "triangle").p_value)


def test_places_in_two_sorted_webs_are_not_taken_for_the_same_nodes():
    webs = [ew.BEDD(2, 2).sample((12, 20), rng=k).to_numpy() > 0 for k in (0, 1)]
    for sort in (False, True):
        found = ew.compare(*(x[np.argsort(x.sum(axis=1))] if sort else x for x in webs), "density")
        assert any(x.code == "shared_units" for x in found.notes) != sort


def test_shared_dates_are_left_out_together():
    rng = np.random.default_rng(0)
    days = rng.poisson(rng.lognormal(0, 0.7, (1, 8, 1, 1)), (2, 8, 5, 6))
    nets = [ew.Network.from_surveys({f"2024-06-1{k}": x for k, x in enumerate(y)}) for y in days]
    gaps = np.subtract(*days.sum(axis=(2, 3)))
    assert ew.compare(*nets, total).std_error == approx(jackknife(gaps.sum() - gaps))


def test_the_pairs_of_a_dict_are_adjusted_as_one_family():
    rng = np.random.default_rng(0)
    nets = {k: rng.random((20 + k, 30)) < 0.3 + 0.05 * k for k in range(3)}
    found = ew.compare(nets, statistic="density").to_frame().sort_values("p_value")
    assert found["p_adjusted"].iloc[0] == approx(3 * found["p_value"].iloc[0])

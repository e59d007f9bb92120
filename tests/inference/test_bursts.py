"""Bursts of visits fool no default. On real sites, each test is a row of studies/real_sites.py."""

import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx
from scipy import stats

import edgewise as ew
from edgewise.cli import main

STUDY = Path(__file__).parents[2] / "studies/real_sites.py"
DAYS = np.random.default_rng(0).poisson(0.6, (6, 5, 7))


@pytest.fixture(scope="module")
def real(data):
    """The study's own ways to split and permute, and all its sites."""
    if not STUDY.exists():
        pytest.skip("The studies are not here.")
    study = runpy.run_path(str(STUDY))
    return type("Real", (), study | {"every": [x for each in study["sites"]() for x in each]})


def at_most(rate, found):
    """Whether so many rejections are within three standard errors of this rate."""
    return np.mean(found) <= rate + 3 * np.sqrt(rate * (1 - rate) / len(found))


def surveyed(days, kind="bipartite"):
    return ew.Network.from_surveys(list(days), kind)


@pytest.mark.parametrize("dated", [True, False])
def test_a_permuted_site_has_no_structure(real, dated):
    rng = np.random.default_rng(0)
    nets = [real.web(real.permuted(x, rng), dated) for x in real.every[::3]]
    found = [ew.null_test(x, "h2", n=39) for x in nets]
    assert at_most(0.05, [x.p_value <= 0.05 for x in found])
    assert dated or np.mean([x.p_independent <= 0.05 for x in found]) > 0.9


def test_real_sites_have_structure_that_their_dates_show(real):
    found = [ew.null_test(real.web(x), "h2", n=39) for x in real.every[::3]]
    assert {x.method for x in found} == {"swaps within surveys"}
    assert np.mean([x.p_value <= 0.05 for x in found]) > 0.4


def test_a_table_of_counts_says_what_needs_dates(real):
    net = real.web(real.every[0], dated=False)
    table = ew.null_test(net, ["h2", "nodf"], n=39)
    assert table["h2"].needs_dates and table["h2"].p_independent == 0.05
    assert "needs dates" in repr(table) and table["nodf"].p_independent is None
    declared = ew.null_test(ew.Network(net, counts="independent"), "h2", n=39)
    assert (declared.method, declared.p_value) == ("fixed totals", 0.05)


def test_modules_of_a_table_are_found_without_dates():
    rng = np.random.default_rng(0)
    bursts = rng.poisson(np.kron(np.eye(3), np.full((4, 6), 0.8)) + 0.05)
    found = ew.modules(bursts + rng.poisson(bursts), n=39)
    assert found.p_independent <= found.p_value <= 0.05


@given(
    arrays(int, (3, 4, 4), elements=st.integers(0, 2)),
    st.sampled_from(["bipartite", "directed", "undirected"]),
)
def test_swaps_within_surveys_keep_each_nodes_total(days, kind):
    days = days + days.swapaxes(1, 2) if kind == "undirected" else days.copy()
    days[:, range(4), range(4)], days[0, 0, 1], days[0, 1, 0] = 0, 1, 1
    days = np.concatenate([days, np.broadcast_to(1 - np.eye(4, dtype=int), (4, 4, 4))])

    def margins(net):
        y = net.to_numpy()
        return np.r_[y.sum(axis=0), y.sum(axis=1)]

    assert len(ew.null_test(surveyed(days, kind), margins, n=5)) == 0  # all are constant


def test_swaps_within_surveys_are_uniform():
    """Each day pairs two plants with two insects, either way: the same way on k days of 4."""
    net = surveyed([np.eye(2, dtype=int)] * 4)
    draws = ew.null_test(net, lambda x: x.to_numpy()[0, 0], n=1999).draws.astype(int)
    assert stats.chisquare(np.bincount(draws), 1999 * stats.binom.pmf(range(5), 4, 0.5))[1] > 0.001


def test_weights_that_are_all_different_swap_both_ways():
    rng = np.random.default_rng(0)
    blocks = np.kron(np.eye(2), np.full((4, 6), 0.5)) + 0.05
    days = (rng.random((6, 8, 12)) < blocks) * rng.uniform(1, 2, (6, 8, 12))
    assert ew.null_test(surveyed(days), "modularity", n=39).p_value == 0.05


def test_presence_is_tested_within_surveys_too():
    assert ew.modules(surveyed(DAYS), binary=True, n=9).test.method == "swaps within surveys"
    with pytest.raises(ew.InputError, match="no surveys"):
        ew.null_test(DAYS[0], "h2", "surveys")


@pytest.mark.parametrize("form", ["independent", "bursts", "binary"])
def test_a_matrix_of_expected_weights_is_the_mean_of_the_draws(form):
    counts, expected = DAYS.sum(axis=0), np.outer(np.arange(3, 8), np.arange(6, 13))
    net = ew.Network(
        counts > 4 if form == "binary" else counts, counts=None if form == "binary" else form
    )
    found = ew.null_test(net, lambda x: x.to_numpy(), expected, n=999)
    means = [x.null_mean for x in found]
    assert means == approx(
        expected.ravel() / expected.sum() * net.total_weight,
        rel=0.1,
        abs=0.5 - 0.44 * net.is_binary,
    )
    assert (found[0].p_independent is not None) == (form == "bursts")


def test_expected_weights_are_matched_by_name():
    names = {"row_names": "ab", "column_names": "xyz"}
    net = ew.Network([[5, 0, 1], [0, 2, 0]], **names, counts="independent")
    expected = ew.Network([[0, 0, 0], [0, 0, 1]], row_names="ba", column_names="zyx")
    assert ew.null_test(net, lambda x: x.to_numpy()[0, 0], expected, n=5).null_mean == 8
    with pytest.raises(ew.InputError, match="lack 'b'"):
        ew.null_test(net, "h2", ew.Network(expected, row_names="ca"))


def test_a_list_of_networks_is_taken_as_the_draws():
    found = ew.null_test(DAYS.sum(axis=0), "links", list(DAYS), alternative="greater")
    assert found.draws.tolist() == np.count_nonzero(DAYS, axis=(1, 2)).tolist()
    assert found.p_value == 1 / 7


@pytest.mark.parametrize("dated", [True, False])
def test_halves_of_a_site_show_no_turnover_and_two_sites_do(real, dated):
    rng, sites = np.random.default_rng(0), real.every[::3]
    halves = [ew.turnover(*(real.web(x, dated) for x in real.split(y, 1, rng))) for y in sites]
    assert at_most(0.05, [x.p_value <= 0.05 for x in halves])
    assert at_most(0.1, [x["whole"].estimate > x.expected_high[1] for x in halves])
    pairs = [(x, y) for x in sites if (y := real.neighbour(x, real.every, rng)) is not None]
    found = [ew.turnover(*(real.web(x, dated) for x in pair)).p_value for pair in pairs]
    assert np.mean(np.array(found) <= 0.05) > (0.5 if dated else 0.2)


def test_turnover_does_not_depend_on_which_web_is_first():
    a, b = surveyed(DAYS[:3]), surveyed(DAYS[3:])
    assert ew.turnover(a, b).to_frame().equals(ew.turnover(b, a).to_frame())
    assert "turnover" in repr(ew.compare(*(ew.Network(x, row_names="abcde") for x in (a, b)), "h2"))


def test_rewiring_is_judged_among_the_shared_species():
    def web(own, shift):
        plants = [*"abcd", *(f"{own}{k}" for k in range(12))]
        insects = [*np.roll(list("wxyz"), shift), *(f"{own} bee {k}" for k in range(12))]
        days = np.repeat(range(6), 16)
        return ew.Network.from_edges(plants * 6, insects * 6, kind="bipartite", survey=days)

    found = ew.turnover(web("p", 0), web("q", 1))
    assert found["shared"].estimate == 0.25 > 5 * found.expected_high[2]


def test_jaccard_and_the_sides_equal_their_definitions():
    first, second = {"ax", "ay", "bx", "cx", "cz"}, {"ax", "by", "bw", "dv"}
    webs = [
        ew.Network.from_edges(*zip(*sorted(x), strict=True), kind="bipartite")
        for x in (first, second)
    ]
    found = ew.turnover(*webs, distance="jaccard", by_side=True)
    assert dict(zip(found.terms, found.estimate, strict=True)) == approx(
        {"species": 5 / 9, "whole": 7 / 8, "shared": 3 / 8, "by_species": 4 / 8}
        | {"by_rows": 1 / 8, "by_columns": 1 / 8, "by_both": 2 / 8}
    )


def test_many_webs_make_a_network_of_turnovers():
    nets = type("Study", (dict,), {})(zip(["a", "a - b", "b"], DAYS[:3], strict=True))
    nets.metadata = {"a": {"height": "1.5", "use": "hay"}, "b": {"height": "3", "use": "none"}}
    found = ew.turnover(nets)
    net = found.to_network("whole")
    assert net.to_numpy()[2, 0] == found["a", "b"]["whole"].estimate == found["a - b"][1].estimate
    np.testing.assert_array_equal(net.attributes["height"], [1.5, np.nan, 3])
    assert found.to_frame().iloc[0, :2].to_dict() == {"network_a": "a", "network_b": "a - b"}


def test_coverage_from_counts_holds_for_the_held_out_days(real):
    rng, too_high, independent = np.random.default_rng(0), [], []
    for site in real.every[::2]:
        seen, later = real.split(site, 1, rng)
        known = later.merge(seen[["plant", "insect"]].drop_duplicates())
        found = ew.completeness(real.web(seen, dated=False))
        too_high.append(
            found[0].conf_low > (share := known["visits"].sum() / later["visits"].sum())
        )
        independent.append(found.independent > share)
    assert at_most(0.1, too_high) and np.mean(independent) > 0.8


def test_rarefaction_of_what_was_seen_is_exact():
    found = ew.rarefy(surveyed(DAYS // 2), ["links", "rows", "columns"], [2]).tables[0]
    sums = np.array([x + y for x, y in combinations(DAYS // 2, 2)]) > 0
    assert found.estimate == approx([x.sum() / 15 for x in (sums, sums.any(2), sums.any(1))])
    counts = DAYS.sum(axis=0).ravel()
    by_visit = stats.hypergeom.sf(0, counts.sum(), counts, 10).sum()
    assert ew.rarefy(DAYS.sum(axis=0), "links", [10]).tables[0][0].estimate == approx(by_visit)


def test_no_limit_passes_what_the_visits_could_give(few_subsets):
    found = ew.rarefy(DAYS.sum(axis=0), ["links", "interaction_diversity"], [1, 3, 10])
    for visits, table in zip(found.efforts, found.tables, strict=True):
        assert 1 <= table[0].conf_low <= table[0].conf_high <= visits
        assert not table[1].conf_high > np.log(visits)


def test_independent_counts_have_poissons_variance():
    counts = DAYS.sum(axis=0) * 9
    found = ew.estimate(ew.Network(counts, counts="independent"), lambda x: x.total_weight)
    assert (found.unit, found.std_error) == ("visit", approx(counts.sum() ** 0.5, rel=0.1))


def test_a_quarter_of_the_days_does_not_differ_from_the_rest(real, few_subsets):
    rng, names = np.random.default_rng(0), ["links", "h2", "generality"]
    pairs = [[real.web(x, False) for x in real.split(y, 3, rng)] for y in real.every[::3]]
    assert at_most(0.05, [x.p_value < 0.05 for pair in pairs for x in ew.compare(*pair, names)])


def test_more_visits_do_not_hide_a_difference(few_subsets):
    rng, found = np.random.default_rng(0), []
    rates = [np.kron(np.eye(3), np.full((5, 8), x)) + 1 for x in (2, 9)]
    for _ in range(6):
        a, b = (rng.poisson(x * n / x.sum()) for x, n in zip(rates, (3000, 1500), strict=True))
        found.append([ew.compare(a, b, "h2", effort=x).p_value for x in ("common", "visits")])
    assert (np.mean(np.array(found) < 0.05, axis=0) > 0.6).all()


def test_an_even_table_gets_no_allowance_for_bursts_that_it_cannot_hold(few_subsets):
    rng = np.random.default_rng(0)
    even, sharp = rng.poisson(16, (15, 24)), rng.poisson(np.kron(np.eye(3), np.full((5, 8), 6)) + 2)
    found, thinned = (ew.compare(even, sharp, "h2", effort=x) for x in ("common", "visits"))
    assert found.conf_high == approx(thinned.conf_high, abs=0.03)


def test_the_answer_at_equal_visits_is_printed_where_it_differs(few_subsets):
    rng = np.random.default_rng(0)
    a, b = (surveyed(rng.poisson(x, (8, 15, 20))) for x in (0.05, 0.2))
    found, thinned = (ew.compare(a, b, "links", effort=x) for x in ("common", "visits"))
    assert found.p_value < 0.05 < thinned.p_value
    assert f"p = {thinned.p_value:.4g}" in next(x for x in found.notes if x.code == "equal_visits")


@pytest.mark.parametrize("dated", [True, False])
def test_groups_at_unequal_effort_do_not_differ(real, dated, few_subsets):
    rng = np.random.default_rng(1)
    nets = [real.web(x, dated) for y in real.every[::3] for x in real.split(y, 3, rng)]
    design = (nets, ["less", "more"] * 19, ["links", "h2"])
    options = {"pairs": np.repeat(range(19), 2), "n": 199}
    assert ew.compare_groups(*design, effort="observed", **options)[0].p_value <= 0.05
    if not dated:
        with pytest.raises(ew.InputError, match="effort or biology"):
            ew.compare_groups(*design, **options)
    found = ew.compare_groups(*design, effort=None if dated else "common", **options)
    assert min(x.p_value for x in found) > 0.05


@pytest.mark.parametrize(("groups", "asked"), [("management", True), ("elevation", False)])
def test_no_class_or_latitude_is_offered_as_clusters(data, groups, asked, capsys):
    files = data / "gradient/bumblebee_records.csv.gz", "--metadata", data / "gradient/sites.csv"
    columns = "--by site --rows plant --columns bee --weight visits --statistic links"
    main(
        ["compare", *map(str, files), *columns.split(), "--groups", groups, "--effort", "observed"]
    )
    said = " ".join(capsys.readouterr().err.split())
    assert ("--clusters transect" in said) == asked and "'belt'" not in said and "'lat'" not in said


def test_the_overall_test_never_denies_a_row(few_subsets):
    rng = np.random.default_rng(0)
    for _ in range(15):
        a, b = (rng.random((20, 30)) < x for x in (0.3, 0.37))
        found = ew.compare(a, b, ["density", "butterfly", "closure"])
        assert found.p_value <= min(x.p_adjusted for x in found)


def test_a_site_with_only_single_visits_is_a_table_of_counts_among_others(few_subsets):
    nets = [*(DAYS[:5] * 2), np.sign(DAYS[5])]
    found = ew.compare_groups(nets, list("aaabbb"), "links", effort="visits")
    assert found.values[-1] == np.count_nonzero(DAYS[5]) > found.values[0]


def test_the_number_of_rows_is_never_certain():
    """Every plant was seen on most days, yet another season might miss one."""
    days = np.ones((6, 4, 5), int)
    days[1:, 0] = 0
    found = ew.estimate(surveyed(days), "rows")
    assert found.std_error == approx(np.hypot(5 / 6 * 4 / (23 / 6), 0.5))


def test_turnover_takes_the_season_out():
    """Species come and go with the season, and the second site has a few links more throughout."""
    rng = np.random.default_rng(0)
    season = np.kron(np.eye(12), np.ones((1, 10)))[:, None] * np.ones((1, 6, 1))
    more = np.zeros((6, 120))
    more[0, :3] = 1
    assert ew.turnover(*(surveyed(rng.poisson(3 * season + x)) for x in (0, more))).p_value < 0.05

"""The regressions whose rows are nodes, networks and pairs of networks."""

import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.inference.regression import nodes, visibility
from edgewise.notes import coded


def society(rng, n=60, within=0.3, between=0.3):
    male = np.arange(n) % 2 == 0
    y = np.triu(rng.random((n, n)) < np.where(male[:, None] == male, within, between), 1)
    return ew.Network(y | y.T, "undirected", attributes={"male": male})


def flocks(rng, liking=0.0, n=150, days=40, index="simple_ratio"):
    """The sexes are alike, but males are seen twice as often. Some birds are there more often."""
    male, present, groups = np.arange(n) % 2 == 0, rng.uniform(0.1, 1, n), []
    for _ in range(days):
        taste = liking * np.outer(2 * male - 1, np.arange(8) % 2) + rng.gumbel(size=(n, 8))
        chosen = np.where(present > 0.5, taste[:, :2].argmax(axis=1), taste.argmax(axis=1))
        seen = rng.random(n) < present * np.where(male, 1, 0.5)
        groups.append((chosen == np.arange(8)[:, None]) & seen)
    net = ew.Network.from_sightings(np.vstack(groups) * 1, index)
    return ew.Network(net, attributes={"male": male})


def test_the_line_through_the_nodes_is_least_squares():
    rng = np.random.default_rng(0)
    y, size = rng.poisson(2, (9, 14)), rng.uniform(1, 5, 14)
    net = ew.Network(y, attributes={"size": np.append(np.full(9, np.nan), size)})
    fit = ew.regress(net, "log(total) ~ size")
    assert fit.estimate == pytest.approx(np.polyfit(size, np.log(y.sum(axis=0)), 1)[::-1])
    assert fit.n_rows == 14 and coded(fit.notes, "one_side")


@pytest.mark.parametrize(("within", "between"), [(0.5, 0.0), (0.5, 0.1)])
def test_shared_links_count_once_and_equal_groups_stay_equal(within, between, monkeypatch):
    """The difference in mean degree is 2 / 30 of that in the links within each sex."""
    exact = 2 / 30 * np.sqrt(30 * 29 * within * (1 - within))

    def error():
        nets = (society(np.random.default_rng(k), within=within, between=between) for k in range(4))
        return np.mean([ew.regress(x, "degree ~ male")[1].std_error for x in nets]) / exact

    assert error() == pytest.approx(1, abs=0.17)
    for name, off in (("without_pairs", lambda x, _: x), ("_strata", lambda x, _: 0 * x)):
        with monkeypatch.context() as changed:
            changed.setattr(nodes, name, off)
            assert error() > 1.3


def test_being_easier_to_see_is_no_effect_of_sex():
    nets = [flocks(np.random.default_rng(k), liking) for k, liking in enumerate([0, 0, 3])]

    def scores(formula, **options):
        fits = [ew.regress(x, formula, **options)["male"] for x in nets]
        return np.array([x.estimate / x.std_error for x in fits])

    assert (
        np.abs(scores("strength ~ male")).max()
        < 3
        < scores("strength ~ male", effort="observed").min()
    )
    fit = ew.regress(nets[0], formula := "strength ~ male + log(sightings)")
    assert fit["log(sightings)"].conf_low > 0 and coded(fit.notes, "sightings")
    assert fit["male"].estimate == pytest.approx(ew.regress(nets[0], "strength ~ male")[1].estimate)
    assert fit["male"].p_value > 0.05 > ew.regress(nets[0], formula, effort="observed")[1].p_value
    with pytest.raises(ew.InputError, match="effort='observed'"):
        ew.regress(nets[0], "eigenvector ~ male")


def test_one_rare_bird_neither_sets_the_effort_nor_voids_a_joint_test():
    table = np.random.default_rng(6).random((150, 20)) < 0.3
    table[1:, 0], table[0, :3] = False, True
    kinds = np.array(["rare", *"abc" * 6, "a"])
    net = ew.Network(ew.Network.from_sightings(table * 1), attributes={"kind": kinds})
    with pytest.raises(ew.InputError, match="seen so seldom"):
        ew.regress(net, "strength ~ kind")
    fit = ew.regress(net, "strength ~ kind", effort="observed")
    assert np.isnan(fit["kind[rare]"].std_error) and 0.01 < fit["kind"].p_value <= 1


@pytest.mark.parametrize("index", ["simple_ratio", "half_weight"])
def test_thinning_in_expectation_is_thinning_at_random(index):
    rng = np.random.default_rng(5)
    net = flocks(rng, n=30, days=20, index=index)
    x, table = np.column_stack([np.ones(30), net.attributes["male"]]), net.source.table
    kept = visibility._shares_kept(x, visibility.sightings(net))
    tables = [table * (rng.random(table.shape) < kept) for _ in range(400)]
    drawn = np.array([net.source.matrix(x) for x in tables])
    for outcome, expected in (("strength", drawn.sum(axis=2)), ("degree", (drawn > 0).sum(axis=2))):
        found, still = visibility.Levelling(outcome, visibility.association_of(net), x)(
            net, np.arange(30)
        )
        assert np.nan_to_num(found * still) == pytest.approx(
            expected.mean(axis=0), rel=0.08, abs=0.05
        )


def webs(densities):
    return {f"w{k}": np.arange(2000).reshape(40, 50) < 2000 * x for k, x in enumerate(densities)}


RNG = np.random.default_rng(1)
X, GROUP, SITE = RNG.uniform(size=24), np.array(list("ab") * 12), np.arange(24) // 2
Y = np.round(0.3 + 0.2 * X + 0.05 * (GROUP == "b") + RNG.normal(0, 0.04, 24), 3)
NETS, Y = webs(Y), np.array([x.mean() for x in webs(Y).values()])
KNOWN = pd.DataFrame({"x": X, "group": GROUP, "site": SITE, "height": X[::2][SITE]}, list(NETS))


def test_networks_by_least_squares_with_robust_errors():
    fit = ew.regress(NETS, "density ~ x * group", metadata=KNOWN, clusters="none", n=199)
    x = np.column_stack([np.ones(24), X, GROUP == "b", X * (GROUP == "b")])
    maps = np.linalg.pinv(x)
    scaled = (Y - x @ maps @ Y) / np.sqrt(1 - np.diag(x @ maps))
    assert fit.terms == ["intercept", "x", "group[b]", "x:group[b]"]
    assert fit.estimate == pytest.approx(maps @ Y)
    assert fit.covariance[1:, 1:] == pytest.approx(((maps * scaled**2) @ maps.T)[1:, 1:])
    assert list(fit.p_value <= 0.05) == list(fit.conf_low * fit.conf_high > 0)


@pytest.mark.parametrize(
    ("tested", "other", "design"),
    [
        ("group", "x", {"clusters": "none"}),
        ("group", "x", {"pairs": "site"}),
        ("height", "x", {"clusters": "site"}),
    ],
)
def test_compare_groups_is_a_preset(tested, other, design):
    nets = ew.Networks({k: ew.Network(x) for k, x in NETS.items()})
    nets.metadata = KNOWN.astype(str).to_dict("index")
    ours = ew.regress(nets, f"density ~ {tested} + {other}", n=1999, **design)[tested]
    theirs = ew.compare_groups(nets, tested, "density", covariates=other, n=1999, **design)
    assert (abs(ours.estimate), ours.std_error) == pytest.approx(
        (abs(theirs.estimate), theirs.std_error)
    )
    assert ours.p_value == pytest.approx(theirs.p_value, abs=0.03)


def test_a_term_between_clusters_with_one_within():
    kind = SITE % 2 == 1
    known = {"kind": kind, "group": GROUP}
    fit = ew.regress(NETS, "density ~ kind * group", metadata=known, clusters=SITE, n=199)
    a, b = (Y[x == GROUP].reshape(6, 2) for x in "ab")
    for term, values in (("kind", a), ("kind:group", b - a)):
        expected = np.diff(values.mean(axis=0))[0], np.sqrt(values.var(axis=0, ddof=1).sum() / 6)
        assert (fit[term].estimate, fit[term].std_error) == pytest.approx(expected)


def test_repeats_of_a_site_need_an_answer_and_gaps_are_named():
    with pytest.raises(ew.InputError, match="clusters='site'"):
        ew.regress(NETS, "density ~ height", metadata=KNOWN)
    known = {name: {"x": x} for name, x in zip(list(NETS)[1:], X[1:], strict=True)}
    fit = ew.regress(NETS, "density ~ x", metadata=known, n=19)
    assert fit.n_rows == 23 and "'w0'" in coded(fit.notes, "left_out")[0]


def surveyed(rng, days, rate=0.1):
    return ew.Network.from_surveys(rng.poisson(rate, (days, 8, 12)), "bipartite")


def test_unequal_days_are_brought_level_and_noise_is_measured():
    rng, days = np.random.default_rng(2), np.arange(8, 24)
    nets, options = [surveyed(rng, k) for k in days], {"metadata": {"x": days}, "n": 999}
    assert ew.regress(nets, "links ~ x", **options)["x"].p_value > 0.05
    assert ew.regress(nets, "links ~ x", effort="observed", **options)["x"].p_value < 0.01
    with pytest.raises(ew.InputError, match="effort or biology"):
        ew.regress([x.matrix for x in nets], "links ~ x", **options)
    rates = np.tile([0.1, 0.2], 8)  # each web's total is Poisson
    nets = [surveyed(rng, 20, x) for x in rates]
    totals = np.array([x.total_weight for x in nets])
    share = ew.regress(nets, "mean_weight ~ x", **options).noise_share
    assert share == pytest.approx(totals.mean() / totals.var(ddof=1), rel=0.25)


def test_the_hump_of_the_gradient(data):
    folder = data / "gradient"
    options = {"by": "site", "survey": "date", "metadata": folder / "sites.csv"}
    nets = ew.read_many(folder / "bumblebee_records.csv.gz", **options)
    curve = "poly(elevation, 2)"
    level, seen = (
        ew.regress(nets, f"links ~ {curve}", effort=x, n=999) for x in (None, "observed")
    )
    assert level[curve].p_value < 0.01 and level[f"{curve}[2]"].conf_high < 0
    assert seen[2].estimate < 1.5 * level[2].estimate  # unequal days exaggerate it
    assert ew.regress(nets, "links ~ elevation", effort="observed", n=999)[1].p_value > 0.8


def test_numeric_metadata_stay_numbers():
    nets = ew.Networks({k: ew.Network(np.eye(3, 4)) for k in "abc"})
    columns = {
        "elevation": ["817", "1.5e3", "NA"],
        "code": ["007", "08", "9"],
        "soil": ["1", "x", "2"],
    }
    nets.metadata = pd.DataFrame(columns, list(nets)).to_dict("index")
    frame = ew.estimate(nets, "density").to_frame()
    assert list(frame.elevation) == pytest.approx([817, 1500, np.nan], nan_ok=True)
    assert list(frame.code) == columns["code"] and list(frame.soil) == columns["soil"]


def test_turnover_along_a_gradient_is_a_mantel_test():
    rng, best = np.random.default_rng(3), np.random.default_rng(4).uniform(size=(10, 15))
    places, nets = np.linspace(0, 1, 12), ew.Networks()
    for k, place in enumerate(places):
        nets[f"s{k}"] = ew.Network(
            rng.random(best.shape) < np.exp(-8 * (best - place) ** 2),
            row_names=[f"r{x}" for x in range(10)],
            column_names=[f"c{x}" for x in range(15)],
        )
        nets.metadata[f"s{k}"] = {"elevation": str(place), "noise": str(rng.normal())}
    fit = ew.regress(
        ew.turnover(nets).to_network("whole"), "weight ~ absdiff(elevation) + absdiff(noise)"
    )
    assert fit["absdiff(elevation)"].conf_low > 0.3 and fit["absdiff(noise)"].p_value > 0.05

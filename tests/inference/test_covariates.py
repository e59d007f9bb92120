from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import edgewise as ew
from edgewise.io.many import Networks

RNG = np.random.default_rng(0)
GROUPS = np.repeat(["a", "b"], [9, 15])
AGE = (GROUPS == "a") + RNG.normal(size=24)
SEX = np.array(list("fm" * 12))
VALUES = 20 + 2 * AGE + (SEX == "m") + RNG.normal(size=24)


def compare(values, groups, **options):
    nets = [np.full((1, 2), x / 2) for x in values]
    return ew.compare_groups(nets, groups, lambda net: net.total_weight, **options)


def sandwich(y, columns, units=None):
    """The first coefficient and its CR2 standard error, by the textbook's formula."""
    x = np.column_stack([*columns, np.ones(len(y))]).astype(float)
    inverse, units = np.linalg.pinv(x), np.arange(len(y)) if units is None else units
    rest, variance = np.eye(len(y)) - x @ inverse, 0
    for own in (units == unit for unit in set(units)):
        sizes, axes = np.linalg.eigh(rest[np.ix_(own, own)])
        root = axes / np.sqrt(np.where(sizes > 1e-9, sizes, np.inf)) @ axes.T
        variance += (inverse[0, own] @ root @ (rest @ y)[own]) ** 2
    return inverse[0] @ y, variance**0.5


def test_equals_least_squares():
    found = compare(VALUES, GROUPS, covariates={"age": AGE, "sex": SEX})
    expected = sandwich(VALUES, [GROUPS == "a", AGE, SEX == "m"])
    assert (found.estimate, found.std_error) == pytest.approx(expected)
    assert found.means @ [1, -1] == pytest.approx(found.estimate)
    assert found.means @ [9, 15] == pytest.approx(VALUES.sum())
    assert "Adjusted for age (a number), sex (2 categories)." in found.notes


def test_pairs_and_clusters_equal_least_squares():
    units, first = np.arange(24) // 2, SEX == "f"
    found = compare(VALUES, SEX, pairs=units, covariates=AGE)
    expected = sandwich(VALUES, [first, AGE, *np.eye(12)[units].T], units)
    assert (found.estimate, found.std_error) == pytest.approx(expected)
    found = compare(VALUES, GROUPS, clusters=np.arange(24) // 3, covariates=AGE)
    y, *columns = (x.reshape(8, 3).mean(axis=1) for x in (VALUES, GROUPS == "a", AGE))
    assert (found.estimate, found.std_error) == pytest.approx(sandwich(y, columns))


def test_three_groups_share_one_model():
    groups = np.arange(24) // 8
    found = compare(VALUES, groups, covariates=AGE)
    expected = sandwich(VALUES, [groups == 0, groups == 1, AGE])
    assert (found.pairwise[1].estimate, found.pairwise[1].std_error) == pytest.approx(expected)
    assert found.means[0] - found.means[2] == pytest.approx(expected[0])
    assert found.estimate == pytest.approx(np.ptp(found.means))


def test_freedman_and_lane_by_brute_force():
    first, age = np.arange(6) < 3, AGE[:6]
    y = VALUES[:6] + 40 * first
    fitted = np.polyval(np.polyfit(age, y, 1), age)
    orders = map(list, permutations(range(6)))
    t = np.array([np.divide(*sandwich(fitted + (y - fitted)[x], [first, age])) for x in orders])
    found = compare(y, list("aaabbb"), covariates=age, alternative="greater")
    assert found.p_value == pytest.approx(np.mean(t >= t[0] - 1e-9))


@pytest.mark.parametrize("pairs", [None, np.arange(24) // 2])
def test_an_idle_covariate_leaves_the_plain_test(pairs):
    groups = GROUPS if pairs is None else SEX
    plain = compare(VALUES, groups, pairs=pairs)
    found = compare(VALUES, groups, pairs=pairs, covariates={"one": np.ones(24)})
    assert (found.estimate, found.std_error) == pytest.approx((plain.estimate, plain.std_error))
    assert found.p_value == pytest.approx(plain.p_value, rel=0.1)
    assert any("'one' changes nothing" in note for note in found.notes)


def test_the_interval_ends_where_the_test_turns():
    found = compare(VALUES, GROUPS, covariates=AGE, n=999)
    for end, out in ((found.conf_low, -1e-5), (found.conf_high, 1e-5)):
        moved = (VALUES - (end + step) * (GROUPS == "a") for step in (out, -out))
        outside, inside = (compare(y, GROUPS, covariates=AGE, n=999).p_value for y in moved)
        assert outside <= 0.05 < inside


@pytest.mark.parametrize("scale", [1e-150, 1.0, 1e150])
def test_values_that_the_covariate_explains_wholly(scale):
    assert compare((10 + AGE) * scale, GROUPS, covariates=AGE, n=99).p_value == 1
    found = compare((10 + AGE + (GROUPS == "a")) * scale, GROUPS, covariates=AGE, n=99)
    assert (found.estimate / scale, found.std_error, found.p_value) == pytest.approx((1, 0, 0.02))


def test_level_under_a_covariate_that_goes_with_the_groups():
    rng, p = np.random.default_rng(1), []
    for _ in range(300):
        age = (GROUPS == "a") + rng.normal(size=24)
        p += [compare(50 + 3 * age + rng.normal(size=24), GROUPS, covariates=age, n=199).p_value]
    assert abs(np.mean(np.array(p) <= 0.1) - 0.1) < 3 * (0.09 / 300) ** 0.5


def study(**columns):
    nets = Networks({f"s{k}": ew.Network(np.full((1, 2), x)) for k, x in enumerate(VALUES)})
    columns = {"care": GROUPS, "age": AGE, "sex": SEX} | columns
    nets.metadata = {
        name: {c: str(x[k]) for c, x in columns.items()} for k, name in enumerate(nets)
    }
    return nets


def test_every_form_of_covariates():
    nets, batch = study(batch=np.arange(24) % 3), np.arange(24) % 3
    frame = pd.DataFrame({"age": AGE, "batch": pd.Categorical(batch)})
    expected = sandwich(VALUES, [GROUPS == "a", AGE, batch == 1, batch == 2])[0]
    matrix = np.column_stack([AGE, batch == 1, batch == 2])
    for given in (["age", "factor(batch)"], frame, frame.set_axis(list(nets))[::-1], matrix):
        found = ew.compare_groups(nets, "care", lambda x: x.matrix[0, 0], "none", covariates=given)
        assert found.estimate == pytest.approx(expected)
    assert ew.compare_groups(nets, "care", "density", covariates="batch").covariates == ("batch",)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ({"age": AGE, "ward": GROUPS}, "covariate 'ward' is confounded"),
        ({"u": AGE, "sex": SEX, "v": AGE + (GROUPS == "a")}, "'u' and 'v' are together confounded"),
        ({"age": [np.nan, *AGE[1:]]}, "no label in the covariate 'age'"),
        ("weight", "'NA' for the covariate 'weight'"),
        ("agee", "Did you mean 'age'"),
        ({"age": AGE[1:]}, "23 labels"),
        (np.random.default_rng(0).normal(size=(24, 22)), "fewer covariates"),
        (3, "covariates must be"),
    ],
)
def test_bad_covariates(covariates, message):
    with pytest.raises(ew.InputError, match=message):
        ew.compare_groups(study(weight=["NA", *AGE[1:]]), "care", "density", covariates=covariates)


def test_sex_as_clusters_points_to_covariates():
    found = ew.compare_groups(study(), "care", "density", clusters="sex")
    assert "covariates='sex' is meant" in repr(found).splitlines()[0]


def test_a_slope():
    found = compare(VALUES, AGE)
    line = stats.linregress(AGE, VALUES)
    assert found.slope and found.conf_low < line.slope < found.conf_high and found.p_value < 0.01
    assert (found.estimate, found.std_error) == pytest.approx(sandwich(VALUES, [AGE]))
    assert found.means == pytest.approx(line.intercept + line.slope * np.sort(AGE))
    assert ew.compare_groups(study(), "age", "density", covariates="sex").contrast == "slope on age"


def test_a_slope_within_subjects():
    units, visit = np.arange(24) // 4, np.arange(24) % 4
    found = compare(VALUES + 100 * units, visit, clusters=units, slope=True)
    slopes = np.polyfit(range(4), VALUES.reshape(6, 4).T, 1)[0]
    assert (found.estimate, found.std_error) == pytest.approx((slopes.mean(), stats.sem(slopes)))


@pytest.mark.parametrize(
    "labels", [[0, 1] * 4, [1, 2, 3] * 3, [1, 1, 2, 2, 3], [0.5, 1.0, 2.0] * 2]
)
def test_numbers_that_label_groups_stay_groups(labels):
    values = VALUES[: len(labels)]
    found, named = compare(values, labels), compare(values, [f"g{x}" for x in labels])
    assert not found.slope and (found.estimate, found.p_value) == (named.estimate, named.p_value)
    assert compare(values, labels, slope=True).slope
    with pytest.raises(ew.InputError, match="needs a number"):
        compare(values, named.groups, slope=True)


BRAINS = [x + x.T for x in np.triu(RNG.lognormal(size=(24, 20, 20)), 1)]
DENSITIES = [0.2, 0.3, 0.5]


def test_densities_test_the_area():
    found = ew.compare_groups(BRAINS, GROUPS, "transitivity", densities=DENSITIES, covariates=AGE)
    cut = [[ew.Network(x, density=d) for d in DENSITIES] for x in BRAINS]
    curves = np.array([[ew.estimate(x, "transitivity").estimate for x in own] for own in cut])
    assert found.curves == pytest.approx(curves)
    expected = compare(curves @ [0.05, 0.15, 0.1], GROUPS, covariates=AGE)
    assert (found.estimate, found.p_value) == pytest.approx((expected.estimate, expected.p_value))
    (band,) = found.bands
    points = np.array([sandwich(y, [GROUPS == "a", AGE]) for y in curves.T])
    assert np.c_[band.estimate, band.std_error] == pytest.approx(points)
    widths = (band.conf_high - band.estimate) / band.std_error
    assert (widths > stats.t.isf(0.025, 21)).all() and (widths < stats.t.isf(0.025 / 3, 8)).all()
    assert found.to_frame()["density"].tolist()[1:] == DENSITIES


def test_a_statistic_that_the_density_fixes_is_left_out():
    tied = [np.ceil(x) for x in BRAINS]
    found = ew.compare_groups(tied, GROUPS, ["density", "transitivity"], densities=DENSITIES, n=99)
    assert found.terms == ["transitivity"]
    assert "Left out 'density', which the density fixes." in found.notes
    assert any("tied weights" in note for note in found.notes)
    with pytest.raises(ew.InputError, match="fixes 'density'"):
        ew.compare_groups(BRAINS, GROUPS, "density", densities=DENSITIES)


@pytest.mark.parametrize("densities", [0.1, [0.1], [0, 0.1], [10, 20], "0.1", [0.1, np.nan]])
def test_bad_densities(densities):
    with pytest.raises(ew.InputError, match="two or more numbers"):
        ew.compare_groups(BRAINS, GROUPS, "transitivity", densities=densities)

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import edgewise as ew
from edgewise.inference.groups.permutation import all_groups
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.p_values import ALTERNATIVES

TWO_SIDED = Settings(9999, 0.95, "two-sided", 0)


def independent(*groups):
    table = np.full((sum(map(len, groups)), len(groups)), np.nan)
    columns = np.repeat(range(len(groups)), list(map(len, groups)))
    table[np.arange(len(table)), columns] = np.concatenate(groups)
    return table


def two_groups(table, settings):
    """`compare_groups` of networks that each hold one cell of a table of units by groups."""
    units, groups = np.nonzero(~np.isnan(table))
    options = {"n": settings.n, "level": settings.level, "alternative": settings.alternative}
    nets = [[[x, 0.0]] for x in table[units, groups]]
    return ew.compare_groups(nets, groups, lambda net: net.matrix[0, 0], units, **options)


def welch(a, b, **options):
    return stats.ttest_ind(a, b, equal_var=False, **options)


def hall(a, b, alternative):
    """Welch's p-value after Hall's transformation, with the pooled and shrunk skewness."""
    freedom = len(a) + len(b) - 4
    shape = sum(stats.skew(x, bias=False) * (len(x) - 2) for x in (a, b)) / freedom
    shape *= shape**2 / (shape**2 + 6 / freedom)
    (u, v), test = (stats.sem(x) for x in (a, b)), welch(a, b)
    g = shape * (u**3 / len(a) ** 0.5 - v**3 / len(b) ** 0.5) / np.hypot(u, v) ** 3
    below = stats.t.cdf(np.polyval([g**2 / 27, g / 3, 1, g / 6], test.statistic), test.df)
    return {"less": below, "greater": 1 - below}.get(alternative, 2 * min(below, 1 - below))


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("paired", [False, True])
def test_equals_scipy(paired, seed, alternative):
    rng = np.random.default_rng(seed)
    a, b = rng.exponential(3, 7), rng.normal(size=7 if paired else 4)
    classic = stats.ttest_rel if paired else welch
    exact = stats.permutation_test(
        (a, b),
        lambda x, y, axis: classic(x, y, axis=axis).statistic,
        permutation_type="samples" if paired else "independent",
        alternative=alternative,
    )
    t = classic(a, b, alternative=alternative)
    table = np.column_stack([a, b]) if paired else independent(a, b)
    found = two_groups(table, Settings(9999, 0.95, alternative, 0))
    assert found.least_p == (1 + (alternative == "two-sided")) / len(exact.null_distribution)
    assert found.estimate / found.std_error == pytest.approx(t.statistic)
    floor = t.pvalue if paired else max(t.pvalue, hall(a, b, alternative))
    assert found.p_value == pytest.approx(max(exact.pvalue, floor))


def test_random_rearrangements_approach_the_exact_ones():
    table = independent([1, 1, 2, 2, 3, 40, 41], [0, 0, 1, 0, 2, 1, 0, 1, 1, 3, 1])
    exact = two_groups(table, Settings(10**5, 0.95, "less", 0))
    drawn = two_groups(table, Settings(9999, 0.95, "less", 0))
    assert (exact.least_p, drawn.least_p) == (1 / 31824, 1 / 10**4)
    assert drawn.p_value == pytest.approx(exact.p_value, abs=0.005)


groups = st.lists(st.integers(0, 5), min_size=2, max_size=9)


@given(groups, groups, st.integers(-4, 4), st.sampled_from(ALTERNATIVES))
def test_interval_agrees_with_the_p_value(a, b, shift, alternative):
    table = independent(np.add(a, shift) / 10, np.divide(b, 10))
    found = two_groups(table, Settings(399, 0.9, alternative, 0))
    assert found.conf_low <= found.estimate <= found.conf_high
    assert (found.p_value > 0.1) == (found.conf_low <= 0 <= found.conf_high)


def test_the_ends_of_the_interval_are_where_the_test_turns():
    rng = np.random.default_rng(1)
    a, b = rng.exponential(size=6), rng.exponential(size=5)
    found = two_groups(independent(a, b), TWO_SIDED)
    for end, outwards in ((found.conf_low, -1e-6), (found.conf_high, 1e-6)):
        assert two_groups(independent(a - end - outwards, b), TWO_SIDED).p_value <= 0.05
        assert two_groups(independent(a - end + outwards, b), TWO_SIDED).p_value > 0.05


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_constant_values(scale):
    same = independent([0.1 * scale] * 7, [0.1 * scale] * 5)
    assert two_groups(same, TWO_SIDED).p_value == all_groups(same, TWO_SIDED).p_value == 1
    apart = two_groups(independent([0.3 * scale] * 4, [0.1 * scale] * 4), TWO_SIDED)
    assert apart.p_value == pytest.approx(2 / 70)
    assert (apart.conf_low / scale, apart.conf_high / scale) == pytest.approx((0.2, 0.2))


@pytest.mark.skipif(scipy.__version__ < "1.16", reason="Welch's ANOVA came in scipy 1.16")
@pytest.mark.parametrize("last", [[2.0, 9.0], [2.0, 2.1]])
def test_three_groups_equal_scipy(last):
    samples = [1.0, 2.5, 3.0], [4.0, 5.5, 4.2], last

    def anova(*x, axis=0):
        return stats.f_oneway(*x, axis=axis, equal_var=False)

    exact = stats.permutation_test(
        samples, lambda *x, axis: anova(*x, axis=axis).statistic, alternative="greater"
    )
    found = all_groups(independent(*samples), TWO_SIDED)
    assert found.arrangements == 560
    assert found.p_value == pytest.approx(max(exact.pvalue, anova(*samples).pvalue))


def test_three_matched_groups_equal_greenhouse_and_geisser():
    table = np.random.default_rng(3).normal([0, 1, 3], [1, 1, 3], (4, 3)) + np.arange(4)[:, None]

    def repeated(*columns):
        y = np.column_stack(columns)
        y = y - y.mean(axis=1, keepdims=True)
        return 4 * y.mean(axis=0).var(ddof=1) / (((y - y.mean(axis=0)) ** 2).sum() / 6)

    roots = np.linalg.eigvalsh(np.cov((table - table.mean(axis=1, keepdims=True)).T))
    freedom = roots.sum() ** 2 / (roots**2).sum()
    classic = stats.f.sf(repeated(*table.T), freedom, 3 * freedom)
    exact = stats.permutation_test(
        table.T, repeated, permutation_type="samples", alternative="greater"
    )
    assert all_groups(table, TWO_SIDED).p_value == pytest.approx(max(exact.pvalue, classic))


@pytest.mark.parametrize("law", ["standard_normal", "standard_exponential"])
def test_level_with_a_small_wide_group(law):
    rng, settings = np.random.default_rng(2), Settings(199, 0.95, "two-sided", 0)
    draw, mean = getattr(rng, law), law == "standard_exponential"
    tables = (independent(4 * (draw(5) - mean), draw(15) - mean) for _ in range(400))
    assert np.mean([two_groups(table, settings).p_value <= 0.05 for table in tables]) < 0.09

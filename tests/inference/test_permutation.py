import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from edgewise.inference.p_values import ALTERNATIVES
from edgewise.inference.permutation import Settings, all_groups, two_groups

TWO_SIDED = Settings(9999, 0.95, "two-sided", 0)


def independent(*groups):
    table = np.full((sum(map(len, groups)), len(groups)), np.nan)
    columns = np.repeat(range(len(groups)), list(map(len, groups)))
    table[np.arange(len(table)), columns] = np.concatenate(groups)
    return table


def welch(a, b, **options):
    return stats.ttest_ind(a, b, equal_var=False, **options)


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
    assert found.arrangements == len(exact.null_distribution)
    assert found.estimate / found.std_error == pytest.approx(t.statistic)
    assert found.p_value == pytest.approx(max(exact.pvalue, t.pvalue))


def test_random_rearrangements_approach_the_exact_ones():
    table = independent([1, 1, 2, 2, 3, 40, 41], [0, 0, 1, 0, 2, 1, 0, 1, 1, 3, 1])
    exact = two_groups(table, Settings(10**5, 0.95, "less", 0))
    drawn = two_groups(table, Settings(9999, 0.95, "less", 0))
    assert (exact.arrangements, drawn.arrangements) == (31824, None)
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


def test_three_groups_equal_scipy():
    samples = [1.0, 2.5, 3.0], [4.0, 5.5, 4.2], [2.0, 9.0]
    pairs = [(0, 1), (0, 2), (1, 2)]

    def largest(*x, axis):
        return np.max([abs(welch(x[a], x[b], axis=axis).statistic) for a, b in pairs], axis=0)

    exact = stats.permutation_test(samples, largest, alternative="greater").pvalue
    bound = 3 * min(welch(samples[a], samples[b]).pvalue for a, b in pairs)
    found = all_groups(independent(*samples), TWO_SIDED)
    assert (found.arrangements, found.p_value) == (560, pytest.approx(max(exact, bound)))


def test_level_with_a_small_wide_group():
    rng, settings = np.random.default_rng(2), Settings(199, 0.95, "two-sided", 0)
    tables = (independent(rng.normal(0, 4, 5), rng.normal(0, 1, 15)) for _ in range(400))
    assert np.mean([two_groups(table, settings).p_value <= 0.05 for table in tables]) < 0.08

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from edgewise import InputError
from edgewise.inference.p_values import ALTERNATIVES, adjust, monte_carlo_p


def test_never_zero():
    assert monte_carlo_p(100, np.arange(99), "greater") == 0.01
    assert monte_carlo_p(100, np.arange(99), "two-sided") == 0.02
    assert monte_carlo_p(100, np.arange(99), "less") == 1


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_rounding_is_a_tie(alternative, scale):
    assert monte_carlo_p((0.1 + 0.2) * scale, [0.3 * scale] * 9, alternative) == 1


def test_undefined_and_infinite_values():
    draws = [[1, 1, np.nan, np.inf], [np.nan, 2, np.nan, 0]]
    found = monte_carlo_p([5, np.nan, 1, np.inf], draws, "greater")
    np.testing.assert_allclose(found, [1 / 2, np.nan, np.nan, 2 / 3])


@given(st.lists(st.integers(0, 6), min_size=2, max_size=25), st.sampled_from(ALTERNATIVES))
def test_level_holds_for_exchangeable_values(values, alternative):
    p = np.array(
        [monte_carlo_p(x, np.delete(values, i), alternative) for i, x in enumerate(values)]
    )
    assert all((p <= level).mean() <= level + 1e-12 for level in p)


def test_holm_by_hand():
    found = adjust([0.04, np.nan, 0.01, 0.03, 0.6], "holm")
    np.testing.assert_allclose(found, [0.09, np.nan, 0.04, 0.09, 0.6])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_bh_equals_scipy(values):
    np.testing.assert_allclose(
        adjust([*values, np.nan], "bh")[:-1], false_discovery_control(values)
    )
    np.testing.assert_array_equal(adjust(values, "none"), values)


def test_bad_input():
    with pytest.raises(InputError, match="two-sided"):
        monte_carlo_p(1, [1], "two.sided")
    with pytest.raises(InputError, match="between 0 and 1"):
        adjust([1.5])

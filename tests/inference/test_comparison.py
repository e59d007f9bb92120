from functools import partial

import numpy as np
import pytest

import edgewise as ew

MODEL = ew.BEDD(1.5, 1.3)
A, B = MODEL.sample((15, 30), rng=1), MODEL.sample((60, 90), rng=2)


@pytest.mark.parametrize("statistic", ["density", "row_heterogeneity", "closure"])
def test_the_p_value_is_the_level_at_which_the_interval_reaches_zero(statistic):
    compare = partial(ew.compare, effort="observed")
    found = compare(A, B, statistic)
    observed = [ew.estimate(x, statistic).estimate for x in (A, B)]
    assert found.estimate == observed[0] - observed[1]
    edge = compare(A, B, statistic, level=1 - found.p_value)
    assert min(abs(edge.conf_low), abs(edge.conf_high)) < 1e-9
    swapped = compare(B, A, statistic)
    assert (swapped.p_value, swapped.conf_low) == pytest.approx((found.p_value, -found.conf_high))


def test_the_asymptotic_comparison_is_the_normal_one():
    found = ew.compare(A, B, "density", method="asymptotic")
    assert found.conf_high - found.estimate == pytest.approx(1.959964 * found.std_error)


def test_true_nulls_are_rejected_at_the_level_whatever_the_sizes(few_subsets):
    rng, runs = np.random.default_rng(0), 150
    pairs = ((MODEL.sample((15, 30), rng), MODEL.sample((60, 90), rng)) for _ in range(runs))
    rejected = np.mean([ew.compare(a, b, "row_heterogeneity").p_value < 0.05 for a, b in pairs])
    assert abs(rejected - 0.05) < 3 * np.sqrt(0.05 * 0.95 / runs)


def test_a_network_does_not_differ_from_itself():
    found = ew.compare(A, A)
    assert found.p_value == 1 and found.drivers == () and len(found) == 7


def test_profiles_of_equal_density_differ_by_their_blocks():
    flat = ew.LatentBlockModel([[0.3]]).sample((50, 80), rng=1)
    modular = ew.LatentBlockModel([[0.55, 0.05], [0.05, 0.55]]).sample((60, 70), rng=1)
    found = ew.compare_motifs(flat, modular, 5)
    assert found.p_value < 0.001
    assert "motif_5" in found.drivers and "motif_1" not in found.drivers


def test_kinds_must_agree():
    with pytest.raises(ew.InputError, match="first network is bipartite"):
        ew.compare(A, 1 - np.eye(5))

import numpy as np
import pytest

import edgewise as ew

H1 = ew.kernel(lambda y: y[0, 0] * y[0, 1])
BEDD = ew.BEDD(lambda u: 2 * u, lambda v: 3 * v**2, intensity=1.5)
F2, F3, F4, G2 = 4 / 3, 2, 16 / 5, 9 / 5


def test_bedd_moments_are_those_of_the_slides_as_corrected():
    h4 = ew.kernel(lambda y: (y[0, 0] ** 2 - y[0, 0]) * (y[0, 1] ** 2 - y[0, 1]))
    expected = [1.5**2 * F2, F2, G2, 1.5**4 * F4 * G2**2]
    found = BEDD.expected([H1, "row_heterogeneity", "column_heterogeneity", h4])
    np.testing.assert_allclose(found, expected, rtol=1e-8)


def test_theorem_2_variances_equal_their_closed_forms():
    c = 0.3
    numerator = 1.5**4 * ((F4 - F2**2) / c + 4 * F2**2 * (G2 - 1) / (1 - c))
    ratio = (F4 - 4 * F2 * F3 + 4 * F2**3 - F2**2) / c
    found = BEDD.asymptotic_variance([H1, "row_heterogeneity"], c)
    np.testing.assert_allclose(found, [numerator, ratio], rtol=1e-8)


def test_homomorphism_densities_of_a_product_graphon():
    model = ew.CompositeGraphon(lambda u, v: u * v, persistence=0.5)
    found = model.expected(["density", "triangle", "graphlet_clique4"])
    np.testing.assert_allclose(found, [1 / 4, 1 / 27, 1 / 256], rtol=1e-9)


def test_motifs_of_independent_cells():
    model = ew.LatentBlockModel([[0.3]])
    assert model.expected("motif_36") == pytest.approx(9 * 0.3**8 * 0.7)
    assert ew.LatentBlockModel([[2.0]], family="poisson").expected("density") == pytest.approx(
        1 - np.exp(-2)
    )


def test_a_function_of_counts_that_is_no_polynomial_is_refused():
    with pytest.raises(ew.InputError, match="replicate"):
        BEDD.expected(ew.kernel(np.max))

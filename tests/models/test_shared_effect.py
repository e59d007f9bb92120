import numpy as np
import pytest
from scipy.special import ndtri

import edgewise as ew

COINS = ew.Mixture([ew.LatentBlockModel([[0.0]]), ew.LatentBlockModel([[1.0]])], [0.8, 0.2])


def test_the_effect_is_shared_and_recorded():
    nets = ew.replicate(COINS, (2, 3), lambda net: net, n=400, rng=0)
    assert all((net.attributes["effect"] == net.n_links / 6).all() for net in nets)
    assert np.mean([net.n_links / 6 for net in nets]) == pytest.approx(0.2, abs=0.06)
    assert len(nets[0].attributes["latent"]) == 5


def test_limits_given_the_effect_and_on_average():
    assert COINS.expected("butterfly") == pytest.approx(0.2)
    assert COINS.expected("butterfly", effect=1) == pytest.approx(1)
    model = ew.Mixture(lambda a: ew.BEDD(2, 3, np.exp(0.5 * ndtri(a))))
    assert model.expected("mean_weight") == pytest.approx(np.exp(0.125))
    spread = 1 / 0.25 + 2 / 0.75
    assert model.asymptotic_variance("mean_weight", 0.25, effect=0.5) == pytest.approx(spread)
    assert model.asymptotic_variance("mean_weight", 0.25) == pytest.approx(np.exp(0.5) * spread)


def test_bedd_has_the_closed_form_variances():
    model, c = ew.BEDD(lambda u: 2 * u, 2.0, intensity=3), 0.3
    f2, f3, f4 = 4 / 3, 2, 16 / 5
    same_row = ew.kernel(lambda y: y[0, 0] * y[0, 1], shape=(2, 2))
    assert model.asymptotic_variance(same_row, c) == pytest.approx(
        81 * ((f4 - f2**2) / c + 4 * f2**2 / (1 - c))
    )
    assert model.asymptotic_variance("row_heterogeneity", c) == pytest.approx(
        (f4 - 4 * f2 * f3 + 4 * f2**3 - f2**2) / c
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ew.Mixture([]), "list of models"),
        (lambda: ew.Mixture(lambda a: a), "made of models"),
        (lambda: ew.Mixture(COINS.models, [1]), "2 numbers"),
        (lambda: COINS.given(0.5), "0 to 1"),
        (lambda: COINS.grid(8), "given"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ew.InputError, match=message):
        make()

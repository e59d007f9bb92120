"""Statistics with several values, and results that no seed or order of arguments decides."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import edgewise as ew

RNG = np.random.default_rng(0)
NAMES = {"row_names": list("abcdef"), "column_names": list("ghijklmno")}
WEBS = [
    ew.Network(ew.Network.from_surveys(list(RNG.poisson(0.4, (7, 6, 9)))), **NAMES)
    for _ in range(6)
]
WEB = WEBS[0]


def numbers(found):
    return found.to_frame()[["estimate", "std_error", "conf_low", "conf_high"]].to_numpy()


def row_totals(net):
    return pd.Series(net.to_numpy().sum(axis=1), net.row_names)


@pytest.mark.parametrize("over", ["nodes", "surveys"])
def test_an_array_is_its_entries_one_by_one(over):
    parts = [lambda net: net.n_links, lambda net: net.total_weight]
    together = ew.estimate(WEB, lambda net: np.array([f(net) for f in parts]), over=over)
    apart = ew.estimate(WEB, parts, over=over)
    assert together.terms == ["function 1[0]", "function 1[1]"]
    assert numbers(together) == approx(numbers(apart))
    assert together.covariance == approx(apart.covariance)
    assert together.limits(0.95)[0] == approx(together.conf_low)
    assert (together.influence**2).sum(axis=1) == approx(together.std_error**2)


@pytest.mark.parametrize("named", [True, False])
def test_values_follow_their_nodes_when_others_are_left_out(named):
    net = WEB if named else ew.Network(WEB.to_numpy())
    by_key = ew.estimate(net, row_totals, over="nodes")
    by_place = ew.estimate(net, lambda x: x.to_numpy().sum(axis=1), over="nodes")
    assert by_key.terms == list(net.row_names)
    assert numbers(by_key) == approx(numbers(by_place))
    cells = net.to_numpy()  # only leaving out a column moves a row's total
    assert by_key.std_error == approx(np.sqrt(8 * cells.var(axis=1)))


def test_an_array_that_cannot_be_matched_is_refused():
    with pytest.raises(ew.InputError, match="pandas Series"):
        ew.estimate(WEB, lambda net: net.to_numpy()[net.to_numpy() > 0])


def test_the_table_of_nodes_is_the_estimate_of_its_columns():
    table, found = ew.nodes(WEB), ew.estimate(WEB, "d_prime")
    assert found.terms[0] == "d_prime[a]"
    assert table["d_prime_low"] == approx(found.conf_low, nan_ok=True)


@pytest.mark.parametrize(
    ("analyse", "term"),
    [
        (ew.nodes, "d_prime[b]"),
        (ew.motifs, "motif_6"),
        (lambda net: ew.fit_blocks(net, labels=np.arange(15) % 2), "p[0,1]"),
        (lambda net: ew.mixing(net, np.arange(15) % 2), "p[0,1]"),
        (lambda net: ew.estimate(net, row_totals), "c"),
    ],
)
def test_compare_takes_any_table_of_estimates(analyse, term):
    tables = [analyse(net) for net in WEBS[:2]]
    a, b = (getattr(x, "estimates", x)[term] for x in tables)
    found = ew.compare(*tables)[term]
    assert found.estimate == approx(a.estimate - b.estimate)
    assert found.std_error == approx(np.hypot(a.std_error, b.std_error))


def test_keyed_values_serve_every_analysis():
    last = lambda net: row_totals(net).get("f", np.nan)  # noqa: E731
    for analyse in (
        lambda x: ew.compare(*WEBS[:2], x),
        lambda x: ew.null_test(WEB, x, "degrees", n=19),
        lambda x: ew.compare_groups(WEBS, list("aaabbb"), x),
    ):
        found, alone = analyse(row_totals)["f"], analyse(last)
        assert (found.estimate, found.p_value) == approx((alone.estimate, alone.p_value))


@pytest.mark.parametrize("other", ["mosquin1967", "ollerton2003"])
def test_neither_the_seed_nor_the_order_decides_a_comparison(data, other):
    a, b = (ew.read(data / f"webs/{name}.csv") for name in ("Safariland", other))
    found = [ew.compare(a, b, "h2", rng=seed) for seed in range(4)]
    errors, p_values = np.array([(x.std_error, x.p_value) for x in found]).T
    assert errors.std() < 0.03 * errors.mean() and p_values.max() < 1.4 * p_values.min()
    swapped = ew.compare(b, a, "h2")
    assert (swapped.p_value, -swapped.conf_low) == approx((found[0].p_value, found[0].conf_high))


@pytest.mark.parametrize("shape", [(4, 9), (11, 11), (15, 20)])
def test_balanced_subsets_give_the_variance_of_a_sum_over_links(shape):
    """Each link is a burst that might not have come: a total's variance is its sum of squares."""
    counts = 1 + np.random.default_rng(1).poisson(3, shape)
    found = ew.estimate(counts, lambda net: np.log(net.total_weight), kind="bipartite")
    assert found.std_error == approx(np.hypot(np.linalg.norm(counts) / counts.sum(), 0.1), rel=0.05)

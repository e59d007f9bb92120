"""The regression of links, against other programs, brute force and simulation."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse, special, stats

import edgewise as ew
from edgewise.inference.regression.formula import Formula
from edgewise.inference.regression.links import fit as links
from edgewise.inference.regression.links import influence, layout
from edgewise.network import KINDS


def simulated(kind, family, rng, n=14, bend=0.0, match=-0.5, spread=0.5):
    """Nodes have a trait x and one of three groups. ``bend`` makes middling ones generalists."""
    m = n - 3 * (kind == "bipartite")
    size = m + n if kind == "bipartite" else n
    x, own = rng.normal(size=size), rng.normal(0, spread, size)
    own -= bend * (np.abs(x) - 0.8)
    eta = own[:m, None] + own[-n:] + match * np.abs(x[:m, None] - x[-n:]) + 0.5
    y = {
        "logit": rng.logistic(size=(m, n)) < eta,
        "gaussian": rng.normal(eta),
        "poisson": rng.poisson(np.exp(eta)),
        "negative_binomial": rng.poisson(rng.gamma(2, np.exp(eta) / 2)),
    }[family] * 1
    if kind != "bipartite":
        y = np.triu(y, 1) + (np.tril(y, -1) if kind == "directed" else np.triu(y, 1).T)
    groups = np.array(list("abc"))[np.arange(size) % 3]
    return ew.Network(y, kind, attributes={"x": x, "group": groups})


def traits(kind, name="x"):
    return f"both({name})" if kind == "undirected" else f"row({name}) + column({name})"


def numbers(fit):
    return np.array([fit.estimate, fit.std_error, fit.conf_low, fit.p_value])


def real(name, data):
    """The network, the options, and each reference term as it is written here."""
    folder = data / "traits"
    if name == "lazega_friendship":
        nodes = folder / "lazega_nodes.csv"
        net = ew.read(
            folder / "lazega_pairs.csv", weight="friendship", nodes=nodes, kind="directed"
        )
        terms = "row(status == 1), column(status == 1), same(office), same(female), absdiff(age/10)"
    elif name == "sheep":
        net = ew.read(folder / "sheep_pairs.csv", nodes=folder / "sheep_nodes.csv", kind="directed")
        terms = "row(age), column(age), absdiff(age)"
    elif name == "gravity":
        net = ew.read(folder / "gravity_pairs.csv.gz", weight="flow", kind="directed")
        terms = "log(row(gdp_o)), log(gdp_d), log(distw), rta, contig, comlang_off"
    else:
        net = ew.read_many(folder / "tinoco_pairs.csv", by="site")["shrubs"]
        terms = (
            "log(plant_abundance), log(column(bird_abundance)), abs(log(row(corolla_mm) / bill_mm))"
        )
    return net, terms.split(", ")


@pytest.mark.parametrize("effects", ["none", "fixed"])
@pytest.mark.parametrize("name", ["lazega_friendship", "tinoco_shrubs", "sheep", "gravity"])
def test_coefficients_of_statsmodels_and_fixest(name, effects, data):
    theirs = pd.read_csv(data / "reference/regressions.csv")
    theirs = theirs[(theirs.data == name) & (theirs.node_effects == effects)]
    net, terms = real(name, data)
    formula, family = f"weight ~ {' + '.join(terms)}", theirs.family.iloc[0]
    fit = ew.regress(net, formula, family=family, node_effects=effects)
    found = [fit[x].estimate for x in ["intercept", *terms]]
    assert found[-len(theirs) :] == pytest.approx(list(theirs.estimate), abs=2e-6)
    assert np.isnan(found[: -len(theirs)]).all()


def solved(net, formula, family, effects="shrunk"):
    own = layout.layout_of(net, Formula.of(formula), None, family, None)
    return links._solved(links._problem(own, effects), own)


def by_brute_force(model, best):
    """The penalised likelihood from scipy's densities, made least by a general optimiser."""
    cells, family, (m, n) = model.cells, model.family, model.cells.y.shape
    p = len(best.slopes)

    def loss(z):
        slopes, a, b = np.split(z, [p, p + m])
        eta = np.tensordot(slopes[: len(cells.x)], cells.x, 1)
        eta = eta + (a + model.traits[0] @ slopes)[:, None] + b + model.traits[1] @ slopes
        if family.name == "logit":
            each = -np.logaddexp(0, eta * (1 - 2 * cells.y))
        elif family.name == "gaussian":
            each = -((cells.y - eta) ** 2) / 2
        else:
            each = stats.nbinom._logpmf(cells.y, family.shape, 1 / (1 + np.exp(eta) / family.shape))
        prior = model.penalties[0] * a @ a + model.penalties[1] * b @ b + model.ridge @ slopes**2
        return prior / 2 - each[cells.known].sum()

    return optimize.minimize(loss, np.zeros(p + m + n), method="BFGS", tol=1e-5).x[:p]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("family", ["logit", "gaussian", "negative_binomial"])
def test_the_optimum_is_that_of_the_penalised_likelihood(kind, family):
    net = simulated(kind, family, np.random.default_rng(0), n=9)
    near, best = solved(net, f"weight ~ {traits(kind)} + absdiff(x)", family)
    assert best.slopes == pytest.approx(by_brute_force(near.model, best), abs=1e-4)


@pytest.mark.parametrize("effects", ["shrunk", "fixed", "none"])
def test_one_step_is_the_fit_without_the_node(effects, monkeypatch):
    """It is all but exact for a Gaussian table, and close in a one-mode network."""
    for kind, tolerance in (("bipartite", 0.03), ("directed", 0.15), ("undirected", 0.25)):
        net = simulated(kind, "gaussian", np.random.default_rng(1), n=25)
        near, best = solved(net, f"weight ~ {traits(kind)} + absdiff(x)", None, effects)
        found = []
        for threshold in (np.inf, 0):
            monkeypatch.setattr(influence, "HIGH_LEVERAGE", threshold)
            found.append(influence._moves(near, best, 0, np.arange(1))[0])
        gap = np.linalg.norm(found[0] - found[1], axis=0) / np.linalg.norm(found[1], axis=0)
        assert gap.max() < tolerance, kind


def test_nodes_with_leverage_are_refitted(data):
    """One step alone gives the hummingbirds three quarters of this error."""
    net, terms = real("tinoco_shrubs", data)
    formula, options = (
        f"weight ~ {' + '.join(terms)}",
        {"family": "poisson", "node_effects": "none"},
    )
    table = pd.read_csv(data / "traits/tinoco_pairs.csv").query("site == 'shrubs'")
    x = np.log([table.plant_abundance, table.bird_abundance, table.corolla_mm / table.bill_mm])
    x, y = np.column_stack([np.ones(len(table)), *x[:2], np.abs(x[2])]), table.visits.to_numpy()
    fit, variance = ew.regress(net, formula, **options), 0
    for side in (table.plant, table.bird):
        each = []
        for kept in ((side != name).to_numpy() for name in side.unique()):
            score = lambda b, kept=kept: (y - np.exp(x @ b))[kept] @ x[kept]  # noqa: E731
            each.append(optimize.root(score, fit.estimate).x)
        variance += (len(each) - 1) * np.var(each, axis=0)
    assert fit.std_error[:3] == pytest.approx(np.sqrt(variance[:3]), rel=0.03)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(KINDS), st.sampled_from(["logit", "negative_binomial"]))
def test_order_storage_and_units_change_nothing(seed, kind, family):
    rng = np.random.default_rng(seed)
    net, formula = simulated(kind, family, rng), f"weight ~ {traits(kind)} + absdiff(x)"
    (m, n), expected = net.shape, numbers(ew.regress(net, formula))
    i = rng.permutation(m)
    j = rng.permutation(n) if kind == "bipartite" else i
    x = net.attributes["x"][np.append(i, m + j) if kind == "bipartite" else i]
    other = ew.Network(
        sparse.csr_array(net.matrix[np.ix_(i, j)]), kind, attributes={"x": 100 * x + 7}
    )
    found = numbers(pickle.loads(pickle.dumps(ew.regress(other, formula))))
    assert found[:, 1:] * [[100], [100], [100], [1]] == pytest.approx(
        expected[:, 1:], rel=1e-3, abs=1e-6
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("effects", ["shrunk", "fixed", "none"])
def test_classes_agree_with_pairs(kind, effects, monkeypatch):
    rng = np.random.default_rng(2)
    net = simulated(kind, "poisson", rng, n=150, match=0)
    y = rng.binomial(net.to_numpy(), 0.08)
    y = np.triu(y) + np.triu(y).T if kind == "undirected" else y
    groups = np.where(np.arange(len(net.node_names)) == 5, None, net.attributes["group"])
    net = ew.Network(y, kind, attributes={"group": groups})
    formula, found = f"weight ~ same(group) + {traits(kind, 'group')}", []
    for limit in (np.inf, 0):
        monkeypatch.setattr(layout, "FEW_PAIRS", limit)
        found.append(ew.regress(net, formula, family="poisson", node_effects=effects))
    assert found[1].estimate == pytest.approx(found[0].estimate, abs=2e-3, nan_ok=True)
    assert found[1].std_error == pytest.approx(found[0].std_error, rel=0.1, nan_ok=True)
    assert found[1].n_rows == found[0].n_rows


def test_a_large_sparse_network_is_never_dense():
    rng, n = np.random.default_rng(3), 20_000
    group, (i, j) = rng.integers(4, size=n), rng.integers(n, size=(2, 10 * n))
    kept = (group[i] == group[j]) | (rng.random(len(i)) < 0.5)
    y = sparse.csr_array((np.ones(kept.sum()), (i[kept], j[kept])), (n, n))
    net = ew.Network(y, "directed", attributes={"group": group, "x": rng.random(n)})
    ew.regress(simulated("directed", "logit", rng), "link ~ same(group)")  # for its imports
    tracemalloc.start()
    try:
        fit = ew.regress(net, "link ~ same(group)")
        drawn = fit.null_sampler(net)(rng)
        assert tracemalloc.get_traced_memory()[1] < n * n / 4
    finally:
        tracemalloc.stop()
    assert fit.family == "poisson" and fit["same(group)"].ratio[1] < 2 < fit["same(group)"].ratio[2]
    i, j = drawn.to_scipy().nonzero()
    assert np.mean(group[i] == group[j]) == pytest.approx(0.4, abs=0.01)
    for formula, family in (("link ~ absdiff(x)", None), ("link ~ same(group)", "logit")):
        with pytest.raises(ew.InputError, match="family='poisson'"):
            ew.regress(net, formula, family=family)


def scores(runs, truth, *args, **options):
    """The errors of the pairs' coefficient, each over its standard error."""
    rng = np.random.default_rng(4)
    nets = (simulated(*args, rng, match=truth, **options) for _ in range(runs))
    fits = (ew.regress(net, "weight ~ absdiff(x)")[1] for net in nets)
    return np.array([(x.estimate - truth) / x.std_error for x in fits])


def test_generalists_do_not_pose_as_trait_matching(monkeypatch):
    case = 20, 0.0, "bipartite", "logit"
    assert abs(scores(*case, bend=1.5, spread=0.2, n=25).mean()) < 3 / np.sqrt(20)
    monkeypatch.setattr(links, "independent", lambda *_: [])  # so that no mean is added
    assert scores(*case, bend=1.5, spread=0.2, n=25).mean() < -3 / np.sqrt(20)


def test_a_pair_counts_once():
    """With normal noise alone, the error is that of least squares with dummies for the nodes."""
    rng, n = np.random.default_rng(5), 150
    x, off = rng.normal(size=(2, n, n)), ~np.eye(n, dtype=bool)
    for kind, pairs in (
        ("bipartite", n * n),
        ("directed", off.sum()),
        ("undirected", off.sum() / 2),
    ):
        z, y = (np.triu(k, 1) + np.triu(k, 1).T for k in x) if kind == "undirected" else x
        fit = ew.regress(y, "weight ~ z", pairs={"z": z}, kind=kind)
        assert fit["z"].std_error == pytest.approx(pairs**-0.5, rel=0.15)
        assert fit.n_rows == pairs


def test_the_error_of_a_single_node_is_the_spread_between_nodes():
    """Leaving nodes out cannot show it, so the model's own error is the floor."""
    rng = np.random.default_rng(6)
    y = rng.normal(size=(60, 1)) + rng.normal(size=(60, 40))
    y[0] -= y[0].mean() - y.mean()
    net = ew.Network(y > 0, "bipartite", attributes={"first": np.arange(100) == 0})
    assert ew.regress(net, "link ~ row(first)")[1].std_error > 1
    bare = ew.regress(net, "link ~ row(first)", node_effects="none")[1]
    assert np.isnan(bare.std_error) and "one node" in bare.method


def test_the_criterion_is_that_of_the_normal_likelihood():
    net = simulated("bipartite", "gaussian", np.random.default_rng(7))
    (m, n), x, y = net.shape, net.attributes["x"], net.to_numpy().ravel()
    design = np.column_stack([np.ones(m * n), np.abs(x[:m, None] - x[m:]).ravel()])
    parts = np.kron(np.eye(m), np.ones((n, n))), np.kron(np.ones((m, m)), np.eye(n)), np.eye(m * n)

    def deviance(logs):
        covariance = np.tensordot(np.exp(logs), parts, 1)
        inverse = np.linalg.inv(covariance)
        rest = y - design @ np.linalg.solve(design.T @ inverse @ design, design.T @ inverse @ y)
        return rest @ inverse @ rest + np.linalg.slogdet(2 * np.pi * covariance)[1]

    least = optimize.minimize(deviance, np.zeros(3), tol=1e-2).fun + 2 * 5
    assert least - 0.01 < ew.regress(net, "weight ~ absdiff(x)").aic < least + 1


def test_the_criterion_ranks_the_true_form_first():
    net = simulated("bipartite", "negative_binomial", np.random.default_rng(8), n=30)
    true, *others = (
        ew.regress(net, f"weight ~ {x}").aic for x in ("absdiff(x)", "1", "same(group)")
    )
    assert (
        true + 10 < min(others)
        and true < ew.regress(net, "weight ~ absdiff(x)", family="poisson").aic
    )


def test_the_shape_and_the_spread_of_the_nodes_are_recovered():
    net = simulated("bipartite", "negative_binomial", np.random.default_rng(9), n=120)
    model = solved(net, "weight ~ absdiff(x)", None)[0].model
    assert model.family.shape == pytest.approx(2, rel=0.1)
    assert np.array(model.penalties) ** -0.5 == pytest.approx([0.5, 0.5], rel=0.2)
    y, eta, family = np.arange(6.0), np.linspace(-1, 2, 6), replace(model.family, shape=1.7)
    exact = stats.nbinom.logpmf(y, 1.7, special.expit(np.log(1.7) - eta)).sum()
    assert family.loss(y, eta).sum() + family.constant(y) == pytest.approx(-exact)


def test_large_equations_are_solved_alike(monkeypatch):
    net = simulated("directed", "negative_binomial", np.random.default_rng(10), n=20)
    formula = "weight ~ row(x) + absdiff(x)"
    expected = numbers(ew.regress(net, formula))
    monkeypatch.setattr("edgewise.inference.regression.links.mixed._MOST_DIRECT", 0)
    assert numbers(ew.regress(net, formula)) == pytest.approx(expected, rel=1e-4)


def test_an_offset_is_a_slope_of_one():
    net = simulated("bipartite", "poisson", np.random.default_rng(11))
    options = {"family": "poisson", "node_effects": "none"}
    plain = ew.regress(net, "weight ~ row(x) + absdiff(x)", **options)
    moved = ew.regress(net, "weight ~ row(x) + absdiff(x) + offset(2 * row(x) + 9)", **options)
    assert moved.estimate == pytest.approx(plain.estimate - [9, 2, 0], abs=1e-6)

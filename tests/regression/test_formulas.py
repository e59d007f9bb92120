"""What a formula may say, where its values come from, and what is refused."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgewise as ew
from edgewise.notes import coded

RNG, N = np.random.default_rng(0), 12
AGE, SEX = RNG.uniform(20, 60, N), np.array(list("FMM") * 4)
NAMES, OFF = [f"p{k}" for k in range(N)], ~np.eye(N, dtype=bool)
Y, Z = RNG.normal(size=(2, N, N)) * OFF
NET = ew.Network(Y, "directed", row_names=NAMES, attributes={"age": AGE, "sex": SEX})
TIES = ew.Network(Y > 0, "directed", row_names=NAMES, attributes=NET.attributes)
ROW, COLUMN = np.meshgrid(AGE, AGE, indexing="ij")
MALE = (SEX == "M") * 1.0


def least_squares(*columns, known=OFF):
    x = np.column_stack([np.ones(known.sum()), *(x[known] for x in columns)])
    return np.linalg.lstsq(x, Y[known])[0]


def plain(terms, net=NET, **options):
    return ew.regress(net, f"weight ~ {terms}", node_effects="none", **options)


@pytest.mark.parametrize(
    ("term", "column"),
    [
        ("row(age)", ROW),
        ("column(log(age))", np.log(COLUMN)),
        ("both(age)", ROW + COLUMN),
        ("both(sex)", MALE[:, None] + MALE),
        ("row(sex)", MALE[:, None] + 0 * Y),
        ("same(sex)", SEX[:, None] == SEX),
        ("absdiff(age/10)", np.abs(ROW - COLUMN) / 10),
        ("abs(log(row(age) / column(age)))", np.abs(np.log(ROW / COLUMN))),
        ("I(row(age) > column(age))", ROW > COLUMN),
        ("row(age):same(sex)", ROW * (SEX[:, None] == SEX)),
        ("reciprocal", Y.T),
    ],
)
def test_each_kind_of_term(term, column):
    fit = plain(term)
    assert fit.estimate == pytest.approx(least_squares(column))
    assert fit[term].estimate == fit[term.replace(" ", "")].estimate == fit.estimate[1]
    assert fit.terms[1].startswith(term) and fit[term].ratio is None
    assert fit[term].p_value == pytest.approx(fit[term].test(0).p_value, rel=1e-6)


def test_pairs_are_matched_by_name_in_any_form():
    order, (i, j) = RNG.permutation(N), np.nonzero(OFF)
    names, mixed = np.array(NAMES)[order], Z[np.ix_(order, order)]
    long = pd.DataFrame({"z": Z[i, j], "to": np.array(NAMES)[j], "from": np.array(NAMES)[i]})
    forms = [Z, ew.Network(mixed, "directed", row_names=names), pd.DataFrame(mixed, names, names)]
    for pairs in [*({"z": x} for x in forms), long.sample(frac=1, random_state=0)]:
        assert plain("z", pairs=pairs).estimate == pytest.approx(least_squares(Z))


def test_an_unknown_pair_is_not_a_zero():
    known = OFF & (RNG.random(Y.shape) < 0.8)
    expected = least_squares(Z, known=known)
    for y, z in ((np.where(known, Y, np.nan), Z), (Y, np.where(known, Z, np.nan))):
        fit = plain("z", y, pairs={"z": z}, kind="directed")
        assert fit.estimate == pytest.approx(expected) and fit.n_rows == known.sum()
        assert coded(fit.notes, "unknown_pairs")[0].fields["pairs"] == (OFF & ~known).sum()


@pytest.mark.parametrize("form", ["absent", "NA in a list", "NA in a matrix", "transposed", "ids"])
def test_a_file_keeps_its_further_columns_and_its_gaps(form, tmp_path):
    rng, y, path, options = np.random.default_rng(1), Y * (Y > 0), tmp_path / "a.csv", {}
    known, (i, j) = OFF & (rng.random(Y.shape) < 0.8), np.nonzero(OFF)
    names = np.arange(1, N + 1) if form == "ids" else np.array(NAMES)
    ends = {"source": names[i], "target": names[j]}
    if form == "transposed":
        ends, options = {"source": names[j], "target": names[i]}, {"transpose": True}
    if form == "ids":
        options = {"nodes": pd.DataFrame({"id": names, "name": NAMES})}
    table = pd.DataFrame(ends | {"weight": np.where(known, y, np.nan)[i, j], "z": Z[i, j]})
    table = table.assign(age=AGE[i]).sample(frac=1, random_state=0)
    (table if "NA" in form else table.dropna()).to_csv(path, index=False, na_rep="NA")
    pairs = table.drop(columns="weight") if form == "NA in a matrix" else None
    if pairs is not None:
        pd.DataFrame(np.where(known, y, np.nan), NAMES, NAMES).to_csv(path, na_rep="NA")
    net = ew.read(path, kind="directed", missing="unknown" if "NA" in form else None, **options)
    for terms, columns in (("z + row(age)", [Z, ROW]), ("1", [])):
        x = np.column_stack([np.ones(known.sum()), *(x[known] for x in columns)])
        fit = plain(terms, pickle.loads(pickle.dumps(net)), pairs=pairs)
        assert fit.estimate == pytest.approx(np.linalg.lstsq(x, y[known])[0])
    if "NA" not in form:
        assert coded(fit.notes, "unlisted")[0].fields["absent"] == (OFF & ~known).sum()
        assert plain("1", net, unlisted="zero").n_rows == OFF.sum()


def test_a_trait_that_some_nodes_lack():
    net = ew.Network(NET, attributes={"age": np.where(np.arange(N) == 2, np.nan, AGE)})
    fit = plain("row(age)", net)
    assert fit.estimate == pytest.approx(
        least_squares(ROW, known=OFF & (np.arange(N) != 2)[:, None])
    )
    assert "'p2'" in coded(fit.notes, "no_trait")[0]


def test_the_family_follows_the_data():
    counts = ew.Network(np.rint(np.exp(Y)) * OFF, "directed", attributes=NET.attributes)
    cases = (NET, "weight", "gaussian"), (TIES, "weight", "logit"), (counts, "link", "logit")
    cases += (counts, "weight", "negative_binomial"), (counts, "log1p(weight)", "gaussian")
    for net, left, family in cases:
        fit = ew.regress(net, f"{left} ~ same(sex)")
        assert fit.family == coded(fit.notes, "family")[0].fields["family"] == family
        assert ("ratio" in fit.to_frame()) == (family != "gaussian")


@settings(max_examples=15)
@given(st.text(min_size=1, max_size=12) | st.sampled_from(["log", "row", "np", "C", "1 / 0", "_0"]))
def test_names_and_values_in_the_data_are_never_run(text):
    labels = np.array([text + "!", "1 / 0"], object)[(SEX == "M") * 1]
    net = ew.Network(NET, attributes={text: AGE, "__import__('os').abort()": AGE, "kind": labels})
    expected = least_squares(np.log(ROW), MALE + 0 * Y)
    if text in ("age", "kind"):
        return
    assert np.abs(plain("log(row(age)) + column(kind)", net).estimate[1:]) == pytest.approx(
        np.abs(expected[1:])
    )
    if text.isprintable() and not {*text} & {*"`'\"\\"}:
        found = plain(f"log(row(`{text}`)) + column(sex)", net)
        assert found.estimate == pytest.approx(expected)


def test_separation():
    never = {"z": (Y <= 0) & (Z > 0.5)}
    fit = ew.regress(TIES, "link ~ z", pairs=never)
    assert -15 < fit["z"].estimate < -2 and coded(fit.notes, "separation")[0].fields["term"] == "z"
    together = {"a": Z + (Y > 0), "b": Z}
    assert coded(ew.regress(TIES, "link ~ a + b", pairs=together).notes, "separation")
    assert not coded(ew.regress(TIES, "link ~ b", pairs=together).notes, "separation")
    for terms, pairs in (("z", never), ("a + b", together)):
        with pytest.raises(ew.InputError, match=f"Separation by {terms[0]}"):
            ew.regress(TIES, f"link ~ {terms}", pairs=pairs, node_effects="none")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("link ~ age", r"Write row\(age\)"),
        ("link ~ row(agee)", "Did you mean 'age'"),
        ("link ~ sme(sex)", "Did you mean 'same'"),
        ("lnk ~ same(sex)", "Did you mean 'link'"),
        ("link ~ row(age) + column(age) + both(age)", r"collinear with row\(age\), column\(age\)"),
        ("link ~ row(age > 0)", "the same for all pairs"),
        ("link ~ absdiff(sex)", r"same\(sex\)"),
        ("link ~ log(same(sex))", "infinite or undefined"),
        ("link ~ (1 | sex)", "no random effects"),
        ("link ~ 0 + row(age)", "intercept"),
        ("link", "two sides"),
        ("degree ~ row(age)", "rows here are nodes"),
        ("density ~ age", "give a dict"),
    ],
)
def test_messages(formula, message):
    with pytest.raises(ew.InputError, match=message):
        ew.regress(TIES, formula)


def test_an_undirected_network_has_no_rows():
    net = ew.Network(Y + Y.T, "undirected", attributes=NET.attributes)
    with pytest.raises(ew.InputError, match=r"write both\(\)"):
        ew.regress(net, "weight ~ row(age)")


@pytest.mark.parametrize("formula", ["weight ~ absdiff(x)", "link ~ same(g)", "total ~ x + g"])
@pytest.mark.parametrize("effects", ["shrunk", "fixed"])
def test_degenerate_networks_give_numbers_or_a_reason(formula, effects):
    star, traits = np.outer(np.arange(8) == 0, np.arange(8) > 0), {"x": AGE[:8], "g": SEX[:8]}
    blocks = np.kron(np.eye(2), np.ones((4, 4)))
    for y in (0 * star, 1 + 0 * star, star, np.eye(8, k=3) * 9, blocks, blocks * 1e300):
        for kind, matrix in (("directed", y), ("undirected", np.maximum(y, y.T))):
            try:
                net = ew.Network(matrix, kind, attributes=traits)
                fit = ew.regress(net, formula, node_effects=effects)
            except ew.InputError:
                continue
            assert not np.isinf(fit.estimate).any() and not (fit.conf_low > fit.conf_high).any()


def test_a_curve_is_the_mean_prediction():
    fit = plain("row(age) + I(row(age) ** 2) + same(sex)")
    curve, slopes = fit.curve("row(age)"), least_squares(ROW, ROW**2, same := SEX[:, None] == SEX)
    expected = np.polyval(slopes[2::-1], curve["row(age)"]) + slopes[3] * same[OFF].mean()
    assert list(curve.estimate) == pytest.approx(list(expected))
    assert (curve.conf_low < curve.estimate).all() and len(fit.curve("same(sex)")) == 2
    spline = plain("poly(row(age), 2) + same(sex)")
    assert spline.curve().to_numpy()[:, :2] == pytest.approx(curve.to_numpy()[:, :2])
    assert spline.tests.terms == ["poly(row(age), 2)", "same(sex)"]
    own, df = slice(1, 3), spline.intervals.df[1]
    wald = spline.estimate[own] @ np.linalg.solve(spline.covariance[own, own], spline.estimate[own])
    assert spline["poly(row(age), 2)"].p_value == pytest.approx((1 + wald / df) ** ((1 - df) / 2))

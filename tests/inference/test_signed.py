"""Networks with negative weights, with a weight on every pair, or cut to a density."""

import networkx as nx
import numpy as np
import pytest
from pytest import approx

import edgewise as ew
from edgewise.cli import main
from edgewise.notes import coded


def correlations(seed, shared=0.0, n=14):
    rng = np.random.default_rng(seed)
    found = np.corrcoef(rng.normal(size=(n, 60)) + shared * rng.normal(size=60))
    return (found + found.T) / 2


SIGNED, COMPLETE = correlations(0), correlations(1, 2)
both = pytest.mark.parametrize("y", [SIGNED, COMPLETE], ids=["signed", "complete"])


@both
@pytest.mark.parametrize("name", ["efficiency", "density", "links", "transitivity"])
@pytest.mark.parametrize(
    "analyse",
    [
        ew.estimate,
        lambda y, name: ew.compare(y, y, name),
        lambda y, name: ew.compare_groups([y] * 4, list("aabb"), name),
        lambda y, name: ew.null_test(y, name, "degrees", n=9),
    ],
)
def test_an_index_of_presence_is_refused(y, name, analyse):
    with pytest.raises(ew.InputError, match=f"{name} .* density="):
        analyse(y, name)


@both
@pytest.mark.parametrize("analyse", [ew.summary, ew.indices, ew.nodes])
def test_the_defaults_give_what_has_a_meaning(y, analyse):
    found = analyse(y)
    (note,) = coded(found.notes, "needs_cut")
    assert "density=" in note and not any(x in found for x in note.fields["left_out"])
    assert found.to_frame().dropna(axis=1, how="all").notna().all(axis=None)
    assert coded(found.notes, "loops_left_out")[0].fields["loops"] == len(y)


@both
def test_the_commands_work_by_default(y, tmp_path, capsys):
    np.save(path := tmp_path / "a.npy", y)
    for command in ("summary", "indices", "nodes"):
        assert main([command, str(path)]) == 0
        assert "--density" in capsys.readouterr().err


def test_sums_keep_their_signs():
    weights = SIGNED - np.diag(SIGNED.diagonal())
    mean = ew.estimate(SIGNED, "mean_weight")
    assert mean.estimate == approx(weights.sum() / (14 * 13))
    assert mean.conf_low < 0 < mean.conf_high
    assert ew.nodes(SIGNED)["strength"] == approx(weights.sum(axis=1))
    nets = [correlations(seed, seed // 5) for seed in range(10)]
    assert ew.compare_groups(nets, list("aaaaabbbbb"), "mean_weight").conf_high < 0


def partitions(n):
    found = [[0]]
    for _ in range(n - 1):
        found = [[*x, k] for x in found for k in range(max(x) + 2)]
    return np.array(found)


@pytest.mark.parametrize("seed", range(8))
def test_signed_modularity_is_the_best_of_all_partitions(seed):
    """Half of the cases have weights of 1 and -1, which cancel exactly."""
    y = correlations(seed, n=8) * (1 - np.eye(8))
    y = np.sign(y) if seed % 2 else y
    plus, minus = y.clip(0), (-y).clip(0)
    gains = [x - np.outer(x.sum(0), x.sum(0)) / x.sum() for x in (plus, minus)]
    gain, every = gains[0] / plus.sum() - gains[1] / np.abs(y).sum(), partitions(8)
    best = ((every[:, :, None] == every[:, None]) * gain).sum(axis=(1, 2)).max()
    found = ew.modules(y, n=0)
    assert found.modularity == approx(best)
    assert gain[found.labels[:, None] == found.labels].sum() == approx(best)


def test_full_tables_of_counts_and_records_keep_working():
    assert ew.estimate([[5, 3, 1], [2, 4, 6]], "connectance").estimate == 1
    assert ew.estimate([[0.5, 0.3, 0.1]], "connectance").estimate == 1
    assert ew.estimate(3 * (1 - np.eye(4)), "efficiency").estimate == 1
    days = ew.Network.from_surveys([[[0.5, 0, 1], [0, 1, 0]], [[0, 0.2, 0], [1, 0, 1]]])
    assert ew.estimate(days, "connectance").estimate == 1


def test_what_a_cut_fixes_has_no_interval():
    names = ["links", "density", "mean_weight", "efficiency"]
    cuts = {
        (False, False, True, True): {"density": 0.3},
        (False, False, False, True): {"density": 0.3, "binary": True},
        (True, True, True, True): {"threshold": 0.05},
    }
    for expected, cut in cuts.items():
        assert tuple(ew.estimate(ew.Network(SIGNED, **cut), names).conf_low >= 0) == expected
    uncut = ew.Network(nx.karate_club_graph(), density=0.9)
    assert ew.estimate(uncut, "links").conf_low > 0
    pair = (ew.Network(y, density=0.3) for y in (SIGNED, COMPLETE))
    assert np.isnan(ew.compare(*pair, "links").p_value)


def test_twins_are_not_listed():
    club = nx.karate_club_graph()
    for options, listed in (({}, True), ({"binary": True}, False)):
        assert ("mean_weight" in ew.summary(club, **options)) == listed
        assert ("weighted_efficiency" in ew.indices(ew.Network(club, **options))) == listed

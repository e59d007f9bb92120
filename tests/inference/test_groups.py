from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import edgewise as ew


def networks(values):
    """Networks whose mean weights are these values."""
    return [np.full((2, 3), value) for value in values]


def compare(values, groups, **options):
    return ew.compare_groups(networks(values), list(groups), "mean_weight", **options)


class Named(dict):
    """Networks that can carry metadata."""


def numbers(found):
    return np.round([found.estimate, found.std_error, found.conf_low, found.p_value], 7).tolist()


VALUES = np.random.default_rng(0).uniform(1, 2, 24)


def test_two_groups():
    found = compare([5, 6, 7, 9, 1, 2, 3, 4], "bbbbaaaa")
    assert (found.contrast, found.estimate) == ("a - b", pytest.approx(-4.25))
    assert found.p_value == pytest.approx(2 / 70)
    assert found.conf_high < 0
    assert found.means.tolist() == pytest.approx([2.5, 6.75])
    assert found.to_frame().loc[0, "method"].startswith("exact")


def test_a_cluster_counts_once():
    sites = np.repeat(range(8), [1, 5, 3, 3, 2, 2, 4, 4])
    found = compare(VALUES, "a" * 12 + "b" * 12, clusters=sites)
    means = pd.Series(VALUES).groupby(sites).mean()
    assert numbers(found) == numbers(compare(means, "aaaabbbb"))


def test_clusters_that_hold_both_groups_act_as_pairs():
    sites = np.arange(24) // 2
    found = compare(VALUES + 1000 * sites, "ab" * 12, clusters=sites)
    assert numbers(found) == numbers(compare(VALUES, "ab" * 12, pairs=sites))
    t = stats.ttest_rel(VALUES[::2], VALUES[1::2]).statistic
    assert found.estimate / found.std_error == pytest.approx(t)


@pytest.mark.parametrize(
    ("groups", "pairs", "clusters"), [("abab", 2, 4), ("aabb", 4, 2)], ids=["within", "around"]
)
def test_pairs_nested_with_clusters(groups, pairs, clusters):
    index = np.arange(24)
    found = compare(VALUES, groups * 6, pairs=index // pairs, clusters=index // clusters)
    assert numbers(found) == numbers(compare(VALUES, groups * 6, pairs=index // 4))


def test_a_network_with_no_partner_is_left_out_and_named():
    found = compare(VALUES[:13], "ab" * 6 + "a", pairs=np.arange(13) // 2)
    assert found.estimate == pytest.approx(VALUES[:12:2].mean() - VALUES[1:12:2].mean())
    assert "Left out 1 network with no partner: '12'." in found.notes


def test_three_groups():
    found = compare([1, 2, 3, 11, 12, 13.5, 21, 23, 24], "aaabbbccc")
    assert found.p_value < 0.01
    assert [pair.contrast for pair in found.pairwise] == ["a - b", "a - c", "b - c"]
    assert [pair.p_adjusted for pair in found.pairwise] == pytest.approx([0.3] * 3)
    assert found.pairwise[0].conf_high == np.inf
    assert "too few networks" in found.notes[0]
    assert len(found.rows()) == 4


def test_several_statistics_and_an_undefined_one():
    def undefined(net):
        return np.nan

    nets = networks([5, 6, 7, 9, 1, 2, 3, 4])
    table = ew.compare_groups(
        nets, list("aaaabbbb"), ["mean_weight", "density", undefined], effort="observed"
    )
    np.testing.assert_allclose([one.p_adjusted for one in table], [4 / 70, 1, np.nan])
    assert "undefined" in table["undefined"].notes[0]


def test_labels_from_a_mapping_a_series_or_metadata():
    labels = dict(zip("stuvwxyz", "abababab", strict=True))
    nets = Named(zip(labels, networks(VALUES[:8]), strict=True))
    nets.metadata = {name: {"care": label} for name, label in labels.items()}
    expected = numbers(compare(VALUES[:8], "abababab"))
    for groups in (labels, pd.Series(labels)[::-1], pd.Series(list("abababab")), "care"):
        assert numbers(ew.compare_groups(nets, groups, "mean_weight")) == expected
    nets.failures = {"r.csv": "It is empty."}
    assert "r.csv" in ew.compare_groups(nets, "care", "mean_weight").notes[0]
    with pytest.raises(ew.InputError, match="Did you mean 'care'"):
        ew.compare_groups(nets, "cares", "density")


def study(**columns):
    """Twelve networks, six in each group, with these columns in their metadata."""
    nets, columns = Named(enumerate(networks(VALUES[:12]))), {"care": "aaaaaabbbbbb", **columns}
    nets.metadata = {k: {name: x[k] for name, x in columns.items()} for k in nets}
    return nets


@pytest.mark.parametrize("site", ["ppqqrrssttuu", "ppqqrrppqqrr", "pppqqqrstuvw", "pp  qqrr  ss"])
def test_a_column_that_gathers_networks_needs_an_answer(site):
    with pytest.raises(ew.InputError, match=r"clusters='site'.*clusters='none'"):
        ew.compare_groups(study(site=site), "care", "mean_weight")
    found = ew.compare_groups(study(site=site), "care", "mean_weight", "none")
    assert numbers(found) == numbers(compare(VALUES[:12], "aaaaaabbbbbb"))


@pytest.mark.parametrize(
    "column", ["xxxxxxxxxxxx", "xxxxxxyyyyyy", "pqrstupqrstu", "mmmfffmmmfff", "p   q r    s"]
)
def test_other_columns_need_none(column):
    assert ew.compare_groups(study(other=column), "care", "mean_weight").clusters is None


def test_pairs_answer_for_their_own_column_only():
    plots = "ppqqrrppqqrr"
    found = ew.compare_groups(study(plot=plots), "care", "mean_weight", pairs="plot")
    assert "pair" in found.method
    with pytest.raises(ew.InputError, match=r"Several pairs.*'site'"):
        ew.compare_groups(study(site=plots), "care", "density", pairs=list("uvwxyz" * 2))


def test_a_design_that_cannot_reach_the_level_says_so_first():
    nets, groups = networks([1, 2, 3, 4, 5, 6, 7, 9]), list("aaaabbbb")
    both = partial(ew.compare_groups, nets, groups, ["density", "mean_weight"], effort="observed")
    table = both()
    limit, effect = repr(table).splitlines()[:2]
    assert "cannot reach the 5% level" in limit and f"{2 * 2 / 70:.4g} after adjustment" in limit
    assert "mean_weight is lower in 'a' than in 'b': 2.5 against 6.75" in effect
    assert table.notes[:2] == (limit, effect) and repr(table).count(limit) == 1
    assert table._repr_html_().index("cannot reach") < table._repr_html_().index("<table")
    for options in ({"adjust": "bh"}, {"level": 0.9}, {"alternative": "less"}):
        assert not both(**options).preface
    assert not ew.compare_groups(nets, groups, "mean_weight").preface
    assert "too few permutations" in repr(compare(VALUES, "ab" * 12, n=19)).splitlines()[0]


@pytest.mark.parametrize(
    ("groups", "pairs"),
    [("aaabbb", None), ("aabbcc", None), ("aabb", None), ("abcabcabc", "xxxyyyzzz")],
)
def test_the_least_p_value_is_that_of_groups_far_apart(groups, pairs):
    values = [1000.0 * (ord(x) - 96) ** 2 + VALUES[k] for k, x in enumerate(groups)]
    found = compare(values, groups, pairs=pairs and list(pairs))
    assert found.least_p == pytest.approx(found.p_value)


def test_level_under_a_site_effect():
    rng, sites = np.random.default_rng(1), np.arange(30) // 3
    studies = (20 + 3 * rng.normal(size=10)[sites] + rng.normal(size=30) for _ in range(150))
    groups = np.where(sites < 5, "a", "b")
    p = [
        ew.compare_groups(networks(x), groups, lambda net: net.total_weight, sites).p_value
        for x in studies
    ]
    assert np.mean(np.array(p) <= 0.05) < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": list("aaaa")}, "2 to 50"),
        ({"groups": list("aab")}, "3 labels for 4 networks"),
        ({"groups": list("aaab")}, "at least two"),
        ({"groups": ["a", "a", "b", np.nan]}, "no label"),
        ({"groups": {0: "a"}}, "no label"),
        ({"groups": "site"}, "no metadata"),
        ({"clusters": list("xxyy")}, "one cluster"),
        ({"pairs": list("xxyy")}, "partner"),
        ({"clusters": list("xxyy"), "pairs": list("pqpq")}, "cross"),
        ({"nets": []}, "no networks"),
        ({"nets": "folder"}, "read_many"),
        ({"nets": [*networks([1, 2, 3]), np.eye(3)]}, "one kind"),
        ({"nets": [*networks([1, 2, 3]), [[np.nan, 1]]]}, "Network 3"),
        ({"adjust": "fdr"}, "holm"),
    ],
)
def test_bad_input(options, message):
    arguments = {"nets": networks([1, 2, 3, 4]), "groups": list("aabb"), "statistic": "density"}
    with pytest.raises(ew.InputError, match=message):
        ew.compare_groups(**arguments | options)

"""Each result says what its own call did."""

import json
import pickle
import re

import numpy as np
import pytest

import edgewise as ew
from edgewise.cli import main
from edgewise.results import items_of
from edgewise.works import WORKS
from tests.report.examples import graph, study, surveyed, web
from tests.test_robustness import ANALYSES, usual

FLOCKS = np.random.default_rng(0).random((30, 10)) < 0.3
SERIES = np.random.default_rng(0).normal(size=(200, 6))


def text(result):
    return result.methods.split("\n")[0]


@pytest.mark.parametrize("name", sorted(set(ANALYSES) - {"plan"}))
def test_every_analysis_has_methods_with_the_version_and_all_its_references(name):
    kind = "bipartite" if name == "fit_bedd" else "undirected"
    found = ANALYSES[name](usual(kind), kind)
    for own in (found, items_of(found)[0]):
        said, _, listed = own.methods.partition("\n\nReferences:\n")
        assert said.endswith(f". The analysis used edgewise {ew.__version__}.") and "{" not in said
        cited = re.findall(r"\(([^()]+ \d{4})\)", said)
        assert listed.splitlines() == sorted({dict(WORKS.values())[x] for x in cited})


@pytest.mark.parametrize(
    ("net", "units"),
    [
        (surveyed(10), "over 10 surveys"),
        (
            web(),
            f"over {web().n_links} links (Shao and Wu 1989), each left out with all its counts",
        ),
        (ew.Network(web(), counts="independent"), f"over {web().total_weight:.0f} single counts"),
        (ew.Network(web(), binary=True), "over 34 nodes"),
        (ew.Network.from_sightings(FLOCKS), f"over {FLOCKS.any(axis=1).sum()} groups"),
        (ew.Network.from_series(SERIES), "blocks of time"),
    ],
)
def test_the_units_are_those_that_were_left_out(net, units):
    said = text(ew.estimate(net, "modularity", level=0.9))
    assert units in said and "90% intervals" in said and "U-statistic" not in said


def test_a_row_tells_only_of_itself():
    found = ew.estimate(surveyed(10), ["nodf", "density"])
    assert "over 10 surveys" in text(found) and "over 16 nodes" in text(found)
    assert not re.search("nodes|Le Minh|density", found["nodf"].methods)
    assert not re.search("over 10 surveys|nodf|Almeida", found["density"].methods)
    assert "one-sided test (less) of density against 0.5" in text(found[1].test(0.5, "less"))
    assert pickle.loads(pickle.dumps(found[0])).methods == found[0].methods


def test_no_jackknife_is_claimed_where_none_was_made():
    assert "jackknife" not in ew.estimate(surveyed(2), "nodf").methods
    assert "jackknife" not in ew.estimate(web(), "density", method="asymptotic").methods
    assert (
        "jackknife"
        not in ew.estimate(ew.Network.from_series(SERIES, density=0.2), "density").methods
    )
    assert "along the row order" in text(ew.estimate(graph(), "density", order="row"))


def test_many_networks_share_their_sentences():
    nets = {"a": surveyed(6), "b": surveyed(9), "c": surveyed(7), "bare": web()}
    said = text(ew.estimate(nets, "nodf"))
    assert "a, b and c: The 95% intervals of nodf come from a jackknife over 6 to 9 surveys" in said
    assert f"bare: The 95% intervals of nodf come from a jackknife over {web().n_links} l" in said
    assert said.count("Nestedness is NODF") == 1


@pytest.mark.parametrize(
    ("net", "options", "told"),
    [
        (
            surveyed(10),
            {},
            "used 19 networks whose records of equal weight were swapped within each survey",
        ),
        (web(), {}, "it had to hold also against 19 random networks with the same totals"),
        (ew.Network(web(), counts="independent"), {}, "(null model: fixed totals). The analysis"),
        (web(), {"null": [web(1), web(2)], "alternative": "less"}, "(less) of modularity used 2 g"),
        (ew.Network.from_sightings(FLOCKS), {}, "swapped between the groups"),
        (ew.Network.from_series(SERIES), {}, "shifted by a random lag"),
    ],
)
def test_the_null_is_the_one_that_was_drawn(net, options, told):
    said = text(ew.null_test(net, "modularity", n=19, **options))
    assert told in said and "adjusted" not in said


def test_the_adjustment_is_the_one_that_was_made():
    found = ew.null_test(web(), ["nodf", "closure"], n=19, adjust="bh")
    assert "false discoveries among 2 tests" in text(found["nodf"]) and "Holm" not in found.methods
    pairs = ew.compare(study(3), statistic=["density", "closure"], effort="observed")
    for own in (pairs, pairs["site 0", "site 1"]):
        assert re.findall("adjusted for (.*?) by", text(own)) == ["6 tests in 3 pairs of networks"]
    assert "not tested" in text(ew.modules(web(), n=0))
    assert text(ew.modules(web(), n=9)).count("Leiden") == 1


def test_the_effort_is_the_one_that_was_used():
    a, b, more = surveyed(10), surveyed(10, 1), surveyed(14, 1)
    assert "Each network had 10 surveys, so none was thinned" in text(ew.compare(a, b, "nodf"))
    assert "at 10 surveys, by the mean over subsets" in text(ew.compare(a, more, "nodf"))
    assert "compared as observed" in text(ew.compare(a, more, "nodf", effort="observed"))
    visits = text(ew.compare(a, more, "nodf", effort="visits"))
    assert f"at {a.total_weight:.0f} visits" in visits and "bursts" not in visits
    assert "the 16 nodes that the networks share" in text(ew.compare(a, b, "density"))
    assert "at equal sample coverage" in text(ew.compare(web(), web(1, 4.0), "density"))
    assert "random splits of their 24 surveys" in text(ew.turnover(a, more))


def test_groups_tell_their_units_and_their_effort():
    nets = [surveyed(6 + k % 3, k) for k in range(12)]
    found = ew.compare_groups(nets, list("abc") * 4, "links", list("uvwxyz") * 2)
    for own in (found, found.pairwise[0]):
        assert "6 clusters as the independent units" in text(own)
        assert "compared at 6 surveys" in text(own) and "3 pairwise contrasts" in text(own)


def test_json_carries_the_methods(tmp_path, capsys):
    ew.write(surveyed(10), path := tmp_path / "site.csv")
    assert main(["indices", str(path), "--statistic", "nodf,h2", "--json"]) == 0
    said = json.loads(capsys.readouterr().out)["methods"]
    assert said == ew.estimate(surveyed(10), ["nodf", "h2"]).methods and "10 surveys" in said

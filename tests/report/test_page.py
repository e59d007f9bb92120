import html
import re
from dataclasses import replace

import numpy as np
import pytest

import edgewise as ew
from edgewise.inference import estimates_view
from edgewise.inference.dependence import exchangeability_view
from edgewise.inference.ecology import completeness_view, modules_view, turnover_view
from edgewise.intervals.estimates import Estimate
from edgewise.report.page import terms, writing
from edgewise.report.page.content import Report
from edgewise.ustats.named import named_statistics
from tests.report.examples import arrows, awkward_web, graph, study, surveyed, web


def findings(path):
    """Those of all sections."""
    return html.unescape(
        " ".join(re.findall('<p class="finding">(.*)</p>', path.read_text("utf-8")))
    )


def first_screen(path):
    return html.unescape(path.read_text("utf-8").split("<main>")[1].split("<nav")[0])


SIDES = (("plant", "plants"), ("bee", "bees"))


def analysed(data, max_seconds=10, groups=None, clusters=None, **settings):
    """The findings and the report, with no figure drawn."""
    report = Report(0.95, 0, None, max_seconds, **settings)
    data = data if isinstance(data, dict) else {"web": data}
    writing._analyse(report, dict(data), data, groups, clusters)
    return " ".join(line for section in report.sections for line in section.findings), report


def leading(report):
    return [line for _, line in report.leading]


def methods(report):
    return " ".join(line for _, lines in report.methods for line in lines)


def section(report, title):
    return next(x for x in report.sections if x.title == title)


def test_a_web_opens_with_sampling_indices_modules_and_a_test():
    net = ew.Network(awkward_web(), side_names=("plant", "bee"))
    text, report = analysed(net, sides=SIDES)
    nodf, degrees = ew.estimate(net, "nodf"), (net.to_numpy() > 0).sum(axis=1)
    told = [
        f"{100 * ew.completeness(net)[0].estimate:.3g}% of all visits",
        f"{nodf.estimate:.3g} (95% interval {nodf.conf_low:.3g} to {nodf.conf_high:.3g})",
        "specialisation",
        f"{ew.modules(net, n=0).k} modules",
        "random networks with the same degrees",
    ]
    assert all(part in line for part, line in zip(told, leading(report), strict=True))
    assert "8 plants, 9 bees" in report.subtitle
    best = net.row_names[np.lexsort((-net.to_numpy().sum(axis=1), -degrees))[0]]
    assert f"best-linked plants: “{best}” ({degrees.max()} links)" in text
    density = ew.estimate(net, "density")
    limits = f"95% interval {100 * density.conf_low:.3g}% to {100 * density.conf_high:.3g}%"
    assert (
        f"{100 * density.estimate:.3g}% of possible links are present (density; {limits})" in text
    )
    assert "no groups of nodes stand clear" in text and "Groups are not the modules" in text
    assert not re.search(r"\b(row|column)s?\b", text)
    assert report.skipped == []


def test_the_methods_of_two_indices_name_the_surveys_and_no_nodes():
    _, report = analysed(surveyed(10), 3, statistics=["nodf", "h2"])
    assert (
        "nodf and h2 come from a jackknife over 10 surveys" in dict(report.methods)["Indices"][-1]
    )
    about = [x for _, own in report.methods for x in own if "nodf" in x or "h2" in x]
    assert not re.search("U-statistic|nodes", " ".join(about))
    assert "links in one more survey" in leading(report)[0] and "visits" not in leading(report)[0]
    curve = section(report, "Completeness of the sampling").pictures[0].subject
    assert curve.efforts == tuple(range(1, 11))


@pytest.mark.parametrize(
    ("days", "rate", "verdict"),
    [(20, 2.0, "was enough:"), (6, 0.03, "was not enough:"), (6, 0.4, "may not have been")],
)
def test_the_page_says_whether_the_sampling_was_enough(days, rate, verdict):
    net = ew.Network.from_surveys(np.random.default_rng(0).poisson(rate, (days, 8, 12)))
    assert verdict in completeness_view._finding(ew.completeness(net))


@pytest.mark.parametrize("days", [10, 14])
def test_two_sites_lead_with_their_turnover_and_are_thinned_only_if_unequal(days):
    nets = {"north": surveyed(10), "south": surveyed(days, seed=1)}
    text, report = analysed(nets, statistics=["nodf"])
    found = ew.turnover(*nets.values())
    assert f"The turnover is {found['whole'].estimate:.3g}" in leading(report)[0]
    assert (
        ("by thinning" in text) == ("at 10 surveys, by the mean" in methods(report)) == (days > 10)
    )
    assert ("none was thinned" in methods(report)) == (days == 10)


def test_what_a_table_cannot_settle_needs_dates(data):
    a, b = (ew.read(data / x) for x in ("webs/Safariland.csv", "reference/vazarr.csv"))
    line = modules_view._finding(ew.modules(a, n=99), 0.95)
    assert "needs dates" in line and "not clearly" not in line
    found = replace(ew.turnover(a, b), p_value=0.3, p_independent=0.005)
    assert "needs dates" in turnover_view._finding(found)
    assert "do not differ clearly" in turnover_view._finding(replace(found, p_independent=0.2))


def test_a_comparison_that_turns_on_bursts_needs_dates():
    rng, rates = (
        np.random.default_rng(0),
        [np.kron(np.eye(3), np.full((3, 4), x)) + 1 for x in (1, 4)],
    )
    a, b = (
        ew.Network(rng.poisson(x * n / x.sum())) for x, n in zip(rates, (1500, 300), strict=True)
    )
    _, report = analysed({"a": a, "b": b}, statistics=["h2"])
    assert "specialisation (H2\u2032) needs dates" in " ".join(leading(report))


def test_a_question_about_the_groups_opens_the_page():
    _, report = analysed(study(), groups=["a", "b"] * 6, statistics=["density"])
    assert "Is that effort or biology?" in leading(report)[0]


def test_correlations_get_no_finding_that_counts_links():
    net = ew.Network.from_series(np.random.default_rng(0).normal(size=(60, 8)))
    text, report = analysed(net, 1)
    assert "8 series, over 60 times" in report.subtitle and "mean weight is" in text
    assert {"Degrees", "Groups of nodes"} <= {x.what for x in report.skipped}


@pytest.mark.parametrize("net", [web(), arrows()])
def test_any_kind_of_network_gets_the_verdict_on_dependence(net):
    report = Report(0.95, 0, None)
    with report.section("Dependence", "dependence") as own:
        exchangeability_view._of_network(own, net, report)
    assert ew.exchangeability_test(net).notes[-1] in report.sections[0].notes


def test_one_site_of_several_gets_a_page_with_its_name(tmp_path):
    nets = ew.Networks({"1": web(), "2": web(1)})
    nets.metadata = {name: {"site": name} for name in nets}
    ew.write_report(nets, tmp_path / "page.html", network="2", max_seconds=0.01)
    assert ">site 2</h1>" in first_screen(tmp_path / "page.html")
    assert f"{web(1).n_links} links" in first_screen(tmp_path / "page.html")
    commands = re.findall("draw it with <code>(.*?)<", (tmp_path / "page.html").read_text("utf-8"))
    assert commands and all("--network 2 -o" in x for x in commands)


def test_the_limit_of_the_search_is_not_told_as_an_estimate(monkeypatch):
    monkeypatch.setattr("edgewise.fit.spectrum.MOST_VECTORS", 2)
    assert "2 groups, which is the limit of its search" in analysed(graph(), 2)[0]
    assert "split into 2 groups" in analysed(graph(), 1, k=2)[0]


def test_a_study_gives_its_difference_with_an_interval_and_its_sites_means():
    groups, sites = ["poor", "rich"] * 6, [f"s{k % 10}" for k in range(12)]
    settings = {"statistics": ["density"], "effort": "observed"}
    _, report = analysed(study(), groups=groups[::-1], **settings)
    found = ew.compare_groups(study(), groups[::-1], "density", effort="observed")
    told = f"lower in “poor” than in “rich”: {found.means[0]:.3g} against {found.means[1]:.3g}"
    limits = f"{found.conf_low:.3g} to {found.conf_high:.3g}".replace("-", "\u2212")
    assert told in leading(report)[0] and limits in leading(report)[0]
    assert "takes the networks as independent" in leading(report)[1]
    _, report = analysed(study(), groups=groups, clusters=sites, **settings)
    rows = section(report, "Comparison of the groups").tables[1].rows
    own = [study()[f"site {k}"].n_links / 280 for k in (0, 10)]
    mean = pytest.approx(np.mean(own))
    assert rows[0] == {"cluster": "s0", "group": "poor", "networks": 2, "density": mean}


def test_too_few_clusters_give_no_claim():
    settings = {"statistics": ["density"], "effort": "observed"}
    sites = ["a", "b"] * 3 + ["c", "d"] * 3
    _, report = analysed(study(), groups=["rich", "poor"] * 6, clusters=sites, **settings)
    reach, unclear, difference, *_ = leading(report)
    assert "cannot reach the 5% level" in reach and "does not show that they are alike" in unclear
    assert "with no clear difference" in difference and "95% interval" in difference


def test_heterogeneity_is_claimed_only_if_the_interval_leaves_out_one():
    clear, unclear = (Estimate("row_heterogeneity", 2, 0.5, low, 4) for low in (1.1, 1))
    assert "more than chance" in estimates_view._of_estimate(clear, SIDES)
    assert "reaches 1" in estimates_view._of_estimate(unclear, SIDES)


def test_every_named_statistic_is_explained():
    kinds = ("bipartite", "undirected", "directed")
    assert {term for kind in kinds for term in named_statistics(kind)} == set(terms.STATISTICS)


def test_planted_structure_is_found_and_noise_is_not():
    planted, noise = analysed(graph())[0], analysed(arrows())[0]
    assert "transitivity is higher than in random networks" in planted
    assert "2 groups" in planted and "come in runs along the row order" in planted
    assert "no groups" in noise and "than in random networks" not in noise


def test_costly_analyses_are_skipped_with_the_reason():
    _, report = analysed(web(), max_seconds=1e-3)
    commands = {x.what: x.command for x in report.skipped}
    assert "--null auto" in commands["Test against random networks"]
    (table,) = (section.tables for section in report.sections if section.title == "Nodes")
    assert sum(len(x.rows) for x in table) == len(web().node_names)


def test_two_networks_are_compared_and_a_bad_file_is_named(tmp_path):
    for name, net in (("rich", web(0, 8.0)), ("thin", web(1, 0.1))):
        ew.write(net, tmp_path / f"{name}.csv")
    (tmp_path / "bad.csv").write_text("")
    text, report = analysed(ew.read_many(tmp_path, warn=False), statistics=["density"])
    assert "compared at a common effort" in text and report.skipped[0].what == "The network bad"
    nets = {"rich": web(0, 8.0), "thin": web(1, 0.1)}
    text, _ = analysed(nets, effort="observed", statistics=["density"])
    assert "density is higher in “rich” than in “thin”" in text and "compared as observed" in text


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (np.zeros((3, 4)), None),
        ([[1]], "bipartite"),
        (1 - np.eye(5), None),
        ([[1, -2, 3]] * 2, None),
    ],
)
def test_degenerate_networks_get_a_page(tmp_path, cells, kind):
    ew.write_report(cells, tmp_path / "page.html", kind=kind, max_seconds=1)
    assert "network has" in first_screen(tmp_path / "page.html")
    assert not re.search(r"\bnan\b|undefined", findings(tmp_path / "page.html"), re.IGNORECASE)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (web(), {"groups": ["a"]}, "one network"),
        (web(), {"level": 95}, "level"),
        (web(), {"max_seconds": 0}, "max_seconds"),
        (web(), {"statistic": "nodff"}, "Did you mean 'nodf'"),
        (web(), {"k": 0}, "k must"),
        (web(), {"effort": "common"}, "for a comparison"),
        (web(), {"colour_by": "family"}, "attribute"),
        ({}, {}, "at least one"),
        (web(), {"network": "a"}, "one of several"),
        (study(2), {"network": "site 9"}, "Did you mean"),
        (study(2), {"clusters": ["a", "b"]}, "groups"),
        (study(2), {"groups": "Treatment"}, "no metadata"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tmp_path, data, options, message):
    with pytest.raises(ew.InputError, match=message):
        ew.write_report(data, tmp_path / "page.html", **options)
    assert list(tmp_path.iterdir()) == []


def test_networks_of_different_kinds_get_their_own_statistics(tmp_path):
    text, _ = analysed({"web": web(), "graph": graph()})
    assert re.search("closure is [0-9.]+ in “web”.*transitivity is [0-9.]+ in “graph”", text)


def test_a_page_is_not_replaced_unasked(tmp_path):
    (tmp_path / "web.html").write_text("mine")
    with pytest.raises(ew.InputError, match="exists"):
        ew.write_report(web(), tmp_path / "web.html")


def test_the_seychelles_study_is_compared_by_site(data, tmp_path):
    path = data / "saved-files" / "stacked64_kaiser_bunbury_2017.csv"
    nets = ew.read_many(path, "Network ID", rows="Plant species ID", exclude=["Floral abundance"])
    ew.write_report(
        nets,
        tmp_path / "page.html",
        groups="Treatment",
        clusters="Site",
        effort="observed",
        statistic=["column_heterogeneity", "nodf"],
    )
    text = first_screen(tmp_path / "page.html")
    assert "64 bipartite networks" in text and "8 clusters" in text
    assert re.search(
        "<li>This design cannot reach the 5% level.*\n.*\n.*column heterogeneity is", text
    )
    tables = re.findall("<thead>.*>network<.*", (tmp_path / "page.html").read_text("utf-8"))
    assert tables and all(">Site<" in x and ">Treatment<" in x for x in tables)
    with pytest.raises(ew.InputError, match="clusters='Site'"):
        ew.write_report(nets, tmp_path / "other.html", groups="Treatment")
    assert str(data) not in (tmp_path / "page.html").read_text(encoding="utf-8")

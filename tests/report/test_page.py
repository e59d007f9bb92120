import csv
import html
import os
import re
import shutil
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import edgewise as ew
from edgewise.inference import estimates_view
from edgewise.inference.groups import comparison_view
from edgewise.intervals.estimates import Estimate
from edgewise.report.page import terms, writing
from edgewise.report.page.content import Report
from edgewise.ustats.named import named_statistics
from tests.report.examples import AWKWARD, arrows, awkward_web, graph, study, web

COMMAND = "edgewise report '<b>$a.csv' --output page.html"
SMALLEST_LABEL = """Math.min(...[...document.querySelectorAll('svg text')].map(x => {
    const scale = x.getScreenCTM();
    return parseFloat(getComputedStyle(x).fontSize) * Math.hypot(scale.a, scale.b);
}))"""
RIGHTMOST_CELL = """Math.max(
    ...[...document.querySelectorAll('td')].map(x => x.getBoundingClientRect().right))"""
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def findings(path):
    section = path.read_text(encoding="utf-8").split('id="findings"')[1].split("</section>")[0]
    return html.unescape(" ".join(re.findall("<li>(.*)</li>", section)))


SIDES = (("plant", "plants"), ("bee", "bees"))


def analysed(net, max_seconds=10, **settings):
    report = Report(0.95, 0, None, max_seconds, **settings)
    writing._of_network(report, net)
    return " ".join(line for section in report.sections for line in section.findings), report


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with matplotlib.rc_context({"text.usetex": True, "text.color": "white"}):
        ew.write_report(awkward_web(), folder / "web.html", command=COMMAND, title=AWKWARD[0])
    nets = dict(zip([*AWKWARD, *"wxyz"], study().values(), strict=True))
    ew.write_report(nets, folder / "study.html", groups=["<i>rich", "poor $"] * 6)
    return folder


@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import sync_playwright

        program = shutil.which("chromium") or shutil.which("chromium-browser")
    except ImportError:
        program = None
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Needs chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("name", ["web.html", "study.html"])
def test_the_page_works_offline_in_a_browser(browser, pages, name, width):
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    trouble, requests, address = [], [], (pages / name).as_uri()
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
    assert trouble == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    headings = page.locator("h2").all_text_contents()
    assert headings[:2] + headings[-1:] == ["Findings", "What was read", "Methods"]
    assert set(page.locator("svg text").all_text_contents()) >= set(AWKWARD)
    assert page.locator("script, i").count() == 0
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(x => x.id)")
    assert len(ids) == len(set(ids))
    assert all(x.bounding_box()["height"] > 100 for x in page.locator("figure svg").all())
    assert page.evaluate(SMALLEST_LABEL) >= 9
    assert width > 390 or page.evaluate(RIGHTMOST_CELL) <= width
    if name == "web.html":
        assert page.title() == page.inner_text("h1") == AWKWARD[0]
        assert page.inner_text("pre") == COMMAND
        assert ew.__version__ in page.inner_text("#methods")
    else:
        assert set(page.locator("td").all_text_contents()) >= set(AWKWARD)
    page.close()


def test_figures_and_tables_are_saved_by_their_links(browser, pages):
    page = browser.new_page(offline=True)
    page.goto((pages / "web.html").as_uri())
    for links, owners in (("a[download$=svg]", "figure"), ("a[download$=csv]", "table")):
        assert page.locator(links).count() == page.locator(owners).count()

    def saved(section, suffix):
        with page.expect_download() as waiting:
            page.locator(
                f"section:has(h2:text-is('{section}')) a[download$={suffix}]"
            ).first.click()
        return waiting.value.path()

    labels = ElementTree.parse(saved("What was read", "svg")).iterfind(".//{*}text")
    assert {x.text for x in labels} >= set(AWKWARD)
    rows = csv.DictReader(saved("Nodes", "csv").read_text(encoding="utf-8").splitlines())
    totals = dict(zip(AWKWARD, awkward_web().to_numpy().sum(axis=1), strict=True))
    assert {x["node"]: int(x["total"]) for x in rows} == totals
    page.close()


def test_print_keeps_every_column_and_leaves_out_long_tables(browser, tmp_path):
    cells = np.random.default_rng(0).poisson(1, (6, 130))
    net = ew.Network(cells, row_names=[f"{'Genus species ' * 5}{k}" for k in range(6)])
    ew.write_report(net, tmp_path / "page.html", statistic="nodf", max_seconds=2)
    page = browser.new_page(viewport={"width": 703, "height": 1000})  # A4 within its margins
    page.goto((tmp_path / "page.html").as_uri())
    page.emulate_media(media="print")
    assert page.evaluate(SMALLEST_LABEL) * 72 / 96 >= 6
    assert page.evaluate(RIGHTMOST_CELL) <= 703
    rows, columns = page.locator("section:has(h2:text-is('Nodes')) table").all()
    assert rows.is_visible() and not columns.is_visible()
    assert set(rows.locator("td").all_text_contents()) >= set(net.row_names)
    page.close()


def test_a_web_opens_with_sampling_indices_species_and_modules():
    net = ew.Network(awkward_web(), side_names=("plant", "bee"))
    text, report = analysed(net, sides=SIDES)
    nodf, degrees = ew.indices(net)["nodf"], (net.to_numpy() > 0).sum(axis=1)
    best = net.row_names[np.lexsort((-net.to_numpy().sum(axis=1), -degrees))[0]]
    told = [
        "8 plants, 9 bees",
        f"Sampling is {100 * ew.completeness(net)[0].estimate:.3g}% complete",
        f"{nodf.estimate:.3g} (95% interval {nodf.conf_low:.3g} to {nodf.conf_high:.3g})",
        f"best-linked plants: “{best}” ({degrees.max()} links)",
        f"{ew.modules(net, n=0).k} modules",
        "of possible links",
        "degrees of the bees",
    ]
    assert sorted(told, key=text.index) == told
    assert not re.search(r"\b(row|column)s?\b", text)
    assert [x.what for x in report.skipped] == ["Dependence between edges"]


def test_the_limit_of_the_search_is_not_told_as_an_estimate(monkeypatch):
    monkeypatch.setattr("edgewise.fit.spectrum.MOST_VECTORS", 2)
    assert "2 groups, which is the limit of its search" in analysed(graph(), 2)[0]
    assert "split into 2 groups" in analysed(graph(), 1, k=2)[0]


def test_the_findings_hold_the_librarys_numbers(pages):
    found = ew.estimate(awkward_web(), "density")
    limits = f"95% interval {100 * found.conf_low:.3g}% to {100 * found.conf_high:.3g}%"
    assert f"{100 * found.estimate:.3g}% of possible links" in findings(pages / "web.html")
    assert limits in findings(pages / "web.html")


def test_a_difference_between_groups_is_told_the_right_way_round(pages):
    text = findings(pages / "study.html")
    assert "density is higher in “<i>rich” than in “poor $”" in text
    means = ew.compare_groups(study(), [0, 1] * 6, "density").means
    assert f"{means[0]:.3g} against {means[1]:.3g}" in text
    assert "takes the networks as independent" in text


def test_too_few_clusters_give_no_claim():
    sites = ["a", "b"] * 3 + ["c", "d"] * 3
    found = ew.compare_groups(study(), ["rich", "poor"] * 6, ["density"], sites)
    line, means = comparison_view._findings(list(found), 0.95, SIDES)
    assert f"“poor” and “rich”, in turn: density {found[0].means[0]:.3g} and" in means
    assert "do not differ clearly" in line and "does not show that they are alike" in line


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
    assert "No groups" in noise and "than in random networks" not in noise


def test_costly_analyses_are_skipped_with_the_reason():
    _, report = analysed(web(), max_seconds=1e-3)
    commands = {x.what: x.command for x in report.skipped}
    assert "--null degrees" in commands["Test against random networks"]
    (table,) = (section.tables for section in report.sections if section.title == "Nodes")
    assert sum(len(x.rows) for x in table) == len(web().node_names)


def test_two_networks_are_compared_and_a_bad_file_is_named(tmp_path):
    for name, net in (("rich", web(0, 8.0)), ("thin", web(1, 0.1))):
        ew.write(net, tmp_path / f"{name}.csv")
    (tmp_path / "bad.csv").write_text("")
    ew.write_report(ew.read_many(tmp_path, warn=False), tmp_path / "page.html")
    assert "compared at a common effort" in findings(tmp_path / "page.html")
    assert "The network bad" in findings(tmp_path / "page.html")
    nets = {"rich": web(0, 8.0), "thin": web(1, 0.1)}
    ew.write_report(nets, tmp_path / "as seen.html", effort="observed", statistic="density")
    assert "density is higher in “rich” than in “thin”" in findings(tmp_path / "as seen.html")
    assert "compared as observed" in findings(tmp_path / "as seen.html")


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
    ew.write_report(cells, tmp_path / "page.html", kind=kind)
    assert "network has" in findings(tmp_path / "page.html")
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
        (study(2), {"clusters": ["a", "b"]}, "groups"),
        (study(2), {"groups": "Treatment"}, "no metadata"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tmp_path, data, options, message):
    with pytest.raises(ew.InputError, match=message):
        ew.write_report(data, tmp_path / "page.html", **options)
    assert list(tmp_path.iterdir()) == []


def test_networks_of_different_kinds_get_their_own_statistics(tmp_path):
    ew.write_report({"web": web(), "graph": graph()}, tmp_path / "page.html")
    text = findings(tmp_path / "page.html")
    assert re.search("closure is [0-9.]+ in “web”.*transitivity is [0-9.]+ in “graph”", text)


def test_a_page_is_not_replaced_unasked(pages):
    with pytest.raises(ew.InputError, match="exists"):
        ew.write_report(web(), pages / "web.html")


def test_the_seychelles_study_is_compared_by_site(data, tmp_path):
    path = data / "saved-files" / "stacked64_kaiser_bunbury_2017.csv"
    nets = ew.read_many(path, "Network ID", rows="Plant species ID", exclude=["Floral abundance"])
    ew.write_report(nets, tmp_path / "page.html", groups="Treatment", clusters="Site")
    text = findings(tmp_path / "page.html")
    assert "64 bipartite networks" in text and "8 clusters" in text
    assert text.index("cannot reach the 5% level") < text.index("64 bipartite networks")
    assert "column heterogeneity is higher in “Restored” than in “Unrestored”" in text
    tables = re.findall("<thead>.*>network<.*", (tmp_path / "page.html").read_text("utf-8"))
    assert tables and all(">Site<" in x and ">Treatment<" in x for x in tables)
    with pytest.raises(ew.InputError, match="clusters='Site'"):
        ew.write_report(nets, tmp_path / "other.html", groups="Treatment")
    assert str(data) not in (tmp_path / "page.html").read_text(encoding="utf-8")

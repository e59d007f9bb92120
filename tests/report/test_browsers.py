"""The page as Chromium shows it, and its layout in Firefox too."""

import csv
import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import edgewise as ew
from edgewise.report.page import writing
from edgewise.report.page.content import Report
from tests.report.examples import AWKWARD, awkward_web, graph, study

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
FIREFOX = {
    "browser.dom.window.dump.enabled": True,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.normandy.enabled": False,
}
LAYOUT = """() => Object.fromEntries([...document.querySelectorAll('iframe')].map(frame => {
    const all = (query, within = frame.contentDocument) => [...within.querySelectorAll(query)];
    const box = x => x.getBoundingClientRect();
    const motif = /^(edge|path.|triangle|star4|cycle4|paw|diamond|clique4)$/;
    const ticks = all('svg text').filter(x => motif.test(x.textContent));
    return [frame.id, {
        wider: frame.contentDocument.documentElement.scrollWidth > frame.clientWidth,
        bottoms: all('#cover svg, #findings li').map(x => box(x).bottom),
        scrolls: all('.frame .scroll').map(x => x.scrollWidth > x.clientWidth + 1),
        hints: all('.sideways').map(x => box(x).height > 10),
        matrices: all('figure svg').filter(x => x.querySelector('image'))
            .map(x => Math.max(...all('image', x).map(y => box(y).width)) / box(x).width),
        ticks: ticks.map(x => [box(x).left, box(x).right]),
        headings: all('th').map(x => x.textContent),
        csv: all('a[download$=csv]').map(x => atob(x.href.split(',')[1]).slice(0, 3)),
    }];
}))"""
CHINESE = "中华蜜蜂在高山草甸上" * 4


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with matplotlib.rc_context({"text.usetex": True, "text.color": "white"}):
        options = {"command": COMMAND, "title": AWKWARD[0], "max_seconds": 3}
        ew.write_report(awkward_web(), folder / "web.html", **options)
    nets = ew.Networks(zip([*AWKWARD, *"wxyz"], study().values(), strict=True))
    nets.metadata = {name: {"x_low": f"a{k}", "x_high": f"b{k}"} for k, name in enumerate(nets)}
    groups = ["<i>$_low", "<i>$_high"] * 6
    options = {"groups": groups, "statistic": "density", "effort": "observed", "max_seconds": 2}
    ew.write_report(nets, folder / "study.html", **options)
    report = Report(0.95, 0, None)
    long = ew.Network(awkward_web(), row_names=[CHINESE, *"abcdefg"])
    with report.section("Figures", "plot") as section:
        section.show(long, "A long name.", wide=True)
        section.show(ew.motifs(graph()), "Graphlets.")
    (folder / "figures.html").write_text(writing._html(report, "Figures", ""), encoding="utf-8")
    frames = (
        f'<iframe id="{path.stem} {width}" width="{width}" height="800" '
        f'srcdoc="{html.escape(path.read_text(encoding="utf-8"))}"></iframe>'
        for path in sorted(folder.iterdir())
        for width in (1280, 390)
    )
    script = f"onload = () => window.dump?.('LAYOUT' + JSON.stringify(({LAYOUT})()) + '\\n')"
    every = f'<!doctype html><meta charset="utf-8"><script>{script}</script>{"".join(frames)}'
    (folder / "all.html").write_text(every, encoding="utf-8")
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
    assert all(x.bounding_box()["height"] > 75 for x in page.locator("figure svg").all())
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
    rows = csv.DictReader(saved("Nodes", "csv").read_text(encoding="utf-8-sig").splitlines())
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


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def layout(request, pages, tmp_path_factory):
    """Measurements of each page, at the width of a desk and of a phone."""
    address = (pages / "all.html").as_uri()
    if request.param == "chromium":
        page = request.getfixturevalue("browser").new_page(offline=True)
        page.goto(address)
        return page.evaluate(LAYOUT)
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Needs firefox.")
    home = tmp_path_factory.mktemp("firefox")
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(x)});" for key, x in FIREFOX.items())
    (home / "user.js").write_text("\n".join(lines))
    words = [program, "--headless", "--no-remote", "--profile", home, "--screenshot"]
    done = subprocess.run(
        [*words, home / "all.png", address],
        env=os.environ | {"HOME": str(home)},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    return json.loads(re.findall("LAYOUT(.*)", done.stdout)[0])


@pytest.mark.parametrize("name", ["web", "study"])
def test_the_first_screen_has_a_picture_and_at_most_five_findings(layout, name):
    bottoms = layout[f"{name} 1280"]["bottoms"]
    assert 3 <= len(bottoms) <= 6 and max(bottoms) < 800
    assert layout[f"{name} 390"]["bottoms"][1] < 800


def test_a_figure_says_that_it_scrolls_just_when_it_does(layout):
    for name, page in layout.items():
        assert page["hints"] == page["scrolls"] and not page["wider"], name
    assert set(layout["web 390"]["scrolls"]) == {True, False}


def test_a_long_chinese_name_leaves_room_for_its_matrix(layout):
    assert layout["figures 1280"]["matrices"][0] > 0.25


def test_the_labels_of_motifs_stand_apart(layout):
    for name in ("figures 1280", "figures 390"):
        ends = np.ravel(sorted(layout[name]["ticks"]))
        assert len(ends) == 18 and (np.diff(ends) > 0).all()


def test_users_columns_are_never_taken_for_an_interval(layout):
    own = {"x_low", "x_high", "mean of <i>$_low", "mean of <i>$_high"}
    assert own <= set(layout["study 1280"]["headings"])


def test_saved_tables_tell_excel_their_encoding(layout):
    assert set(layout["web 1280"]["csv"]) == {"\xef\xbb\xbf"}

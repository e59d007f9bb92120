"""--plot, report and demo."""

import html
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import edgewise as ew


@pytest.mark.parametrize(
    "command",
    [
        "summary webs --statistic density",
        "summary webs/w0.csv --null degrees --n 19 --statistic closure",
        "summary webs --null degrees --n 19 --statistic closure,density",
        "compare webs/w0.csv webs/w7.csv --statistic density",
        "motifs webs/w7.csv --max-nodes 3",
        "blocks cliques.graphml",
        "degrees webs/w7.csv",
        "dependence cliques.graphml --n 19",
    ],
)
def test_a_plot_comes_beside_the_table(run, webs, cliques, command):
    assert run(command, "--plot", "x.svg")[:2] == (0, run(command).out)
    assert ElementTree.parse("x.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("summary missing.csv --plot old.svg", "--overwrite"),
        ("blocks missing.csv --labels old.svg", "--overwrite"),
        ("report missing.csv --output old.svg", "--overwrite"),
        ("demo --output old.svg", "--overwrite"),
        ("summary missing.csv --plot x.doc", ".png"),
        ("summary missing.csv --plot no/x.png", "folder"),
        ("blocks missing.csv --labels x.svg --plot ./x.svg", "its own file"),
    ],
)
def test_targets_are_checked_before_anything_is_read(run, command, word):
    Path("old.svg").write_text("mine")
    run(command).refused(word)
    assert Path("old.svg").read_text() == "mine"


def test_plots_that_suit_one_network_are_refused_for_many(run, webs):
    run("motifs --positions", "webs", "--plot", "x.svg").refused("one network")


def test_a_study_s_report_holds_its_command_and_its_bad_file(run, webs):
    Path("webs/blank.csv").write_text("")
    Path("m.csv").write_text("web,soil\n" + "".join(f"w{k},{'ab'[k // 4]}\n" for k in range(8)))
    words = "report webs --groups soil --metadata m.csv --effort observed --output page.html"
    found, page = run(words), Path("page.html").read_text(encoding="utf-8")
    assert found.code == 2 and "page.html" in found.out
    assert f"edgewise {words}" in page and "The file is empty" in page and "a - b" in page


def test_demo(run):
    from edgewise.cli.reporting import demo_webs

    found, (a, b) = run("demo --json --output page.html"), demo_webs().values()
    numbers = [
        x.estimate for x in (*ew.indices(a), *ew.compare(a, b, ["nodf", "h2", "modularity"]))
    ]
    assert [x["estimate"] for x in found.rows] == numbers
    page = Path("page.html").read_text(encoding="utf-8")
    assert "simulated" in page and "at a common effort" in page


@pytest.mark.parametrize(
    "words",
    [
        "webs/w7.csv --side-names plant bee --italic all --k 2",
        "cliques.graphml --max-seconds 1",
        "webs/w6.csv webs/w7.csv --statistic nodf,density",
        "webs --groups soil --metadata m.csv --statistic density --effort observed",
    ],
)
def test_the_commands_under_the_figures_draw_them(run, webs, cliques, words):
    Path("m.csv").write_text("web,soil\n" + "".join(f"w{k},{'ab'[k // 4]}\n" for k in range(8)))
    assert run(f"report {words} -o page.html").code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    commands = re.findall("draw it with <code>edgewise (.*?)</code>", page)
    assert len(commands) == page.count("<figure>") > 2
    for command in commands:
        assert run(html.unescape(command)).code == 0, command
        assert ElementTree.parse("figure.svg").getroot().tag.endswith("svg")
        Path("figure.svg").unlink()


def test_plot_takes_titles_and_refuses_what_it_cannot_draw(run, webs):
    assert run("plot webs/w7.csv --style web --row-title Plants --italic rows -o a.svg").code == 0
    assert ">Plants<" in Path("a.svg").read_text() and "italic" in Path("a.svg").read_text()
    run("plot webs -o b.svg").refused("--network")
    run("summary webs --style forest").refused("--plot")

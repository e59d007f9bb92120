"""An analysis is declared once, notes are data, and results have the types that they promise."""

import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.cli import main

SOURCE = Path(ew.__file__).parent
WEB = np.random.default_rng(0).poisson(1.5, (6, 9))
ANALYSIS = """
from edgewise.analysis import analysis
from edgewise.inference.estimates import estimate

@analysis
def heaviest(data):
    return estimate(data, [lambda net: net.to_numpy().max()])
"""
VIEW = '''
from edgewise.cli import options as shared
from edgewise.cli.running import run_on_each
from edgewise.declaration import Chapter, Declaration

def heaviest(files: shared.Files, /, *, output: shared.PlottedOutput | None = None) -> int:
    """How heavy is the heaviest link?"""
    from edgewise.inference.heaviest import heaviest

    return run_on_each(heaviest, files, None, None, output)

def _fill(section, net, report):
    from edgewise.inference.heaviest import heaviest

    section.show(report.run(heaviest, net), "The heaviest link of all.")

DECLARATION = Declaration({1: heaviest}, chapters=[Chapter("Heaviest", "heaviest", _fill, 1)])
'''


def test_an_analysis_and_its_view_give_a_command_a_plot_and_a_section(tmp_path):
    shutil.copytree(SOURCE, tmp_path / "edgewise")
    (tmp_path / "edgewise/inference/heaviest.py").write_text(ANALYSIS)
    (tmp_path / "edgewise/inference/heaviest_view.py").write_text(VIEW)
    ew.write(ew.Network(WEB), tmp_path / "web.csv")
    commands = "heaviest web.csv --plot a.svg", "report web.csv -o a.html --max-seconds 2"
    code = f"from edgewise.cli import main\nfor x in {commands}: assert not main(x.split())"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert f"function 1 {WEB.max()} " in " ".join(done.stdout.split())
    assert (tmp_path / "a.svg").exists()
    assert "The heaviest link of all." in (tmp_path / "a.html").read_text("utf-8")


def test_only_views_reach_up_to_the_commands_and_the_report():
    files = [x for folder in ("inference", "fit") for x in (SOURCE / folder).rglob("*.py")]
    upward = [x for x in files if re.search(r"from edgewise\.(cli|report)", x.read_text("utf-8"))]
    assert upward and all(x.stem.endswith("_view") for x in upward)


def test_a_note_spells_options_for_its_reader(tmp_path, capsys):
    paths = [str(tmp_path / f"{k}.csv") for k in (1, 2)]
    for path, counts in zip(paths, (WEB, 2 * WEB), strict=True):
        ew.write(ew.Network(counts), path)
    found = ew.compare(WEB, 2 * WEB, ["nodf", "h2", "modularity"])
    (note,) = (x for x in found.notes if x.code == "common_effort")
    assert note.fields["efforts"] == (WEB.sum(), 2 * WEB.sum())
    assert "effort='observed'" in note and "--" not in note
    assert pickle.loads(pickle.dumps(note)).fields == note.fields
    assert main(["compare", *paths, "--statistic", "nodf,h2,modularity"]) == 0
    said = capsys.readouterr().err
    assert "--effort observed" in said and "effort=" not in said
    assert len(said.splitlines()) <= 5


@pytest.mark.parametrize(
    "analyse",
    [
        ew.summary,
        ew.indices,
        ew.motifs,
        ew.nodes,
        ew.completeness,
        ew.cluster,
        ew.fit_bedd,
        ew.positions,
        lambda net: ew.estimate(net, "density").test(0.5),
        lambda net: ew.summary(net)["closure"],
        lambda net: ew.modules(net, n=9),
        lambda net: ew.null_test(net, "nodf", n=9),
        lambda net: ew.compare(WEB, net, "density"),
        lambda net: ew.turnover(net, WEB),
        lambda net: ew.summary({"a": net, "b": WEB}),
        lambda net: ew.compare_groups([net, WEB, 2 * WEB, 3 * WEB], list("abab"), "mean_weight"),
    ],
)
def test_a_warning_from_reading_reaches_every_result(analyse):
    doubt = ew.Note("doubt", "Was that a total?", warning=True)
    found = analyse(ew.Network(WEB, notes=[doubt, "Routine."]))
    assert [x.code for x in found.notes].count("doubt") == 1
    assert doubt in repr(found) and "Routine" not in repr(found)


def test_a_frame_that_is_analysed_at_once_tells_how_it_was_read():
    frame = pd.DataFrame(WEB).rename(index="plant {}".format, columns="bee {}".format)
    frame["Total"] = frame.sum(axis=1)
    assert set(ew.Network(frame).notes) <= set(ew.summary(frame).notes) and ew.Network(frame).notes

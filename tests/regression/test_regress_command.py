"""The command, the plots and the report's section."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import edgewise as ew
from edgewise.cli import main

FORMULA = "link ~ same(team) + absdiff(age) + advice"


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, names = np.random.default_rng(0), np.array([f"p{k}" for k in range(20)])
    traits = {"team": np.array(["<b>", "$x^$"] * 10), "age": rng.integers(20, 60, 20)}
    (i, j), advice = np.nonzero(~np.eye(20, dtype=bool)), rng.random((20, 20)) < 0.3
    ties = rng.random((20, 20)) < np.where(traits["team"][:, None] == traits["team"], 0.6, 0.1)
    pairs = {"source": names[i], "target": names[j], "ties": ties[i, j] * 1}
    pd.DataFrame(pairs | {"advice": advice[i, j] * 1}).to_csv("pairs.csv", index=False)
    pd.DataFrame({"name": names} | traits).to_csv("people.csv", index=False)
    for name, y in (("ties", ties), ("advice", advice)):
        pd.DataFrame(y * 1, names, names).to_csv(f"{name}.csv")
    net = ew.Network(ties, "directed", attributes=traits)
    return ew.regress(net, FORMULA, pairs={"advice": advice})


@pytest.mark.parametrize(
    "typed",
    [
        "ties.csv --pairs advice=advice.csv",
        "ties.csv --pairs pairs.csv",
        "pairs.csv --weight ties",
    ],
)
def test_the_command_gives_the_functions_table(typed, fit, capsys):
    common = ["--nodes", "people.csv", "--kind", "directed", "--formula", FORMULA, "--csv"]
    assert main(["regress", *typed.split(), *common]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(printed, fit.to_frame(), check_dtype=False, rtol=1e-5)


def test_the_plots_show_the_numbers(fit):
    strip = ew.plot(fit, Figure().add_subplot())
    assert strip.lines[-1].get_xdata() == pytest.approx([fit["same(team)"].estimate])
    panel = ew.plot(fit, Figure().add_subplot(), style="curves", terms="absdiff(age)")
    assert panel.lines[-1].get_ydata() == pytest.approx(fit.curve("absdiff(age)").estimate)
    assert panel.collections and panel.get_xlabel() == "absdiff(age)"


def test_the_report_has_a_section_when_asked(fit, tmp_path, capsys):
    common = [
        "report",
        "ties.csv",
        "--nodes=people.csv",
        "--kind=directed",
        "--max-seconds=0.1",
        "-o",
        "a.html",
    ]
    assert main([*common, "--formula", "link ~ same(team) + row(team)"]) == 0
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "“same(team)” multiplies the odds of a link by" in page and "[<b>]" not in page
    assert main([*common, "--overwrite", "--formula", "link ~ same(tema)"]) != 0
    assert "Did you mean 'team'" in capsys.readouterr().err

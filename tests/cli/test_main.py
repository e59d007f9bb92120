"""What every command shares: start-up, streams, formats and refusals."""

import csv
import io
import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import edgewise as ew
from edgewise.io.options import ReadOptions

EDGEWISE = [sys.executable, "-m", "edgewise"]
READERS = ("summary", "compare", "motifs", "blocks", "degrees", "dependence", "report")


def loaded_by(*commands):
    script = (
        "import sys; from edgewise.cli import main\n"
        "assert not any(main(command.split()) for command in sys.argv[1:])\n"
        "print('Loaded:', *sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, *commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.partition("Loaded:")[2].split())


def test_help_and_version_load_no_numerical_library():
    helps = [f"{name} --help" for name in ("", *READERS, "demo", "simulate", "simulate sbm")]
    assert not loaded_by("--version", *helps) & {"numpy", "scipy", "pandas", "numba", "matplotlib"}


def test_a_small_summary_loads_no_slow_library(run, webs, cliques):
    ew.write(cliques, "cliques.csv")
    loaded = loaded_by("summary webs/w0.csv", "summary cliques.csv")
    assert not loaded & {"numba", "matplotlib", "networkx", "scipy.stats", "rich"}


@pytest.mark.parametrize("command", READERS)
def test_every_reading_option_is_offered(run, command):
    shown = run(command, "--help").out
    assert all(f"--{field.name.replace('_', '-')} " in shown for field in fields(ReadOptions))


def test_version(run):
    assert run("--version").out.strip() == ew.__version__


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("sumary x", "summary"),
        ("summary", "FILES"),
        ("summary no/such.csv", "no/such.csv: Cannot open"),
        ("summary none*.csv", "No file matches"),
        ("summary webs/w0.csv --levl 0.9", "--level"),
        ("summary webs/w0.csv --level 95", "--level"),
        ("summary webs/w0.csv --rng -1", "--rng"),
        ("summary webs/w0.csv --csv --json", "not both"),
        ("summary webs/w0.csv --kind bipartit", "bipartite"),
        ("summary webs/w0.csv --statistic densty", "density"),
        ("summary webs/w0.csv --n 99", "--null"),
        ("motifs webs/w0.csv --positions --normalise sum", "--positions"),
        ("compare webs/w0.csv", "--groups"),
        ("compare webs/w0.csv webs/w1.csv --clusters site", "--groups"),
        ("compare webs/w0.csv webs/w1.csv --max-nodes 3", "--motifs"),
        ("blocks webs", "one file"),
        ("blocks webs/w0.csv --k two", "--k"),
        ("blocks webs/w0.csv --method auto --order row", "--method auto"),
        ("dependence webs/w0.csv --max-lag 3", "one-mode"),
        ("dependence missing.csv --n 1e9", "at most"),
        ("summary webs/w0.csv --null degrees --max-seconds 1e-4", "Raise --max-seconds"),
        ("report webs/w0.csv", "--output"),
    ],
)
def test_wrong_usage_gets_one_message(run, webs, command, word):
    run(command).refused(word)


def test_the_three_formats_agree(run, webs):
    table, text, document = (run(f"summary webs/w0.csv {x}") for x in ("", "--csv", "--json"))
    net = webs["w0"]
    shown, _, question = repr(ew.summary(net)).rpartition("\n")
    assert table.out == shown + "\n" and question in table.err
    assert table.err.startswith(f"Read w0: {net.describe()}.")
    assert [float(row["conf_low"]) for row in csv.DictReader(io.StringIO(text.out))] == [
        row["conf_low"] for row in document.rows
    ]
    assert document.json["network"] == {
        "kind": "bipartite",
        "shape": [8, 11],
        "n_links": np.count_nonzero(net.to_numpy()),
        "total_weight": net.to_numpy().sum(),
        "n_surveys": 0,
        "notes": [
            x.replace("drop_empty=True", "--drop-empty") for x in ew.read("webs/w0.csv").notes
        ],
    }


def test_an_undefined_number_is_null_with_its_reason(run):
    Path("row.csv").write_text(",a,b,c\nx,1,0,2\n")
    butterfly = run("summary row.csv --statistic butterfly --json").rows[0]
    assert butterfly["estimate"] is None and "undefined" in butterfly["method"]


def test_big_counts_are_exact_and_whole_on_a_narrow_terminal(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    n = 400_003
    ew.write(ew.Network(np.ones((1, n))), "star.mtx")
    triples = n * (n - 1) * (n - 2) // 6
    assert triples > 2**53
    assert triples in [row["count"] for row in run("motifs star.mtx --json").rows]
    assert f"{triples:,}" in run("motifs star.mtx").out


def test_names_stay_text(run):
    Path("names.csv").write_text(",a,b,c\n[red]x[/red],1,0,2\n=1+1,1,1,0\n\x1b[2Jy,0,1,1\nz,1,1,1")
    command = "motifs names.csv --positions --encoding utf-8"
    table = run(command).out
    assert "[red]x[/red]" in table and "\\x1b[2Jy" in table and "\x1b" not in table
    assert "\n'=1+1," in run(command, "--csv").out
    assert run(command, "--json").rows[2]["node"] == "\x1b[2Jy"


def test_reading_options_reach_the_reader(run):
    Path("x.csv").write_text(",a,b,c,d\nx,1,0,2,5\ny,3,1,0,1\n")
    found = run("summary --exclude a x.csv --exclude b --transpose --binary --json").json["network"]
    assert (found["shape"], found["total_weight"]) == ([2, 2], 3)
    Path("y.csv").write_text("plant,bee\nrose,Apis\nsage,Apis\n")
    assert run("summary y.csv --no-header --json").json["network"]["n_links"] == 3


def test_a_pipe_from_simulate_to_summary_in_an_ascii_locale():
    simulate = [*EDGEWISE, "simulate", "bedd", "--size", "5x7", "--rng", "1"]
    drawn = subprocess.run(simulate, capture_output=True, check=True).stdout
    done = subprocess.run([*EDGEWISE, "summary", "-"], input=drawn, capture_output=True, check=True)
    assert b"5 x 7" in done.stderr and b"butterfly" in done.stdout
    named = subprocess.run(
        [*EDGEWISE, "motifs", "-", "--positions", "--encoding", "utf-8"],
        input=",a,b,c\nroseé,1,0,2\nsage,1,1,0\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert named.returncode == 0 and b"rose\\xe9" in named.stdout


def test_a_closed_pipe_ends_quietly(run, webs):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*EDGEWISE, "summary", "webs/w7.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141 and "Error" not in done.stderr


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupted(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(ew, "read_many", interrupted)
    assert run("summary x.csv") == (130, "", "")

"""Each command gives what the library gives, for one network and for many."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pytest

import edgewise as ew


def test_summary_options(run, webs):
    words = "summary webs/w5.csv --statistic density,closure --statistic motif_3 --level 0.8"
    asked = ["density", "closure", "motif_3"]
    expected = ew.estimate(webs["w5"], asked, 0.8, "asymptotic").rows()
    assert run(words, "--method", "asymptotic", "--json").rows == expected


def test_summary_widens_for_dependent_edges_and_says_so(run):
    net = ew.EdgeChain(0.03, 0.8, order="diagonal").sample(120, rng=1)
    ew.write(net, "chain.csv")
    found, plain = run("summary chain.csv --order auto --json"), run("summary chain.csv --json")
    assert "diagonal" in found.err and "diagonal" not in plain.err
    assert found.rows[0]["conf_high"] == pytest.approx(ew.summary(net, order="auto")[0].conf_high)
    assert found.rows[0]["conf_high"] > plain.rows[0]["conf_high"]


def test_null_test(run, webs):
    found = run("summary webs/w1.csv --null degrees --n 19 --statistic checkerboard --rng 3 --json")
    assert found.rows == ew.null_test(webs["w1"], ["checkerboard"], n=19, rng=3).rows()


@pytest.mark.parametrize("command", ["summary", "motifs", "motifs --positions"])
def test_a_bad_file_loses_no_other_result(run, webs, command):
    whole = run(command, "webs", "--json")
    assert whole.code == 0 and {row["network"] for row in whole.rows} == set(webs)
    assert whole.json["network"]["n_links"] == sum(net.n_links for net in webs.values())
    Path("webs/blank.csv").write_text("")
    found = run(command, "webs/*.csv", "--json")
    assert (found.code, found.rows) == (2, whole.rows)
    assert list(found.json["failures"]) == ["blank"] and "blank: The file is empty" in found.err


def test_a_network_that_cannot_be_analysed_shows_in_the_exit_code(run, webs):
    Path("zero.csv").write_text(",a,b,c\nx,0,0,0\ny,0,0,0\n")
    found = run("summary zero.csv webs/w0.csv --json")
    assert found.code == 2 and "no links" in found.json["failures"]["zero"] and len(found.rows) == 7


def test_a_glob_of_one_file_keeps_the_network_column(run, webs):
    assert run("summary webs/w[0].csv --csv").out.startswith("network,term,")


def test_motifs_and_positions(run, webs):
    expected = ew.motifs(webs["w6"], 3, normalise="sum").rows()
    assert run("motifs webs/w6.csv --max-nodes 3 --normalise sum --json").rows == expected
    rows = run("motifs webs/w6.csv --positions --max-nodes 2 --json").rows
    degrees = [row["position_1"] for row in rows if row["side"] == "column"]
    assert degrees == np.count_nonzero(webs["w6"].to_numpy(), axis=0).tolist()


@pytest.mark.parametrize(("flag", "function"), [("", "compare"), ("--motifs", "compare_motifs")])
def test_compare_two(run, webs, flag, function):
    found = run(f"compare webs/w7.csv webs/w0.csv --adjust bh {flag} --json")
    expected = getattr(ew, function)(webs["w7"], webs["w0"], adjust="bh")
    assert (found.rows, found.json["p_value"]) == (expected.rows(), expected.p_value)
    assert "Overall test" in run(f"compare webs/w7.csv webs/w0.csv {flag}").out


def test_a_file_does_not_differ_from_itself(run, webs):
    assert {row["estimate"] for row in run("compare webs/w7.csv webs/w7.csv --json").rows} == {0}


@pytest.mark.parametrize("spelling", ["w{}", "w{}.csv", "webs/w{}.csv"])
def test_groups_from_a_metadata_table(run, webs, spelling):
    lines = [f"{'ab'[k // 4]};{spelling.format(k)};{k % 4}" for k in (3, 7, 1, 0, 5, 2, 6, 4)]
    Path("sites.csv").write_text("\n".join(["soil;web;block", *lines]))
    words = "compare webs --groups soil --metadata sites.csv --pairs block --json"
    (found,) = run(words, "--statistic", "density").rows
    densities = np.array([net.n_links / 88 for net in webs.values()]).reshape(2, 4)
    assert [found["first"], found["second"]] == pytest.approx(densities.mean(axis=1))
    expected = ew.compare_groups(webs, list("aaaabbbb"), "density", pairs=[0, 1, 2, 3] * 2)
    assert found["p_value"] == expected.p_value
    terms = [row["term"] for row in run(words, "--motifs", "--max-nodes", 3).rows]
    assert terms == ["motif_1", "motif_2", "motif_3"]


@pytest.mark.parametrize(
    ("table", "word"),
    [
        ("web,soil\nx,a\ny,b", "names the networks"),
        ("web,soil\nw0,a\nw0.csv,b", "two rows"),
        ("web,soil\nw0,a\nw1,b", "'w2' has no label"),
        ("web,soil", "header"),
    ],
)
def test_faulty_metadata(run, webs, table, word):
    Path("sites.csv").write_text(table)
    run("compare webs --groups soil --metadata sites.csv").refused(word)


def test_the_seychelles_study_in_one_command(run, data):
    file = data / "saved-files" / "stacked64_kaiser_bunbury_2017.csv"
    layout = ["--by", "Network ID", "--rows", "Plant species ID"]
    found = run("compare --groups Treatment --clusters Site --drop-empty --json", file, *layout)
    assert len(found.json["networks"]) == 64 and found.json["networks"][0]["shape"] == [6, 19]
    assert {row["contrast"] for row in found.rows} == {"Restored - Unrestored"}
    assert min(row["p_value"] for row in found.rows) >= 2 / 70  # four sites among eight


def test_saved_files(run, data):
    with open(data / "saved-files" / "expected.tsv") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for case in (case for case in cases if "--by" not in case["options_allowed"]):
        path, options = data / "saved-files" / case["file"], shlex.split(case["options_allowed"])
        read = run("summary --statistic density --order none --json", path, *options).json[
            "network"
        ]
        expected = [case["kind"], *(int(case[key]) for key in ("rows", "columns", "links"))]
        assert [read["kind"], *read["shape"], read["n_links"]] == expected, case["file"]


@pytest.mark.parametrize("options", ["", "--method auto", "--k 2", "--attribute team"])
def test_blocks_saves_labels_beside_names(run, cliques, options):
    found = run(f"blocks cliques.graphml --labels out.csv --json {options}")
    assert found.json["labels"] == [0] * 10 + [1] * 10
    lines = Path("out.csv").read_text().splitlines()
    first, last = "ab" if "team" in options else "01"
    assert (lines[0], lines[1], lines[-1]) == ("node,block", f"'=1+1,{first}", f"n19,{last}")


def test_bipartite_labels_name_their_side(run, webs):
    assert run("blocks webs/w0.csv --k 2x3 --labels out.csv --json").json["k"] == [2, 3]
    sides = [line.split(",")[1] for line in Path("out.csv").read_text().splitlines()]
    assert sides == ["side", *["row"] * 8, *["column"] * 11]


def test_degrees(run, webs):
    found = run("degrees webs/w7.csv --side columns --json")
    expected = ew.fit_tail(webs["w7"], side="columns")
    assert (found.json["verdict"], found.json["notes"][-1]) == (
        expected.verdict,
        expected.notes[-1],
    )
    assert "--side also" in found.json["notes"][-2] and "side= also" in expected.notes[-2]


def test_dependence(run, webs):
    ew.write(ew.EdgeChain(0.1, 0.6, order="diagonal").sample(100, rng=1), "chain.mtx")
    found = run("dependence chain.mtx --n 99 --k 1 --json")
    assert (found.json["verdict"], found.json["order"]) == ("dependent", "diagonal")
    persistence = next(row for row in found.rows if row["term"] == "persistence")
    assert persistence["estimate"] == pytest.approx(0.5, abs=0.06)
    assert "the test alone" in run("dependence webs/w0.csv --n 19").err


def test_a_scheduler_gives_the_same_results(run, webs):
    distributed = pytest.importorskip("distributed")
    commands = ["summary webs", "motifs webs/w0.csv", "summary webs/w0.csv --null degrees --n 9"]
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
        for command in commands:
            there = run(command, "--csv", "--scheduler", cluster.scheduler_address)
            assert (there.code, there.out) == (0, run(command, "--csv").out)


def test_transitions(run):
    net = ew.CompositeSBM.named("two-group").sample(150, rng=1)
    ew.write(net, "chain.graphml")
    found = run("dependence chain.graphml --transitions --order row --attribute latent --json")
    assert found.rows == ew.fit_transitions(net, "row", labels="latent").rows()

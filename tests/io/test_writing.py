import csv
import io
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import mmread

import edgewise as ew
from edgewise import InputError
from edgewise.io.writing import check_target, csv_text, whole_file

AWKWARD = [
    "",
    " a",
    "a",
    "007",
    "7",
    "NA",
    "=1+1",
    "#x",
    'q"',
    "a,b",
    "a;b",
    "x\ny",
    "<&>",
    "Total",
]
NAME = st.sampled_from([*AWKWARD, "source", "row", "é", "\0", "% x", "//"]) | st.text(max_size=4)
WEIGHTS = [[0, 1], [0, 1, -2, 2**55 + 1], [0, 0.1, 1 / 3, -1e-300, 1e22, 1.234], [0]]


@st.composite
def networks(draw):
    kind = draw(st.sampled_from(["bipartite", "undirected", "directed"]))
    m = draw(st.integers(0, 5))
    n = draw(st.integers(0, 5)) if kind == "bipartite" else m
    weight = st.sampled_from(draw(st.sampled_from(WEIGHTS)))
    matrix = np.array([draw(weight) for _ in range(m * n)]).reshape(m, n)
    if kind == "undirected":
        matrix = np.triu(matrix) + np.triu(matrix, 1).T
    rows, columns = (draw(st.none() | st.lists(NAME, min_size=k, max_size=k)) for k in (m, n))
    return ew.Network(matrix, kind, row_names=rows, column_names=columns)


def assert_same(back, net):
    assert (back.kind, back.shape, back.node_names) == (net.kind, net.shape, net.node_names)
    assert back.to_numpy().tolist() == net.to_numpy().tolist()


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt.gz", "mtx", "graphml"])
@given(net=networks())
def test_read_gives_back_what_was_written(tmp_path_factory, suffix, net):
    path = tmp_path_factory.getbasetemp() / f"round.{suffix}"
    ew.write(net, path, overwrite=True)
    assert_same(ew.read(path), net)


@pytest.mark.parametrize("names", [None, [f"n,{k}" for k in range(99)], range(99, 0, -1)])
def test_a_long_list_comes_back(tmp_path, names):
    net = ew.Network(np.random.default_rng(0).random((99, 99)), "directed", row_names=names)
    ew.write(net, tmp_path / "long.csv")
    assert_same(ew.read(tmp_path / "long.csv"), net)


def test_graphml_keeps_attributes_and_others_can_read_our_files(tmp_path):
    attributes = {"latent": [0.1, 0.2, 1 / 3], "label": ["a", "<b>", "c"], "seen": [True] * 3}
    net = ew.Network([[2, 3]], attributes=attributes)
    for name in ("g.graphml", "g.mtx", "g.txt"):
        ew.write(net, tmp_path / name)
    back = ew.read(tmp_path / "g.graphml")
    assert_same(back, net)
    assert {key: values.tolist() for key, values in back.attributes.items()} == attributes
    assert nx.read_graphml(tmp_path / "g.graphml").size(weight="weight") == 5
    assert mmread(tmp_path / "g.mtx").toarray().tolist() == [[2, 3]]
    assert np.loadtxt(tmp_path / "g.txt").tolist() == [[0, 0, 2], [0, 1, 3]]


@pytest.mark.parametrize("suffix", ["csv", "txt", "mtx", "graphml"])
def test_files_of_the_first_release_still_open(suffix):
    folder = Path(__file__).parent / "data" / "written-v1"
    web, directed, chain = (ew.read(folder / f"{x}.{suffix}") for x in ("web", "directed", "chain"))
    names = {
        "row_names": ["Rosa, wild", "=1+1", "Sälvia #2"],
        "column_names": ["007", "NA", 'Bombus "x"', "unseen"],
    }
    assert_same(web, ew.Network([[3, 0, 1.5, 0], [0, 0, 0, 0], [1, 2, 0, 0]], **names))
    assert_same(
        directed, ew.Network([[1, 2, 0], [0, 0, 1], [0, 0, 0]], "directed", row_names="abc")
    )
    assert chain.describe() == "undirected, 8 nodes, 5 links, total weight 5"
    assert ("latent" in chain.attributes) == (suffix == "graphml")


def test_pandas_reads_a_name_that_holds_a_hash(tmp_path):
    ew.write(ew.Network([[2, 3]], row_names=["plot #2"], column_names="xy"), tmp_path / "g.csv")
    frame = pd.read_csv(tmp_path / "g.csv", comment="#")
    assert frame.to_numpy().tolist() == [["plot #2", "x", 2], ["plot #2", "y", 3]]


def test_a_file_saved_again_with_semicolons_and_decimal_commas(tmp_path):
    net = ew.Network([[1.5, 0, 2.25]], row_names=["a b"], column_names="xyz")
    ew.write(net, path := tmp_path / "g.csv")
    path.write_text(path.read_text().replace(",", ";").replace(".", ","))
    assert_same(ew.read(path), net)
    assert ew.read(path, weight="none").to_numpy().tolist() == [[1, 0, 1]]


def test_a_file_cut_short_is_noticed(tmp_path):
    ew.write(ew.Network([[1, 2, 3]]), path := tmp_path / "g.csv")
    path.write_text(path.read_text().removesuffix("0,2,3\n"))
    with pytest.raises(InputError, match="announces 3 links"):
        ew.read(path)


def test_whole_or_not_at_all_and_replaced_only_on_request(tmp_path):
    path = tmp_path / "g.csv"
    path.write_text("old")
    with pytest.raises(InputError, match="overwrite=True"):
        ew.write([[1, 0]], path)
    with pytest.raises(KeyboardInterrupt), whole_file(path, overwrite=True) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    for name, message in [("g.xlsx", "format="), ("no/g.csv", "folder")]:
        with pytest.raises(InputError, match=message):
            ew.write([[1, 0]], tmp_path / name)


def test_no_cell_is_a_formula(tmp_path):
    names = ["=1+1", "+A1", "-A1", "@A1", "\t=1", "x,=1", "x;=1"]
    ew.write(ew.Network(np.ones((7, 7)), row_names=names), tmp_path / "g.csv")
    table = csv_text([{"=name": name, "estimate": -0.5} for name in names])
    for text in (table, (tmp_path / "g.csv").read_text()):
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell != "-0.5"]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]
    assert table.splitlines()[1] == "'=1+1,-0.5"


@pytest.mark.parametrize("name", ["csv", "csv.gz", "tsv", "txt"])
def test_files_with_surveys_of_the_second_release_still_open(name):
    net = ew.read(Path(__file__).parent / "data" / "written-v2" / f"surveyed.{name}")
    names = {"row_names": ["Rosa, wild", "Sälvia #2", "=1+1"], "column_names": ["007", "NA"]}
    assert_same(net, ew.Network([[4, 0], [0, 1.5], [0, 0]], **names))
    assert (net.n_surveys, sorted(net.surveys.survey)) == (3, [0, 0, 1])


@pytest.mark.parametrize("suffix", ["csv", "txt", "mtx", "graphml"])
@given(sides=st.tuples(NAME, NAME))
def test_the_side_names_come_back(tmp_path_factory, suffix, sides):
    web = ew.Network([[1, 2]], row_names="a", column_names="xy", side_names=sides)
    path = tmp_path_factory.getbasetemp() / f"sides.{suffix}"
    ew.write(ew.Network.from_surveys([web]) if suffix == "csv" else web, path, overwrite=True)
    assert ew.read(path).side_names == sides


def test_a_folder_that_refuses_files_is_tried_once(tmp_path, monkeypatch):
    tried = []

    def refuse(path, *mode):
        tried.append(path)
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("builtins.open", refuse)
    with pytest.raises(InputError, match="Permission denied"):
        check_target(tmp_path / "a.csv")
    assert len(tried) == 1


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt", "edges", "mtx", "graphml", "csv.gz"])
@pytest.mark.parametrize("kind", ["bipartite", "directed", "undirected"])
@pytest.mark.parametrize("counts", ["bursts", "independent"])
def test_the_declaration_of_counts_comes_back(tmp_path, suffix, kind, counts):
    names = {"row_names": "ab", "column_names": "xy", "side_names": ("plant", "bee")}
    net = ew.Network([[0, 2], [2, 1]], kind, counts=counts, **names if kind == "bipartite" else {})
    if suffix == "csv":
        net = ew.Network.from_surveys([net, net])
    ew.write(net, path := tmp_path / f"net.{suffix}")
    assert ew.read(path).counts == ew.read_many(path)["net"].counts == counts
    for other in ("bursts", "independent"):
        assert ew.read(path, counts=other).counts == other

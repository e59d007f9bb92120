"""Files of R, Stata, MATLAB 7.3, Octave and JSON; and formats that are only named."""

import io
import json
import pickle
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import edgewise as ew
from edgewise import InputError

R = Path(__file__).parent / "data" / "saved-by-r"
WEB = {("rose", "Apis"): 3, ("Sälvia", "007"): 2, ("rose", "NA"): 1.5}
LONG = pd.DataFrame([(*pair, n) for pair, n in WEB.items()], columns=["plant", "bee", "visits"])


@pytest.mark.parametrize("name", ["matrix", "matrix_ascii", "wide", "table", "long"])
def test_one_web_as_r_saves_it(links, name):
    assert links(ew.read(io.BytesIO((R / f"{name}.rds").read_bytes()), keep="NA")) == WEB


def test_dates_ids_and_gaps_of_r(links):
    for column, first in [("date", "2024-05-02"), ("time", "2024-05-02 23:30:00")]:
        assert ew.read(R / "long.rds", keep="NA", survey=column).surveys.names[0] == first
    assert links(ew.read(R / "ids.rds", "directed", missing="zero")).keys() == {
        ("1", "2"),
        ("2", "3"),
    }
    assert ew.read(R / "pairs.rds", "directed").n_links == 3
    assert ew.read(R / "numbered.rds", rows="ind").row_names == ("301", "302", "303")


def test_an_object_of_any_class_that_is_a_list_of_data_frames():
    net = ew.read(R / "community.rds", "directed")
    assert (net.row_names, net.n_links) == (("a", "b", "c", "d"), 2)


def test_arrays_lists_and_workspaces_of_r():
    nets = ew.read_many(R / "stack.rds", axis="last")
    assert nets["June"].to_numpy().tolist() == [[7, 9, 11], [8, 10, 12]]
    assert nets["June"].row_names == ("rose", "Sälvia")
    totals = {name: net.total_weight for name, net in ew.read_many(R / "list.rds").items()}
    assert totals == {"north": 6.5, "north (2)": 13, "more/1": 19.5}
    net = ew.read(R / "workspace.RData", "directed")
    np.testing.assert_equal(net.attributes["age"], [7, np.nan, 9, 4])
    assert "'f'" in net.notes[0]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("igraph", "'igraph'.*write_graph"),
        ("network", "'network'.*as.sociomatrix"),
        ("sparse", "CMatrix'.*as.matrix"),
        ("dist", "'dist'.*as.matrix"),
    ],
)
def test_other_objects_of_r_are_named_with_their_export(name, message):
    with pytest.raises(InputError, match=message):
        ew.read(R / f"{name}.rds")


@pytest.mark.parametrize("version", [114, 118])
def test_stata(tmp_path, links, version):
    LONG.astype({"plant": "category"}).to_stata(
        path := tmp_path / "a.dta", version=version, write_index=False
    )
    assert links(ew.read(path, keep="NA")) == WEB


def test_stata_labels_that_would_merge_nodes(tmp_path):
    frame, labels = LONG.assign(plant=[1, 2, 1]), {"plant": {1: "rose", 2: "rose"}}
    frame.to_stata(path := tmp_path / "a.dta", value_labels=labels, write_index=False)
    assert ew.read(path, keep="NA").row_names == ("1", "2")


def test_matlab_7_3_as_its_specification_lays_it_out(tmp_path):
    dense, square = np.arange(10.0).reshape(2, 5), sparse.csc_array([[0, 2.0], [3, 0]])
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["study/web"], file["stack"] = dense.T, np.ones((3, 3, 4)).T
        file["sc/data"], file["sc/ir"], file["sc/jc"] = square.data, square.indices, square.indptr
        file["sc"].attrs["MATLAB_sparse"] = 2
        for name in ("V1", "MT"):
            file[f"#refs#/{name}"] = np.array([[ord(x)] for x in name], np.uint16)
            file[f"#refs#/{name}"].attrs["MATLAB_class"] = np.bytes_("char")
        cells = [[file[f"#refs#/{x}"].ref for x in ("V1", "MT")]]
        file["labels"] = np.array(cells, h5py.ref_dtype)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert np.array_equal(ew.read(path, sheet="study.web").to_numpy(), dense)
    net = ew.read(path, "directed", sheet="sc")
    assert (net.row_names, net.to_numpy().tolist()) == (("V1", "MT"), [[0, 2], [3, 0]])
    assert ew.read(path, sheet="stack/4").shape == (3, 3)


def test_an_axis_serves_a_file_that_also_holds_a_matrix(tmp_path):
    savemat(path := tmp_path / "a.mat", {"webs": np.ones((2, 5, 3)), "total": np.ones((2, 5))})
    assert list(ew.read_many(path, warn=False).failures) == ["webs"]
    assert list(ew.read_many(path, axis="last")) == ["webs/1", "webs/2", "webs/3", "total"]
    with pytest.raises(InputError, match="stacks"):
        ew.read(io.StringIO(LONG.to_csv()), axis="last")


def test_a_sheet_within_an_archive(tmp_path):
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        LONG[:1].to_excel(writer, sheet_name="May"), LONG[:2].to_excel(writer, sheet_name="June")
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/book.xlsx", book.getvalue())
        archive.writestr("one.csv", LONG[1:2].to_csv())
    with pytest.raises(InputError) as asked:
        ew.read(path)
    totals = {x["sheet"]: ew.read(path, **x).total_weight for x in asked.value.choices}
    assert totals == {"in/book.xlsx/May": 3, "in/book.xlsx/June": 5, "one.csv": 2}


def test_a_sparse_matrix_of_octave(read):
    top = "# name: S\n# type: sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 3\n"
    assert read(top + "2 1 4\n1 3 0.5\n").to_numpy().tolist() == [[0, 0, 0.5], [4, 0, 0]]


@pytest.mark.parametrize(
    "text",
    [
        LONG.to_json(orient="records"),
        LONG.to_json(orient="records", lines=True),
        LONG.to_json(orient="values", indent=2),
        json.dumps({"year": 2020, "result": {"visits": LONG.to_dict("records")}}),
        json.dumps([{"plant": {"name": a}, "bee": {"name": b}, "n": n} for a, b, n in LONG.values]),
    ],
)
def test_json_records(read, links, text):
    assert links(read(text, keep="NA")) == WEB


@pytest.mark.parametrize("kind", ["directed", "undirected"])
@pytest.mark.parametrize("form", ["links", "edges", "cytoscape"])
def test_json_as_networkx_saves_it(read, kind, form):
    graph = nx.gnp_random_graph(9, 0.2, seed=1, directed=kind == "directed")
    nx.set_edge_attributes(graph, {pair: sum(pair) + 0.5 for pair in graph.edges}, "weight")
    nx.set_node_attributes(graph, 7, "age")
    data = nx.cytoscape_data(graph) if form == "cytoscape" else nx.node_link_data(graph, edges=form)
    net = read(json.dumps(data))
    assert (net.kind, set(net.attributes["age"])) == (kind, {7})
    assert np.array_equal(net.to_numpy(), nx.to_numpy_array(graph))


def test_json_links_to_a_node_that_is_not_listed(read):
    edges = [{"source": x, "target": 1.0} for x in ("Zoe\u0301 ", "zoe", None)]
    net = read(json.dumps({"directed": True, "nodes": [{"id": "Zoé"}, {"id": 1}], "links": edges}))
    assert net.row_names == ("Zoé", "1", "zoe", "")
    assert [note.fields["names"] for note in net.notes if note.warning] == [("zoe", "")]


def test_json_of_d3_counts_its_nodes_and_leaves_the_kind_open(read, links):
    nodes, edges = [{"name": x} for x in "abc"], [{"source": 2, "target": 0, "value": 4}]
    text = json.dumps({"nodes": nodes, "links": edges})
    with pytest.raises(InputError, match="kind='undirected'"):
        read(text)
    assert links(read(text, kind="undirected")) == {("a", "c"): 4}


def test_json_beside_the_networks_of_a_folder_is_passed_over(saved, tmp_path):
    saved(LONG[:2].to_csv(), "a.csv"), saved('{"scanner": "x"}', "a.json")
    assert ew.read_many(tmp_path).failures == {}


def _tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.add(__file__, "a.csv")


def _sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        LONG.to_sql("visits", database)


@pytest.mark.parametrize(
    ("save", "name"),
    [
        (_tar, "tar archive"),
        (_sqlite, "SQLite"),
        (LONG.to_feather, "Feather"),
        (LONG.to_html, "HTML"),
        (lambda path: path.write_bytes(pickle.dumps(LONG)), "pickle"),
        (lambda path: h5py.File(path, "w").close(), "HDF5"),
        (lambda path: path.write_text("digraph G {\na -> b\n}"), "Graphviz"),
        (lambda path: path.write_text('<?xml version="1.0"?><a/>'), "XML"),
        (lambda path: path.write_text('{"a": {"b": 1}}'), "JSON"),
        (lambda path: path.write_bytes(bytes(range(256))), r"\.xyz file is binary"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, save, name):
    save(path := tmp_path / "a.xyz")
    with pytest.raises(InputError) as refused:
        ew.read(path)
    refused.match(f"a.xyz: .*{name}")

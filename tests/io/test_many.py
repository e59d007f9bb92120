import io
import ntpath
import os
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise import InputError
from edgewise.cli import main
from edgewise.cli.inputs import Inputs, read_study
from edgewise.io.source import load

WEB = ",x,y,z\na,1,0,2\nb,0,3,0\n"


def test_a_bad_file_loses_no_other_and_is_said(saved, tmp_path):
    saved(WEB, "one.csv"), saved(WEB, "two.tsv"), saved(WEB.replace("3", "NA"), "bad.csv")
    saved("A study.", "notes.pdf"), saved("", ".hidden.csv")
    with pytest.warns(UserWarning, match="bad.*missing='zero'"):
        nets = ew.read_many(tmp_path)
    assert (list(nets), list(nets.failures)) == (["one", "two"], ["bad"])
    assert nets.metadata["one"] == {"file": str(tmp_path / "one.csv")}
    assert "NOT READ" in repr(nets)
    assert "notes.pdf" in repr(nets)
    assert pickle.loads(pickle.dumps(nets)).failures == nets.failures


def test_globs_lists_and_clashing_names(saved, tmp_path):
    (tmp_path / "sub").mkdir()
    first, second = saved(WEB, "web.csv"), saved(WEB, "sub/web.csv")
    assert set(ew.read_many(f"{tmp_path}/**/*.csv")) == {"web.csv", "sub/web.csv"}
    assert len(ew.read_many([first, second, first])) == 2
    with pytest.raises(InputError, match="No file matches"):
        ew.read_many(f"{tmp_path}/*.gml")


def test_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for k, month in enumerate(["May", "June"], 1):
            pd.DataFrame([[k, 0, 0]], ["a"], list("xyz")).to_excel(book, sheet_name=month)
    nets = ew.read_many(tmp_path / "book.xlsx")
    assert {name: net.total_weight for name, net in nets.items()} == {"May": 1, "June": 2}
    assert nets.metadata["June"]["sheet"] == "June"


@pytest.mark.parametrize(
    ("text", "names"),
    [(f"North\n{WEB}\nSouth\n{WEB}", ["North", "South"]), (WEB + WEB, ["1", "2"])],
)
def test_matrices_one_below_another(saved, text, names):
    nets = ew.read_many(saved(text))
    assert {name: net.shape for name, net in nets.items()} == dict.fromkeys(names, (2, 3))


def test_records_by_a_column_share_one_kind(saved):
    text = "site,soil,day,from,to,n\nA,wet,1,a,b,1\nB,dry,1,a,b,2\nA,wet,2,b,c,0\n"
    nets = ew.read_many(saved(text), by="site", kind="directed")
    assert {name: net.row_names for name, net in nets.items()} == {
        "A": ("a", "b", "c"),
        "B": ("a", "b"),
    }
    assert nets.metadata["A"].keys() == {"file", "site", "soil"}


def test_a_stacked_matrix_keeps_the_nodes_that_it_has_cells_for(saved):
    path = saved("site,plant,x,y,z\nA,a,1,0,NA\nA,b,0,0,NA\nB,a,0,1,1\nC,a,1,NA,0\nC,b,1,1,1")
    nets = ew.read_many(path, by="site", warn=False)
    assert {name: net.shape for name, net in nets.items()} == {"A": (2, 2), "B": (1, 3)}
    assert "line 5" in nets.failures["C"]
    assert ew.read_many(path, by=1, drop_empty=True, warn=False)["A"].shape == (1, 1)


def test_real_studies(data):
    folder = data / "saved-files"
    path = folder / "stacked64_kaiser_bunbury_2017.csv"
    nets = ew.read_many(path, by="Network ID", rows="Plant species ID", drop_empty=True)
    assert (len(nets), sum(net.total_weight for net in nets.values())) == (64, 12235)
    assert nets["Ber_1"].describe() == "bipartite, 6 x 19, 31 links, total weight 123"
    assert nets.metadata["Ber_1"].items() >= {"Treatment": "Restored", "Site": "Bernica"}.items()
    path = folder / "long_bartomeus_2008.csv"
    nets = ew.read_many(path, by="site", rows="plant", columns="gen_sp", weight="freq")
    assert len(nets) == 12
    assert nets["BAT1CA"].describe() == "bipartite, 9 x 25, 40 links, total weight 70"


def test_by_joins_columns_of_a_file_or_a_frame(saved):
    path = saved("site,year,plant,bee\nA,2020,a,x\nA,2021,a,y\nB,2020,b,x\nA,2020,a,x\n")
    for source in (path, pd.read_csv(path)):
        nets = ew.read_many(source, by="site+year")
        totals = {name: net.total_weight for name, net in nets.items()}
        assert totals == {"A 2020": 2, "A 2021": 1, "B 2020": 1}
        assert nets.metadata["A 2021"].items() >= {"site": "A", "year": "2021"}.items()


def test_metadata_may_give_a_part_of_each_name(saved, tmp_path):
    for name in ("sub-1_ses-1_dti", "sub-1_ses-2_dti", "sub-12_ses-1_dti", "sub-3_ses-1_dti"):
        saved(WEB, f"{name}.csv")
    table = pd.DataFrame({"scan": "dti", "id": ["sub-12", "sub-1", "sub-9"], "age": [30, 40, 50]})
    for given in (table, saved(table.to_csv(index=False), "metadata.csv")):
        nets = ew.read_many(tmp_path, metadata=given)
        ages = {name[:-4]: record.get("age") for name, record in nets.metadata.items()}
        assert ages == {
            "sub-1_ses-1": "40",
            "sub-1_ses-2": "40",
            "sub-12_ses-1": "30",
            "sub-3_ses-1": None,
        }
        assert all(name in " ".join(nets.notes) for name in ("'sub-9'", "'sub-3_ses-1_dti'"))


@pytest.mark.parametrize(
    "text",
    [
        "site,plant,Floral abundance,x,y\nA,a,0.5,1,0\nA,b,7,0,2\nB,a,9,1,1\n",
        "site,plant,bee,Floral abundance,n\nA,a,x,0.5,1\nA,b,y,7,2\nB,a,x,9,1\nB,a,y,9,1\n",
    ],
)
def test_effort_is_kept_for_each_network(saved, text):
    nets = ew.read_many(saved(text), by="site")
    effort = [net.attributes["Floral abundance"] for net in nets.values()]
    np.testing.assert_equal(effort, [[0.5, 7, np.nan, np.nan], [9, np.nan, np.nan]])


def test_a_note_that_many_networks_share_is_printed_once(saved, capsys):
    rows = ["A,a,1,0,0", "B,a,1,1,0", "C,a,0,0,1", "D,a,1,1,1"]
    read_study([str(saved("\n".join(["site,plant,x,y,z", *rows])))], None, "site")
    (line,) = (x for x in capsys.readouterr().err.splitlines() if "no link" in x)
    assert "Kept 1 to 2 columns" in line


def test_files_of_one_name_on_two_drives(monkeypatch):
    windows = SimpleNamespace(path=ntpath, PathLike=os.PathLike, fspath=os.fspath)
    monkeypatch.setattr("edgewise.io.many.os", windows)
    monkeypatch.setattr("edgewise.io.many.load", lambda path, _: load(io.StringIO(WEB), None))
    assert list(ew.read_many(["C:/a/web.csv", "D:/a/web.csv"])) == ["C:/a/web.csv", "D:/a/web.csv"]
    assert list(ew.read_many(["C:/a/web.csv", "c:/b/web.csv"])) == ["a/web.csv", "b/web.csv"]


def test_counts_reach_every_network(saved, monkeypatch):
    path = saved("site,plant,bee,n\nA,rose,Apis,3\nA,sage,Osmia,1\nB,sage,Apis,2\n")
    nets = ew.read_many(path, by="site", counts="independent")
    assert [net.counts for net in nets.values()] == ["independent"] * 2
    assert ew.Network.from_surveys(nets).counts == "independent"
    mixed = ew.Network.from_surveys([nets["A"], ew.Network(nets["B"], counts="bursts")])
    assert (mixed.counts, mixed.notes[-1].code) == ("bursts", "counts_dropped")
    seen = []
    monkeypatch.setattr(Inputs, "announce", lambda inputs: seen.append(inputs.first.counts))
    for command in ("summary", "degrees"):
        main([command, str(path), "--counts", "independent"])
    assert seen == ["independent"] * 2

"""People who did not answer, and the diagonal of Fisher's z."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgewise as ew

NAMES = ["Ann A", "Bob B", "Cy C", "Di D", "Ed E", "Flo F"]
TIES = np.array(
    [
        [0, 1, 1, 0, 0, 1],
        [1, 0, 0, 1, 0, 0],
        [0, 1, 0, 1, 1, 0],
        [1, 0, 0, 0, 1, 1],
        [0, 0, 1, 1, 0, 0],
        [1, 1, 0, 0, 1, 0],
    ],
    float,
)
SAVED = {
    "named": lambda x: x.to_csv(),
    "NA": lambda x: x.to_csv(na_rep="NA", sep=" "),
    "names of R": lambda x: x.rename(columns=lambda name: name.replace(" ", ".")).to_csv(),
    "columns in another order": lambda x: x.iloc[:, ::-1].to_csv(),
    "header alone": lambda x: x.to_csv(index=False),
    "numbered rows": lambda x: x.reset_index(drop=True).to_csv(),
    "bare": lambda x: x.to_csv(index=False, header=False),
}


def survey(silent, diagonal=0.0, ties=TIES):
    ties = ties.copy()
    ties[silent] = np.nan
    np.fill_diagonal(ties, np.nan if diagonal is None else diagonal + ties.diagonal())
    return pd.DataFrame(ties, NAMES, NAMES)


def choices(data, **options):
    with pytest.raises(ew.InputError) as asked:
        ew.read(io.StringIO(data), **options)
    return asked.value.choices


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("silent", [[0], [2, 3], [5]], ids=str)
@pytest.mark.parametrize("diagonal", [0, None])
def test_those_who_did_not_answer_lose_their_row_and_column(form, silent, diagonal):
    text = SAVED[form](survey(silent, diagonal))
    first, second = choices(text, kind="directed")
    assert (first["missing"], second["missing"]) == ("drop", "zero")
    net, kept = ew.read(io.StringIO(text), **first), np.delete(np.arange(6), silent)
    assert np.array_equal(net.to_numpy(), TIES[np.ix_(kept, kept)])
    names = list(map(str, range(6))) if form == "bare" else NAMES
    assert net.row_names == tuple(names[k] for k in kept)
    (note,) = (x for x in net.notes if x.code == "unanswered")
    assert (note.warning, note.fields["names"]) == (True, tuple(names[k] for k in silent))
    assert ew.read(io.StringIO(text), **second).shape == (6, 6)


def test_a_zero_on_the_diagonal_is_no_answer_and_symmetry_is_judged_without_it():
    frame = survey([1], ties=np.maximum(TIES, TIES.T))
    frame.iloc[1, 1] = 0
    assert ew.Network(frame, missing="drop").describe().startswith("undirected, 5 nodes")


def test_gaps_that_remain_are_asked_about():
    frame = survey([1])
    frame.iloc[3, 4] = np.nan
    assert choices(frame.to_csv()) == [{"missing": "drop+zero"}, {"missing": "zero"}]
    assert choices(frame.to_csv(), missing="drop") == [{"missing": "drop+zero"}]
    net = ew.Network(frame, missing="drop+zero")
    assert [x.fields["cells"] for x in net.notes if x.code == "missing_as_zero"] == [1]


def test_two_modes_lose_only_the_blank_lines():
    frame = survey([1]).set_axis(list("uvwxyz"), axis=1).assign(x=np.nan)
    assert choices(frame.to_csv())[0] == {"missing": "drop"}
    net = ew.Network(frame, missing="drop")
    assert net.node_names == (NAMES[0], *NAMES[2:], *"uvwyz")
    assert ew.Network(survey([1]), "bipartite", missing="drop").shape == (5, 6)


def test_sides_that_share_some_names():
    net = ew.Network(survey([1]).iloc[:4, 1:], "directed", missing="drop")
    assert net.row_names == (NAMES[0], *NAMES[2:])


def test_where_blanks_are_zeros_a_blank_row_stays_unless_it_is_dropped():
    frame = survey([1]).replace(0, np.nan)
    assert (ew.Network(frame).shape, ew.Network(frame, missing="drop").shape) == ((6, 6), (5, 5))
    assert choices(survey([1], ties=TIES + 1).to_csv())[0] == {"missing": "drop"}


def test_a_table_of_nodes_does_not_bring_them_back():
    people = pd.DataFrame({"id": [*NAMES, "Gus G"], "age": range(20, 27)})
    net = ew.Network(survey([1]), missing="drop", nodes=people)
    assert net.attributes["age"].tolist() == [20, 22, 23, 24, 25, 26]


def test_a_list_of_links_has_no_rows_to_drop():
    with pytest.raises(ew.InputError, match="matrix only"):
        ew.read(io.StringIO("from,to,n\na,b,NA\nb,a,1"), "directed", missing="drop")


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("form", ["array", "sparse", "frame", "csv", "npy"])
def test_an_infinite_diagonal_is_no_loop(tmp_path, form, rounded):
    wanted = (TIES + TIES.T) / 4
    z = wanted + np.diag([np.inf, np.arctanh(1 - 1e-16) if rounded else np.inf] * 3)
    np.savetxt(tmp_path / "z.csv", z, delimiter=",")
    np.save(tmp_path / "z.npy", z)
    given = {"array": z, "sparse": sparse.csr_array(z), "frame": pd.DataFrame(z, NAMES, NAMES)}
    net = ew.Network(given[form]) if form in given else ew.read(tmp_path / f"z.{form}")
    assert (net.kind, net.notes[0].code, z[0, 0]) == ("undirected", "diagonal", np.inf)
    assert np.array_equal(net.to_numpy(), wanted)


@pytest.mark.parametrize(
    ("matrix", "kind"),
    [
        ([[np.inf, 1], [1, 2]], None),
        ([[np.inf, np.inf], [np.inf, np.inf]], None),
        ([[np.inf, 1], [1, np.inf]], "bipartite"),
    ],
)
def test_other_infinite_cells_are_refused(matrix, kind):
    with pytest.raises(ew.InputError, match="infinite"):
        ew.Network(matrix, kind)


@pytest.mark.parametrize("corner", ["", "id", "from/to"])
@pytest.mark.parametrize("at", [1, 2, 4])
def test_a_blank_line_among_named_rows_is_no_node(corner, at):
    lines = [f"{corner},7,8,9", "7,0,1,2", "8,1,0,0", "9,2,0,0"]
    lines.insert(at, ",,,")
    assert ew.read(io.StringIO("\n".join(lines))).row_names == ("7", "8", "9")


@pytest.mark.parametrize("names", [None, list("abcde")])
def test_an_array_drops_those_who_did_not_answer(names):
    ties = np.triu(np.ones((5, 5)), 1)
    answers = np.where(np.arange(5)[:, None] == 1, np.nan, ties)
    with pytest.raises(ew.InputError, match=r"missing='drop'.*missing='zero'"):
        ew.Network(answers, "directed")
    net = ew.Network(answers, "directed", row_names=names, missing="drop")
    assert net.to_numpy().tolist() == np.delete(np.delete(ties, 1, 0), 1, 1).tolist()
    assert "".join(net.row_names) == ("acde" if names else "0234")

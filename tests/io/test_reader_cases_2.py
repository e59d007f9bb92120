"""More small files that each stand for a kind, and others of the same kinds."""

import csv
import io
import re
import zipfile
from pathlib import Path
from warnings import catch_warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import edgewise as ew

FOLDER = Path(__file__).parent / "data" / "reader-cases-2"
with open(FOLDER / "expected.tsv", encoding="utf-8") as file:
    CASES = {
        row["file"]: (dict(re.findall(r"(\w+)=(\S+)", row["options"])), row["right answer"])
        for row in csv.DictReader(file, delimiter="\t")
    }
FIGURES = re.compile(r"(\w+) (\d+) x (\d+)(?:, (\d+) links)?(?:, weight (\d+))?")
FIRST = {
    "trait_as_weight.csv": {"weight": "none"},
    "numbered_plants.csv": {"rows": "ind"},
    "codes_and_names.csv": {"rows": "source_no", "columns": "target_no"},
}
"""The cases that may ask, with the answer that must come first."""


def question(path, **options):
    with pytest.raises(ew.InputError) as asked:
        ew.read(path, **options)
    return asked.value


@pytest.mark.parametrize("name", [x for x, case in CASES.items() if FIGURES.match(case[1])])
def test_the_figures_are_right(name):
    options, answer = CASES[name]
    if name in FIRST:
        options, given = question(FOLDER / name, **options).choices[0], options
        assert options == given | FIRST[name]
    net = ew.read(FOLDER / name, **options)
    kind, *figures = FIGURES.match(answer).groups()
    assert net.kind == kind
    for wanted, found in zip(figures, (*net.shape, net.n_links, net.total_weight), strict=True):
        assert wanted is None or found == int(wanted)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("bilateral.csv", {"weight", "kind"}),
        ("r_default_headings.csv", {"kind"}),
        ("two_matrices_as_text.mat", {"sheet"}),
        ("flows.json", {"kind"}),
        ("one_long_line.json.gz", {"kind"}),
    ],
)
def test_only_what_is_open_is_asked(name, keys):
    assert set().union(*question(FOLDER / name).choices) == keys


def test_the_likeliest_answer_comes_first():
    ends = question(FOLDER / "ends_then_traits.csv").choices[0]
    assert ends == {"rows": "TREE", "columns": "DISPERSER", "weight": "none"}
    roster = question(FOLDER / "roster_with_covariates.csv")
    assert roster.choices[0]["layout"] == "lists"
    assert "by='school'" in str(roster)
    halves = question(FOLDER / "two_hemispheres.csv")
    assert halves.choices == [{"kind": "bipartite"}]
    assert "its own name" in str(question(FOLDER / "two_hemispheres.csv", kind="directed"))


def test_read_many_offers_to_split_and_asks_for_the_axis():
    for name, first, shapes in [
        ("roster_with_covariates.csv", ("by", "school"), [(4, 4)] * 2),
        ("five_webs_last_axis.npy", ("axis", "first"), [(7, 5)] * 4),
    ]:
        with pytest.raises(ew.InputError) as asked:
            ew.read_many(FOLDER / name)
        assert first in asked.value.choices[0].items()
        nets = ew.read_many(FOLDER / name, **asked.value.choices[0])
        assert [net.shape for net in nets.values()] == shapes
    stack = np.load(FOLDER / name)
    nets = ew.read_many(FOLDER / name, axis="last")
    assert np.array_equal([net.to_numpy() for net in nets.values()], np.moveaxis(stack, 2, 0))


def test_details(links):
    net = ew.read(FOLDER / "short_format_name.dl")
    assert {a + b for a, b in links(net)} == {"13", "14", "23", "34", "42"}
    assert ew.read(FOLDER / "square_two_mode.dl").column_names == ("chess", "golf", "judo")
    assert "object" in ew.read(FOLDER / "opaque_object.mat").notes[0]


def offer(net):
    return next(note for note in net.notes if note.code.startswith("surveys_"))


def test_the_surveys_on_offer_were_tried():
    frame = pd.read_csv(FOLDER / "day_of_month.csv")
    for own, column in [(frame, "full_date"), (frame.drop(columns="full_date"), "year+month+day")]:
        assert offer(ew.Network(own)).fields["column"] == column
        assert ew.Network(own, survey=column).n_surveys == 4
    frame.loc[2, "full_date"] = None
    note = offer(ew.Network(frame))
    assert (note.code, note.warning, "survey=" in note) == ("surveys_unusable", True, False)


@pytest.mark.parametrize("heading", ["Größe", "mass", "Weight", "score"])
@pytest.mark.parametrize("end", ["user", "item"])
def test_a_trait_is_no_weight_under_any_heading(heading, end):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"user": rng.integers(0, 12, 80), "item": rng.integers(0, 9, 80)})
    frame = frame.map("n{}x".format).assign(**{heading: rng.integers(1, 30, 12)[frame[end]]})
    assert question(io.StringIO(frame.to_csv())).choices[0] == {"weight": "none"}
    frame.iloc[:, 2] = rng.permutation(frame.iloc[:, 2])
    assert ew.Network(frame).total_weight == frame.iloc[:, 2].sum()


@pytest.mark.parametrize("ids", [[7, 3, 90, 41, 12], [0, 1, 2, 5, 9]])
def test_distinct_numbers_before_a_matrix_may_be_ids(ids):
    frame = pd.DataFrame(np.eye(5, 7, dtype=int), columns=[f"Parus {x}" for x in "abcdefg"])
    frame.insert(0, "Baum", ids)
    with pytest.raises(ew.InputError) as asked:
        ew.Network(frame)
    assert asked.value.choices[0] == {"rows": "Baum"}
    assert question(io.StringIO(frame.to_csv(index=False))).choices[0] == {"rows": "Baum"}


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("ring_no,bird,plant", "ring_no"),
        ("bird_genus,bird_species,plant", "bird_genus+bird_species"),
    ],
)
def test_namesakes_do_not_merge_unsaid(header, rows):
    text = f"{header}\nA,major,oak\nB,major,oak\nA,major,elm\nC,minor,elm\n"
    first = question(io.StringIO(text)).choices[0]
    assert (first["rows"], ew.read(io.StringIO(text), **first).shape) == (rows, (3, 2))
    merged = ew.read(io.StringIO(text), rows=2, columns=3)
    assert [note.warning for note in merged.notes if note.code == "names_merged"] == [True]


def test_long_ids_stay_whole_or_are_refused():
    ids = [2**60 + k for k in range(3)]
    table = pa.table({"from": ids, "to": [*ids[1:], None]})
    assert ew.Network(table, "directed", missing="zero").row_names == tuple(map(str, ids))
    with pytest.raises(ew.InputError, match="too long"):
        ew.Network(table.to_pandas(), "directed", missing="zero")


def test_two_members_of_a_zip_with_one_name():
    with catch_warnings(action="ignore"), zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for weight in (1, 2):
            archive.writestr("web.csv", f"plant,bee,n\nrose,Apis,{weight}")
    nets = ew.read_many(io.BytesIO(file.getvalue()))
    assert [net.total_weight for net in nets.values()] == [1, 2]


def test_a_transposed_survey_is_no_set_of_new_species():
    web = pd.DataFrame([[1, 0, 2], [0, 3, 0]], ["rose", "sage"], ["Apis", "Osmia", "Bombus"])
    with pytest.raises(ew.InputError, match=r"'June'.*transpose=True"):
        ew.Network.from_surveys({"May": web, "June": web.T})
    assert ew.Network.from_surveys([web, ew.Network(web.T, transpose=True)]).shape == (2, 3)


def test_one_vast_line_is_refused_unparsed():
    assert "one line of 400,000 cells" in str(question(io.StringIO("ab,12," * 199_999 + "c,d")))

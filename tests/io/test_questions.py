"""A question lists whole answers, each of which was tried."""

import io
import pickle
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgewise as ew
from edgewise.cli import main

FILES = sorted(x for x in Path(__file__).parent.glob("data/*/*") if x.suffix != ".gz")
LINE = re.compile(r"^\d\. (.*?) {3,}(.*)$", re.M)
RECORDS = "who,whom,mass,calls\nann,bob,3.5,1\nbob,ann,2.5,4\nbob,cy,2.5,2\nann,cy,3.5,7\n"


def assert_whole(read, **options):
    """Each choice reads with no further question, as what its line says."""
    try:
        read(**options)
    except ew.InputError as error:
        lines = LINE.findall(str(error))
        assert len(lines) == len(error.choices) <= 5
        for (_, said), choice in zip(lines, error.choices, strict=True):
            assert options.keys() <= choice.keys()
            assert read(**choice).describe() == said


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_choices_for_a_file_are_whole(path):
    assert_whole(lambda **options: ew.read(path, **options))


CELLS = [
    st.integers(0, 3),
    st.integers(1, 9),
    st.sampled_from(["0.5", "2", "", "NA", "1,234"]),
    st.sampled_from(["ash", "elm", "oak", "yew"]),
    st.sampled_from(["ash", "fly", "bee", "NA", "Total"]),
]
HEADINGS = ["from", "to", "n", "site", "genus", "Total", "ash", "x1", "x2", "x_id", "", "date"]


@st.composite
def texts(draw):
    size, width = draw(st.integers(2, 7)), draw(st.integers(2, 6))
    columns = [
        st.lists(draw(st.sampled_from(CELLS)), min_size=size, max_size=size) for _ in range(width)
    ]
    header = draw(st.none() | st.lists(st.sampled_from(HEADINGS), min_size=width, max_size=width))
    frame = pd.DataFrame([draw(x) for x in columns]).T
    return frame.to_csv(index=False, header=header or False, sep=";")


@settings(max_examples=200)
@given(texts(), st.sampled_from([{}, {"kind": "directed"}, {"binary": True}, {"keep": "NA"}]))
def test_the_choices_for_any_table_are_whole(text, options):
    assert_whole(lambda **options: ew.read(io.StringIO(text), **options), **options)


def test_frames_and_arrays_ask_too():
    for data in (pd.read_csv(io.StringIO(RECORDS)), np.array([[0, 1], [2, 0]])):
        with pytest.raises(ew.InputError) as asked:
            ew.Network(data)
        assert pickle.loads(pickle.dumps(asked.value)).choices == asked.value.choices != []
        assert_whole(lambda data=data, **options: ew.Network(data, **options))


def test_the_only_reading_that_works_is_taken_and_said(read):
    net = read("Baum,Vogel,visits,sampling effort,N of hours\noak,jay,2,1,3.5\nelm,jay,1,1,5\n")
    assert net.describe() == "bipartite, 2 x 1, 2 links, total weight 3"
    assert [note.warning for note in net.notes if note.code == "only_reading"] == [True]


def test_a_typing_error_does_not_choose_the_reading(read):
    text = "Apis,Osmia,Bombus\n3,4,5\n7,2,6\n3,9,1\n5,4,8\n2,2,8 or 9\n"
    with pytest.raises(ew.InputError, match="'8 or 9' in line 6"):
        read(text)


def test_a_folder_that_needs_one_answer_asks_once(saved, tmp_path):
    for k in range(4):
        saved(f"a,b\nb,a\nb,c\nc,d{k}", f"{k}.csv")
    with pytest.raises(ew.InputError, match="And 3 more") as asked:
        ew.read_many(tmp_path)
    assert len(ew.read_many(tmp_path, **asked.value.choices[0])) == 4


def test_the_options_of_a_command_can_be_pasted(saved, capsys):
    command = ["motifs", str(saved(RECORDS.replace("calls", "my calls"))), "--max-nodes", "3"]
    assert main(command) == 2
    lines = LINE.findall(capsys.readouterr().err)
    assert lines[0][0] == "--rows who --columns whom --weight 'my calls' --kind directed"
    for typed, said in lines:
        main([*command, *shlex.split(typed)])
        assert said in capsys.readouterr().err


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("command", ["summary", "degrees"])
@pytest.mark.parametrize(("typed", "code"), [("2\n", 0), ("\n", 2), ("9\n", 2), ("", 2)])
def test_on_a_terminal_a_number_answers(saved, monkeypatch, command, typed, code):
    path = saved("".join(f"{k} {(k * k + 1) % 40}\n" for k in range(40)))
    monkeypatch.setattr(sys, "stdin", Terminal(typed))
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    assert main([command, str(path)]) == code
    (_, (options, said), *_) = LINE.findall(screen.getvalue())
    assert (f"Next time, add: {options}\nRead " in screen.getvalue()) == (code == 0)
    assert (f": {said}." in screen.getvalue()) == (code == 0)


def test_the_numbers_of_specimens_are_not_the_likeliest_nodes():
    rng = np.random.default_rng(0)
    bees, plants = rng.integers(0, 30, 400), rng.integers(0, 9, 400)
    codes = {"beeID": np.arange(400) // 1.1, "beeFamily": bees // 5, "beeName": bees}
    codes |= {"plantFamily": plants // 3, "plantName": plants}
    frame = pd.DataFrame({k: [f"{k}{int(x)}x" for x in own] for k, own in codes.items()})
    frame.loc[:20, "beeID"] = "NA"
    with pytest.raises(ew.InputError) as asked:
        ew.Network(frame)
    assert asked.value.choices[0] == {"rows": "beeName", "columns": "plantName"}

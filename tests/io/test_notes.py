"""Notes on reading are data, and spell options as their reader would type them."""

import pickle
from contextlib import suppress
from pathlib import Path

import pytest

import edgewise as ew
from edgewise.cli import main
from edgewise.notes import Note, command_line

FILES = sorted(Path(__file__).parent.glob("data/reader-cases*/*"))
VISITS = "date,plant,bee,n\n2020-05-01,{a},x,2\n2020-05-01,{a},x,1\n2020-06-01,b,y,0\n"


def test_guesses_and_offers_are_warnings_and_routine_steps_are_not(read):
    net = read("A title\n" + VISITS, transpose=True)
    assert {note.code: note.warning for note in net.notes} == {
        "lines_skipped": True,
        "surveys_offered": True,
        "columns": False,
        "repeats": False,
        "zero_weights": False,
        "transposed": False,
        "empty_kept": False,
    }
    back = pickle.loads(pickle.dumps(net))
    assert [vars(note) for note in back.notes] == [vars(note) for note in net.notes]


def test_a_users_own_notes():
    for given in (["Seen at {dusk}."], "Seen at {dusk}."):
        (note,) = ew.Network([[1, 2]], notes=given).notes
        assert (note, note.code, note.warning) == ("Seen at {dusk}.", "user", False)


@pytest.mark.parametrize("command", [False, True])
def test_every_note_has_a_code_and_one_spelling(command):
    for path in FILES:
        with command_line(command), suppress(ew.InputError):
            nets = ew.read_many(path, warn=False)
            for note in [*nets.notes, *(x for net in nets.values() for x in net.notes)]:
                assert isinstance(note, Note)
                assert note.code != "user"
                assert ("=" if command else "--") not in note


def test_a_command_names_a_file_once_and_as_typed(saved, capsys):
    path = saved("a\nb\nc")
    assert main(["summary", str(path)]) == 2
    assert capsys.readouterr().err.startswith(f"Error: {path}: Found only one column")

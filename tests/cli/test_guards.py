"""Nothing is left half done: signals, short writes, full disks and unfit outputs."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

PROGRAM = """
import os, signal, sys, time
import edgewise as ew
from edgewise import parallel
from edgewise.cli import main
from edgewise.io.output import whole_file

def work(*args, **options):
    {work}

def stuck(piece=1):
    if piece:
        print(os.getpid(), flush=True)
        time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
parallel._TRIAL_SECONDS, parallel._SECONDS_PER_HELPER = 0, 1e-12
ew.read_many = work
sys.exit(main())
"""
WORK = {
    "in C, holding the GIL": ("print(0, flush=True); sum(range(10**15))", 1),
    "writing": ("with whole_file('out.csv'): stuck()", 1),
    "with a helper": ("parallel.chunked_map(stuck, range(6), python_bound=True)", 2),
}


def program(work):
    return [sys.executable, "-c", PROGRAM.format(work=work), "summary", "x.csv"]


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("state", WORK)
def test_a_signal_ends_everything_and_leaves_nothing(tmp_path, state, number):
    work, processes = WORK[state]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    env = os.environ | {"EDGEWISE_THREADS": "2"}
    with subprocess.Popen(program(work), cwd=tmp_path, env=env, **pipes) as child:
        try:
            assert all(child.stdout.readline() for _ in range(processes))
            child.send_signal(number)
            printed = child.communicate(timeout=60)  # the pipes close once the helpers are gone too
        finally:
            child.kill()
    assert (child.returncode, printed, os.listdir(tmp_path)) == (-number, (b"", b""), [])


@posix
def test_long_work_shows_on_a_terminal_and_makes_way_for_output():
    ours, theirs = os.openpty()
    command = program("sys.stdin.read(); raise ew.InputError('The end.')")
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs, env=env) as child:
        os.close(theirs)
        shown = b""
        while b"Working" not in shown:
            shown += os.read(ours, 4096)
        child.stdin.close()
        while b"The end." not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"\x1b[2KError: The end." in shown  # the line was erased first


def on_a_small_disk(room, words, **options):
    """Run Python where no file can grow past ``room`` bytes."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command = [sys.executable, "-B", *words]
    return subprocess.run(command, preexec_fn=limit, stderr=subprocess.PIPE, text=True, **options)


@posix
@pytest.mark.parametrize(
    "words",
    ["summary webs/w0.csv", "summary webs/w0.csv --csv", "simulate bedd --size 9x9 --rng 1"],
)
def test_a_short_write_is_an_error_even_unbuffered(run, webs, words):
    room = len(run(words).out) - 5
    with open("out", "wb") as file:
        done = on_a_small_disk(room, ["-u", "-m", "edgewise", *words.split()], stdout=file)
    assert (done.returncode, done.stderr.count("Error")) == (2, 1)


@posix
@pytest.mark.parametrize("room", [0, 4000], ids=["no index", "no code"])
def test_a_full_cache_disk_means_running_uncached(tmp_path, room):
    script, env = tmp_path / "loops.py", os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    source = "from edgewise.jit import jit\n@jit\ndef f(x): return x + {}\nprint(f(0))"
    for answer, space in ((1, 10**9), (22, room), (22, 10**9)):
        if not script.exists() or script.read_text() != source.format(answer):
            script.write_text(source.format(answer))
        done = on_a_small_disk(space, [script], env=env, stdout=subprocess.PIPE)
        assert (done.stdout, done.stderr) == (f"{answer}\n", "")
    assert list((tmp_path / "cache").rglob("*.nbc"))


@pytest.mark.parametrize(
    "words",
    [
        "blocks in.csv --labels ./in.csv",
        "blocks in.csv --labels link.csv",
        "modules in.csv --labels in.csv",
        "modules *.csv --labels link.csv",
        "report *.csv --output link.html",
        "report webs --groups soil --metadata in.csv --output link.html",
        "simulate sbm --size 9 --probabilities in.csv --output in.csv",
    ],
)
def test_an_input_is_never_overwritten(run, words):
    Path("in.csv").write_text("0.5")
    for link in ("link.csv", "link.html"):
        os.link("in.csv", link)
    run(words, "--overwrite").refused("is an input")
    assert Path("in.csv").read_text() == "0.5"


@pytest.mark.parametrize(
    ("words", "word"),
    [
        ("report missing.csv --output x.pdf", ".html"),
        ("demo --output x.CSV", ".html"),
        ("blocks missing.csv --labels x.xlsx", ".csv"),
        ("blocks missing.csv --labels x.csv.gz", ".csv"),
        (f"report missing.csv --output {'x' * 300}.html", "Cannot write"),
    ],
)
def test_an_unfit_output_is_refused_before_reading(run, words, word):
    run(words).refused(word)
    assert os.listdir() == []


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="needs a folder closed even to root")
def test_an_unwritable_folder_is_refused_before_reading(run):
    run("summary missing.csv --plot /proc/x.png").refused("Cannot write")


def test_the_seychelles_study_must_name_its_clusters(run, data):
    file = data / "saved-files" / "stacked64_kaiser_bunbury_2017.csv"
    layout = [file, "--by", "Network ID", "--rows", "Plant species ID", "--drop-empty"]
    run("compare --groups Treatment", *layout).refused("--clusters Site", "--clusters none")
    limit, effect, *_ = run("compare --groups Treatment --clusters Site", *layout).out.splitlines()
    assert "0.2 after adjustment" in limit and "higher in 'Restored'" in effect
    assert "by network" in run("compare --groups Treatment --clusters none", *layout).out

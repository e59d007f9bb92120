"""The Python and the commands of the README and the manual run, and their links lead somewhere."""

import inspect
import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
RELEASE = "e7bb7618882dc0df553024ca7359d1ec1efd0080"  # the code of version 0.2.0
REAL_FILES = {
    "memmott1999.csv": "webs/memmott1999.csv",
    "kevan1970.csv": "webs/kevan1970.csv",
    "seychelles.csv": "saved-files/stacked64_kaiser_bunbury_2017.csv",
    "mice.npz": "connectomes/mice.npz",
    "participants.csv": "connectomes/participants.csv",
    "email-Eu-core.txt": "graphs/email-Eu-core.txt",
    "tinoco_pairs.csv": "traits/tinoco_pairs.csv",
    "lazega_pairs.csv": "traits/lazega_pairs.csv",
    "lazega_nodes.csv": "traits/lazega_nodes.csv",
    "bumblebee_records.csv.gz": "gradient/bumblebee_records.csv.gz",
    "flocks.csv": "sightings/flocks.csv",
    "birds.csv": "sightings/birds.csv",
    "resting_state.npz": "series/resting_state.npz",
    "pollination_records.csv.gz": "surveys/pollination_records.csv.gz",
}


def named(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return re.findall(
        r"^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S
    )


def web(seed):
    counts = ew.BEDD(1.5, 1.5, intensity=1.5).sample((7, 12), rng=seed).to_numpy().astype(int)
    return pd.DataFrame(counts).rename(index="plant {}".format, columns="bee {}".format)


@pytest.fixture(scope="module")
def invented(tmp_path_factory):
    """A folder with the small files that the how-to pages name."""
    folder, rng = tmp_path_factory.mktemp("invented"), np.random.default_rng(0)
    web(0).to_csv(folder / "meadow.csv")
    web(1).to_csv(folder / "forest.csv")
    sheet = web(2).rename(columns={"bee 3": "Unknown"})
    sheet.to_excel(folder / "field.xlsx", sheet_name="June", startrow=2, startcol=1)
    days = pd.concat({f"2024-06-{day}": web(day).stack() for day in range(11, 17)})
    days[days > 1].rename_axis(["date", "plant", "insect"]).rename("visits").to_csv(
        folder / "visits.csv"
    )

    club = nx.relabel_nodes(nx.karate_club_graph(), "person {}".format)
    nx.write_gml(club, folder / "friends.gml")
    nx.to_pandas_edgelist(club).to_csv(folder / "friends.csv", index=False)
    parties = pd.Series(dict(club.nodes(data="club")), name="party")
    parties.rename_axis("id").to_csv(folder / "people.csv")

    for name in ("sites", "brains"):
        (folder / name).mkdir()
    for k in range(12):
        web(k).to_csv(folder / f"sites/site{k}.csv")
        upper = np.triu(rng.uniform(1, 2, (12, 12)), 1)
        np.savetxt(folder / f"brains/subject{k}.txt", upper + upper.T)
    shutil.copy(folder / "brains/subject0.txt", folder / "brain.txt")
    sites = [(f"site{k}", ["fenced", "grazed"][k % 2], f"B{k // 2}") for k in range(12)]
    subjects = [(f"subject{k}", "AB"[k // 6], "FM"[k % 2], rng.integers(20, 70)) for k in range(12)]
    pd.DataFrame(sites, columns=["site", "treatment", "block"]).to_csv(
        folder / "sites.csv", index=False
    )
    pd.DataFrame(subjects, columns=["subject", "care", "sex", "age"]).to_csv(
        folder / "subjects.csv", index=False
    )
    return folder


def copy_real_files(page, request):
    for name, path in REAL_FILES.items():
        if any(name in code for _, code in blocks(page)):
            shutil.copy(request.getfixturevalue("data") / path, name)
            if path.startswith("gradient/"):  # the how-to pages have another table of this name
                shutil.copy(request.getfixturevalue("data") / "gradient/sites.csv", "sites.csv")


def run(line, capsys, monkeypatch):
    """What a line of the shell prints. It may have pipes, and end with ``> FILE``."""
    out = err = ""
    for command in line.partition(" > ")[0].split(" | "):
        program, *arguments = shlex.split(command, comments=True)
        assert program == "edgewise", line
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(out.encode())))
        capsys.readouterr()
        code = main(arguments)
        out, err = capsys.readouterr()
        assert code == 0, f"{line}\n{err}"
    return out + err


def follow(page, request, *, check_output):
    """Run a page's Python and commands in a folder that has the files it names."""
    monkeypatch, capsys, folder = map(
        request.getfixturevalue, ("monkeypatch", "capsys", "tmp_path")
    )
    monkeypatch.chdir(folder)
    if "/how-to/" in Path(str(page)).as_posix():
        shutil.copytree(request.getfixturevalue("invented"), folder, dirs_exist_ok=True)
    copy_real_files(page, request)
    if not check_output or page.name != "README.md":  # only that shows numbers which rest on them
        request.getfixturevalue("few_subsets")
    names = {"__name__": "__docs__"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for command in re.split(r"^\$ ", code.replace("\\\n", ""), flags=re.M)[1:]:
            line, *shown = command.splitlines()
            printed = run(line, capsys, monkeypatch).splitlines()
            assert not check_output or set(shown) <= {"", *printed}


@pytest.mark.parametrize("page", [x for x in PAGES if blocks(x)], ids=named)
def test_code_runs(page, request):
    follow(page, request, check_output=True)


def test_the_code_for_r_runs(tmp_path):
    """Its own lines check that names go in, and that data frames come out."""
    probe = ["Rscript", "-e", "library(reticulate)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("R with reticulate is not here.")
    code = re.findall(
        r"^```r\n(.*?)^```", (ROOT / "docs/how-to/r.md").read_text("utf-8"), re.M | re.S
    )
    (tmp_path / "page.R").write_text("\n".join(code))
    settings = os.environ | {"RETICULATE_PYTHON": sys.executable}
    done = subprocess.run(["Rscript", "page.R"], cwd=tmp_path, env=settings, capture_output=True)
    assert len(code) == 3 and done.returncode == 0, done.stderr.decode()


@cache
def released():
    """The pages of the released manual that have code, by name; none without git's history."""
    command = ["git", "-C", ROOT, "archive", "--format=zip", RELEASE, "README.md", "docs"]
    if not (archive := shutil.which("git") and subprocess.run(command, capture_output=True).stdout):
        return {}
    files = zipfile.ZipFile(io.BytesIO(archive))
    files.filename = "released.zip"
    pages = (zipfile.Path(files, name) for name in files.namelist() if name.endswith(".md"))
    return {page.at: page for page in pages if blocks(page)}


@pytest.mark.parametrize("name", released())
def test_the_released_manual_still_runs(name, request):
    page, today = released()[name], ROOT / name
    if today.exists() and blocks(today) == blocks(page):
        pytest.skip("The page's code has not changed, and has run already.")
    follow(page, request, check_output=False)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings}


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_the_reference_is_up_to_date():
    builder = runpy.run_path(str(ROOT / "docs/build_reference.py"))
    assert builder["page"]() == builder["PAGE"].read_text("utf-8"), "Run `make docs`."


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [x for x in map(named, PAGES) if x != "README.md" and f"]({x}" not in readme] == []


def test_result_types_are_exported():
    for name in ew.__all__:
        if inspect.isfunction(function := getattr(ew, name)):
            types = set(re.findall(r"\b[A-Z]\w+", str(function.__annotations__["return"])))
            assert types - {"Any", "Axes", "Executor", "Iterator", "None"} <= set(ew.__all__), name

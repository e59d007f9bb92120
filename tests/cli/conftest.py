import json
from typing import NamedTuple

import numpy as np
import pytest

import edgewise as ew
from edgewise.cli import main


def _no_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=_no_constant)

    @property
    def rows(self):
        return self.json["results"]

    def refused(self, *words):
        """Exit code 2, no results, and one message that holds these words."""
        assert (self.code, self.out, self.err.count("Error:")) == (2, "", 1), self
        assert all(word in self.err.partition("Error:")[2] for word in words), self.err


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder. The first argument is split at spaces; the rest are not."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        return Outcome(main([*words.split(), *map(str, more)]), *capsys.readouterr())

    return run


@pytest.fixture
def webs(tmp_path):
    """Eight simulated webs, as webs/w0.csv to w7.csv. The last four are denser."""
    (tmp_path / "webs").mkdir()
    nets = {f"w{k}": ew.BEDD(1.5, 1.3, 0.4 + k // 4).sample((8, 11), rng=k) for k in range(8)}
    for name, net in nets.items():
        ew.write(net, tmp_path / "webs" / f"{name}.csv")
    return nets


@pytest.fixture
def cliques(tmp_path):
    """Two cliques of ten nodes, with their names and teams, as cliques.graphml."""
    matrix = np.kron(np.eye(2), 1 - np.eye(10))
    names = ["=1+1", *(f"n{k}" for k in range(1, 20))]
    net = ew.Network(matrix, row_names=names, attributes={"team": np.repeat(["a", "b"], 10)})
    ew.write(net, tmp_path / "cliques.graphml")
    return net

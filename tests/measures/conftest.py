import pandas as pd
import pytest

from edgewise import Network


@pytest.fixture(scope="session")
def web(data):
    """A real web, by name."""
    return lambda name: Network(pd.read_csv(data / f"webs/{name}.csv", index_col=0), "bipartite")


@pytest.fixture(scope="session")
def recorded(data):
    """R bipartite's indices, with a row for each web."""
    return pd.read_csv(data / "reference/bipartite_indices.csv", index_col=0)

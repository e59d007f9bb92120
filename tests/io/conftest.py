import pytest

import edgewise as ew


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name, and give the path."""

    def save(content, name="net.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Read text or bytes as a file of that name."""
    return lambda content, name="net.csv", **options: ew.read(saved(content, name), **options)


@pytest.fixture(scope="session")
def links():
    """A network's weights by the names at both ends."""

    def by_name(net):
        cells = net.to_scipy().tocoo()
        pairs = zip(cells.row, cells.col, cells.data.tolist(), strict=True)
        return {
            (net.row_names[i], net.column_names[j]): weight
            for i, j, weight in pairs
            if net.kind != "undirected" or i <= j
        }

    return by_name

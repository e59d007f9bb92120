import numpy as np
import pytest

from edgewise.io import assembly


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("both_ways", [False, True])
@pytest.mark.parametrize("values", [None, [2], [0, 1, -1, 3], [0.5, 0.25]])
@pytest.mark.parametrize(("n", "count"), [(1, 3), (8, 200), (300, 2000), (1025, 2000)])
def test_sums_follow_the_definition(monkeypatch, compiled, both_ways, values, n, count):
    monkeypatch.setattr(assembly, "COMPILED_RECORDS", 0 if compiled else 10**9)
    monkeypatch.setattr(assembly, "_BAND_RECORDS", 64)
    rng = np.random.default_rng(n)
    i, j = rng.integers(0, n, (2, count))
    i[: count // 20] = 0
    weights = values and rng.choice(values, count)
    expected = np.zeros((n, n))
    np.add.at(expected, (i, j), 1 if weights is None else weights)
    if both_ways:
        twice = (expected != 0) & (expected.T != 0)
        once = twice if (expected == expected.T)[twice].all() else np.eye(n, dtype=bool)
        expected = np.where(once, expected, expected + expected.T)
    parts = assembly.summed(i, j, weights, (n, n), both_ways=both_ways)
    assert np.array_equal(parts.matrix.toarray(), expected)
    assert parts.matrix.has_canonical_format
    assert parts.matrix.data.all()
    repeats = count - len(set(zip(i, j, strict=True)))
    assert (f"Summed {repeats:,} repeated" in " ".join(parts.notes)) == bool(repeats)

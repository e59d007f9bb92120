"""The compiled scanner must agree with the row-by-row reader that short files use."""

import numpy as np
import pytest

from edgewise import InputError
from edgewise.io import scan
from edgewise.io.formats import delimited

COUNT = 6000
RNG = np.random.default_rng(0)
NAMES = {
    "ids": RNG.integers(0, 900, (COUNT, 2)),
    "scattered ids": RNG.choice(RNG.integers(0, 10**17, 500), (COUNT, 2)),
    "padded ids": RNG.choice(["7", "007", '"7"', "0", "00", "-1", "9" * 30], (COUNT, 2)),
    "words": np.char.add("é", RNG.integers(0, 20_000, (COUNT, 2)).astype(str)),
    "quoted": RNG.choice(['"a, b"', '"say ""x"""', '" a"', "a", "NA"], (COUNT, 2)),
}


@pytest.fixture
def both(read, monkeypatch):
    """Read row by row, then with the scanner alone."""

    def read_twice(text, **options):
        slow = read(text, **options)
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
        monkeypatch.setattr(scan, "_CHUNK_BYTES", 10_000)
        monkeypatch.setattr(delimited._LongText, "table", None)
        return slow, read(text, **options)

    return read_twice


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("separator", [",", "  ", " \t"])
def test_names(both, links, names, separator):
    lines = [separator.join(map(str, pair)) for pair in NAMES[names]]
    lines[4000:4000] = ["", "# a remark"]
    slow, fast = both("\n".join([f"from{separator}to", *lines]), kind="undirected")
    assert (fast.row_names, links(fast), fast.notes) == (slow.row_names, links(slow), slow.notes)


@pytest.mark.parametrize("style", ["%r", "%.18e", "%.3f", "%.25f", "%G"])
def test_every_weight_is_the_nearest_float(both, style):
    values = RNG.normal(size=COUNT) * 10.0 ** RNG.integers(-12, 18, COUNT)
    cells = [style % value for value in values.tolist()]
    _, fast = both("".join(f"0,{k + 1},{x}\n" for k, x in enumerate(cells)), weight=3)
    assert fast.to_numpy()[0].tolist() == [float(cell) for cell in cells]


def test_decimal_commas_and_missing_weights(both, links):
    text = "a;b;n\n" + "x;y;0,5\nx;z;2\n" * 2000 + "x;w;NA\n"
    slow, fast = both(text, missing="zero")
    assert links(fast) == links(slow) == {("x", "y"): 1000, ("x", "z"): 4000}
    assert fast.notes == slow.notes


@pytest.mark.parametrize("bad", ["1,2,NA", "1,2,1.2.3", "1,,2", "1,2", "1,2,3,4", "1,2,1e"])
def test_a_late_fault_is_named_without_reading_every_row(read, monkeypatch, bad):
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    monkeypatch.setattr(delimited._LongText, "table", None)
    with pytest.raises(InputError, match=r"ine 3002"):
        read("user,item,rating\n" + "1,2,3\n" * 3000 + bad + "\n1,2,3\n")


def test_a_harmless_irregular_line_is_read_after_all(read, monkeypatch):
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    body = "plant,bee\n" + "a,x\n" * 3000
    assert read(body + body + "\nSource: a notebook\n").total_weight == 6000
    assert read(body + body).total_weight == 6000

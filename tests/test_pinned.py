"""The numbers of version 0.2.0 on real networks. A change to one belongs in the changelog."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgewise as ew

PINNED = pd.read_csv(Path(__file__).with_name("pinned.csv"))
NUMBERS = ["estimate", "std_error", "conf_low", "conf_high", "p_value"]
RECORDS = {"rows": "plant", "columns": "insect", "weight": "visits", "survey": "date"}
HEADLINE = ["nodf", "h2", "modularity"]


@cache
def sites(data):
    path = data / "surveys/pollination_records.csv.gz"
    return list(ew.read_many(path, "study+site", **RECORDS).values())


def network(data, name):
    if name.startswith("site "):
        return sites(data)[int(name.split()[1])]
    return ew.read(data / name, **({"kind": "directed"} if name.endswith(".txt") else {}))


def halves(nets):
    return list("ab" * (len(nets) // 2))


ANALYSES = {
    "summary": ew.summary,
    "asymptotic": lambda net: ew.summary(net, method="asymptotic"),
    "motifs": ew.motifs,
    "indices": ew.indices,
    "indices over nodes": lambda net: ew.indices(net, "nodes"),
    "completeness": lambda net: ew.completeness(ew.Network(net, counts="independent")),
    "rarefy": lambda net: ew.rarefy(net, "nodf", [3]),
    "degrees null": lambda net: ew.null_test(net, "modularity", "degrees", n=49),
    "totals null": lambda net: ew.null_test(net, HEADLINE[:2], "totals", n=49),
    "connectance null": lambda net: ew.null_test(net, HEADLINE[:2], "connectance", n=49),
    "mixing": lambda net: ew.mixing(net, np.arange(len(net.node_names)) % 2),
    "blocks": lambda net: ew.fit_blocks(net, 2),
    "tail": ew.fit_tail,
    "compare": lambda a, b: ew.compare(a, b, [*HEADLINE, "closure"]),
    "compare as observed": lambda a, b: ew.compare(a, b, effort="observed"),
    "turnover": ew.turnover,
    "two groups": lambda *nets: ew.compare_groups(nets, halves(nets), HEADLINE, effort="observed"),
    "pairs": lambda *nets: ew.compare_groups(
        nets, halves(nets), HEADLINE, pairs=np.arange(len(nets)) // 2, effort="observed"
    ),
    "three groups": lambda *nets: ew.compare_groups(nets, list("abc" * 4), "h2", effort="observed"),
}


def computed(data, names, analysis):
    return ANALYSES[analysis](*(network(data, name) for name in names.split("+"))).to_frame()


def held(names, analysis):
    """The columns that are as they were. The changelog says why the others moved."""
    shared = analysis == "compare as observed" and names.startswith(
        "site"
    )  # species, left out together
    if shared or analysis in ("blocks", "mixing"):  # those take the interval of a density
        return ["estimate"]
    if analysis in ("compare", "rarefy"):  # means over more subsamples
        return []
    by_calls = analysis in ("indices", "indices over nodes", "completeness", "turnover")
    if by_calls and not names.startswith("site"):
        return ["estimate"]
    return NUMBERS[:4] if analysis == "turnover" else NUMBERS


@pytest.mark.parametrize(("names", "analysis"), PINNED.groupby(["networks", "analysis"]).groups)
def test_the_numbers_hold(data, names, analysis):
    pinned = PINNED[(PINNED["networks"] == names) & (PINNED["analysis"] == analysis)]
    found = computed(data, names, analysis)
    found = found[found["term"].isin(pinned["term"])]
    assert found["term"].tolist() == pinned["term"].tolist()
    same = held(names, analysis)
    np.testing.assert_allclose(found[same], pinned[same], rtol=1e-5, atol=1e-12)
    if same != NUMBERS:
        errors = pinned["std_error"].to_numpy()
        assert np.nanmedian(found["std_error"] / errors) == pytest.approx(1, abs=0.2)
        assert not (abs(found["estimate"] - pinned["estimate"].to_numpy()) > errors / 2).any()

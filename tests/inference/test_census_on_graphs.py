"""Counts on public graphs, against those recorded from ORCA and igraph."""

import pytest

import edgewise as ew

# Edge, path3, triangle, path4, star4, cycle4, paw, diamond, clique4, from ORCA's orbit counts.
GRAPHLETS = {
    "CollegeMsg.txt.gz": "13838 712925 14319 24090729 24986679 546810 2825668 166087 5389",
    "cora.npz": "5278 47411 1630 195625 1042314 1536 53570 2468 220",
    "dolphins.gml": "159 638 95 2099 709 59 768 138 27",
    "email-Eu-core.txt": "16064 866833 105461 31882487 25470341 906403 14997942 2470220 423750",
    "football.gml": "613 3537 810 21644 4221 564 8054 1155 732",
    "karate.gml": "78 393 45 681 1098 36 452 85 11",
    "netscience.gml": "2742 4992 3764 9782 14198 8 12487 1302 7159",
    "polblogs.gml": "16715 1038396 101043 31413775 39781210 1128796 15779299 2775480 422327",
    "power.gml": "6594 16980 651 37682 19826 324 5094 385 90",
    "wiki-Vote.txt": (
        "100762 12720413 608389 1048807458 1127174796 23343657 283932309 28077125 2077903"
    ),
}
# From igraph's triad census: 021D, 021U, 021C, 111D, 111U, 030T, 030C, 201, 120D, 120U, 120C,
# 210 and 300.
TRIADS = {
    "CollegeMsg.txt.gz": (
        "155907 30872 50289 104821 212972 1962 66 158064 2419 1497 1205 4679 2491"
    ),
    "cora.npz": "36831 3676 5681 238 968 1342 3 17 117 141 15 12 0",
    "email-Eu-core.txt": (
        "81896 38347 58745 145903 262008 5639 419 279934 6984 11123 7455 39656 34185"
    ),
    "polblogs.gml": (
        "166717 481437 136792 121954 94779 49068 481 36717 17228 16266 4200 10784 3016"
    ),
    "wiki-Vote.txt": (
        "5796637 3232664 2746838 357461 558525 462715 6795 28288 45559 58259 17667 15275 2119"
    ),
}


def counts(net):
    return " ".join(str(row["count"]) for row in ew.motifs(net, order=None).rows())


@pytest.mark.parametrize("name", GRAPHLETS)
def test_graphlets_equal_orca_s(data, name):
    links = ew.read(data / "graphs" / name, "directed" if name in TRIADS else None).to_scipy() != 0
    assert counts(ew.Network(links + links.T, kind="undirected")) == GRAPHLETS[name]


@pytest.mark.parametrize("name", TRIADS)
def test_triads_equal_igraph_s(data, name):
    assert counts(ew.read(data / "graphs" / name, "directed")) == TRIADS[name]

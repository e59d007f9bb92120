"""Indices, modules and vaznull against R bipartite (if Rscript has it), bctpy and igraph."""

import shutil
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

import edgewise as ew
from edgewise.measures.catalogue import INDICES
from edgewise.models.nulls.connectance import fixed_connectance

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SIX = {
    "connectance": "connectance",
    "nodf": "NODF",
    "weighted_nodf": "weighted NODF",
    "h2": "H2",
    "interaction_evenness": "interaction evenness",
    "generality": "generality",
}
MORE = '"Shannon diversity", "linkage density", "niche overlap", "robustness"'
R_LOOP = """suppressMessages(library(bipartite)); input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  eval(parse(text = line)); cat("done\\n"); flush(stdout())
}"""


def _values(net, *names):
    """On a new network, so that no shared work is left from an earlier call."""
    fresh = ew.Network.from_parts(net.parts())
    return [INDICES[net.kind][name].function(fresh) for name in names]


def _table(net):
    return ew.indices(ew.Network.from_parts(net.parts()))


def _webs():
    if not shutil.which("Rscript") or not DATA.is_dir():
        return
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with suppress(BrokenPipeError), subprocess.Popen(["Rscript", "-e", R_LOOP], **pipes) as r:

        def run(code):
            """One R process serves all calls, so that its start is not timed."""
            print(code, file=r.stdin, flush=True)
            if "done\n" not in r.stdout:
                raise BrokenPipeError("R stopped.")

        six = ", ".join(map(repr, SIX.values()))
        for name in ("Safariland", "memmott1999", "inouye1988", "kato1990"):
            path = DATA / "webs" / f"{name}.csv"
            net = ew.read(path)
            run(f"web <- empty(as.matrix(read.csv({path.as_posix()!r}, row.names = 1)))")
            theirs = partial(run, f"networklevel(web, index = c({six}))")
            yield f"six indices, {name}", partial(_values, net, *SIX), "R networklevel", theirs
            if name != "kato1990":
                code = f"networklevel(web, index = c({six}, {MORE})); computeModules(web)"
                ours, theirs = partial(_table, net), partial(run, code)
                yield f"all indices with intervals, {name}", ours, "R, values alone", theirs
                ours, theirs = partial(_values, net, "modularity"), "computeModules(web)"
                yield f"modularity, {name}", ours, "R computeModules", partial(run, theirs)
                ours = partial(fixed_connectance(net), np.random.default_rng(1))
                yield (
                    f"connectance null, {name}",
                    ours,
                    "R vaznull",
                    partial(run, "vaznull(1, web)"),
                )


def _connectomes():
    import bct

    if not DATA.is_dir():
        return
    upper = np.load(DATA / "connectomes/mice.npz")["streamlines"][0].astype(float)
    dense = (upper + upper.T) / upper.max()
    cut = dense * (dense >= np.quantile(dense[np.triu_indices(len(dense), 1)], 0.9))
    for label, weights in (("dense", dense), ("cut to 10%", cut)):
        net, present = ew.Network(weights), np.sign(weights)
        for name, peer, matrix in [
            ("assortativity", bct.assortativity_bin, present),
            ("clustering", bct.clustering_coef_bu, present),
            ("weighted_clustering", bct.clustering_coef_wu, weights),
            ("efficiency", bct.efficiency_bin, present),
            ("path_length", bct.distance_bin, present),
            ("weighted_efficiency", bct.efficiency_wei, weights),
            ("weighted_path_length", bct.distance_wei, bct.invert(weights)),
            ("modularity", bct.community_louvain, weights),
        ]:
            ours, theirs = partial(_values, net, name), partial(peer, matrix)
            yield f"{name}, mouse, {label}", ours, f"bctpy {peer.__name__}", theirs


def _graphs(scale):
    import igraph

    for size in (2000, 200_000):
        n = max(100, int(size * scale))
        chances = np.where(np.eye(20, dtype=bool), min(140 / n, 1), 3 / n)
        net = ew.CompositeSBM(chances).sample(n, rng=1)
        graph = igraph.Graph(n, np.column_stack(sparse.triu(net.to_scipy()).nonzero()))
        leiden = partial(graph.community_leiden, "modularity")
        peers = [("modularity", "Leiden", leiden)]
        if size == 2000:
            peers.append(("path_length", "average_path_length", graph.average_path_length))
        for name, peer, theirs in peers:
            yield f"{name}, {n:,} nodes", partial(_values, net, name), f"igraph {peer}", theirs


def cases(scale: float = 1.0):
    yield from _webs()
    yield from _connectomes()
    yield from _graphs(scale)

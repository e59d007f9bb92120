"""The time of every analysis on a usual web, and at 10 and 100 times its size.

Run: python benchmarks/scaling.py [ANALYSIS ...] [--commands] [--limit SECONDS]

The webs are simulated. The usual one has 15 x 30 nodes, 300 visits and 8 surveys. More nodes bring
as many more visits. More visits come as a table of counts, with no surveys. Each call is timed
once, and one that is forecast to pass the limit is "refused".
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import edgewise as ew
from edgewise.budget import TooCostly, budget

USUAL = {"nodes": 1, "visits": 1, "surveys": 1}
SIZES = {"Usual": USUAL} | {f"{k} x {x}": USUAL | {k: x} for k in USUAL for x in (10, 100)}
GROUPS = list("aaaabbbb")
ANALYSES = {
    "summary": (lambda x: ew.summary(x[0]), "summary 0.csv"),
    "indices": (lambda x: ew.indices(x[0]), "indices 0.csv"),
    "motifs": (lambda x: ew.motifs(x[0]), "motifs 0.csv"),
    "completeness": (lambda x: ew.completeness(x[0]), "completeness 0.csv"),
    "rarefy": (lambda x: ew.rarefy(x[0]), "rarefy 0.csv"),
    "null_test": (lambda x: ew.null_test(x[0], "h2"), "indices 0.csv --statistic h2 --null auto"),
    "modules": (lambda x: ew.modules(x[0]).p_value, "modules 0.csv"),
    "nodes": (lambda x: ew.nodes(x[0]), "nodes 0.csv"),
    "compare": (lambda x: ew.compare(*x[:2], "h2"), "compare 0.csv 1.csv --statistic h2"),
    "turnover": (lambda x: ew.turnover(*x[:2]), "turnover 0.csv 1.csv"),
    "compare_groups": (
        lambda x: ew.compare_groups(x, GROUPS, "h2", effort="common"),
        "compare ?.csv --metadata about.txt --groups care --statistic h2 --effort common",
    ),
    "fit_blocks": (lambda x: ew.fit_blocks(x[0]), "blocks 0.csv"),
}


def web(nodes, visits, surveys, seed):
    rng, total = np.random.default_rng(seed), int(300 * nodes * visits * surveys * (1 + seed / 50))
    shares = (rng.lognormal(0, 1, n * nodes) for n in (15, 30))
    rows, columns = (rng.choice(len(x), total, p=x / x.sum()) for x in shares)
    days = None if visits > 1 else rng.integers(8 * surveys + seed % 2, size=total)
    return ew.Network.from_edges(rows, columns, kind="bipartite", survey=days)


def in_python(name, nets, limit):
    try:
        with budget(limit):
            ANALYSES[name][0](nets)
    except TooCostly:
        return False
    return True


def as_command(name, folder, limit):
    line = [sys.executable, "-m", "edgewise", *ANALYSES[name][1].split()]
    try:
        return not subprocess.run(line, cwd=folder, capture_output=True, timeout=limit).returncode
    except subprocess.TimeoutExpired:
        return False


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("analyses", nargs="*", default=list(ANALYSES))
    parser.add_argument("--commands", action="store_true")
    parser.add_argument("--limit", type=float, default=60)
    options = parser.parse_args()
    inputs = [[web(**size, seed=k) for k in range(len(GROUPS))] for size in SIZES.values()]
    for at, nets in enumerate(inputs if options.commands else ()):
        (own := folder / str(at)).mkdir()
        (own / "about.txt").write_text(
            "name,care\n" + "".join(f"{k},{x}\n" for k, x in enumerate(GROUPS))
        )
        for k, net in enumerate(nets):
            ew.write(net, own / f"{k}.csv")
        inputs[at] = own
    run = as_command if options.commands else in_python
    print(f"| Seconds | {' | '.join(SIZES)} |\n|---|{'--:|' * len(SIZES)}")
    for name in options.analyses:
        run(name, inputs[0], options.limit)  # compiles
        cells = []
        for each in inputs:
            start, done = time.perf_counter(), run(name, each, options.limit)
            cells.append(f"{time.perf_counter() - start:.2g}" if done else "refused")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

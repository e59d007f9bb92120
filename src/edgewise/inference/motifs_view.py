"""The command, plots and section of `motifs` and `positions`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import edgewise as ew
from edgewise.budget import TooCostly
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_study
from edgewise.cli.options import PlottedOutput, Reading, given, refuse
from edgewise.cli.printing import node_columns
from edgewise.cli.running import analysed, present_each
from edgewise.cli.values import order_of
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.report.page.content import Listing, Report, Section
from edgewise.report.page.terms import sided


def motifs(
    files: shared.Files,
    /,
    *,
    max_nodes: shared.MaxNodes = None,
    positions: bool = False,
    normalise: str | None = None,
    level: shared.Level = 0.95,
    method: shared.Method = None,
    order: shared.IntervalOrder = None,
    max_seconds: shared.MaxSeconds = None,
    rng: shared.Rng = 0,
    scheduler: shared.Scheduler = None,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Every motif's exact count, and its frequency with an interval.

    Parameters
    ----------
    positions
        Count instead how often each node holds each position in the motifs.
    normalise
        What a count is divided by: nodesets (default), sum, sizeclass or levelsize.
    """
    settings = given(max_nodes=max_nodes, max_seconds=max_seconds)
    if positions:
        refuse("does not apply to --positions", normalise=normalise, method=method, order=order)
        analyse: Callable[..., Any] = partial(ew.positions, **settings)
    else:
        settings |= given(normalise=normalise, level=level, method=method, order=order_of(order))
        analyse = partial(ew.motifs, rng=rng, **settings)
    inputs = read_study(files, reading, by, one_plot=output if positions else None)
    result = analysed(inputs, analyse, scheduler)
    rows = _position_rows(result, inputs.several) if positions else None
    return present_each(inputs, result, output, rows=rows)


def _position_rows(found: Any, several: bool) -> list[dict[str, Any]]:
    return [
        ({"network": name} if several else {}) | node | counts
        for name, result in (found if several else {"": found}).items()
        for node, counts in zip(node_columns(result.network), result.rows(), strict=True)
    ]


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import matrices
    from edgewise.report.plots.motifs import profile

    return {
        ew.MotifProfile: Plots({"profile": profile}),
        ew.Positions: Plots({"matrix": matrices.positions}),
    }


def _of_network(section: Section, net: Any, report: Report) -> None:
    census = partial(report.run, ew.motifs, net, level=report.level)
    try:
        found = census(size := 3 if net.kind == "directed" else 4)
    except TooCostly:
        found = census(size := 3)
        report.leave_out("Motifs of four nodes", "They need too much time or memory.", "motifs")
    caption = "How often a set of nodes forms exactly each pattern, on a log scale."
    if any(x.conf_low == 0 for x in found):
        caption += " An arrowhead means that the interval reaches 0; with no point, none was seen."
    two_mode = net.kind == "bipartite"
    caption += sided(" Circles are rows and squares are columns.", report.sides) * two_mode
    section.show(found, caption, f"--max-nodes {size}")
    section.tables.append(Listing(found.rows(), "Exact counts, and shares of all sets of nodes."))
    section.add(found)


DECLARATION = Declaration({90: motifs}, _plots, [Chapter("Motifs", "motifs", _of_network, 70)])

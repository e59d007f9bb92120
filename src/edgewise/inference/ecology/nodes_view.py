"""The command, plot and sections of `nodes`."""

from collections.abc import Sequence
from typing import Any

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.options import PlottedOutput, Reading, given, names_in
from edgewise.cli.running import run_on_each
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.report.page.content import Listing, Report, Section, Study
from edgewise.report.page.tables import node_rows
from edgewise.report.plots.lettering import side_nouns
from edgewise.text import counted, joined

_BEST = 3


def nodes(
    files: shared.Files,
    /,
    *,
    statistic: list[str] | None = None,
    centralities: bool = False,
    rank: str | None = None,
    abundance: str | None = None,
    level: shared.Level = 0.95,
    max_seconds: shared.MaxSeconds = None,
    rng: shared.Rng = 0,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """A row for each node: its degree, strength, specialisation or centrality, and module.

    Parameters
    ----------
    statistic
        A column to give, in place of the usual ones. Repeat it, or use commas, for several.
    centralities
        Add betweenness and harmonic closeness.
    rank
        The column that ranks the nodes; by default the sum of their weights.
    abundance
        A node attribute to stand in d' for the partners' totals.
    """
    options: dict[str, Any] = {"centralities": centralities, "abundance": abundance, "level": level}
    options |= given(statistic=names_in(statistic), rank=rank, max_seconds=max_seconds)
    return run_on_each(ew.nodes, files, by, reading, output, plots_one=True, rng=rng, **options)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import ecology

    return {ew.Nodes: Plots({"roles": ecology.roles})}


def _of_network(section: Section, net: Any, report: Report) -> None:
    """The table of nodes, which is never left out."""
    columns = None
    try:
        found = report.run(ew.nodes, net, level=report.level)
    except InputError as error:
        report.leave_out("Each node's other indices, and its module", str(error), "nodes")
    else:
        columns = dict(found.columns)
        section.add(found)
        if "role" in found:
            caption = (
                "The role of each node among the modules. Hubs lie above one dashed line, and "
                "connectors to the right of the other."
            )
            section.show(found, caption, wide=True, italic=report.appearance.get("italic", False))
    rows = node_rows(net, columns)
    sides = [rows[: net.shape[0]], rows[net.shape[0] :]]
    nouns = side_nouns(net) if net.kind == "bipartite" else [("node", "nodes")]
    for own, (_, several) in zip(sides, nouns, strict=False):
        section.findings += _best_linked(own, several)
        section.tables.append(Listing(own, f"All the {several}, the best-linked first."))


def _of_study(section: Section, study: Study, report: Report) -> None:
    nets = {name: net for name, net in study.nets.items() if net.n_links}
    rows = ({"network": name} | x for name, net in nets.items() for x in node_rows(net))
    section.tables.append(Listing(study.labelled(rows), "Each network's nodes, best-linked first."))


def _best_linked(rows: Sequence[dict[str, Any]], several: str) -> list[str]:
    """The first of these nodes by name, and how many more tie with the last of them."""
    if not (best := [x for x in rows[:_BEST] if x.get("degree")]):
        return []
    names = joined([f"“{x['node']}” ({counted(x['degree'], 'link')})" for x in best])
    ties = sum(x["degree"] == best[-1]["degree"] for x in rows[_BEST:])
    return [f"The best-linked {several}: {names}{f', tied with {ties:,} more' * bool(ties)}."]


DECLARATION = Declaration(
    {70: nodes},
    _plots,
    [
        Chapter("Nodes", "nodes", _of_network, 30),
        Chapter("Nodes", "nodes", _of_study, 90, study=True),
    ],
    {"roles": lambda net, rng: ew.nodes(net, rng=rng)},
)

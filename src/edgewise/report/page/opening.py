"""The section that opens every report: what was read."""

from __future__ import annotations

from shlex import quote
from typing import Any

import numpy as np

from edgewise.analysis import made_from
from edgewise.network import Network
from edgewise.notes import option
from edgewise.report.page import sentences
from edgewise.report.page.content import Heading, Listing, Picture, Report, Section, Study
from edgewise.report.page.terms import sided
from edgewise.report.plots.lettering import number, side_nouns, so_many
from edgewise.report.plots.matrices import degrees_of
from edgewise.report.plots.webs import MOST_NODES
from edgewise.results import Row
from edgewise.text import counted, joined

_MOST_MATRICES = 4
_SECONDS_A_LINK = 3e-7


def of_network(section: Section, net: Network, report: Report) -> None:
    """Its size, its notes, and its pictures."""
    m, n = net.shape
    two_mode = net.kind == "bipartite"
    size = ", ".join(map(so_many, net.shape, side_nouns(net))) if two_mode else counted(m, "node")
    weight = "" if net.is_binary else f", of total weight {number(net.total_weight)}"
    line = f"This {net.kind} network has {size} and {counted(net.n_links, 'link')}{weight}."
    if alone := _unlinked(net):
        line += f" That includes {counted(alone, 'node')} with no link, kept in the analyses."
    section.steps += made_from(net)
    report.subtitle = " ".join([line, *map(str, section.steps)])
    section.tables.append(Listing([_facts(net, report)], "The network as it was analysed."))
    section.notes += net.notes
    report.cover = _covers(net, report)
    if net.n_links:
        caption = "The matrix, with the best-linked nodes first. White means no link."
        section.pictures.append(report.plot(net, caption, "matrix", wide=True))
        report.spent += _SECONDS_A_LINK * net.n_links
    if not _is_web(net):
        return
    if max(m, n) > 3 * MOST_NODES:
        why = "It has too many nodes for a bar each."
        report.leave_out("The drawing of the web", why, "plot --style web -o figure.svg")
        return
    caption = sided("The web: columns above, rows below. Widths follow the weights.", report.sides)
    caption += " The weakest nodes share a grey bar." * (max(m, n) >= MOST_NODES)
    section.pictures.append(report.plot(net, caption, "web", wide=True, style="web"))


def _is_web(net: Network) -> bool:
    return net.kind == "bipartite" and net.n_links > 0 and net.weight_range[0] >= 0


def _covers(net: Network, report: Report, name: str = "") -> list[Picture]:
    """The network in small, without its names."""
    style = "web" if _is_web(net) and max(net.shape) <= 3 * MOST_NODES else "matrix"
    caption = f"The {style}{f' of “{name}”' * bool(name)}."
    report.spent += _SECONDS_A_LINK * net.n_links
    return [Picture(net, {"style": style, "names": False}, caption, "")] * bool(net.n_links)


def of_study(section: Section, study: Study, report: Report) -> None:
    """The networks' sizes, their design, and their notes."""
    nets = study.nets
    kinds = joined(sorted({net.kind for net in nets.values()}))
    line = f"The study has {counted(len(nets), f'{kinds} network')}"
    line += f", with {sentences.range_of([net.n_links for net in nets.values()])} links each"
    if study.clusters:
        line += f", in {counted(len(set(study.clusters.values())), 'cluster')}"
        line += f" by {study.cluster_noun}" * (study.cluster_noun != "cluster")
    report.subtitle = line + "."
    report.cover = [Picture(nets, {}, "The size of each network.", "")]
    if study.is_pair():
        report.cover = [x for name, net in nets.items() for x in _covers(net, report, name)]
    if study.groups:
        section.findings.append(_of_design(study, study.groups))
    if padded := sum(_unlinked(net) > 0 for net in nets.values()):
        section.findings.append(
            f"Nodes with no link are counted in {counted(padded, 'network')}, which lowers the "
            "density and raises the heterogeneity. If those nodes were not really there, read the "
            f"data again with {option('drop_empty', True)}."
        )
    if len(nets) > _MOST_MATRICES:
        section.pictures.append(report.plot(nets, "The size of each network.", "sizes"))
    for name, net in nets.items() if len(nets) <= _MOST_MATRICES else ():
        caption, style = (
            f"The matrix of “{name}”, best-linked nodes first.",
            f"matrix --network {quote(name)}",
        )
        picture = report.plot(net, caption, style, wide=True)
        section.pictures += [picture] if net.n_links else []
    rows = study.labelled({"network": name, **_facts(net, report)} for name, net in nets.items())
    section.tables.append(Listing(rows, "The networks as they were analysed."))
    study.list_notes(section, {name: net.notes for name, net in nets.items()})


def _of_design(study: Study, groups: dict[str, str]) -> str:
    each = []
    for group in sorted(set(groups.values())):
        members = [name for name, own in groups.items() if own == group]
        size = counted(len(members), "network")
        if study.clusters:
            size += f" in {counted(len({study.clusters[x] for x in members}), 'cluster')}"
        each.append(f"“{group}” ({size})")
    by = f" by {study.group_noun}" * (study.group_noun != "group")
    return f"The groups{by} are {joined(each)}."


def _facts(net: Network, report: Report) -> Row:
    """A network's line in the table of what was read."""
    (m, n), (rows, columns) = net.shape, (several for _, several in report.sides)
    columns += " (columns)" * (rows == columns)
    size: dict[Any, int] = (
        {Heading(rows): m, Heading(columns): n} if net.kind == "bipartite" else {"nodes": m}
    )
    weight = {"total weight": net.total_weight, "surveys": net.n_surveys or None}
    return {"kind": net.kind, **size, "links": net.n_links, **weight}


def _unlinked(net: Network) -> int:
    """How many nodes have no link to another."""
    rows, columns = degrees_of(net.adjacency())
    degrees = np.append(rows, columns) if net.kind == "bipartite" else rows + columns
    return int(np.count_nonzero(degrees == 0))

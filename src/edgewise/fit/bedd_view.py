"""The plot and section of `fit_bedd`."""

from typing import Any

import edgewise as ew
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.report.page.content import Listing, Report, Section


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import curves

    return {ew.BEDDFit: Plots({"functions": curves.bedd})}


def _of_network(section: Section, net: Any, report: Report) -> None:
    found = report.run(ew.fit_bedd, net, level=report.level)
    caption = (
        "Each node's total, in rising order, and the functions f and g that remain once sampling "
        "noise is taken out. If all nodes were alike, f and g would follow the dashed line. "
        "They leave out a node's weight on any one partner, which its total includes."
    )
    section.pictures.append(report.plot(found, caption, "bedd"))
    section.tables.append(Listing(found.rows(), "The intensity, and the moments of f and g."))
    section.add(found)


_CHAPTER = Chapter("Expected degrees", "plot --style bedd -o figure.svg", _of_network, 100)
DECLARATION = Declaration(
    plots=_plots,
    chapters=[_CHAPTER._replace(applies=lambda net: net.kind == "bipartite")],
    pictures={"bedd": lambda net, rng: ew.fit_bedd(net)},
)

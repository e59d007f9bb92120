"""The command, plot and section of `turnover`."""

import math
from functools import partial
from typing import Any

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.options import PlottedOutput, Reading
from edgewise.cli.printing import present
from edgewise.cli.running import read_two_or_more
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.report.page.content import Listing, Report, Section, Study
from edgewise.report.page.sentences import (
    interval,
    needs_dates,
    range_of,
)
from edgewise.report.plots.lettering import number, p_text


def turnover(
    files: shared.Files,
    /,
    *,
    weighted: bool = False,
    distance: str = "sorensen",
    by_side: bool = False,
    level: shared.Level = 0.95,
    rng: shared.Rng = 0,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """How far do two webs, or each pair of several, differ in species and links?

    Parameters
    ----------
    weighted
        Compare each link's share of its web's total, in place of presence.
    distance
        sorensen or jaccard.
    by_side
        Split the turnover that is due to species between rows and columns.
    """
    inputs = read_two_or_more(files, reading, by)
    options = {"weighted": weighted, "distance": distance, "by_side": by_side}
    nets, analyse = inputs.networks, partial(ew.turnover, **options, level=level, rng=rng)
    if len(nets) < 2:
        raise InputError("Turnover needs two networks or more.")
    found = analyse(*nets.values()) if len(nets) == 2 else analyse(nets)
    inputs.failures |= getattr(found, "failures", {})
    return present(inputs, found, output, notes=found.notes)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import ecology

    return {
        ew.Turnover: Plots({"shares": ecology.turnover}, by_network=ecology.turnover_by_pair),
        ew.Turnovers: Plots(
            {"matrix": ecology.turnover_matrix, "forest": ecology.turnover_by_pair}
        ),
    }


def _named(study: Study) -> dict[str, Any]:
    if not all(net.has_names for net in study.nets.values()):
        raise InputError("Nodes are matched by name, and these have none.")
    return study.nets


def _of_many(section: Section, study: Study, report: Report) -> None:
    found = report.run(ew.turnover, _named(study), level=report.level, rng=report.rng)
    values = [x["whole"].estimate for x in found.values()]
    section.findings.append(
        f"The dissimilarity of two networks' links is {range_of(values)}, where 0 is none and 1 "
        "is complete."
    )
    caption = "The dissimilarity of the links of each two networks. Alike ones stand together."
    section.show(found, caption, wide=True)
    section.tables.append(Listing(found.rows(), "The turnover of each pair; p is not adjusted."))
    section.add(found)


def _of_two(section: Section, study: Study, report: Report) -> None:
    a, b = _named(study).values()
    found = report.run(ew.turnover, a, b, level=report.level, rng=report.rng)
    section.lead(_finding(found))
    section.findings += _on_parts(found)
    section.show(found, "How far the two differ in their nodes and links.")
    section.tables.append(Listing(found.rows(), "The turnover, and its parts."))
    section.add(found)


def _finding(found: "ew.Turnover") -> str:
    """How far two webs' links differ."""
    whole, expected = found["whole"], found.expected[found.terms.index("whole")]
    figures = f"{number(whole.estimate)} on a scale from 0 to 1 ({interval(whole, whole.level)})"
    if math.isnan(found.p_value):
        return f"The turnover of links between the two is {figures}."
    chance = f"two samples of one community would give about {number(expected)}"
    alpha, p = 1 - whole.level + 1e-12, p_text(found.p_value)
    if found.p_independent is not None and found.p_independent <= alpha < found.p_value:
        return (
            f"The turnover of links is {figures}. Whether that is more than sampling gives "
            f"{needs_dates(found.p_independent)}."
        )
    verdict = (
        "differ in their links by more"
        if found.p_value <= alpha
        else "do not differ clearly in their links by more"
    )
    return f"The two {verdict} than sampling gives ({p}). The turnover is {figures}; {chance}."


def _on_parts(found: "ew.Turnover") -> list[str]:
    nodes, shared, own = (found[x].estimate for x in ("species", "shared", "by_species"))
    return [
        f"Of that turnover, {number(shared)} is among nodes that both have, and {number(own)} "
        f"comes from nodes that only one has. The turnover of the nodes is {number(nodes)}."
    ]


DECLARATION = Declaration(
    {80: turnover},
    _plots,
    [
        Chapter("Turnover", "turnover", _of_two, 5, True, Study.is_pair),
        Chapter("Turnover", "turnover", _of_many, 60, True, lambda x: not x.is_pair()),
    ],
)

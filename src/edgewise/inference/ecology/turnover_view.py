"""The command, plot and section of `turnover`."""

import math
from functools import partial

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

    return {ew.Turnover: Plots({"shares": ecology.turnover}, by_network=ecology.turnover_by_pair)}


def _of_two(section: Section, study: Study, report: Report) -> None:
    a, b = study.nets.values()
    if not (a.has_names and b.has_names):
        raise InputError("Nodes are matched by name, and these have none.")
    found = report.run(ew.turnover, a, b, level=report.level, rng=report.rng)
    section.findings.append(_finding(found))
    section.show(found, "How far the two differ in their nodes and links.")
    section.tables.append(Listing(found.rows(), "The turnover, and its parts."))
    section.add_notes(found)


def _finding(found: "ew.Turnover") -> str:
    """How far two webs' links differ."""
    whole, expected = found["whole"], found.expected[found.terms.index("whole")]
    line = (
        f"The dissimilarity of their links is {number(whole.estimate)}, where 0 is none and 1 is "
        f"complete ({interval(whole, whole.level)})"
    )
    chance = f"; two samples of one community would give about {number(expected)}"
    chance += f" ({p_text(found.p_value)})."
    return line + ("." if math.isnan(expected) else chance)


DECLARATION = Declaration(
    {80: turnover}, _plots, [Chapter("Turnover", "turnover", _of_two, 60, True, Study.is_pair)]
)

"""The command, plot and sections of `completeness`."""

import math
from typing import Any

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.options import PlottedOutput, Reading
from edgewise.cli.running import run_on_each
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.notes import option
from edgewise.report.page import sources
from edgewise.report.page.content import Listing, Report, Section, Study
from edgewise.report.page.sentences import (
    joined,
    range_of,
    share,
    shares,
)
from edgewise.report.page.terms import Sides, sided
from edgewise.report.plots.lettering import number
from edgewise.text import counted

_METHOD = (
    "Coverage follows Chao and Jost (2012); the numbers that complete sampling would show are "
    "Chao's lower bounds, from what was seen once and twice."
)
_CAPTION = "The share that was seen, of all that complete sampling would show."


def completeness(
    files: shared.Files,
    /,
    *,
    level: shared.Level = 0.95,
    rng: shared.Rng = 0,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """How many of the species and links has the sampling seen?"""
    return run_on_each(ew.completeness, files, by, reading, output, level=level, rng=rng)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import ecology

    return {
        ew.Completeness: Plots({"shares": ecology.completeness}, by_network=ecology.seen_by_network)
    }


def _check_effort(*nets: Any) -> None:
    from edgewise.resampling.units import has_effort

    if not any(map(has_effort, nets)):
        raise InputError(
            "It needs surveys, or a bipartite table of counts. If the file has dated records, name "
            f"their column with {option('survey')}."
        )


def _of_network(section: Section, net: Any, report: Report) -> None:
    _check_effort(net)
    found = report.run(ew.completeness, net, level=report.level)
    section.findings += _findings(found, report.sides)
    names = {term: sided(term, report.sides) for term in found.terms}
    section.show(found, _CAPTION, names=names)
    caption = "What complete sampling would show, beside the count that was seen."
    section.tables.append(Listing([x | {"term": names[x["term"]]} for x in found.rows()], caption))
    section.add_notes(found)
    section.method, section.sources = _METHOD, (sources.CHAO,)


def _of_study(section: Section, study: Study, report: Report) -> None:
    from statistics import median

    _check_effort(*study.nets.values())
    found = report.run(ew.completeness, study.nets, level=report.level, executor=report.executor)
    if seen := [100 * x[0].estimate for x in found.values() if math.isfinite(x[0].estimate)]:
        section.findings.append(
            f"Sampling is {range_of(seen)}% complete by coverage (median {number(median(seen))}%): "
            "that share of a network's interactions belongs to links that were seen."
        )
    terms = [x for x in ("coverage", "links") if x in next(iter(found.values()))]
    section.show(found, _CAPTION, wide=True, terms=terms, groups=study.groups)
    efforts = {name: {f"{x.effort_unit}s": x.effort} for name, x in found.items()}
    rows = [x | efforts[x["network"]] for x in found.rows()]
    caption = "What complete sampling would show at least, and the count seen."
    study.list_each(section, report, found, Listing(rows, caption), "effort")
    section.method, section.sources = _METHOD, (sources.CHAO,)


def _findings(found: "ew.Completeness", sides: Sides) -> list[str]:
    """How much the sampling has seen."""
    coverage, *counts = found
    seen = joined([f"{x.count:,} {sided(x.term, sides)}" for x in counts])
    line = (
        f"The {counted(found.effort, found.effort_unit)} showed {seen}; complete sampling is "
        f"estimated to show at least {joined([f'{x.estimate:,.0f}' for x in counts])}."
    )
    if math.isnan(coverage.estimate):
        return [line]
    return [
        f"Sampling is {share(coverage.estimate)} complete by coverage ({shares(coverage)}): that "
        f"share of all interactions belongs to links already seen. {line}"
    ]


_TITLE = "Completeness of the sampling"
DECLARATION = Declaration(
    {40: completeness},
    _plots,
    [
        Chapter(_TITLE, "completeness", _of_network, 10),
        Chapter(_TITLE, "completeness", _of_study, 10, study=True),
    ],
)

"""The command, plot and sections of `completeness`."""

import math
from contextlib import suppress
from typing import Any

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.options import PlottedOutput, Reading
from edgewise.cli.running import run_on_each
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.notes import option
from edgewise.report.page.content import Listing, Picture, Report, Section, Study
from edgewise.report.page.sentences import (
    quoted,
    range_of,
    share,
    shares,
)
from edgewise.report.page.terms import sided
from edgewise.report.plots.lettering import number
from edgewise.text import counted, joined

_ENOUGH = 0.9
_RULE = (
    "By this page's rule of thumb, sampling is enough where both the coverage and the share of "
    f"links seen are clearly above {_ENOUGH:.0%}, and not enough where the coverage is clearly "
    "below."
)
_VERDICTS = (
    "was enough",
    "was enough for the common links, though perhaps not for the rare",
    "may not have been enough",
    "was not enough",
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
    section.lead(_finding(found))
    seen = joined([f"{x.count:,} {sided(x.term, report.sides)}" for x in found[1:]])
    least = joined([f"{x.estimate:,.0f}" for x in found[1:]])
    section.findings += [f"It showed {seen}; complete sampling would show at least {least}.", _RULE]
    _curve(section, report, net)
    names = {term: sided(term, report.sides) for term in found.terms}
    section.show(found, _CAPTION, names=names)
    caption = "What complete sampling would show, beside the count that was seen."
    rows = [x | {"term": names[x["term"]]} for x in found.rows()]
    section.tables.append(Listing(rows, caption, _meanings(found.effort_unit)))
    section.add(found)


def _curve(section: Section, report: Report, data: Any, **options: Any) -> None:
    """With its band, if it is of one network and there is time."""
    from edgewise.inference.ecology.rarefaction import link_curve

    found = None
    if isinstance(data, ew.Network):
        with suppress(InputError):
            found = report.run(ew.rarefy, data, level=report.level, rng=report.rng, part=0.15)
    try:
        found = report.run(link_curve, data, part=0.3) if found is None else found
    except InputError as error:
        report.leave_out("The curve of effort", str(error), "rarefy")
        return
    caption = "Links against effort. A curve that still rises at its end has more links to find."
    command = report.command("rarefy --plot figure.svg")
    section.pictures.append(Picture(found, options, caption, command))
    section.steps += found.steps()


def _of_study(section: Section, study: Study, report: Report) -> None:
    from statistics import median

    _check_effort(*study.nets.values())
    found = report.run(ew.completeness, study.nets, level=report.level, executor=report.executor)
    units = sorted({x.effort_unit for x in found.values()})
    for unit in units:
        own = {k: x for k, x in found.items() if x.effort_unit == unit}
        if seen := [100 * x[0].estimate for x in own.values() if math.isfinite(x[0].estimate)]:
            whose = {x: [k for k in own if _verdict(own[k]) == x] for x in _VERDICTS}
            told = [
                f"{x} in {counted(len(names), 'network') if names[2:] else quoted(names)}"
                for x, names in whose.items()
                if names
            ]
            section.lead(
                f"The sampling {'; it '.join(told)}. Coverage over {unit}s is {range_of(seen)}% "
                f"(median {number(median(seen))}%)."
            )
            section.findings.append(f"Coverage over {unit}s is {_meanings(unit)['coverage']}.")
    section.findings.append(_RULE)
    terms = [x for x in ("coverage", "links") if x in next(iter(found.values()))]
    efforts = {name: {f"{x.effort_unit}s": x.effort} for name, x in found.items()}
    rows = [x | efforts[x["network"]] for x in found.rows()]
    caption = "What complete sampling would show at least, and the count seen."
    meanings = _meanings(units[0]) | {"coverage": ""}
    study.list_each(section, report, found, Listing(rows, caption, meanings), "effort")
    if not units[1:]:
        _curve(section, report, {x: study.nets[x] for x in found}, groups=study.groups)
    section.show(found, _CAPTION, wide=True, terms=terms, groups=study.groups)


def _meanings(unit: str) -> dict[str, str]:
    coverage = f"the share of the links of one more {unit} that would have been seen before"
    if unit == "visit":
        coverage = "the share of all visits that go to a link already seen"
    bound = "the {} that complete sampling would show; a lower bound"
    return {"coverage": coverage} | {
        x: bound.format(x) for x in ("rows", "columns", "nodes", "links")
    }


def _verdict(found: "ew.Completeness") -> str:
    coverage, links = found["coverage"], found["links"]
    if coverage.conf_low > _ENOUGH or coverage.estimate == 1:  # nothing rare, so no interval
        return _VERDICTS[(links.count or 0) / links.conf_high <= _ENOUGH]
    return _VERDICTS[2 + (coverage.conf_high < _ENOUGH)]


def _finding(found: "ew.Completeness") -> str:
    """Whether the sampling was enough, and how much it has seen."""
    coverage, links, unit = found["coverage"], found["links"], found.effort_unit
    line = (
        f"The sampling {_verdict(found)}: {counted(found.effort, unit)} showed {links.count:,} of "
        f"at least {links.estimate:,.0f} links."
    )
    if math.isnan(coverage.estimate):
        return line
    covered = f"of the links in one more {unit} would have been seen before"
    if unit == "visit":
        covered = "of all visits go to links already seen"
    return f"{line} {share(coverage.estimate)} {covered} (coverage; {shares(coverage)})."


_TITLE = "Completeness of the sampling"
DECLARATION = Declaration(
    {40: completeness},
    _plots,
    [
        Chapter(_TITLE, "completeness", _of_network, 10),
        Chapter(_TITLE, "completeness", _of_study, 10, study=True),
    ],
)

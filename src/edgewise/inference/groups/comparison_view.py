"""The plots and section of `compare_groups` and `compare_links`. Their command is ``compare``."""

import math
from functools import partial
from itertools import combinations
from typing import Any

import edgewise as ew
from edgewise.cli.options import given
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.notes import coded, option, without
from edgewise.report.page.content import (
    Heading,
    Listing,
    Picture,
    Report,
    Row,
    Section,
    Study,
    choosing,
)
from edgewise.report.page.sentences import (
    ONE_AT_A_TIME,
    differences,
    gap,
    is_clear,
)
from edgewise.report.page.terms import spoken
from edgewise.report.plots.lettering import p_text


def _plots() -> dict[type, Plots]:
    from edgewise.inference.groups.results import Contrast
    from edgewise.report.plots import differences, distributions, estimates

    styles = {"groups": distributions.comparison, "areas": distributions.groups}
    return {
        ew.GroupComparison: Plots({**styles, "forest": estimates.contrasts}, True),
        Contrast: Plots({"forest": estimates.contrasts}, True),
        ew.LinkComparison: Plots({"links": differences.links}),
    }


def _of_study(section: Section, study: Study, report: Report) -> None:
    command = f"compare {report.design}" + f" --effort {report.effort}" * bool(report.effort)
    section.command = report.command(command)
    if study.groups is None:
        raise InputError("No groups were given.")
    groups, clusters = study.groups, study.clusters
    options = given(effort=report.effort, level=report.level, rng=report.rng)
    options |= {"clusters": clusters, "slope": False, "executor": report.executor}
    analyse = partial(ew.compare_groups, study.nets, groups, **options)
    try:
        found = report.with_most_of(analyse, study.terms(report), "The comparison of", command)
    except InputError as error:  # it is what the reader came for, and may be a question to them
        report.sections[0].lead(f"The groups were not compared. {error}")
        raise
    section.command += f" {choosing(found.terms)}"
    section.command += " --no-slope" * all(x[-1:].isdigit() for x in groups.values())
    section.lead(*without(found.preface, "as_observed"))
    differences(section, list(found), "groups", report, partial(_told, report=report))
    section.findings += coded(found.notes, "group_effort")
    if clusters is None:
        section.lead(
            "The comparison takes the networks as independent. If several come from one site or "
            f"subject, its p-values can be far too small: name those with {option('clusters')}."
        )
    points = "Small points are networks, and large ones the means of their clusters."
    caption = f"{points if clusters else 'Each point is a network.'} A line marks a group's mean."
    section.show(found, caption, wide=True)
    clearest = min(found, key=lambda x: (math.isnan(x.p_value), x.p_value))
    caption = f"The statistic with the smallest p-value. {caption}"
    report.cover = [Picture(clearest, {}, caption, "")]
    if len(found[0].levels) == 2:
        caption = f"Differences between the groups. {ONE_AT_A_TIME}"
        section.show(found, caption, "--style forest", style="forest")
    means = [
        {"term": x.term}
        | {
            Heading(f"mean of {k}"): mean
            for k, mean in zip(x.levels, x.means.tolist(), strict=True)
        }
        for x in found
    ]
    section.tables.append(Listing(means, "The groups' means."))
    units = f"the mean of each {study.cluster_noun}" if clusters else "each network's own"
    caption = f"The values that were compared: {units}."
    section.tables.append(Listing(_sites(found, study), caption))
    section.tables.append(Listing(found.rows(), "Differences between the groups' means."))
    section.add(found, *(x.code for x in found.preface))


def _sites(found: Any, study: Study) -> list[Row]:
    """Each cluster's mean within each group, at the effort of the comparison."""
    from statistics import fmean

    first, members = found[0], dict[tuple[str, str], list[int]]()
    for at, key in enumerate(zip(first.groups, first.clusters or first.names, strict=True)):
        members.setdefault(key, []).append(at)
    rows = []
    for (group, site), places in sorted(members.items()):
        row: Row = {Heading(study.cluster_noun if first.clusters else "network"): site}
        row |= {Heading(study.group_noun): group, "networks": first.clusters and len(places)}
        for one in found:
            known = list(filter(math.isfinite, one.values[places].tolist()))
            row[Heading(one.term)] = fmean(known) if known else None
        rows.append(row)
    return rows


def _told(found: "ew.GroupComparison", report: Report) -> str:
    """A difference with its interval; among more than two groups, the clearest."""
    if not found.pairwise:
        return (
            f"On average, the {gap(found.term, found, found.levels, found.means.tolist(), report)}"
        )
    pairs = combinations(zip(found.levels, found.means.tolist(), strict=True), 2)
    each = zip(found.pairwise, pairs, strict=True)
    best, ((a, x), (b, y)) = min(each, key=lambda x: (math.isnan(x[0].p_value), x[0].p_value))
    line = f"In the clearest pair of groups, the {gap(found.term, best, (a, b), (x, y), report)}"
    if not is_clear(found, report.level):
        return line
    p = p_text(found.p_value, found.p_adjusted)
    return f"The groups differ in {spoken(found.term, report.sides)} ({p}). {line}"


_CHAPTER = Chapter("Comparison of the groups", "compare", _of_study, 5, study=True)
DECLARATION = Declaration(
    plots=_plots, chapters=[_CHAPTER._replace(applies=lambda study: not study.is_pair())]
)

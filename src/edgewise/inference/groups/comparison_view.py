"""The plots and section of `compare_groups` and `compare_links`. Their command is ``compare``."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import edgewise as ew
from edgewise.cli.options import given
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.notes import coded, option, without
from edgewise.report.page import sources
from edgewise.report.page.content import Listing, Report, Section, Study, choosing
from edgewise.report.page.sentences import (
    ONE_AT_A_TIME,
    gap,
    is_clear,
    joined,
    quoted,
    unclear_differences,
)
from edgewise.report.page.terms import Sides, spoken
from edgewise.report.plots.lettering import number, p_text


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
    found = report.with_most_of(analyse, study.terms(report), "The comparison of", command)
    section.command += f" {choosing(found.terms)}"
    section.command += " --no-slope" * all(x[-1:].isdigit() for x in groups.values())
    # The page opens with these. The findings below give the means, in the page's own words.
    report.sections[0].findings[:0] = without(found.preface, "as_observed")
    section.findings += _findings(list(found), report.level, report.sides)
    section.findings += coded(found.notes, "group_effort")
    if clusters is None:
        section.findings.append(
            "The comparison takes the networks as independent. If several come from one site or "
            f"subject, its p-values can be far too small: name those with {option('clusters')}."
        )
    points = "Small points are networks, and large ones the means of their clusters."
    caption = f"{points if clusters else 'Each point is a network.'} A line marks a group's mean."
    section.show(found, caption, wide=True)
    if len(found[0].levels) == 2:
        caption = f"Differences between the groups. {ONE_AT_A_TIME}"
        section.show(found, caption, "--style forest", style="forest")
    means = [
        {"term": x.term}
        | {f"mean of {k}": mean for k, mean in zip(x.levels, x.means.tolist(), strict=True)}
        for x in found
    ]
    section.tables.append(Listing(means, "The groups' means."))
    section.tables.append(Listing(found.rows(), "Differences between the groups' means."))
    section.add_notes(found, *(x.code for x in found.preface))
    section.method = (
        f"Groups were compared with the {'cluster' if clusters else 'network'} as the unit. Each "
        "p-value is the larger of a studentised permutation test's and a classical one's (Welch's, "
        "if the groups are independent), adjusted over the statistics as in Holm (1979)."
    )
    section.sources = (sources.HOLM,)


def _findings(found: Sequence[Any], level: float, sides: Sides) -> list[str]:
    """A sentence for each clear difference between groups; then the rest, with their means."""
    lines = [_of_difference(one, level, sides) for one in found if is_clear(one, level)]
    lines += unclear_differences(found, "groups", level, sides)
    if rest := [one for one in found if not is_clear(one, level)]:
        lines += [
            f"As observed, the {gap(x, x.levels, x.means.tolist(), level, sides)}"
            for x in rest
            if x.p_value <= 1 - level and not x.pairwise
        ]
        each = (f"{spoken(x.term, sides)} {joined(list(map(number, x.means)))}" for x in rest)
        lines.append(f"The means of {quoted(found[0].levels)}, in turn: {'; '.join(each)}.")
    return lines


def _of_difference(found: "ew.GroupComparison", level: float, sides: Sides) -> str:
    if not found.pairwise:
        return f"On average, the {gap(found, found.levels, found.means.tolist(), level, sides)}"
    pairs = [x.contrast for x in found.pairwise if is_clear(x, level)]
    which = f"The clear contrasts: {'; '.join(pairs)}." if pairs else "No one pair stands out."
    means = joined(
        [f"{number(x)} in “{k}”" for k, x in zip(found.levels, found.means, strict=True)]
    )
    p = p_text(found.p_value, found.p_adjusted)
    return f"The groups differ in {spoken(found.term, sides)}, with means of {means} ({p}). {which}"


_CHAPTER = Chapter("Comparison of the groups", "compare", _of_study, 30, study=True)
DECLARATION = Declaration(
    plots=_plots, chapters=[_CHAPTER._replace(applies=lambda study: not study.is_pair())]
)

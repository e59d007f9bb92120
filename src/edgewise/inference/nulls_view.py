"""The plot and section of `null_test`. Its command is ``--null``, of `summary` and `indices`."""

import math
from typing import Any

import edgewise as ew
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.report.page.content import Listing, Report, Section, choosing
from edgewise.report.page.sentences import (
    is_clear,
)
from edgewise.report.page.terms import Sides, spoken
from edgewise.report.plots.lettering import number, p_text

_BEYOND_DEGREES = {
    "bipartite": ["closure"],
    "undirected": ["transitivity"],
    "directed": ["reciprocity", "transitivity"],
}


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import distributions

    return {ew.NullTest: Plots({"null": distributions.nulls}, True, distributions.effect_sizes)}


def _of_network(section: Section, net: Any, report: Report) -> None:
    terms = _BEYOND_DEGREES[net.kind]
    section.command += f" {choosing(terms)}"
    found = report.with_draws(ew.null_test, net, terms if terms[1:] else terms[0], binary=True)
    tests = list(found) if terms[1:] else [found]
    if all(math.isnan(test.estimate) for test in tests):
        raise InputError(" ".join(found.remarks()))
    n = len(tests[0].draws)
    section.lead(*filter(None, (_finding(x, report.level, report.sides) for x in tests)))
    caption = f"The observed value beside {n} {tests[0].against}."
    section.show(found, caption, f"--n {n}")
    section.tables.append(Listing(found.rows(), "Two-sided tests on the presence of links."))
    section.add(found)


def _finding(test: "ew.NullTest", level: float, sides: Sides) -> str | None:
    """The sentence for a test against random networks."""
    if math.isnan(test.p_value) or math.isnan(test.null_mean):
        return None
    name, others = spoken(test.term, sides), test.against
    if test.null_sd == 0 and not is_clear(test, level):
        return f"The {name} was the same in all the {others}, so that test can show nothing."
    figures = (
        f"{number(test.estimate)} against a mean of {number(test.null_mean)}; "
        f"{p_text(test.p_value, test.p_adjusted)}"
    )
    if is_clear(test, level):
        way = "higher" if test.estimate > test.null_mean else "lower"
        return f"The {name} is {way} than in {others} ({figures})."
    return f"The {name} does not differ clearly from that of {others} ({figures})."


_TITLE, _COMMAND = "Test against random networks", "summary --binary --null auto"
DECLARATION = Declaration(plots=_plots, chapters=[Chapter(_TITLE, _COMMAND, _of_network, 60)])

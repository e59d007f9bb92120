"""The commands, plots and sections of `summary`, `indices` and `estimate`."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_study
from edgewise.cli.options import PlottedOutput, Reading, given, names_in, refuse
from edgewise.cli.running import analysed, present_each
from edgewise.cli.values import order_of
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.notes import coded
from edgewise.report.page.content import Listing, Report, Section, Study, choosing
from edgewise.report.page.sentences import (
    interval,
    range_of,
    share,
    shares,
)
from edgewise.report.page.terms import (
    HEADLINES,
    Sides,
    meaning_of,
    sided,
    spoken,
    usual_terms,
)
from edgewise.report.plots.lettering import number, percent
from edgewise.text import joined

_SHARES = {
    "density": "possible links are present",
    "closure": "three-link paths are closed by a fourth link",
    "transitivity": "two-link paths are closed by a third link",
    "reciprocity": "links are returned",
}
_UNEQUAL = {
    "row_heterogeneity": ("row", "spread over different columns"),
    "column_heterogeneity": ("column", "spread over different rows"),
    "heterogeneity": ("node", "spread over different partners"),
    "out_heterogeneity": ("node", "send to different partners"),
    "in_heterogeneity": ("node", "receive from different partners"),
}
_MOST_FORESTS, _MOST_STRIPS = 3, 14
"""In one figure."""
_BEFORE_THE_TEST = 4
"""After so many findings, the first screen keeps its room for the test against a null."""
_TOLD = ("nodf", "h2", "modularity", "density", "closure", "transitivity", "reciprocity")


def summary(
    files: shared.Files,
    /,
    *,
    statistic: shared.Statistics = None,
    level: shared.Level = 0.95,
    method: shared.Method = None,
    order: shared.IntervalOrder = None,
    max_seconds: shared.MaxSeconds = None,
    over: shared.Over = None,
    null: shared.Null = None,
    n: shared.Draws = None,
    alternative: shared.Alternative = None,
    adjust: shared.Adjust = None,
    rng: shared.Rng = 0,
    scheduler: shared.Scheduler = None,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Density, unevenness, clustering and more, each with its interval."""
    names = names_in(statistic)
    if null is None:
        refuse("applies only with --null", n=n, alternative=alternative, adjust=adjust)
        settings = given(level=level, method=method, order=order_of(order), max_seconds=max_seconds)
        analyse = partial(_of_statistics, ew.estimate, names, over=over, **settings)
    else:
        refuse("does not apply with --null", method=method, order=order, over=over)
        settings = given(null=null, n=n, alternative=alternative, adjust=adjust)
        settings |= given(max_seconds=max_seconds)
        analyse = partial(_of_statistics, ew.null_test, names, **settings)
    inputs = read_study(files, reading, by)
    result = analysed(inputs, partial(analyse, rng=rng), scheduler, resamples=null is not None)
    return present_each(inputs, result, output)


def indices(
    files: shared.Files,
    /,
    *,
    statistic: shared.Statistics = None,
    over: shared.Over = None,
    null: shared.Null = None,
    n: shared.Draws = None,
    alternative: shared.Alternative = None,
    adjust: shared.Adjust = None,
    level: shared.Level = 0.95,
    max_seconds: shared.MaxSeconds = None,
    rng: shared.Rng = 0,
    scheduler: shared.Scheduler = None,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Nestedness, specialisation, modularity and more, each with its interval."""
    names, settings = names_in(statistic), given(max_seconds=max_seconds)
    if null is None:
        refuse("applies only with --null", n=n, alternative=alternative, adjust=adjust)
        analyse = partial(ew.estimate, statistic=names) if names else partial(ew.indices)
        settings |= given(over=over, level=level)
    else:
        refuse("does not apply with --null", over=over)
        analyse = partial(_null_test, names)
        settings |= given(null=null, n=n, alternative=alternative, adjust=adjust)
    inputs = read_study(files, reading, by)
    found = analysed(inputs, partial(analyse, rng=rng, **settings), scheduler, resamples=bool(null))
    return present_each(inputs, found, output)


def _of_statistics(
    function: Callable[..., Any], names: list[str] | None, net: Any, **settings: Any
) -> Any:
    from edgewise.ustats.named import named_statistics

    names, notes = (names, []) if names else usual_terms(named_statistics(net.kind), net)
    return function(net, names, **settings).with_notes(notes)


def _null_test(names: list[str] | None, net: Any, **settings: Any) -> Any:
    from edgewise.measures.catalogue import INDICES

    names, notes = (names, []) if names else usual_terms(INDICES[net.kind], net)
    return ew.null_test(net, names, **settings).with_notes(notes)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import estimates

    return {
        ew.Estimate: Plots({"forest": estimates.estimates}, True, estimates.by_network),
        ew.Test: Plots({"forest": estimates.tests}, True),
    }


def _estimated(net: Any, terms: list[str], report: Report) -> Any:
    """As `indices` does, it gives the slowest their values alone where time is short."""
    from edgewise.inference.estimates import estimated
    from edgewise.resampling.statistics import Statistics

    statistics = Statistics.of(terms, net.kind)
    return estimated(net, statistics, None, report.level, rng=report.rng, lenient=True)


def _indices(section: Section, net: Any, report: Report) -> None:
    from edgewise.measures.catalogue import INDICES

    every, notes = usual_terms(INDICES[net.kind], net)
    asked = [x for x in report.statistics or every if x in INDICES[net.kind]]
    # A web is judged by its indices. In a graph, they leave more time for what follows.
    time = 1 if net.kind == "bipartite" else 0.4
    analyse = partial(_estimated, net, report=report)
    found = report.with_most_of(analyse, asked, "The indices", "indices", time)
    bare = [term for note in coded(found.notes, "no_time") for term in note.fields["bare"]]
    if bare:
        why = report.too_long()
        report.leave_out(f"The intervals of {joined(bare)}", why, f"indices {choosing(bare)}")
    for part in _in_figures([term for term in found.terms if term not in bare], _MOST_STRIPS):
        caption = f"Each index with its {percent(report.level)} interval, on a scale of its own."
        section.show(found, caption, choosing(part) * (part != list(every)), terms=part)
    section.add(found.with_notes([] if report.statistics else notes), "no_time")
    told = [x for x in report.statistics or HEADLINES[net.kind][:2] if x in found]
    section.lead(*filter(None, (_of_index(found[x], report.sides) for x in told)))
    section.tables.append(Listing(found.rows(), "The indices."))


def _statistics(section: Section, net: Any, report: Report) -> None:
    from edgewise.measures.catalogue import INDICES
    from edgewise.ustats.named import named_statistics

    every, notes = usual_terms(named_statistics(net.kind), net)
    asked = [x for x in report.statistics or every if x not in INDICES[net.kind]]
    analyse = partial(ew.estimate, net, level=report.level, rng=report.rng)
    found = report.with_most_of(analyse, asked, "The statistics", "summary")
    lines = [_of_estimate(one, report.sides) for one in found]
    if report.statistics or not any(lines):
        lines = [x or _of_index(one, report.sides) for x, one in zip(lines, found, strict=True)]
    told = list(filter(None, lines))
    leading = len(told) if report.statistics else int(len(report.leading) < _BEFORE_THE_TEST)
    section.lead(*told[:leading])
    section.findings += told[leading:]
    caption = f"Each statistic with its {percent(report.level)} interval, on a scale of its own."
    section.show(found, caption, choosing(found.terms) * (found.terms != every))
    section.tables.append(Listing(found.rows(), "Estimates and intervals."))
    section.add(found.with_notes([] if report.statistics else notes))


def _of_study(section: Section, study: Study, report: Report) -> None:
    from statistics import median

    options: dict[str, Any] = {
        "level": report.level,
        "rng": report.rng,
        "executor": report.executor,
    }
    if len({net.kind for net in study.nets.values()}) > 1:
        found = report.run(ew.summary, study.nets, **options)
    else:
        analyse = partial(ew.estimate, study.nets, **options)
        found = report.with_most_of(analyse, study.terms(report), "Each network's", "summary")
    terms = list(dict.fromkeys(term for own in found.values() for term in own.terms))
    for term in (x for x in terms if x in (report.statistics or _TOLD) and study.groups is None):
        own = {k: x[term] for k, x in found.items() if term in x}
        own = {k: x for k, x in own.items() if math.isfinite(x.estimate)}
        if values := [x.estimate for x in own.values()]:
            name = spoken(term, report.sides)
            told = (
                f"{number(x.estimate)} in “{k}” ({interval(x, x.level)})" for k, x in own.items()
            )
            section.lead(
                f"The {name} is {joined(list(told))}."
                if len(values) <= 2
                else f"The {name} has a median of {number(median(values))} over {len(values):,} "
                f"networks (range {range_of(values)})."
            )
    _draw_study(section, study, report, found, terms)
    study.list_each(section, report, found, Listing(found.rows(), "Estimates and intervals."))


def _draw_study(section: Section, study: Study, report: Report, found: Any, terms: Any) -> None:
    from edgewise.report.plots.forests import MOST_NAMED

    caption = f"Each network's estimate and {percent(report.level)} interval. "
    caption += "The networks are ranked anew in each panel. " * (len(found.results) > MOST_NAMED)
    caption += "An open arrowhead marks an interval that runs off the scale."
    for part in _in_figures(terms, _MOST_FORESTS):
        section.show(found, caption, choosing(part), wide=True, terms=part, groups=study.groups)


def _in_figures(terms: list[str], most: int) -> list[list[str]]:
    """As few even runs as hold them all."""
    count = -(-len(terms) // most)
    ends = [-(-k * len(terms) // count) for k in range(1, count + 1)]
    return [terms[a:b] for a, b in pairwise([0, *ends])]


def _of_index(found: "ew.Estimate", sides: Sides) -> str | None:
    """The sentence for any statistic that has a value."""
    if math.isnan(found.estimate):
        return None
    meaning = sided(meaning_of(found.term, short=True), sides)
    figures = f"{number(found.estimate)} ({interval(found, found.level)})"
    return f"The {spoken(found.term, sides)} is {figures}{f': {meaning}' * bool(meaning)}."


def _of_estimate(found: "ew.Estimate", sides: Sides) -> str | None:
    """The sentence for a named statistic, if it is one to open a report with."""
    if math.isnan(found.estimate):
        return None
    if found.term in _SHARES:
        name = spoken(found.term, sides)
        return f"{share(found.estimate)} of {_SHARES[found.term]} ({name}; {shares(found)})."
    if found.term not in _UNEQUAL or math.isnan(found.conf_low):
        return None
    figures = (
        f"{spoken(found.term, sides)} is {number(found.estimate)} ({interval(found, found.level)})"
    )
    one, what = _UNEQUAL[found.term]
    node, nodes, what = (sided(x, sides) for x in (one, one + "s", what))
    if found.conf_low > 1:
        return (
            f"The {nodes} differ by more than chance in what they {what}: {figures}, where 1 is "
            "even."
        )
    return (
        f"The {figures}. The interval reaches 1, so there is no clear sign that the {nodes} differ "
        f"in what they {what}. Their totals may still differ widely, since it leaves out each "
        f"{node}'s weight on any one partner"
        + ("; weight that lies on single links brings it below 1." if found.estimate < 1 else ".")
    )


DECLARATION = Declaration(
    {10: summary, 30: indices},
    _plots,
    [
        Chapter("Indices", "indices", _indices, 20),
        Chapter("Statistics", "summary", _statistics, 50),
        Chapter("Statistics of each network", "summary", _of_study, 40, study=True),
    ],
)

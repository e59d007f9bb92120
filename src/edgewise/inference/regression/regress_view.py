"""The command, plots and sections of `regress`."""

from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_study
from edgewise.cli.options import PlottedOutput, Reading, given, refuse
from edgewise.cli.printing import present
from edgewise.cli.running import present_each
from edgewise.declaration import Chapter, Declaration, Drawing, Plots
from edgewise.errors import InputError
from edgewise.notes import option
from edgewise.report.page.content import Listing, Report, Section, Study
from edgewise.report.page.sentences import interval, quoted
from edgewise.report.plots.lettering import number, p_text, percent, span
from edgewise.text import joined

_MOST_DRAWN = 24


def regress(
    files: shared.Files,
    /,
    *,
    formula: str,
    pairs: Annotated[list[str] | None, Parameter(consume_multiple=False)] = None,
    family: str | None = None,
    node_effects: str = "shrunk",
    unlisted: str | None = None,
    metadata: shared.Metadata = None,
    clusters: shared.Clusters = None,
    effort: str | None = None,
    n: int = 9999,
    max_seconds: shared.MaxSeconds = None,
    level: shared.Level = 0.95,
    rng: shared.Rng = 0,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """What explains the links, the nodes, or the differences between networks?

    Parameters
    ----------
    formula
        Such as 'link ~ row(size) + same(sex)' for pairs, 'degree ~ sex' for nodes, or
        'h2 ~ poly(elevation, 2)' for networks. It is run as Python, so use only your own.
    pairs
        For links: NAME=FILE, another network of the same nodes, or FILE, a list of pairs with
        further columns; repeat it for several. For networks: the column that pairs them.
    family
        For links: logit, negative_binomial, gaussian or poisson. By default it follows the weights.
    node_effects
        For links: shrunk, fixed or none.
    unlisted
        For links: whether a pair that the file does not list is 'zero' or 'unknown'.
    effort
        For networks: 'common', 'visits' or 'observed'. For nodes: 'observed' ignores sightings.
    n
        For networks: the number of random rearrangements.
    """
    from edgewise.inference.regression.formula import Formula
    from edgewise.inference.regression.regress import rows_of

    rows = rows_of(Formula.of(formula))
    if rows != "networks":
        refuse(f"does not apply to a regression of {rows}", metadata=metadata)
    inputs = read_study(files, reading, by, metadata)
    options = given(family=family, unlisted=unlisted, clusters=clusters, effort=effort)
    options |= given(node_effects=node_effects, n=n, level=level, rng=rng, max_seconds=max_seconds)
    if pairs and rows == "links":
        options["pairs"] = _read_pairs(pairs, inputs.first.kind)
    elif pairs:
        options["pairs"] = "+".join(pairs)
    found: Any = ew.regress(inputs.networks if inputs.several else inputs.first, formula, **options)
    if rows == "networks":
        return present(inputs, found, output)
    inputs.failures |= getattr(found, "failures", {})
    return present_each(inputs, found, output)


def _read_pairs(typed: list[str], kind: str) -> Any:
    from edgewise.io.reading import side_table

    named = [x.partition("=") for x in typed]
    if all(sign for _, sign, _ in named):
        return {name: ew.read(path, kind=kind) for name, _, path in named}
    if typed[1:]:
        raise InputError(
            f"Give {option('pairs')} one list of pairs, or NAME=FILE for each network."
        )
    return side_table(typed[0])


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import effects

    styles: dict[str, Drawing] = {"forest": effects.forest, "curves": effects.curves}
    return {ew.Regression: Plots(styles, by_network=effects.by_network)}


def _of_network(section: Section, net: Any, report: Report) -> None:
    section.command += f" {option('formula', report.formula, command=True)}"
    options = given(effort=report.effort, clusters=report.clusters, level=report.level)
    _describe(section, report.run(ew.regress, net, report.formula, **options), report)


def _of_study(section: Section, study: Study, report: Report) -> None:
    from edgewise.inference.regression.formula import Formula
    from edgewise.inference.regression.regress import rows_of

    section.command += f" {option('formula', report.formula, command=True)}"
    options = given(level=report.level, rng=report.rng, executor=report.executor)
    if rows_of(Formula.of(report.formula)) == "networks":
        design = given(clusters=report.clusters, effort=report.effort)
        typed = given(**design, metadata=report.metadata_file)
        section.command += "".join(
            f" {option(k, x, command=True)}" for k, x in typed.items() if isinstance(x, str)
        )
        options |= design | {"metadata": study.metadata or None}
        _describe(section, report.run(ew.regress, study.nets, report.formula, **options), report)
        return
    if study.groups is None:  # or they would serve the comparison of groups
        options |= given(clusters=report.clusters, effort=report.effort)
    fits = report.run(ew.regress, study.nets, report.formula, **options)
    first = next(iter(fits.values()))
    for term in first.tests.terms:
        clear = sum(term in x and x[term].p_value <= 1 - report.level for x in fits.values())
        section.findings.append(
            f"“{term}” has a clear effect in {clear} of {len(fits)} networks, each tested alone."
        )
    if len(first) <= _MOST_DRAWN:
        section.show(fits, "The coefficients in each network.", wide=True)
    study.list_each(section, report, fits, Listing(fits.rows(), "The coefficients."), "question")


def _describe(section: Section, fit: "ew.Regression", report: Report) -> None:
    outcome, tests = fit.curves.design.formula.response.label, list(fit.tests)
    clear = [x for x in tests if x.p_value <= 1 - report.level]
    section.lead(*(_finding(x, outcome, fit.family, report.level) for x in clear))
    if rest := [x.term for x in tests if x.p_value > 1 - report.level]:
        each = joined([quoted([x]) for x in rest], "or")
        section.lead(
            f"With the other terms held, the data show no clear effect on {outcome} of {each}."
        )
    if len(fit) <= _MOST_DRAWN:
        section.show(fit, "The coefficients. Each has an axis of its own.")
    if fit.curves.variables:
        caption = "The mean prediction along each variable, with its band, over the data."
        section.show(fit, caption, "--style curves", style="curves", wide=True)
    section.tables.append(Listing(fit.rows(), f"The coefficients of {fit.formula}."))
    section.add(fit)


def _finding(found: "ew.Coefficient", outcome: str, family: str, level: float) -> str:
    p = p_text(found.p_value)
    if found.columns > 1:
        return f"“{found.term}” has a clear effect on {outcome} ({p})."
    step = f"With the other terms held, a step of 1 in “{found.term}”"
    if found.ratio is None:
        return (
            f"{step} changes {outcome} by {number(found.estimate)} ({interval(found, level)}; {p})."
        )
    what = "the odds of a link" if family == "logit" else f"the mean {outcome}"
    ratio, low, high = found.ratio
    limits = f"{percent(level)} interval {span(low, high)}"
    return f"{step} multiplies {what} by {number(ratio)} ({limits}; {p})."


DECLARATION = Declaration(
    {95: regress},
    _plots,
    [
        Chapter("Regression", "regress", _of_network, 5, asked_by="formula"),
        Chapter("Regression", "regress", _of_study, 5, study=True, asked_by="formula"),
    ],
)

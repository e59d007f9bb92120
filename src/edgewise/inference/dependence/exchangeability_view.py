"""The command, plots and section of the test of exchangeability and the fits of dependence."""

from typing import Any

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_each
from edgewise.cli.options import PlottedOutput, Reading, cluster_at, given, refuse
from edgewise.cli.printing import present
from edgewise.cli.values import order_of
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError, check_draws
from edgewise.methods import written
from edgewise.report.page.content import Listing, Report, Section
from edgewise.report.page.sentences import interval
from edgewise.report.page.terms import check_links_count
from edgewise.report.plots.lettering import number, p_text

_ORDERS = {
    "exchangeable": "None of the three named orders shows edges that depend on each other",
    "sorted": "The nodes seem to be listed in a sorted order, which is no sign of dependence",
    "unclear": (
        "The order of the nodes matters, for reasons that are unclear; if edges depend on each "
        "other, the intervals may be too narrow"
    ),
    "dependent": (
        "Links come in runs along the {order} order. That may only reflect how the nodes were "
        "numbered, and the other sections do not allow for it"
    ),
}


def dependence(
    file: shared.File,
    /,
    *,
    order: str | None = None,
    k: int | None = None,
    attribute: shared.Blocks = None,
    max_lag: int | None = None,
    transitions: bool = False,
    n: int = 999,
    level: shared.Level = 0.95,
    rng: shared.Rng = 0,
    scheduler: shared.Scheduler = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Do edges depend on each other along an order of the pairs, and how strongly?

    Parameters
    ----------
    order
        row, diagonal or column. By default, the one that shows the most dependence.
    k
        The number of blocks to allow for. By default it is chosen.
    max_lag
        The last lag at which to give the correlation (default 10).
    transitions
        Fit instead the chance of an edge after an edge and after none, by pair of blocks.
    n
        The number of relabellings in the test of exchangeability.
    """
    check_draws(n)
    inputs = read_each([file], reading)
    net, fit = inputs.first, None
    if transitions:
        refuse("does not apply to --transitions", max_lag=max_lag, scheduler=scheduler)
        along = order_of(order or "auto")
        tables = ew.fit_transitions(net, along, k=k, labels=attribute, level=level, rng=rng)
        return present(inputs, tables, output, order=tables.order)
    if net.kind == "bipartite":
        why = "applies only to one-mode networks"
        refuse(why, order=order, k=k, attribute=attribute, max_lag=max_lag)
    with cluster_at(scheduler) as executor:
        if net.kind != "bipartite":
            settings = given(order=order_of(order), k=k, labels=attribute, max_lag=max_lag)
            fit = ew.fit_dependence(net, level=level, rng=rng, **settings)
        test = ew.exchangeability_test(net, n=n, level=level, rng=rng, executor=executor)
    outcome: dict[str, Any] = {
        "conclusion": test.notes[-1],
        "verdict": test.verdict,
        "p_value": test.p_value,
    }
    if fit is None:
        notes = (*test.notes, "A bipartite network gets the test alone, with no persistence.")
        return present(inputs, test, output, notes=notes, **outcome)
    rows, notes = test.rows() + fit.rows(), test.notes + fit.notes
    outcome["methods"] = written((*test.steps(), *fit.steps()))
    return present(inputs, fit, output, rows=rows, notes=notes, order=fit.order, **outcome)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import curves, distributions, matrices

    return {
        ew.DependenceFit: Plots({"lags": curves.correlations}),
        ew.TransitionFit: Plots({"matrix": matrices.transitions}),
        ew.ExchangeabilityTest: Plots({"null": distributions.relabellings}),
    }


def _of_network(section: Section, net: Any, report: Report) -> None:
    check_links_count(net)
    test = report.with_draws(ew.exchangeability_test, net, level=report.level)
    caption = "Whether the order of the nodes matters: as given, beside random orders."
    section.pictures.append(report.plot(test, caption, "relabellings"))
    section.tables.append(Listing(test.rows(), "The test of exchangeability."))
    section.add(test)
    section.findings.append(
        f"{_ORDERS[test.verdict].format(order=test.order)} ({p_text(test.p_value)})."
    )
    if test.verdict == "dependent":
        try:
            fit = report.run(ew.fit_dependence, net, test.order, level=report.level, rng=report.rng)
        except InputError as error:
            report.leave_out("The strength of the dependence", str(error), "dependence")
            return
        limits = interval(fit, report.level)
        section.findings[-1] += f" Their persistence is {number(fit.estimate)} ({limits})."
        section.show(fit, "Correlation between edges, by lag.")
        section.tables.append(Listing(fit.rows(), "The fitted dependence."))
        section.add(fit)


DECLARATION = Declaration(
    {130: dependence},
    _plots,
    [Chapter("Dependence between edges", "dependence", _of_network, 110)],
    {"relabellings": lambda net, rng: ew.exchangeability_test(net, rng=rng)},
)

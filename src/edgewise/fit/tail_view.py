"""The command, plot and section of `fit_tail`."""

from functools import partial
from typing import Any

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_each
from edgewise.cli.options import PlottedOutput, Reading
from edgewise.cli.printing import present
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.notes import coded
from edgewise.report.page.content import Listing, Report, Section
from edgewise.report.page.sentences import interval
from edgewise.report.page.terms import Sides, check_links_count, sided
from edgewise.report.plots.lettering import number

_DEGREES = {"all": "degrees", "in": "in-degrees", "out": "out-degrees"}


def degrees(
    file: shared.File,
    /,
    *,
    side: str | None = None,
    xmin: int | None = None,
    level: shared.Level = 0.95,
    rng: shared.Rng = 0,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Is the tail of the degrees a power law, and with what exponent?

    Parameters
    ----------
    side
        Bipartite: rows (default) or columns. Directed: all (default), in or out.
    xmin
        Where the tail starts. By default, where the fit is closest.
    """
    inputs = read_each([file], reading)
    fit = ew.fit_tail(inputs.first, side=side, xmin=xmin, level=level, rng=rng)
    return present(inputs, fit, output, conclusion=fit.notes[-1], verdict=fit.verdict)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import curves

    return {ew.TailFit: Plots({"degrees": curves.tail})}


def _of_network(section: Section, net: Any, report: Report) -> None:
    from edgewise.report.plots import curves

    check_links_count(net)
    fit = partial(ew.fit_tail, net, level=report.level, rng=report.rng)
    fits = {side: fit(side=side) for side in curves.sides_of(net)}
    caption = (
        "The share of nodes with at least each number of links, on log axes. A fitted line is no "
        "evidence of a power law: the notes give the verdict."
    )
    picture = partial(curves.tails, fits=fits, titles=curves.side_titles(net))
    section.pictures.append(report.plot(picture, caption, "degrees"))
    section.findings += [_finding(x, side, report.sides) for side, x in fits.items()]
    section.notes += [f"{curves.side_titles(net)[k]}. {x.notes[-1]}" for k, x in fits.items()]
    section.steps += (x for own in fits.values() for x in own.steps())
    rows = [
        {"side": sided(k, report.sides), **row}
        for k, x in fits.items()
        if x.n_tail
        for row in x.rows()
    ]
    section.tables += [Listing(rows, "Power laws fitted to the upper tail.")] if rows else []


def _finding(fit: "ew.TailFit", side: str, sides: Sides) -> str:
    """The verdict on a fitted tail."""
    degrees = _DEGREES.get(side, sided(f"degrees of the {side}", sides))
    if fit.verdict == "rejected":
        return f"The upper tail of the {degrees} is not a pure power law: another form fits better."
    if fit.verdict == "plausible":
        return (
            f"A power law is plausible, though not proven, for the {degrees} from {fit.xmin:,} up "
            f"(exponent {number(fit.estimate)}, {interval(fit, fit.level)})."
        )
    why = coded(fit.notes, "verdict")[0].fields["why"]
    return f"There is no verdict on whether the {degrees} follow a power law: {why}."


DECLARATION = Declaration({120: degrees}, _plots, [Chapter("Degrees", "degrees", _of_network, 80)])

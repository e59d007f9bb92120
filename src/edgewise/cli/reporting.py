"""``report`` and ``demo``: a page to share, and a first run that needs no file."""

import shlex
from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import Inputs, read_study, say
from edgewise.cli.options import Output, PlottedOutput, Reading, cluster_at, given, names_in, refuse
from edgewise.cli.printing import draw, print_rows
from edgewise.cli.values import whole_numbers
from edgewise.io.output import HTML, check_suffix, check_target
from edgewise.methods import written
from edgewise.notes import option
from edgewise.text import text_table

Command = Annotated[str, Parameter(parse=False)]
_PAGE = Parameter(name="--output", alias="-o", metavar="FILE", group=shared.OUTPUT)


def report(
    files: shared.Files,
    /,
    *,
    page: Annotated[str, _PAGE],
    title: str | None = None,
    network: str | None = None,
    groups: str | None = None,
    clusters: shared.Clusters = None,
    metadata: shared.Metadata = None,
    statistic: shared.Statistics = None,
    formula: str | None = None,
    k: str | None = None,
    effort: str | None = None,
    italic: shared.Italic = None,
    colour_by: shared.ColourBy = None,
    max_seconds: float | None = None,
    level: shared.Level = 0.95,
    rng: shared.Rng = 0,
    scheduler: shared.Scheduler = None,
    by: shared.By = None,
    reading: Reading | None = None,
    printing: Output | None = None,
    command: Command,
) -> int:
    """One self-contained HTML page on a network or a study.

    Parameters
    ----------
    page
        The HTML file to write.
    title
        The page's heading.
    network
        Which of several networks to report on, by name.
    groups
        The column, of the files or of --metadata, whose groups the page compares.
    formula
        Add a section on this regression, as in `edgewise regress`.
    k
        The number of groups of nodes, or such as 2x3 for rows and columns. By default it is chosen.
    effort
        'common', 'visits' or 'observed', with the defaults of compare.
    max_seconds
        The time for the whole report, by forecasts for one core (default 10).
    """
    from edgewise.report.page.writing import write_report

    printing = printing or Output()
    if groups is None and formula is None:
        refuse("applies only with --groups or --formula", clusters=clusters, metadata=metadata)
    settings = given(statistic=names_in(statistic), k=whole_numbers("k", k), effort=effort)
    settings |= given(
        italic=shared.italic_side(italic), colour_by=colour_by, max_seconds=max_seconds
    )
    settings |= given(formula=formula, metadata_file=metadata)
    read = {x: own for x, own in vars(reading or Reading()).items() if own != getattr(Reading, x)}
    settings["source"] = f"{shlex.join(files)} {_typed(by=by, **read)}".strip()
    if groups is not None:
        settings["design"] = _typed(groups=groups, clusters=clusters, metadata=metadata)
    check_target(page, overwrite=printing.overwrite)
    check_suffix(page, HTML)
    inputs = read_study(files, reading, by, metadata)
    settings |= {"title": title, "network": network, "groups": groups, "clusters": clusters}
    settings |= {"command": command, "overwrite": printing.overwrite, "level": level, "rng": rng}
    with cluster_at(scheduler) as executor:
        write_report(inputs.networks, page, executor=executor, **settings)
    if network is not None:  # the others play no part, even if they were not read
        inputs = Inputs({network: inputs.networks[network]})
    print_rows(inputs, [{"report": page, "networks": len(inputs.networks)}], printing)
    return inputs.exit_code


def _typed(**options: Any) -> str:
    """Options as they would be typed."""
    each = [option(k, x, command=True) for k, x in given(**options).items() if k != "side_names"]
    sides = options.get("side_names")
    return " ".join([*each, shlex.join(["--side-names", *sides])] if sides else each)


def demo_webs() -> dict[str, Any]:
    """Two simulated communities. One has modules, and was watched for twice as many days."""
    import numpy as np

    rng, (m, n) = np.random.default_rng(1), (12, 24)
    names: dict[str, Any] = {
        "row_names": [f"plant {k}" for k in range(1, m + 1)],
        "column_names": [f"pollinator {k}" for k in range(1, n + 1)],
        "side_names": ("plant", "pollinator"),
    }
    abundance = np.outer(rng.lognormal(0, 0.8, m), rng.lognormal(0, 1.0, n))
    preferred = np.equal.outer(np.arange(m) % 3, np.arange(n) % 3)
    webs = {}
    for name, days, preference in (("meadow", 16, 12), ("verge", 8, 1)):
        rates = abundance * np.where(preferred, preference, 1)
        surveys = rng.poisson(40 * rates / rates.sum(), (days, m, n))
        webs[name] = ew.Network(ew.Network.from_surveys(surveys), drop_empty=True, **names)
    return webs


def demo(
    *,
    page: Annotated[str | None, _PAGE] = None,
    printing: PlottedOutput | None = None,
    command: Command,
) -> int:
    """Indices with intervals, and a comparison, on two simulated webs. It needs no file.

    Parameters
    ----------
    page
        Also write the HTML report to this file.
    """
    printing = printing or PlottedOutput()
    if page is not None:
        printing.check_beside_plot(page, HTML)
    inputs = Inputs(demo_webs(), several=True)
    inputs.announce("Simulated")
    (first, a), (second, b) = inputs.networks.items()
    found, asked = ew.indices(a), ["nodf", "h2", "modularity"]
    compared = ew.compare(a, b, asked)
    if printing.csv or printing.json:
        rows = [{"network": first} | x for x in found.rows()]
        rows += [{"network": f"{first} - {second}"} | x for x in compared.rows()]
        notes, methods = (
            (*found.remarks(), *compared.remarks()),
            (*found.steps(), *compared.steps()),
        )
        print_rows(inputs, rows, printing, notes=notes, methods=written(methods))
    else:
        shown = ("term", "first", "second", "estimate", "conf_low", "conf_high", "p_adjusted")
        print(
            f"\nIndices of the simulated {first}, with 95% intervals:",
            text_table(found.rows()),
            sep="\n",
        )
        print(f"\nThe {first} (first) less the {second} (second), at equal effort:")
        print(
            text_table([{key: x[key] for key in shown} for x in compared.rows()]),
            "",
            sep="\n",
            flush=True,
        )
        say(*dict.fromkeys((*found.remarks(), *compared.notes)))
    say("For your own data, run: edgewise indices FILE, or edgewise compare FILE FILE")
    draw(found, printing)
    if page is not None:
        from edgewise.report.page.writing import write_report

        title = "Two simulated pollination webs"
        write_report(
            inputs.networks,
            page,
            command=command,
            title=title,
            statistic=["connectance", *asked],
            overwrite=printing.overwrite,
        )
        say(f"Wrote {page}.")
    return 0

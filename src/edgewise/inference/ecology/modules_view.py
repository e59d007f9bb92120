"""The command, plot and section of `modules`."""

import math
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_study
from edgewise.cli.options import PlottedOutput, Reading, given
from edgewise.cli.printing import node_columns, save_rows
from edgewise.cli.running import analysed, present_each
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError
from edgewise.report.page.content import Listing, Report, Section
from edgewise.report.page.sentences import (
    is_clear,
    needs_dates,
)
from edgewise.report.page.tables import node_rows
from edgewise.report.plots.lettering import number, p_text
from edgewise.text import counted


def modules(
    files: shared.Files,
    /,
    *,
    null: shared.Null = None,
    n: shared.Draws = None,
    labels: Annotated[str | None, Parameter(metavar="FILE")] = None,
    max_seconds: shared.MaxSeconds = None,
    rng: shared.Rng = 0,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """The modules of greatest modularity, tested against random networks.

    Parameters
    ----------
    labels
        Save each node's name, module and firmness in this CSV file.
    """
    output = output or PlottedOutput()
    if labels is not None:
        output.check_beside_plot(labels)
    inputs = read_study(files, reading, by, one_plot=output)
    settings = given(null=null, n=n, max_seconds=max_seconds, rng=rng)
    found = analysed(inputs, partial(_tested, **settings))
    if labels is not None:
        rows = [
            ({"network": name} if inputs.several else {}) | node | {"module": k, "firmness": share}
            for name, x in (found if inputs.several else {"": found}).items()
            for node, k, share in zip(
                node_columns(x.network), x.labels.tolist(), x.firmness.tolist(), strict=True
            )
        ]
        save_rows(rows, labels, output.overwrite)
    facts = {} if inputs.several else {"k": found.k, "labels": found.labels.tolist()}
    return present_each(inputs, found, output, **facts)


def _tested(net: Any, **settings: Any) -> Any:
    """The modules with their test made, so that it is made where the network is worked on."""
    found = ew.modules(net, **settings)
    return found.with_test(found.test) if found.test else found


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import ecology

    return {ew.Modules: Plots({"matrix": ecology.modules})}


def _of_network(section: Section, net: Any, report: Report) -> None:
    found = report.run(ew.modules, net, n=0)
    try:
        test = report.with_draws(ew.null_test, net, "modularity", least=99, alternative="greater")
        found = found.with_test(test)
    except InputError as error:
        report.leave_out("The test of the modules", str(error), "modules --n 99")
    section.lead(_finding(found, report.level))
    section.findings.append(
        "Every network has a best split, so the number of modules is no evidence. The test is."
    )
    caption = "The matrix sorted by module, with a frame around each."
    section.pictures.append(report.plot(found, caption, "modules", wide=True))
    section.tables.append(Listing(found.rows(), "The modularity."))
    members: dict[int, list[dict[str, Any]]] = {}
    for row in node_rows(net, {"module": found.labels}):
        members.setdefault(row["module"], []).append(row)
    rows = [
        {"module": k, "nodes": len(members[k]), "best-linked": _leaders(members[k])}
        for k in range(found.k)
    ]
    section.tables.append(Listing(rows, "The modules, the largest first."))
    section.add(found, "module_sizes", "untested")


def _leaders(rows: list[dict[str, Any]]) -> str:
    return "; ".join(row["node"] for row in sorted(rows, key=lambda x: -x.get("degree", 0))[:3])


def _finding(found: "ew.Modules", level: float) -> str:
    """The modules, and whether chance would give as much."""
    line = f"The best split has {counted(found.k, 'module')}"
    line += f", with a modularity of {number(found.modularity)}"
    if found.test is None or math.isnan(found.p_value):
        return f"{line}. That was not tested, and random networks have modules too."
    if found.test.needs_dates:
        return f"{line}. Whether that is more than chance {needs_dates(found.p_independent or 1)}."
    more = "more than in" if is_clear(found.test, level) else "not clearly above that of"
    return (
        f"{line}: {more} {found.test.against} "
        f"(mean {number(found.test.null_mean)}; {p_text(found.p_value)})."
    )


DECLARATION = Declaration(
    {60: modules},
    _plots,
    [Chapter("Modules", "modules", _of_network, 40)],
    {"modules": lambda net, rng: ew.modules(net, n=0)},
)

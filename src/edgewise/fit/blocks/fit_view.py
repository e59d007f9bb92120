"""The command, plots and section of `fit_blocks` and `cluster`."""

from collections import Counter
from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_each
from edgewise.cli.options import PlottedOutput, Reading, given, refuse
from edgewise.cli.printing import node_columns, present, save_rows
from edgewise.cli.values import order_of, whole_numbers
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import check_choice
from edgewise.notes import option
from edgewise.report.page.content import Listing, Report, Section
from edgewise.report.page.tables import node_rows
from edgewise.report.page.terms import check_links_count, sided

_UNLIKE_MODULES = (
    "Groups are not the modules above, and their numbers need not agree. Every network, even a "
    "random one, has a best split into modules, which uses any weights. Groups use only which "
    "links are there, need not link among themselves, and are found only if they stand out."
)


def blocks(
    file: shared.File,
    /,
    *,
    k: str | None = None,
    method: str | None = None,
    order: str | None = None,
    smoothness: float | None = None,
    attribute: shared.Blocks = None,
    labels: Annotated[str | None, Parameter(metavar="FILE")] = None,
    level: shared.Level = 0.95,
    rng: shared.Rng = 0,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Groups of nodes that link alike, and the chance of a link between them.

    Parameters
    ----------
    k
        The number of blocks, or such as 2x3 for rows and columns. By default it is chosen.
    method
        'degree-corrected' (default) finds communities whatever the degrees. 'least-squares' is
        the default with --order or --smoothness. For groups with no intervals, 'auto' is the
        first of these, and 'laplacian' is plain spectral clustering.
    order
        row, diagonal or column, to allow for dependent edges; or auto, to screen for them.
    smoothness
        Set k to approximate a graphon with this Hoelder exponent.
    labels
        Save each node's name and block in this CSV file.
    """
    output, count = output or PlottedOutput(), whole_numbers("k", k)
    methods = ("degree-corrected", "least-squares", "auto", "laplacian")
    method = method and check_choice("method", method.replace("_", "-"), methods).replace("-", "_")
    if not (fits := method not in methods[2:]):
        why = f"does not apply to --method {method}"
        refuse(why, order=order, smoothness=smoothness, attribute=attribute)
    if labels is not None:
        output.check_beside_plot(labels)
    inputs = read_each([file], reading)
    fit: Any
    if fits:
        settings = given(smoothness=smoothness, labels=attribute, method=method)
        fit = ew.fit_blocks(inputs.first, count, order_of(order), level=level, rng=rng, **settings)
    else:
        fit = ew.cluster(inputs.first, count, str(method), rng=rng)
    if labels is not None:
        _save_labels(fit, labels, output.overwrite)
    notes = (*fit.notes, *_sizes(fit)) if fits else fit.notes
    return present(inputs, fit, output, notes=notes, k=fit.k, labels=fit.labels.tolist())


def _sizes(fit: Any) -> list[str]:
    sides = {"Nodes": (fit.row_block_names, fit.row_labels)}
    if fit.network.kind == "bipartite":
        sides = {"Rows": sides["Nodes"], "Columns": (fit.column_block_names, fit.column_labels)}
    return [
        f"{side} in each block: "
        + ", ".join(f"{names[g]}: {size}" for g, size in sorted(Counter(labels.tolist()).items()))
        + "."
        for side, (names, labels) in sides.items()
    ]


def _save_labels(fit: Any, path: str, overwrite: bool) -> None:
    blocks = fit.labels.tolist()
    if hasattr(fit, "row_block_names"):
        rows = fit.network.shape[0]
        names = [fit.row_block_names] * rows + [fit.column_block_names] * (len(blocks) - rows)
        blocks = [side[g] for side, g in zip(names, blocks, strict=True)]
    each = zip(node_columns(fit.network), blocks, strict=True)
    save_rows([node | {"block": label} for node, label in each], path, overwrite)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import matrices

    blocks = Plots({"matrix": matrices.by_block, "probabilities": matrices.probabilities})
    return {ew.Clustering: blocks, ew.BlockFit: blocks}


def _of_network(section: Section, net: Any, report: Report) -> None:
    from edgewise.fit.spectrum import MOST_VECTORS

    check_links_count(net)
    asked = [str(x) for x in (report.k if isinstance(report.k, tuple | list) else [report.k])]
    if report.k is not None:
        section.command += f" --k {'x'.join(asked)}"
    found = report.run(ew.cluster, net, report.k, rng=report.rng)
    section.add(found)
    unlike = [_UNLIKE_MODULES] * any(x.title == "Modules" for x in report.sections)
    if found.k == 1 and report.k is None:
        section.findings.append(
            "Once their degrees are allowed for, no groups of nodes stand clear of the noise."
        )
        section.findings += unlike
        return
    each_side = " on each side" if net.kind == "bipartite" else ""
    if report.k is not None:
        counts = " by ".join(asked)
        line = f"As asked, the nodes were split into {counts} groups that link alike."
    elif found.k == MOST_VECTORS:
        line = (
            f"Clustering reached {found.k} groups{each_side}, which is the limit of its search and "
            f"no estimate: there may be more. Choose a number with {option('k')}."
        )
    else:
        line = (
            f"Clustering suggests {found.k} groups of nodes{each_side} that link alike. That "
            "number is a description, with no test or interval behind it."
        )
    section.findings += [line, *unlike]
    caption = "The matrix sorted by group. Orange marks show where each group ends."
    section.show(found, caption, wide=True, **report.appearance)
    sizes = [
        {"group": sided(x["term"], report.sides), "nodes": x["count"], "share": x["estimate"]}
        for x in found.rows()
    ]
    section.tables.append(Listing(sizes, "The sizes of the groups."))
    rows = node_rows(net, {"group": found.labels})
    section.tables.append(Listing(rows, "The group of each node."))


DECLARATION = Declaration(
    {110: blocks},
    _plots,
    [Chapter("Groups of nodes", "blocks --method auto", _of_network, 90)],
    {"blocks": lambda net, rng: ew.cluster(net, rng=rng)},
)

"""``blocks``, ``degrees`` and ``dependence``: the structure of one network."""

from collections import Counter
from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import read_each, say
from edgewise.cli.options import PlottedOutput, Reading, cluster_at, given, refuse
from edgewise.cli.printing import node_columns, present
from edgewise.cli.values import order_of, whole_numbers
from edgewise.errors import InputError, check_choice
from edgewise.io.output import csv_text, whole_file

Attribute = Annotated[
    str | None, Parameter(help="A node attribute of the file that holds known blocks.")
]


def blocks(
    file: shared.File,
    /,
    *,
    k: str | None = None,
    method: str = "least-squares",
    order: str | None = None,
    smoothness: float | None = None,
    attribute: Attribute = None,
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
        'least-squares' fits a block model, with intervals. 'auto' clusters the nodes whatever
        their degrees, which finds communities. 'laplacian' is plain spectral clustering.
    order
        row, diagonal, column or independent. By default, the order that shows dependence, if any.
    smoothness
        Set k to approximate a graphon with this Hoelder exponent.
    labels
        Save each node's name and block in this CSV file.
    """
    output, count = output or PlottedOutput(), whole_numbers("k", k)
    fits = check_choice("method", method, ("least-squares", "auto", "laplacian")) == "least-squares"
    if not fits:
        why = "applies only to --method least-squares"
        refuse(why, order=order, smoothness=smoothness, attribute=attribute)
    if labels is not None:
        output.check_beside_plot(labels)
    inputs = read_each([file], reading)
    fit: Any
    if fits:
        settings = given(smoothness=smoothness, labels=_known(inputs.first, attribute))
        fit = ew.fit_blocks(inputs.first, count, order_of(order), level=level, rng=rng, **settings)
    else:
        fit = ew.cluster(inputs.first, count, method, rng=rng)
    if labels is not None:
        _save_labels(fit, labels, output.overwrite)
    notes = (*fit.notes, *_sizes(fit)) if fits else fit.notes
    return present(inputs, fit, output, notes=notes, k=fit.k, labels=fit.labels.tolist())


def _sizes(fit: Any) -> list[str]:
    sides = {"Nodes": fit.labels}
    if fit.network.kind == "bipartite":
        sides = {"Rows": fit.row_labels, "Columns": fit.column_labels}
    counts = {side: sorted(Counter(labels.tolist()).items()) for side, labels in sides.items()}
    return [
        f"{side} in each block, from block 0: {', '.join(str(size) for _, size in sizes)}."
        for side, sizes in counts.items()
    ]


def _known(net: Any, attribute: str | None) -> Any:
    if attribute is None:
        return None
    if not net.attributes:
        raise InputError("The file has no node attributes for --attribute to choose from.")
    return net.attributes[check_choice("attribute", attribute, net.attributes)]


def _save_labels(fit: Any, path: str, overwrite: bool) -> None:
    each = zip(node_columns(fit.network), fit.labels.tolist(), strict=True)
    text = csv_text([node | {"block": label} for node, label in each])
    with whole_file(path, overwrite=overwrite) as file:
        file.write(text.encode())
    say(f"Wrote {path}.")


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


def dependence(
    file: shared.File,
    /,
    *,
    order: str | None = None,
    k: int | None = None,
    attribute: Attribute = None,
    max_lag: int | None = None,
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
    n
        The number of relabellings in the test of exchangeability.
    """
    inputs = read_each([file], reading)
    net, fit = inputs.first, None
    if net.kind == "bipartite":
        why = "applies only to one-mode networks"
        refuse(why, order=order, k=k, attribute=attribute, max_lag=max_lag)
    with cluster_at(scheduler) as executor:
        if net.kind != "bipartite":
            settings = given(k=k, labels=_known(net, attribute), max_lag=max_lag)
            fit = ew.fit_dependence(net, order_of(order), level=level, rng=rng, **settings)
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
    return present(inputs, fit, output, rows=rows, notes=notes, order=fit.order, **outcome)

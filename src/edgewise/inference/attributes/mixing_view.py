"""The command and plots of `mixing`."""

from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.options import PlottedOutput, Reading, given
from edgewise.cli.running import run_on_each
from edgewise.declaration import Declaration, Drawing, Plots


def mixing(
    files: shared.Files,
    /,
    *,
    attribute: str,
    numeric: Annotated[bool | None, Parameter(negative="--no-numeric")] = None,
    over: shared.Over = None,
    level: shared.Level = 0.95,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Homophily: the chance of a link between known groups, and assortativity.

    Parameters
    ----------
    attribute
        The node attribute that holds the groups or numbers, from the file or the table of --nodes.
    numeric
        Take numbers as measurements, or each as a group. By default, as for a slope in compare.
    """
    options = given(attribute=attribute, numeric=numeric, over=over, level=level)
    return run_on_each(ew.mixing, files, by, reading, output, **options)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import estimates, matrices

    def matrix(canvas: Any, found: Any) -> None:
        """A measurement has no groups, and so no matrix."""
        (matrices.probabilities if found.row_groups else estimates.estimates)(canvas, found)

    styles: dict[str, Drawing] = {"matrix": matrix, "forest": estimates.estimates}
    return {ew.Mixing: Plots(styles, by_network=estimates.by_network)}


DECLARATION = Declaration({100: mixing}, _plots)

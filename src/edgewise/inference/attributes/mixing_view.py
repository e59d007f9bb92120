"""The command and plots of `mixing`."""

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.options import PlottedOutput, Reading
from edgewise.cli.running import run_on_each
from edgewise.declaration import Declaration, Drawing, Plots


def mixing(
    files: shared.Files,
    /,
    *,
    attribute: str,
    level: shared.Level = 0.95,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Homophily: the chance of a link between known groups, and assortativity.

    Parameters
    ----------
    attribute
        The node attribute that holds the groups, from the file or from the table of --nodes.
    """
    return run_on_each(ew.mixing, files, by, reading, output, attribute=attribute, level=level)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import estimates, matrices

    styles: dict[str, Drawing] = {"matrix": matrices.probabilities, "forest": estimates.estimates}
    return {ew.Mixing: Plots(styles, by_network=estimates.by_network)}


DECLARATION = Declaration({100: mixing}, _plots)

"""The command and plot of `rarefy`."""

from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.options import PlottedOutput, Reading, names_in
from edgewise.cli.running import run_on_each
from edgewise.declaration import Declaration, Plots


def rarefy(
    files: shared.Files,
    /,
    *,
    statistic: shared.Statistics = None,
    efforts: Annotated[list[int] | None, Parameter(consume_multiple=True, negative="")] = None,
    level: shared.Level = 0.95,
    max_seconds: shared.MaxSeconds = None,
    rng: shared.Rng = 0,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """How does a statistic (by default the links) change with the effort?

    Parameters
    ----------
    efforts
        Numbers of surveys or visits, with spaces between. By default ten, evenly spread.
    """
    options: dict[str, Any] = {
        "statistic": names_in(statistic),
        "efforts": efforts,
        "level": level,
        "rng": rng,
    }
    options["max_seconds"] = max_seconds
    return run_on_each(ew.rarefy, files, by, reading, output, **options)


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import ecology

    return {
        ew.Rarefaction: Plots({"curve": ecology.rarefaction}, by_network=ecology.curves_by_network)
    }


DECLARATION = Declaration({50: rarefy}, _plots)

"""One analysis of each network that a command was given, as one table."""

from collections.abc import Callable
from functools import partial
from typing import Any

from edgewise.cli.inputs import Inputs, is_one_file, read_each, read_study
from edgewise.cli.options import PlottedOutput, Reading, cluster_at
from edgewise.cli.printing import present


def analysed(
    inputs: Inputs,
    analyse: Callable[..., Any],
    scheduler: str | None = None,
    *,
    resamples: bool = False,
) -> Any:
    """The result for one network or for all. Failures are added to those of ``inputs``.

    If it ``resamples``, the draws of one network go to the cluster, and not the whole analysis.
    """
    from edgewise.analysis import by_network
    from edgewise.parallel import chunked_map

    with cluster_at(scheduler) as executor:
        if inputs.several:
            found = by_network(inputs.networks, analyse, executor)
            inputs.failures |= found.failures
            return found
        if resamples:
            return analyse(inputs.first, executor=executor)
        return chunked_map(analyse, [inputs.first], executor=executor)[0]


def present_each(inputs: Inputs, result: Any, output: PlottedOutput | None, **more: Any) -> int:
    """`present` the result of `analysed`, whose failures ``inputs`` already lists."""
    return present(inputs, result, output, notes=result.notes if inputs.several else None, **more)


def run_on_each(
    analyse: Callable[..., Any],
    files: list[str],
    by: str | None,
    reading: Reading | None,
    output: PlottedOutput | None,
    *,
    plots_one: bool = False,
    **options: Any,
) -> int:
    """A whole command: read, analyse with those ``options`` that were typed, and print."""
    inputs = read_study(files, reading, by, one_plot=output if plots_one else None)
    typed = {name: value for name, value in options.items() if value is not None}
    return present_each(inputs, analysed(inputs, partial(analyse, **typed)), output)


def read_two_or_more(files: list[str], reading: Reading | None, by: str | None) -> Inputs:
    """Two files are taken as typed, even if they are one file twice."""
    two = len(files) == 2 and by is None and all(map(is_one_file, files))
    return read_each(files, reading) if two else read_study(files, reading, by)

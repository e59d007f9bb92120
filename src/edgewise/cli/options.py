"""The options that several commands share."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, is_dataclass
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from cyclopts import ArgumentCollection, Group, Parameter, validators

import edgewise as ew
from edgewise.errors import InputError, check_choice
from edgewise.io.options import ReadOptions
from edgewise.io.output import check_suffix, check_target


def _refuse_fractions(arguments: ArgumentCollection) -> None:
    """cyclopts would round 2.6 to 3."""
    for argument in arguments:
        for token in argument.tokens if type(argument.value) is int else ():
            with suppress(InvalidOperation):  # such as 0x10
                if Decimal(token.value) != argument.value:
                    raise InputError(f"{argument.name} must be a whole number; got {token.value}.")


OWN = Group("Options", sort_key=1, validator=_refuse_fractions)
READING = Group("Reading the files", help="Repeat --exclude or --keep for each name.", sort_key=3)
OUTPUT = Group("Output", sort_key=4)


@Parameter(name="*", group=READING, show_default=False)
@dataclass(frozen=True, kw_only=True)
class Reading(ReadOptions):
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None


@Parameter(name="*", group=OUTPUT, show_default=False)
@dataclass(frozen=True, kw_only=True)
class Output:
    csv: bool = False
    """Print CSV, with numbers in full."""
    json: bool = False
    """Print JSON: what was read, the results and the notes."""
    overwrite: bool = False
    """Replace files that exist."""
    workers: Annotated[int | None, Parameter(group=OWN)] = None
    """The most cores to use (default all)."""

    def __post_init__(self) -> None:
        if self.csv and self.json:
            raise InputError("Give --csv or --json, not both.")


@Parameter(name="*", group=OUTPUT, show_default=False)
@dataclass(frozen=True, kw_only=True)
class PlottedOutput(Output):
    plot: Annotated[str | None, Parameter(metavar="FILE")] = None
    """Also draw the result in this file: .png, .svg or .pdf."""
    style: str | None = None
    """The kind of plot, where a result has several, such as forest or probabilities."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.plot is None:
            refuse("applies only with --plot", style=self.style)
        else:
            from edgewise.report.plots.dispatch import check_plot_path

            check_plot_path(self.plot, overwrite=self.overwrite)

    def check_beside_plot(self, path: str, suffixes: Sequence[str] = (".csv", ".txt")) -> None:
        """Refuse a second file that could not be written, before any work is done for it."""
        target = check_target(path, overwrite=self.overwrite)
        if self.plot is not None and target == check_target(self.plot, overwrite=True):
            raise InputError(f"Both --plot and another option name {path}. Give each its own file.")
        check_suffix(path, suffixes)


File = Annotated[str, Parameter(help="A network file, or - for standard input.")]
Files = Annotated[
    list[str], Parameter(help="Network files, folders or globs, or - for standard input.")
]
By = Annotated[
    str | None,
    Parameter(group=READING, help="The column, or 'site+year', that splits the table."),
]
Level = Annotated[
    float, Parameter(help="The confidence level.", validator=validators.Number(gt=0, lt=1))
]
Rng = Annotated[
    int, Parameter(help="The seed of anything random.", validator=validators.Number(gte=0))
]
Statistics = Annotated[
    list[str] | None,
    Parameter(help="A statistic or motif by name. Repeat it, or use commas, for several."),
]
Over = Annotated[
    str | None,
    Parameter(help="What the intervals are over: 'nodes', or 'surveys' of the same community."),
]
Null = Annotated[
    str | None,
    Parameter(
        help="Test against random networks. 'auto' suits how the network was collected; 'surveys' "
        "swaps records within each; the others keep the 'degrees' (any weights are shuffled), the "
        "'totals', the 'connectance', or the fitted 'bedd'."
    ),
]
Draws = Annotated[int | None, Parameter(help="The number of random networks (default 999).")]
Method = Annotated[str | None, Parameter(help="The interval: jackknife (default) or asymptotic.")]
IntervalOrder = Annotated[
    str | None,
    Parameter(
        help="Allow for edges that depend on each other along the row, diagonal or column order. "
        "'auto' does so where a quick check finds dependence; 'independent' (default) never does."
    ),
]
MaxNodes = Annotated[int | None, Parameter(help="The size of the largest motifs (default 4).")]
MaxSeconds = Annotated[
    float | None,
    Parameter(
        help="Refuse work that is estimated to take longer than this.",
        validator=validators.Number(gt=0),
    ),
]
Alternative = Annotated[str | None, Parameter(help="two-sided (default), greater or less.")]
Adjust = Annotated[
    str | None, Parameter(help="How to adjust for several tests: holm (default), bh or none.")
]
Scheduler = Annotated[
    str | None,
    Parameter(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is here."),
]
Clusters = Annotated[
    str | None,
    Parameter(help="The column, such as the site, whose networks are not independent; or 'none'."),
]
Metadata = Annotated[
    str | None,
    Parameter(
        metavar="TABLE", help="A table with a row for each network: its name, and more columns."
    ),
]
Blocks = Annotated[
    str | None, Parameter(help="A node attribute of the file that holds known blocks.")
]
Italic = Annotated[
    str | None, Parameter(help="Set the names in italics: those of the rows, columns, or all.")
]
ColourBy = Annotated[
    str | None, Parameter(help="Colour the nodes by this attribute, of the file or of --nodes.")
]


def italic_side(italic: str | None) -> bool | str | None:
    """``--italic`` as `plot` takes it."""
    return italic and (
        check_choice("--italic", italic, ("rows", "columns", "all")) == "all" or italic
    )


def spare_inputs(arguments: Mapping[str, Any]) -> None:
    """Refuse to write over any file that the same command reads, under whatever name."""
    texts = list(_texts(arguments))
    outputs = {"plot", "page", "output"}
    if {"file", "files"} & arguments.keys():  # analyses write --labels, and simulate reads them
        outputs.add("labels")
    sources = [os.path.expanduser(text) for name, text in texts if name not in outputs]
    targets = (os.path.expanduser(text) for name, text in texts if name in outputs)
    for path in filter(os.path.isfile, targets):
        found = (match for source in sources for match in glob.glob(source, recursive=True))
        for source in (*sources, *found):
            with suppress(OSError):  # most of the texts name no file
                read = os.stat(0 if source == "-" else source)
                if os.path.samestat(read, os.stat(path)):
                    raise InputError(f"{path} is an input of this command. Write to another file.")


def _texts(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in arguments.items():
        if is_dataclass(value):
            yield from _texts(vars(value))
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str):
                yield name, item


def given(**options: Any) -> dict[str, Any]:
    """The options that were typed; the library has the defaults of the rest."""
    return {name: value for name, value in options.items() if value is not None}


def refuse(why: str, **options: Any) -> None:
    """An option that would have no effect is an error."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} {why}.")


def names_in(statistics: Iterable[str] | None) -> list[str] | None:
    """Each name once, from a repeated option whose values may hold commas."""
    if statistics is None:
        return None
    return list(dict.fromkeys(name.strip() for item in statistics for name in item.split(",")))


def cluster_at(scheduler: str | None) -> AbstractContextManager[Executor | None]:
    """The executor for ``--scheduler``."""
    return nullcontext() if scheduler is None else ew.dask_executor(scheduler)

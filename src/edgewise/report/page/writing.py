"""The report: one page of HTML that needs nothing else."""

from __future__ import annotations

import math
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import Executor
from importlib.resources import files
from itertools import count
from typing import Any

from edgewise import __version__, methods
from edgewise.analysis import with_workers
from edgewise.declaration import declarations
from edgewise.errors import InputError, check_choice, check_count, check_level, check_seconds
from edgewise.inference.estimates import with_links
from edgewise.inference.groups.design import clusters_of, labels_of
from edgewise.io.output import HTML, check_suffix, check_target, csv_text, whole_file
from edgewise.network import Network, as_network, holds_several
from edgewise.notes import option
from edgewise.parallel import ANALYSIS_SEED, Seed, fixed_seed
from edgewise.progress import progress
from edgewise.report.page import opening
from edgewise.report.page.content import MOST_SECONDS, Listing, Picture, Report, Study
from edgewise.report.page.tables import laid_out
from edgewise.report.plots.appearance import Appearance
from edgewise.report.plots.dispatch import drawing_of, render
from edgewise.report.plots.lettering import side_nouns
from edgewise.resampling.effort import EFFORTS
from edgewise.resampling.statistics import Statistics, is_many
from edgewise.text import joined, printable

_NARROW, _WIDE = (4.6, 9.8), (7.3, 9.8)
"""The most inches of a figure that fits a phone, and of one that fits a sheet of A4 or Letter."""
_COVER = 4.2, 3.0
"""The most inches of the first screen's pictures, one above the other."""
_LEAST_PIXELS = 9.1
"""The smallest type on a screen. A figure scrolls before its labels shrink below this."""


@with_workers
def write_report(
    data: Any,
    path: str | os.PathLike[str],
    *,
    command: str = "",
    title: str | None = None,
    network: str | None = None,
    groups: Any = None,
    clusters: Any = None,
    statistic: Any = None,
    formula: str | None = None,
    k: int | tuple[int, int] | None = None,
    effort: str | None = None,
    italic: bool | str = False,
    colour_by: Any = None,
    source: str = "FILE",
    design: str = "--groups COLUMN",
    metadata_file: str | None = None,
    overwrite: bool = False,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
    kind: str | None = None,
    max_seconds: float = MOST_SECONDS,
) -> None:
    """Write one page of HTML, which works offline, on a network or a study of many.

    It opens with a picture and at most five findings. Then come what was read, the analyses that
    suit the kind of network, and their methods.

    Parameters
    ----------
    data
        A network, or a dict of them as from `read_many`.
    command
        The command or code that made the report, to be shown with the methods.
    network
        The name of one network of the dict, to report on that alone.
    groups, clusters
        As in `compare_groups`: a label for each network, or the name of a column of metadata.
    statistic
        The names of the indices and statistics to report, in place of the usual ones.
    formula
        As in `regress`, which then gets a section.
    k
        As in `cluster`: the number of groups of nodes, for one network.
    effort
        As in `compare` and `compare_groups`, with their defaults.
    italic, colour_by
        As in `plot`, for the matrices and the web.
    source, design, metadata_file
        How the commands that the page suggests name the data, their groups and their metadata.
    max_seconds
        The time for the whole report, by forecasts for one core. What does not fit is listed
        under "Left out", with the command that gives it.

    Returns
    -------
    None
        The page is at ``path``.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report([[5, 3, 0, 1], [2, 0, 0, 0], [9, 4, 2, 0]], f"{folder}/web.html")
    """
    check_target(path, overwrite=overwrite)
    check_suffix(path, HTML)
    report = Report(check_level(level), fixed_seed(rng), executor, check_seconds(max_seconds))
    report.source, report.design, report.k = source, design, k
    report.effort = effort and check_choice("effort", effort, EFFORTS)
    report.appearance = {"italic": italic, "colour_by": colour_by}
    report.formula, report.clusters, report.metadata_file = formula, clusters, metadata_file
    if groups is None and formula is None and clusters is not None:
        raise InputError(f"Clusters serve a comparison of groups. Give {option('groups')} too.")
    several = holds_several(data)
    if network is not None:
        if not several:
            raise InputError(f"{option('network')} picks one of several networks, and this is one.")
        named = {str(name): x for name, x in data.items()}
        known = getattr(data, "metadata", {}).get(network, {}).items()
        title = title or next((f"{k} {x}" for k, x in known if x == network and k != "file"), None)
        data, report.network = {network: named[check_choice("network", network, named)]}, network
    if groups is not None and (network is not None or not several):
        raise InputError("groups label the networks of a study, and this is one network.")
    given = data if several else {"Network report": data}
    nets = {str(name): as_network(x, kind) for name, x in given.items()}
    if not nets or len(nets) < len(given):
        raise InputError("A report needs at least one network, and a different name for each.")
    _settle(report, list(nets.values()), statistic, groups is not None)
    with progress("Making the report"):
        heading = _analyse(report, nets, given, groups, clusters)
        page = _html(report, title or heading, command)
    with whole_file(path, overwrite=overwrite) as file:
        file.write(page.encode(errors="backslashreplace"))


def _settle(report: Report, nets: list[Network], statistic: Any, grouped: bool) -> None:
    """Name the sides, and refuse a wrong option now: later it would only cost its section."""
    if len({(x.kind, x.side_names) for x in nets}) == 1 and nets[0].kind == "bipartite":
        report.sides = side_nouns(nets[0])
    if statistic is not None:
        names = list(statistic) if is_many(statistic) else [statistic]
        if not all(isinstance(name, str) for name in names):
            raise InputError("A report takes statistics by name. For a function, use estimate.")
        report.statistics = list(dict.fromkeys(Statistics.of(names, nets[0].kind).names))
    if report.k is not None:
        if nets[1:]:
            raise InputError(f"{option('k')} is for a report on one network.")
        for blocks in report.k if isinstance(report.k, tuple | list) else [report.k]:
            check_count("k", blocks)
    if report.effort and not (grouped or report.formula or len(nets) == 2):
        raise InputError(f"{option('effort')} is for a comparison: of two networks, or of groups.")
    appearance = Appearance(**report.appearance)
    appearance.slant(0)
    for net in nets:
        appearance.colouring(net)


def _analyse(
    report: Report, nets: dict[str, Network], data: Mapping[Any, Any], groups: Any, clusters: Any
) -> str:
    """Fill the report, and return a title for it."""
    nouns = [x if isinstance(x, str) else y for x, y in ((groups, "group"), (clusters, "cluster"))]
    if groups is not None:
        labels = labels_of(groups, "groups", data, [*data])
        sites = clusters_of(clusters, data, [*data], labels)
        groups, clusters = (x and dict(zip(nets, x, strict=True)) for x in (labels, sites))
    else:
        clusters = None
    for name, why in getattr(data, "failures", {}).items():
        report.leave_out(f"The network {name}", f"Not read. {why}", "summary")
    alone = len(nets) == 1 and groups is None
    if alone:
        _of_network(report, *nets.values())
    else:
        _of_study(report, Study(nets, getattr(data, "metadata", {}), groups, clusters, *nouns))
    report.sections[0].notes += getattr(data, "notes", [])
    return joined(list(nets)) if len(nets) <= 2 else f"A study of {len(nets):,} networks"


def _of_network(report: Report, net: Network) -> None:
    with report.section("What was read", "plot") as section:
        opening.of_network(section, net, report)
    try:
        with_links(net, None)
    except InputError as error:
        section.tables.append(Listing([{"node": x} for x in net.node_names], "The nodes."))
        report.leave_out("Every analysis", str(error), "summary")
    else:
        _add_chapters(report, net)


def _of_study(report: Report, study: Study) -> None:
    with report.section("What was read", "plot") as section:
        opening.of_study(section, study, report)
    _add_chapters(report, study)
    why = "A report on a study keeps to what its networks can be compared by."
    for what, command in {
        "other indices": "indices",
        "modules": "modules",
        "motifs": "motifs",
    }.items():
        report.leave_out(f"Each network's {what}", why, command)


def _add_chapters(report: Report, subject: Network | Study) -> None:
    """Every analysis's section that suits the subject, the most asked for first."""
    every = (x for own in declarations() for x in own.chapters)
    for chapter in sorted(every, key=lambda x: x.place):
        if chapter.asked_by and getattr(report, chapter.asked_by) is None:
            continue
        if chapter.study == isinstance(subject, Study) and chapter.applies(subject):
            with report.section(
                chapter.title, chapter.command, asked=bool(chapter.asked_by)
            ) as section:
                chapter.fill(section, subject, report)


def _html(report: Report, title: str, command: str) -> str:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    numbers, tables, explained = count(1), count(1), set[str]()

    def figure(picture: Picture, cover: int = 0) -> dict[str, Any]:
        number = -cover or next(numbers)
        most = _WIDE if picture.wide else _NARROW
        most = (_COVER[0], _COVER[1] / len(report.cover) ** 0.8) if cover else most
        draw = (
            picture.subject
            if callable(picture.subject)
            else drawing_of(picture.subject, **picture.options)
        )
        file = render(draw, "svg", salt=f"figure {number}", styled=False, most=most)
        # matplotlib names its groups alike in every figure, and a page's ids must differ.
        svg = re.sub(r'<g id="[^"]*"', "<g", file[file.index(b"<svg") :].decode())
        points = float(re.findall(r'width="([\d.]+)pt"', svg)[0])
        sizes = re.findall(r"<text [^>]*?font(?:-size)?: (?:\w+ )*?([\d.]+)px", svg)
        least = math.ceil(points * _LEAST_PIXELS / min(map(float, sizes), default=10))
        widths = f"--paper: {points:.0f}pt; --screen: {points * 1.55:.0f}px; --least: {least}px"
        return {
            "number": number,
            "svg": Markup(svg),
            "widths": widths,
            "link": _link("image/svg+xml", file),
        }

    def table(listing: Listing) -> dict[str, Any]:
        text = csv_text(listing.rows).encode(
            "utf-8-sig", "backslashreplace"
        )  # Excel needs the mark
        link = _link("text/csv;charset=utf-8", text)
        return laid_out(listing, report, explained) | {"number": next(tables), "link": link}

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda x: printable(x) if isinstance(x, str) and not isinstance(x, Markup) else x,
    )
    template = files("edgewise.report.page").joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        report=report,
        title=title,
        command=command,
        version=__version__,
        figure=figure,
        table=table,
        methods=methods,
    )


def _link(media_type: str, file: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(file).decode()}"

"""One plot for every result: which drawing it gets, and how a figure is saved."""

from __future__ import annotations

import inspect
import io
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.analysis import ByNetwork
from edgewise.declaration import Drawing, Plots, declarations
from edgewise.errors import InputError, check_choice, described
from edgewise.io.output import check_target, whole_file
from edgewise.network import Network, holds_several
from edgewise.report.plots import (
    curves,
    distributions,
    lettering,
    matrices,
    webs,
)
from edgewise.report.plots.appearance import Appearance
from edgewise.report.plots.canvas import Canvas, labels_kept_in
from edgewise.results import Table, items_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("svg", "pdf", "png", "eps", "jpg", "jpeg", "tif", "tiff", "webp")
_EMPTY = "The table has no rows, so there is nothing to plot. Its notes say why."
_SAVING = threading.RLock()
"""matplotlib reads some choices only from its global settings, which one thread borrows at once."""


@cache
def _declared() -> dict[type, Plots]:
    own = Plots({"matrix": matrices.matrix, "web": webs.web, "degrees": curves.degrees})
    return {Network: own} | {k: x for each in declarations() for k, x in each.plots().items()}


def _plots_of(*things: Any) -> Plots | None:
    """Those of the nearest type that all of them have."""
    shared = (x for x in type(things[0]).__mro__ if all(isinstance(y, x) for y in things))
    return next((_declared()[kind] for kind in shared if kind in _declared()), None)


def _styles(result: Any) -> tuple[Any, Mapping[str, Drawing]]:
    """What to draw, and the ways to draw it."""
    if (own := _plots_of(result)) and not own.in_lists:
        return result, own.styles
    items = list(result) if isinstance(result, list | tuple) else items_of(result)
    if items and (own := _plots_of(*items)) and own.in_lists:
        return items, own.styles
    named = result if holds_several(result) else dict(enumerate(items, 1))
    if named and all(isinstance(x, Network) for x in named.values()):
        return named, {"sizes": distributions.sizes}
    parts = [x for one in named.values() for x in items_of(one)]
    if isinstance(result, Table | ByNetwork) and not parts:
        raise InputError(_EMPTY)
    for each in (named.values(), parts) if parts else ():
        if (own := _plots_of(*each)) and own.by_network:
            return named, {"forest": own.by_network}
    if isinstance(result, ByNetwork):
        raise InputError("These results are drawn one at a time: pick a network by its name.")
    raise InputError(
        f"There is no plot for this {type(result).__name__}. Give a result, a Network, or a list "
        "or dict of estimates. For a matrix or a graph, give edgewise.Network(data)."
    )


def _draw(canvas: Canvas, result: Any, options: dict[str, Any]) -> None:
    subject, styles = _styles(result)
    drawing = styles[check_choice("style", options.pop("style", next(iter(styles))), styles)]
    known = ["style", *list(inspect.signature(drawing).parameters)[2:]]
    shared = [x.name for x in fields(Appearance)] if "appearance" in known else []
    for option in options:
        check_choice("option", option, [x for x in known + shared if x != "appearance"])
    if shared:
        options["appearance"] = Appearance(**{x: options.pop(x) for x in shared if x in options})
    drawing(canvas, subject, **options)


def _letter(axes: Sequence[Axes]) -> set[str]:
    from matplotlib.text import Text

    return lettering.find_fonts(text for ax in axes for text in ax.findobj(Text))


def plot(result: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw a result, a Network, or a list or dict of estimates.

    Parameters
    ----------
    ax
        Where to draw; by default a new pyplot figure of a size that suits the plot. A plot with
        several panels divides the space of ``ax``, which becomes the first of them.
    **options
        ``style`` picks among a type's plots: "matrix", "web" or "degrees" for a Network; "matrix"
        or "probabilities" for blocks; "matrix" or "forest" for mixing; "groups" or "forest" for a
        comparison of groups, "matrix" or "forest" for the turnover of many webs.
        ``terms`` picks statistics. ``groups`` colours the networks of a
        forest plot. ``model`` adds a model's band to the degrees. ``sort``, ``bins`` and ``most``
        shape matrices and webs. Those also take ``italic`` (True, "rows" or "columns"),
        ``names=False``, ``row_title``, ``column_title``, and ``colour_by``: a node attribute, or a
        value for each node.

    Returns
    -------
    matplotlib.axes.Axes
        ``ax``, or the first panel of the new figure.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = plot(Network([[5, 3, 0], [2, 0, 1]]), Figure().add_subplot())
    >>> ax.get_ylabel()
    '2 rows'
    """
    from matplotlib.axes import Axes

    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, or None; got {described(ax)}.")
    canvas = Canvas(_pyplot_figure, ax)
    with labels_kept_in(ax):
        _draw(canvas, result, options)
        _letter(canvas.made)
    return canvas.made[0] if ax is None else ax


def _pyplot_figure(**options: Any) -> Figure:
    from matplotlib import pyplot

    return pyplot.figure(**options)


@contextmanager
def _settings(salt: str, styled: bool) -> Iterator[None]:
    """Text stays text, and the same figure gives the same bytes."""
    from matplotlib import style

    own = {"svg.fonttype": "none", "svg.hashsalt": salt, "svg.image_inline": True}
    own |= {"pdf.fonttype": 42, "ps.fonttype": 42}
    with _SAVING, style.context(own, after_reset=not styled), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from")
        yield


def render(
    draw: Callable[[Canvas], None],
    form: str,
    *,
    salt: str = "edgewise",
    styled: bool = True,
    most: tuple[float, float] = (np.inf, np.inf),
) -> bytes:
    """The file of a drawing, made without pyplot.

    ``salt`` keeps apart the ids of several SVGs. ``styled`` follows the user's matplotlib style.
    ``most`` is the greatest width and height, in inches.
    """
    from matplotlib.figure import Figure

    canvas, file = Canvas(Figure, most=most), io.BytesIO()
    undated = {
        "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        "pdf": {"CreationDate": None},
    }
    more: dict[str, Any] = {"metadata": undated[form]} if form in undated else {}
    with _settings(salt, styled):
        draw(canvas)
        missing = _letter(canvas.made)
        canvas.made[0].figure.figure.savefig(file, format=form, dpi=300, **more)
    if missing and form != "svg":
        warnings.warn(
            f"No font that matplotlib knows has {' '.join(sorted(missing)[:10])}, so boxes stand "
            "in. Save as .svg, whose text the viewer draws, or install a font such as Noto.",
            stacklevel=3,
        )
    return file.getvalue()


def drawing_of(result: Any, **options: Any) -> Callable[[Canvas], None]:
    """What `plot` would draw, for `render`."""
    return lambda canvas: _draw(canvas, result, dict(options))


def check_plot_path(path: str | os.PathLike[str], *, overwrite: bool = False) -> str:
    """The format that ``path`` asks for. Call it to refuse a bad path before long work."""
    form = Path(path).suffix[1:].lower()
    if form not in FORMATS:
        endings = ", ".join(f".{x}" for x in FORMATS)
        raise InputError(
            f"Cannot tell the format of {os.fspath(path)}. End it in one of {endings}."
        )
    check_target(path, overwrite=overwrite)
    return form


def save_plot(
    result: Any, path: str | os.PathLike[str], *, overwrite: bool = False, **options: Any
) -> None:
    """Write the `plot` of ``result`` to a file, whole or not at all. It needs no display.

    The name's ending sets the format, such as .svg, .pdf or .png (300 dots an inch). Text in SVG
    and PDF stays text. ``options`` are those of `plot`.

    Returns
    -------
    None
        The picture is at ``path``.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_plot(Network([[5, 3, 0], [2, 0, 1]]), f"{folder}/web.svg", style="web")
    """
    form = check_plot_path(path, overwrite=overwrite)
    picture = render(drawing_of(result, **options), form)
    with whole_file(path, overwrite=overwrite) as file:
        file.write(picture)

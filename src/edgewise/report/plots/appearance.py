"""How the nodes of a matrix or web appear: their sides' titles, italics, and colours."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewise.errors import check_choice
from edgewise.network import Network
from edgewise.report.plots import lettering as words
from edgewise.report.plots.canvas import COLOURS, INK, PALE
from edgewise.ustats.attributes import checked_attribute, side_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PALETTE = (*COLOURS, "#F0E442", INK, "#882255", "#999933")
_RISING = ("#fde725", "#5ec962", "#21918c", "#3b528b", "#440154")


@dataclass(frozen=True)
class Colouring:
    """Each node's class, rows then columns, and each class's name and colour."""

    classes: tuple[np.ndarray, np.ndarray]
    names: list[str]
    colours: list[str]

    def key_above(self, ax: Axes, points: float) -> None:
        """The legend, so far above the axes."""
        from matplotlib.patches import Patch

        across = max(
            1, int(0.6 * ax.figure.bbox.width / ax.figure.dpi / (words.inches(self.names) + 0.5))
        )
        patches = [Patch(color=colour) for colour in self.colours]
        words.legend_above(ax, patches, self.names, points, ncols=across, handlelength=1)


@dataclass(frozen=True)
class Appearance:
    """The options of `plot` that every drawing of a network's nodes takes."""

    italic: bool | str = False
    colour_by: Any = None
    row_title: str | None = None
    column_title: str | None = None
    names: bool = True

    def slant(self, side: int) -> dict[str, Any]:
        """The style of the names of the rows (0) or the columns (1)."""
        if isinstance(self.italic, bool):
            return {"style": "italic"} if self.italic else {}
        asked = check_choice("side in italic", self.italic, ("rows", "columns"))
        return {"style": "italic"} if asked == ("rows", "columns")[side] else {}

    def title(self, side: int, otherwise: str) -> str:
        """A side's title."""
        given = (self.row_title, self.column_title)[side]
        return otherwise if given is None else words.label(given)

    def colouring(self, net: Network) -> Colouring | None:
        """Numbers with many values are cut at quantiles, and the rarest categories are pooled."""
        if self.colour_by is None:
            return None
        sides = side_values(net, checked_attribute(self.colour_by))
        known = np.concatenate([side.known for side in sides])
        own, names, colours = _classes([x for side in sides for x in side.values.tolist()])
        classes = np.full(len(known), len(names))
        classes[known] = own
        if not known.all():
            names, colours = [*names, "no value"], [*colours, PALE]
        return Colouring((classes[: net.shape[0]], classes[-net.shape[1] :]), names, colours)


PLAINLY = Appearance()


def _classes(values: list[Any]) -> tuple[Any, list[str], list[str]]:
    numeric = all(isinstance(x, int | float | np.number) for x in values)
    texts = [str(x).removesuffix(".0") if numeric else str(x) for x in values]
    counts = Counter(texts)
    if numeric and len(counts) > len(_PALETTE):
        cuts = np.quantile(values, np.linspace(0, 1, len(_RISING) + 1)[1:-1], method="lower")
        classes = np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]
        each = [np.array(values)[classes == k] for k in range(classes.max() + 1)]
        return classes, [words.span(x.min(), x.max()) for x in each], list(_RISING[: len(each)])
    pooled = len(counts) > len(_PALETTE)
    names = sorted(x for x, _ in counts.most_common(len(_PALETTE) - pooled))
    place = {name: k for k, name in enumerate(names)}
    classes = np.array([place.get(x, len(names)) for x in texts], int)
    names += [f"{len(counts) - len(names):,} others"] * pooled
    return classes, names, list(_PALETTE[: len(names)])

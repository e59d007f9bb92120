"""Words and numbers on plots. Users' names stay as typed: never mathematics, never TeX."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, takewhile
from typing import TYPE_CHECKING, Any

from edgewise.tables.vocabulary import names_an_end
from edgewise.text import percent as percent
from edgewise.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.text import Text

    from edgewise.network import Network

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL: dict[str, Any] = {**PLAIN, "fontsize": "small"}
LINE = 0.125
"""Inches that a line of the smallest type needs."""
LONGEST_NAME = 60
"""In Latin letters. A wide character, as in Chinese, counts as two."""
_LETTER = 0.064
_LEAST_PLOT = 2.3, 1.7
"""The inches of a figure's width, and of its height, that names may not take."""
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_NO_PLURAL = re.compile(
    "^(lower|higher|pre|post|prey|child)$|(ing|ed|ic|id|sp|code|name|[^aeiou]y)$", re.I
)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def label(name: object, room: int = LONGEST_NAME) -> str:
    """A name for a plot. One that would crowd out the plot loses its middle to an ellipsis."""
    text = _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], printable(str(name)))
    if len(_within(text, room)) == len(text):
        return text
    half = room // 2
    return f"{_within(text, half - 1)}…{_within(text[::-1], half)[::-1]}"


def _within(text: str, room: int) -> str:
    """As much of its start as takes no more room than so many Latin letters."""
    ends = accumulate(1 + _is_wide(x) for x in text[:room])
    return text[: sum(end <= room for end in ends)]


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in ("W", "F")


def labels(names: Sequence[object], room: int = LONGEST_NAME) -> list[str]:
    """A `label` for each. Names that would be cut alike show instead the part that differs."""
    texts = list(map(str, names))
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(label(text, room), []).append(text)
    shown: dict[str, str] = {}
    for short, own in alike.items():
        start = max(
            len(list(takewhile(lambda x: len(set(x)) == 1, zip(*own, strict=False)))) - 8, 0
        )
        cuts = (f"{_within(x, room // 3)}…{_within(x[start:], room // 2 + 2)}…" for x in own)
        parts = [label(x, room) for x in cuts] if own[1:] else [short]
        if len(set(parts)) < len(parts):
            parts = [f"{x} ({k})" for k, x in enumerate(parts, 1)]
        shown |= zip(own, parts, strict=True)
    return [shown[text] for text in texts]


def side_nouns(net: Network) -> list[tuple[str, str]]:
    """What to call one row and several, and the same of columns: the table's words, if any."""
    usual = {"bipartite": ("row", "column"), "directed": ("source", "target")}
    nouns = usual.get(net.kind, ("node", "node"))
    return [_nouns(x) if x else (y, y + "s") for x, y in zip(net.side_names, nouns, strict=True)]


def _nouns(heading: str) -> tuple[str, str]:
    heading = re.sub(r"(?<=.)[ _.](id|name|code)$", "", heading, flags=re.I)
    if heading.lower().endswith("species"):
        return heading, heading
    if heading.isalpha() and names_an_end(heading) and not _NO_PLURAL.search(heading):
        return heading.removesuffix("s"), heading.removesuffix("s") + "s"
    return f"“{heading}” node", f"“{heading}” nodes"


def so_many(count: int, nouns: tuple[str, str]) -> str:
    """``3 plants``."""
    return f"{count:,} {nouns[count != 1]}"


def inches(names: Iterable[object]) -> float:
    """About how wide the widest of these names is in small type."""
    return _LETTER * max((sum(map(_breadth, label(name))) for name in names), default=0)


def _breadth(letter: str) -> float:
    if _is_wide(letter) or letter in "MWmw":
        return 1.8
    return 1.25 if letter.isupper() else 1


def number(value: float, figures: int = 3) -> str:
    """A number for a sentence or a label.

    >>> number(0.012345), number(12345.6), number(-2.5e-7)
    ('0.0123', '12,346', '\u22122.5\u00d710⁻⁷')
    """
    if not math.isfinite(value):
        text = "undefined" if math.isnan(value) else "-∞" if value < 0 else "∞"
    elif value == 0 or 1e-4 <= abs(value) < 1e7:
        text = f"{value:,.0f}" if abs(value) >= 10**figures - 0.5 else f"{value + 0.0:.{figures}g}"
    else:
        digits, power = f"{value:.{figures - 1}e}".split("e")
        text = f"{float(digits):g}\u00d7".removeprefix("1\u00d7") + _power_of_ten(int(power))
    return text.replace("-", "\u2212")


def _power_of_ten(power: int) -> str:
    return "10" + str(power).translate(_RAISED) if power else "1"


def span(low: float, high: float) -> str:
    """The limits of an interval."""
    return "no interval" if math.isnan(low) else f"{number(low)} to {number(high)}"


def p_text(p_value: float, adjusted: float | None = None) -> str:
    """A p-value; the adjusted one, if there is one."""
    if math.isnan(p_value):
        return "no test"
    name, p = ("p", p_value) if adjusted is None else ("adjusted p", adjusted)
    return f"{name} {'' if p < 1e-4 else '= '}{p_number(p)}"


def p_number(p: float) -> str:
    """A p-value without its name."""
    return "< 0.0001" if p < 1e-4 else number(p)


def title(ax: Axes, text: str) -> None:
    """A panel's heading."""
    ax.set_title(text, loc="left", **SMALL)


def name_ticks(axis: Axis, places: Any, names: Sequence[object], **style: Any) -> None:
    """Names along an axis. They are cut further where they would leave the plot no room."""
    flat, figure = axis.axis_name == "x", axis.figure.figure  # type: ignore[attr-defined]
    spare = figure.get_size_inches()[int(flat)] - _LEAST_PLOT[flat]
    fits = inches(names) <= spare + 1e-9 or (flat and not style.get("rotation"))
    room = LONGEST_NAME if fits else min(max(int(spare / _LETTER), 16), LONGEST_NAME)
    axis.set_ticks(places, labels(names, room), **PLAIN, **style)
    axis.set_tick_params(length=0)


def number_ticks(axis: Axis, most: int = 5, *, whole: bool = False) -> None:
    """At most about ``most`` round numbers along a linear or logarithmic axis, in plain type."""
    from matplotlib import ticker

    from edgewise.report.plots.spacing import Spaced

    low, high = sorted(axis.get_view_interval())
    locator: ticker.Locator = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)
    decades = math.log10(high) - math.log10(low) if axis.get_scale() == "log" else 0
    if decades > 0.8:
        steps = (1, 2, 5) if 3 * decades <= most else (1, 3) if decades < 2 else (1,)
        locator = ticker.LogLocator(subs=steps, numticks=most + 2 if steps == (1,) else 99)
    powers = decades > 0.8 and (low < 1e-4 or high > 1e5) and steps == (1,)

    def text(x: float, _: object = None) -> str:
        return _power_of_ten(round(math.log10(x))) if powers and x > 0 else _tick(x, low, high)

    flat = axis is axis.axes.xaxis
    axis.set_major_locator(Spaced(locator, lambda x: inches([text(x)]) + 0.09 if flat else 0.14))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(text)


def _tick(value: float, low: float, high: float) -> str:
    """The ticks of one axis share a notation."""
    if low <= 0 and abs(value) < 1e-9 * (high - low):
        return "0"
    if 1e-5 <= abs(value) < 1e-4 <= max(-low, high):
        return f"{value:.9f}".rstrip("0").replace("-", "\u2212")
    return number(value, 6)


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], **place: Any) -> None:
    """A key without a frame. Names that start with an underscore are kept."""
    key = ax.legend(handles, ["-"] * len(names), frameon=False, fontsize="small", **place)
    for text, name in zip(key.get_texts(), labels(names), strict=True):
        text.set(text=name, **PLAIN)


def legend_above(
    ax: Axes, handles: Sequence[Any], names: Sequence[str], points: float, ncols: int, **more: Any
) -> None:
    """A key so far over a panel, which may run on over others without widening its own."""
    from matplotlib.transforms import offset_copy

    above = offset_copy(ax.transAxes, ax.figure.figure, y=points, units="points")
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "bbox_transform": above}
    legend(ax, handles, names, ncols=ncols, borderaxespad=0, **place, **more)
    ax.get_legend().set_in_layout(False)  # type: ignore[union-attr]
    spacer = "\n".join(" " * math.ceil(1.35 * math.ceil(len(names) / ncols) + 0.3))
    ax.text(0, 1, spacer, transform=above, va="bottom", fontsize="small")


def find_fonts(texts: Iterable[Text]) -> set[str]:
    """Give each text the installed fonts that its script needs; return the characters left over.

    matplotlib's fallback does the drawing, but looks only among the families that a text names.
    """
    from matplotlib.font_manager import findfont

    missing: set[str] = set()
    for text in texts:
        if text.get_text().isascii():
            continue
        own = _characters(findfont(text.get_fontproperties()))
        needed = {x for x in text.get_text() if ord(x) not in own and x.isprintable()}
        families = {x: _family_with(x) for x in sorted(needed)}
        missing |= {x for x, family in families.items() if family is None}
        if found := [family for family in families.values() if family]:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *found])))
    return missing


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    try:
        return frozenset(get_font(path).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or not scalable
        return frozenset()


@cache
def _family_with(character: str) -> str | None:
    from matplotlib.font_manager import fontManager

    upright = (x for x in fontManager.ttflist if x.style == "normal" and "Last" not in x.name)
    for font in sorted(upright, key=lambda x: (x.weight != 400, "Sans" not in x.name, x.name)):
        if ord(character) in _characters(font.fname):
            return font.name
    return None

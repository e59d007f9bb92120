"""A table as the page shows it: one format for numbers, with each interval beside its estimate."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

from edgewise.report.page import terms
from edgewise.report.page.content import Heading, Listing, Report, Row
from edgewise.report.plots.lettering import number, p_number, percent, span
from edgewise.text import filled_columns, printable

MOST_ROWS = 2000
"""Beyond this, rows are only in the table's CSV."""
MOST_PRINTED = 120
_OPEN_ROWS = 20
_COLUMNS_ON_PHONE, _COLUMNS_ON_PAPER = 3, 11
"""With more columns, each row wraps, and each cell carries its heading."""
_SAID_ONCE = ("contrast", "method", "side")
"""Columns that move to the caption when all rows agree."""


def laid_out(listing: Listing, report: Report, explained: set[str]) -> dict[str, Any]:
    """What the template needs. ``explained`` has the terms of earlier tables, and gains these."""
    rows = listing.rows[:MOST_ROWS]
    keys = filled_columns(rows)
    ours = [key for key in keys if not isinstance(key, Heading)]
    same = [key for key in _SAID_ONCE if key in ours and len({x.get(key) for x in rows}) == 1]
    lows = {key for key in ours if key.endswith("_low") and _high(key) in ours}
    keys = [key for key in keys if key not in same and key not in map(_high, lows)]
    if "conf_low" in ours and "std_error" in ours:
        keys.remove("std_error")
        keys.insert(keys.index("conf_low") + 1, "std_error")
    named = {key: terms.column_of(key) for key in keys if key in ours}
    named |= dict.fromkeys(lows, (f"{percent(report.level)} interval", ""))
    headings = [named[key][0] if key in named else key for key in keys]
    meanings = {x["term"]: terms.meaning_of(x["term"]) for x in rows if "term" in ours}
    meanings |= {k: x for k, x in listing.meanings.items() if k in meanings} | dict(named.values())
    new = {k: terms.sided(x, report.sides) for k, x in meanings.items() if x and k not in explained}
    explained.update(new)
    classes = {
        "wrapped-on-phone": len(keys) > _COLUMNS_ON_PHONE,
        "wrapped-on-paper": len(keys) > _COLUMNS_ON_PAPER,
    }
    return {
        "shared": [f"{key.capitalize()}: {rows[0][key]}." for key in same],
        "headings": headings,
        "numeric": [any(isinstance(row.get(key), Real) for row in rows) for key in keys],
        "rows": [[_cell(row, key, key in lows) for key in keys] for row in rows],
        "total": len(listing.rows),
        "folded": len(rows) > _OPEN_ROWS,
        "printed": len(rows) <= MOST_PRINTED,
        "classes": " ".join(name for name, holds in classes.items() if holds),
        "meanings": new,
    }


def _high(low: str) -> str:
    return low.removesuffix("low") + "high"


def _cell(row: Row, key: str, is_interval: bool) -> str:
    value = row.get(key)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if is_interval:
        return span(value, row[_high(key)])
    if isinstance(value, bool) or not isinstance(value, Real):
        return printable(str(value))
    if isinstance(value, Integral):
        return f"{int(value):,}".replace("-", "\u2212")
    return (p_number if key in ("p_value", "p_adjusted") else number)(float(value))


def node_rows(net: Any, columns: dict[str, Any] | None = None) -> list[Row]:
    """A row for each node, the best-linked of each side first; by default, degrees and totals."""
    import numpy as np

    from edgewise.measures import nodes as of_nodes
    from edgewise.measures.links import is_complete, is_signed

    own: dict[str, Any] = {"node": np.array(net.node_names, object), "side": None}
    degree, total = of_nodes.degree(net), of_nodes.total(net)
    if counted := not (is_signed(net) or is_complete(net)):
        own["degree"] = degree
    if columns is None and not net.is_binary:
        whole = net.is_whole and np.abs(total).max() < 2**53
        own["total" if net.kind == "bipartite" else "strength"] = total.astype(
            int if whole else float
        )
    own |= columns or {}
    side = (np.arange(len(own["node"])) >= net.shape[0]).astype(int)
    own["side"] = np.array(
        [x or y for x, y in zip(net.side_names, ("row", "column"), strict=True)], object
    )[side]
    if net.kind != "bipartite":
        del own["side"]
    order = np.lexsort((-total, -degree * counted, side))
    each = zip(*(x[order].tolist() for x in own.values()), strict=True)
    return [dict(zip(own, values, strict=True)) for values in each]

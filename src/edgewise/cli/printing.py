"""Results as a table, CSV or JSON on standard output, and their notes on standard error."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from edgewise.cli.inputs import Inputs, say
from edgewise.cli.options import Output, PlottedOutput, given
from edgewise.io.output import csv_text, whole_file
from edgewise.text import printable, text_table


def print_rows(
    inputs: Inputs,
    rows: Sequence[Mapping[str, Any]],
    output: Output,
    *,
    notes: Sequence[str] = (),
    preface: Sequence[str] = (),
    conclusion: str | None = None,
    **facts: Any,
) -> None:
    """Print ``rows``, and ``facts`` if in JSON.

    Of the notes, ``preface`` stands above a table and ``conclusion`` under it.
    """
    notes = list(dict.fromkeys(notes))
    if output.json:
        document = inputs.described() | {"results": rows, "notes": notes} | facts
        print(json.dumps(_strict(document), allow_nan=False))
    elif output.csv:
        sys.stdout.flush()
        sys.stdout.buffer.write(csv_text(rows).encode(errors="backslashreplace"))
    else:
        ending = [] if conclusion is None else [conclusion]
        print(*map(printable, preface), text_table(rows), *map(printable, ending), sep="\n")
        notes = [note for note in notes if note not in (*preface, *ending)]
    sys.stdout.flush()
    notes = [x for x in notes if not getattr(x, "warning", False)]  # said on reading
    say(*notes, *(f"Error: no result for {name}: {why}" for name, why in inputs.failures.items()))


def _strict(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def draw(result: Any, output: PlottedOutput) -> None:
    """Save the plot, if one was asked for."""
    if output.plot is not None:
        from edgewise.report.plots.dispatch import save_plot

        save_plot(result, output.plot, overwrite=output.overwrite, **given(style=output.style))
        say(f"Wrote {output.plot}.")


def present(
    inputs: Inputs,
    result: Any,
    output: PlottedOutput | None,
    *,
    rows: Sequence[Mapping[str, Any]] | None = None,
    notes: Sequence[str] | None = None,
    **more: Any,
) -> int:
    """Print a result, draw it, and return the exit code. Its rows and notes may be replaced."""
    output = output or PlottedOutput()
    rows = result.rows() if rows is None else rows
    if output.json:
        more.setdefault("methods", result.methods)
    print_rows(inputs, rows, output, notes=result.remarks() if notes is None else notes, **more)
    draw(result, output)
    return inputs.exit_code


def save_rows(rows: Sequence[Mapping[str, Any]], path: str, overwrite: bool) -> None:
    """Write rows to a CSV file."""
    with whole_file(path, overwrite=overwrite) as file:
        text = csv_text(rows)  # Excel needs the mark to read other letters; R trips over it
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    say(f"Wrote {path}.")


def node_columns(net: Any) -> list[dict[str, str]]:
    """What names each node in a table. A row and a column may share a name, so each has a side."""
    if net.kind != "bipartite":
        return [{"node": name} for name in net.node_names]
    sides = {"row": net.row_names, "column": net.column_names}
    return [{"node": name, "side": side} for side, names in sides.items() for name in names]

"""Which rows and columns of a matrix hold weights, and which hold names or remarks."""

from edgewise.errors import InputError, caution
from edgewise.tables import vocabulary as words
from edgewise.tables.cells import counts_up, is_missing, is_word
from edgewise.tables.layout import holds_row_names, is_mirrored, refuse_counting_row
from edgewise.tables.options import TableOptions
from edgewise.tables.table import Table
from edgewise.tables.vocabulary import means


def label_columns(table: Table, options: TableOptions, free: list[int]) -> list[int]:
    """The columns that name the rows."""
    if options.rows:
        return table.find(options.rows)
    refuse_counting_row(table, free)
    last = max((k for k in free if not table.columns[k].is_text), default=-1)
    text = [k for k in table.text_among(free) if k < last]
    if table.header and not table.heading(free[0]) and text[:1] != free[1:2]:
        return free[:1]
    if len(text) > 1 and text[1] == free[free.index(text[0]) + 1]:
        raise InputError(
            f"Several columns hold names: {table.titles(text)}. Give the one that names the rows "
            "as rows= (--rows), or join two as rows='A+B'; if the matrix stacks several networks, "
            "split it with by= (--by) in read_many."
        )
    if text:
        return text[:1]
    if holds_row_names(table, free) or is_mirrored(table, free):
        said = "Took the numbers in column {column!r} for names."
        table.notes.append(caution("numbers_as_names", said, column=table.title(free[0])))
        return free[:1]
    _refuse_possible_ids(table, free, options)
    return []


def _refuse_possible_ids(table: Table, free: list[int], options: TableOptions) -> None:
    """Distinct whole numbers may be names, if they count up or each other column has a 0."""
    title, ids = table.title(free[0]), table.columns[free[0]].cells()
    if table.ranged or title in options.keep or len(ids) < 4 or len(ids) == len(free):
        return
    if means(words.EFFORT, title) or means(words.TOTAL, title) or len(free) < 2:
        return
    if len(set(ids)) < len(ids) or not all(map(str.isdecimal, ids)):
        return
    sparse = all(not (table.columns[k].numbers() > 0).all() for k in free[1:])
    if counts_up(ids) or (sparse and "0" not in ids and len(ids) > 4):
        raise InputError(
            f"The numbers in column {title!r} could name the rows, or be weights. Give "
            f"rows={title!r} (--rows), or keep={title!r} (--keep) if it is a node."
        )


def weight_columns(
    table: Table, options: TableOptions, free: list[int], labels: list[int], row_names: set[str]
) -> list[int]:
    """The columns of numbers, without those before and after them that describe the rows."""

    def describes(k: int) -> bool:
        heading = table.heading(k)
        if heading in options.keep or heading in row_names:
            return False
        known = bool(labels) and len(heading) > 1 and means(words.DESCRIPTOR, heading)
        return known or (bool(table.header) and table.columns[k].is_text)

    columns = [k for k in free if k not in labels]
    if labels and min(labels) < free[-1]:
        columns = [k for k in columns if k > min(labels)]
    for end in (0, -1):
        while columns and describes(columns[end]):
            columns.pop(end)
    if not columns:
        raise InputError(
            "No column of weights is left. For a list of links, give rows= and columns= "
            "(--rows, --columns)."
        )
    if not options.layout:
        _refuse_odd_heading([table.heading(k) for k in columns], {*options.keep, *row_names})
    if not table.header and not labels and any(table.columns[k].blank.any() for k in columns):
        whole = table.ranged or len(table) == len(table.columns)
        span = range(len(table.columns)) if whole else range(columns[0], columns[-1] + 1)
        if whole or all(table.columns[k].numbers().all() for k in columns):
            return [k for k in span if k in columns or k not in table.used]  # blank ones are nodes
    return columns


def _refuse_odd_heading(headings: list[str], nodes: set[str]) -> None:
    """A heading such as N, count or year among the nodes suggests records, or a stacked table."""
    known = (words.EFFORT, words.TOTAL)
    names = [x for x in headings if is_word(x) and x not in nodes]
    counts = [x for x in names if means(words.WEIGHT, x) and not any(means(y, x) for y in known)]
    counts = counts if len(counts) == 1 and sum(len(x) == 1 for x in headings) < 2 else []
    places = [x for x in names if len(x) > 1 and means(words.DESCRIPTOR, x)]
    for name in counts or (places if 2 * len(places) < len(headings) else []):
        raise InputError(
            f"Column {name!r} is named like a {'count' if counts else 'time, place or id'}, not "
            f"like a node. For a matrix, give exclude={name!r} (--exclude), or keep={name!r} "
            "(--keep) if it is a node. For a list of links, give rows=, columns= and weight=."
        )


def has_serial_row(table: Table, columns: list[int]) -> bool:
    """Species are often numbered too, in a row and a column that cross at '#' or 'no.'."""
    corner = table.row(0)[columns[0]]
    serial = not is_missing(corner) and means(words.SERIAL, corner)
    return serial and len(table) > 1 and not means(words.EFFORT, table.heading(columns[0]))

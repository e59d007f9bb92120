"""Spreadsheets: xlsx, xls and ods. Cells give their stored values; no formula or macro runs."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from edgewise.errors import InputError
from edgewise.io.cells import spell
from edgewise.io.options import ReadOptions
from edgewise.io.source import Source, check_size, open_zip, parsing, zip_names
from edgewise.io.table import Table, column_number, find, listed

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_SHEET_CELLS = 50_000_000

_ABOUT = re.compile(r"read ?me|notes?|meta ?data|legend|about", re.I)
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,18})["']""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^>]*)?>")
_ODS_REPEAT = re.compile(rb"""-repeated\s*=\s*["'](\d{1,18})""")


def recognises(source: Source) -> bool:
    names = zip_names(source)
    old = source.data.startswith(b"\xd0\xcf\x11\xe0")
    return old or "xl/workbook.xml" in names or "content.xml" in names


def sheets(source: Source) -> list[str]:
    """The sheets that may hold a network."""
    return list(_filled_sheets(source))


def parse(source: Source, options: ReadOptions) -> Table:
    if options.sheet:
        names = _workbook(source).sheet_names
        name = names[find(options.sheet, names, "sheet")]
    elif len(filled := _filled_sheets(source)) == 1:
        (name,) = filled
    else:
        raise InputError(
            f"The workbook has several sheets: {listed(filled, 20)}. Give sheet= (--sheet), or "
            "read all with read_many."
        )
    with _calamine():
        cells = _sheet(source, name).to_python(False, preserve_errors=True)
    if not cells:
        raise InputError(f"The sheet {name!r} is empty.")
    rows = [[spell(getattr(cell, "value", cell)) for cell in row] for row in cells]
    return Table(rows, list(range(1, len(rows) + 1)))


@contextmanager
def _calamine() -> Iterator[None]:
    """A panic in calamine arrives as a BaseException."""
    with parsing("a workbook"):
        try:
            yield
        except BaseException as error:
            if type(error).__name__ != "PanicException":
                raise
            raise ValueError("the file is damaged") from error


def _workbook(source: Source) -> Any:
    from python_calamine import CalamineWorkbook

    if "workbook" not in source.opened:
        with _calamine():
            _check_extent(source)
            file = io.BytesIO(source.data)
            source.opened["workbook"] = CalamineWorkbook.from_filelike(file)
    return source.opened["workbook"]


def _sheet(source: Source, name: str) -> Any:
    return _workbook(source).get_sheet_by_name(name, load_merged_cells=False)


def _filled_sheets(source: Source) -> list[str]:
    if "sheets" not in source.opened:
        book = _workbook(source)
        with _calamine():
            names = book.sheet_names
            widths = {name: _sheet(source, name).width for name in names}
        filled = [name for name in names if widths[name]]
        tables = [name for name in filled if widths[name] > 1 and not _ABOUT.fullmatch(name)]
        source.opened["sheets"] = tables or filled
        if tables and tables != filled:
            others = listed(name for name in filled if name not in tables)
            source.notes.append(f"Passed over the sheets that hold no network: {others}.")
    if not source.opened["sheets"]:
        raise InputError("The workbook is empty.")
    return source.opened["sheets"]


def _check_extent(source: Source) -> None:
    """A sheet is held as a full rectangle, so one far cell can cost more memory than there is."""
    for name in zip_names(source):
        if name == "content.xml":
            cells = _ods_cells(open_zip(source).read(name))
        elif name.startswith("xl/") and name.endswith(".xml"):
            found = _ADDRESS.findall(open_zip(source).read(name))
            columns = {letters.upper().decode() for letters, _ in found}
            cells = max(map(column_number, columns), default=0)
            cells *= max((int(row) for _, row in found), default=0)
        else:
            continue
        check_size(cells, MAX_SHEET_CELLS, "cells in a sheet")


def _ods_cells(content: bytes) -> int:
    """The largest rectangle that a sheet's filled cells span."""
    most = rows = columns = widest = 0
    for tag in _ODS_TAG.finditer(content):
        repeat = _ODS_REPEAT.search(tag[2] or b"")
        count = int(repeat[1]) if repeat else 1
        if tag[1] == b"table":
            rows = widest = 0
        elif tag[1] == b"table-row":
            rows, columns = rows + count, 0
        else:
            columns += count
            if b"value" in (tag[2] or b""):
                widest = max(widest, columns)
                most = max(most, rows * widest)
    return most

"""Spreadsheets: xlsx, xls and ods. Cells give their stored values; no formula or macro runs."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from xml.etree import ElementTree

from edgewise.errors import InputError
from edgewise.io.formats import Choice
from edgewise.io.options import ReadOptions
from edgewise.io.sheet import Sheet, column_number, parse_range
from edgewise.io.source import MAX_CELLS, Source, check_size, once, open_zip, parsing
from edgewise.tables.cells import is_number, is_word, spell

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_ABOUT = re.compile(r"read ?me|notes?|meta ?data|legend|about", re.I)
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,18})["']""")
_UNCALCULATED = re.compile(
    rb"""<c r="([A-Z]{1,3})(\d+)"(?![^>]*t="str")[^>]*>"""
    rb"""<f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"""
)
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^>]*)?>")
_ODS_REPEAT = re.compile(rb"""-repeated\s*=\s*["'](\d{1,18})""")


def recognises(source: Source) -> bool:
    names = source.zip_names
    old = source.data.startswith(b"\xd0\xcf\x11\xe0")
    return old or "xl/workbook.xml" in names or "content.xml" in names


def parse(source: Source, options: ReadOptions) -> Choice:
    book, passed_over = _book(source)
    members = {name: partial(_member, source, name) for name in book.sheet_names}
    return Choice(
        "sheet", "sheet", members, passed_over | ({} if options.sheet else _narrow(source))
    )


@once
def _book(source: Source) -> tuple[Any, dict[str, str]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    passed_over = {}
    with _calamine():
        _check_extent(source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        for about in book.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                passed_over[about.name] = "hidden"
            elif _ABOUT.fullmatch(about.name):
                passed_over[about.name] = "no network there"
    return book, passed_over


@once
def _narrow(source: Source) -> dict[str, str]:
    book, passed_over = _book(source)
    with _calamine():
        names = (x for x in book.sheet_names if x not in passed_over)
        widths = {x: book.get_sheet_by_name(x, load_merged_cells=False).width for x in names}
    return {name: "no network there" for name, width in widths.items() if width < 2}


def _member(source: Source, name: str, options: ReadOptions) -> Sheet:
    return _sheet(source, name, options.range)


@once
def _sheet(source: Source, name: str, cells: str | None) -> Sheet:
    book = _book(source)[0]
    merges = "content.xml" not in source.zip_names  # calamine cannot tell those of ods
    with _calamine():
        _refuse_uncalculated(source, name, cells)
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        values = sheet.to_python(False, preserve_errors=True)
    rows = [[spell(getattr(cell, "value", cell)) for cell in row] for row in values]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        first = rows[top] if top < len(rows) else []
        below = rows[bottom + 1] if bottom + 1 < len(rows) else []
        heading = any(map(is_number, below)) and not any(map(is_number, first))
        if left < len(first) and is_word(first[left]) and not heading:
            for row in rows[top + 1 : bottom + 1]:  # a name that is merged down several lines
                row[left] = first[left]
    if not rows:
        raise InputError(f"The sheet {name!r} is empty.")
    return Sheet(rows)


def _refuse_uncalculated(source: Source, name: str, cells: str | None) -> None:
    """Programs such as openpyxl save a formula without its value, which would read as blank."""
    if "xl/_rels/workbook.xml.rels" not in source.zip_names:
        return
    archive = open_zip(source)
    book, links = (
        ElementTree.fromstring(archive.read(x))
        for x in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    sheet = next(x for x in book.iterfind(".//{*}sheet") if x.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    path = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    lines, columns = parse_range(cells or "A1:XFD1048576")
    for letters, line in _UNCALCULATED.findall(archive.read("xl/" + path.removeprefix("/xl/"))):
        if int(line) in lines and column_number(letters.decode()) in columns:
            raise InputError(
                f"Formulas have no stored value, first in cell {(letters + line).decode()}. Open "
                "the workbook in a spreadsheet and save it again."
            )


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


def _check_extent(source: Source) -> None:
    """A sheet is held as a full rectangle, so one far cell can cost more memory than there is."""
    for name in source.zip_names:
        if name == "content.xml":
            cells = _ods_cells(open_zip(source).read(name))
        elif name.startswith("xl/") and name.endswith(".xml"):
            found = _ADDRESS.findall(open_zip(source).read(name))
            columns = {letters.upper().decode() for letters, _ in found}
            cells = max(map(column_number, columns), default=0)
            cells *= max((int(row) for _, row in found), default=0)
        else:
            continue
        check_size(cells, MAX_CELLS, "cells in a sheet")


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

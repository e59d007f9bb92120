"""Formats that are not read, by name, each with a way on."""

import re

from edgewise.errors import InputError
from edgewise.io.source import Source

_CSV, _UNPACK = "Export its table as CSV.", "Unpack it first."
_FORMATS = [
    (rb"\$FL[23]@", "an SPSS file", _CSV),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _CSV),
    (rb"ARROW1\0|FEA1\0", "a Feather or Arrow file", "Save it as Parquet or CSV."),
    (rb"SQLite format 3\0", "an SQLite database", _CSV),
    (rb"\0\x01\0\0Standard (Jet|ACE)", "an Access database", _CSV),
    (rb"\x89HDF\r\n|CDF[\x01\x02\x05]", "an HDF5 or NetCDF file", "Save its matrix as npy or CSV."),
    (rb"\x80[\x02-\x05]", "a Python pickle, which could run code", "Save it as CSV or GraphML."),
    (rb"\xe2\x9b\xbe gt", "a graph-tool file", "Save it as GraphML."),
    (rb"%PDF-", "a PDF document", _CSV),
    (rb"\{\\rtf", "an RTF document", "Save it as plain text."),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "a picture", "Give the data behind it."),
    (rb"(?s).{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _UNPACK),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the data by git lfs pull."),
    (rb"(?i)\s*(<!doctype html|<html|<table\b)", "an HTML page", _CSV),
    (rb"\s*(strict\s+)?(di)?graph\s+([\w\"]+\s*)?\{", "a Graphviz file", "Convert it by gv2gml."),
    (rb"(?i)nodedef>", "a GDF file", "Export it from Gephi as GEXF."),
    (rb"(?i)\*node data", "a NetDraw VNA file", "Export it as Pajek or DL."),
    (rb"(?i)@relation\s", "an ARFF file", _CSV),
]
_ZIPPED = {
    "word/document.xml": "a Word document",
    "Index/Document.iwa": "a Numbers or Pages document",
    "xl/workbook.bin": "a binary Excel workbook (xlsb)",
}


def refuse_unread(source: Source) -> None:
    """Name the format, if it is one of these."""
    found = [(what, mend) for magic, what, mend in _FORMATS if re.match(magic, source.data[:512])]
    found += [(what, _CSV) for member, what in _ZIPPED.items() if member in source.zip_names]
    graph = source.suffix in (".graphml", ".gexf") or re.search("graphml|gexf", source.opening)
    if source.opening.startswith("<?xml") and not graph:
        found.append(("XML, but neither GraphML nor GEXF", "Export it as one of these, or as CSV."))
    for what, mend in found[:1]:
        raise InputError(f"This is {what}. That format is not read. {mend}")

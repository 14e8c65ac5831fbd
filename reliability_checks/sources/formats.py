"""The table of file formats. Readers are named, so that only the one in use is imported."""

from importlib import import_module

from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen
from reliability_checks.sources.source import InputFile, Request, Source


class Format(Frozen):
    reader: str
    extensions: tuple[str, ...]
    signatures: tuple[bytes, ...] = ()
    """First bytes that give the format away, whatever the file is called."""


_DELIMITED = "delimited:open_delimited"
_JSON = "json_records:open_json"
_SPREADSHEET = "spreadsheet:open_spreadsheet"
_STATFILE = "statfiles:open_statfile"

FORMATS = {
    "csv": Format(_DELIMITED, (".csv", ".txt")),
    "tsv": Format(_DELIMITED, (".tsv", ".tab")),
    "parquet": Format("parquet:open_parquet", (".parquet", ".pq"), (b"PAR1",)),
    "json": Format(_JSON, (".json",), (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r")),
    "jsonl": Format(_JSON, (".jsonl", ".ndjson")),
    "excel": Format(_SPREADSHEET, (".xlsx", ".xlsm", ".xlsb", ".xls"), (b"PK\3\4", b"\xd0\xcf")),
    "ods": Format(_SPREADSHEET, (".ods",)),
    "spss": Format(_STATFILE, (".sav", ".zsav", ".por"), (b"$FL2", b"$FL3")),
    "stata": Format(_STATFILE, (".dta",), (b"<stata_dta>",)),
    "sas": Format(_STATFILE, (".sas7bdat", ".xpt")),
}
DELIMITED = tuple(name for name, each in FORMATS.items() if each.reader == _DELIMITED)
WORKBOOKS = tuple(name for name, each in FORMATS.items() if each.reader == _SPREADSHEET)
ONLY_REGIONS = {
    "doccano": ("spans",),
    "coco": ("boxes", "polygons"),
    "brat": ("spans",),
    "conll": ("spans",),
}
"""The exports that hold nothing but regions, with their shapes."""
EXPORTS = ("mturk", "toloka", "label_studio", "prodigy", *ONLY_REGIONS)
_NOT_READ = {
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    b"\x93NUMPY": "a NumPy array (.npy), which names no columns. Save it as CSV or Parquet",
    b"ARROW1\0": "an Arrow or Feather file. Save it as Parquet",
    b"SQLite format 3\0": "a SQLite database. Read it with `sql`, in place of `path`",
}
"""By their first bytes, files that people name by mistake."""


def format_of(file: InputFile) -> str:
    """The format by the file's first bytes, else by its extension."""
    start = first_bytes(file)
    by_content = (name for name, each in FORMATS.items() if start.startswith(each.signatures))
    by_name = (name for name, each in FORMATS.items() if file.suffix in each.extensions)
    return next(by_content, None) or next(by_name, "csv")


def first_bytes(file: InputFile) -> bytes:
    """The start of the file, provided that it is there to be read."""
    import zlib

    try:
        with file.open() as stream:
            start = stream.read(64)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise DataError(f"{file.name} cannot be read: {reason}. Check the file.") from None
    for signature, what in _NOT_READ.items():
        if start.startswith(signature):
            raise DataError(f"{file.name} is {what}.")
    return start


def open_file(file: InputFile, request: Request, name: str | None = None) -> Source:
    module, function = FORMATS[name or format_of(file)].reader.split(":")
    source: Source = getattr(import_module(f"{__package__}.{module}"), function)(file, request)
    return source

"""SPSS, Stata and SAS files, through pyreadstat."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from reliability_checks.errors import DataError, install_hint
from reliability_checks.sources.cells import cell_text, to_array
from reliability_checks.sources.formats import first_bytes
from reliability_checks.sources.source import (
    PYTHON_BATCH_ROWS,
    Batch,
    InputFile,
    Request,
    Source,
)

_KINDS = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
_SIGNATURES = {b"$FL": "sav", b"<stata_dta>": "dta", b"HEADER RECORD": "xport"}
_XPORT_RECORD_BYTES = 80


def open_statfile(file: InputFile, request: Request) -> Source:
    start = first_bytes(file)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    kind = next(signed, _KINDS.get(file.suffix))
    if kind is None:
        raise DataError(
            f"{file.name}: the name must end in one of {', '.join(_KINDS)}, "
            "which says what program wrote it."
        )
    if _ends_early(file, start):
        raise DataError(f"{file.name} is cut short. Export it again.")
    options = {"encoding": request.encoding} if request.encoding and kind != "por" else {}
    # Only with `user_missing` does the metadata of an SPSS file list the missing codes.
    listing = {"user_missing": True} if kind == "sav" else {}
    _, meta = _parse(file, kind, metadataonly=True, **listing, **options)
    columns = [name or "" for name in meta.column_names]
    label_sets = meta.value_labels or _catalog_beside(file, kind, options)

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        names = [columns[position] for position in positions]
        # In one call: each call with a row offset would decompress from the start again.
        data, _ = _parse(file, kind, usecols=list(dict.fromkeys(names)), **options)
        rows = min((len(data.get(name, ())) for name in names), default=0)
        if names and rows < (meta.number_rows or 0):
            raise DataError(
                f"{file.name} is cut short: it has {rows:,} of its {meta.number_rows:,} rows. "
                "Export it again."
            )
        for start in range(0, rows, PYTHON_BATCH_ROWS):
            yield [
                _as_typed(
                    data[name][start : start + PYTHON_BATCH_ROWS],
                    meta.readstat_variable_types[name],
                )
                for name in names
            ]

    labels = {at: _labels_of(name, meta, label_sets) for at, name in enumerate(columns)}
    labelled = {at: codes for at, codes in labels.items() if codes}
    return Source(file.name, columns, read, value_labels=labelled)


def _ends_early(file: InputFile, start: bytes) -> bool:
    """Find cuts that pyreadstat would not notice, in .xpt rows or .dta labels."""
    if file.is_gzipped:
        return False
    with file.path.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(size - 32, 0))
        if start.startswith(b"<stata_dta>"):
            return b"</stata_dta>" not in stream.read()
    return start.startswith(b"HEADER RECORD") and size % _XPORT_RECORD_BYTES != 0


def _as_typed(values: Sequence[Any], storage: str) -> pa.Array:
    """Stata's usual single precision turns a typed 0.1 into 0.10000000149; this turns it back."""
    array = to_array(values)
    if storage == "float" and array.type == pa.float64():
        return array.cast(pa.float32()).cast(pa.string())
    return array


def _parse(file: InputFile, kind: str, **options: Any) -> tuple[Any, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise DataError(
            f"{file.name}: reading SPSS, Stata and SAS files needs an extra. "
            f"{install_hint('statfiles')}"
        ) from None
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        with warnings.catch_warnings(action="ignore"), file.open() as stream:
            data, meta = read(
                stream if file.is_gzipped else file.path, output_format="dict", **options
            )
    except Exception as error:  # A damaged file raises built-in errors as well as the library's.
        raise DataError(
            f"{file.name} cannot be read ({error}). If it opens in the program that wrote it, "
            "save it again without a password, or set `encoding`."
        ) from None
    return data, meta


def _catalog_beside(file: InputFile, kind: str, options: dict[str, str]) -> Any:
    """SAS keeps value labels in a catalog, named after the data or `formats`."""
    if kind in ("sas7bdat", "xport"):
        for stem in (file.path.stem, "formats"):
            path = file.path.with_name(f"{stem}.sas7bcat")
            if path.is_file():
                name = str(PurePath(file.name).with_name(path.name))
                return _parse(InputFile(name, path), "sas7bcat", **options)[1].value_labels
    return {}


def _labels_of(column: str, meta: Any, label_sets: Any) -> dict[str, str]:
    """A column's labels by code, without those of its missing codes."""
    set_name = meta.variable_to_label.get(column) or meta.original_variable_types.get(column) or ""
    # A SAS column names its format with a width, as in GRADE8.
    labels = label_sets.get(set_name) or label_sets.get(set_name.rstrip("0123456789."), {})
    is_text = meta.readstat_variable_types[column] == "string"
    missing = meta.missing_ranges.get(column, ())
    return {
        text: label
        for code, label in labels.items()
        if isinstance(code, str) == is_text  # Else a lettered missing code, such as Stata's .a
        and not any(span["lo"] <= code <= span["hi"] for span in missing)
        and (text := cell_text(code))
        and label
    }

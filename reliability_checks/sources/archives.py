"""The files inside a ZIP, read as if they had been unpacked."""

import shutil
import zipfile
import zlib
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO

from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.sources.formats import first_bytes
from reliability_checks.sources.source import InputFile
from reliability_checks.text import natural_order

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_MEMBERS = 10_000
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
"""A password or an unknown method of compression gives a RuntimeError."""
_SAFE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""`zipfile` unpacks the others without a bound on memory, whatever size they declare."""
_LINE_END_BYTES = 2


class _Member(InputFile):
    member: str = ""

    def open(self) -> IO[bytes]:
        unpacked = TemporaryFile()  # noqa: SIM115 (the caller closes it)
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as packed:
                shutil.copyfileobj(packed, unpacked)
        except _FAULTS as error:
            unpacked.close()
            raise _unreadable(self.name, error) from None
        unpacked.seek(0)
        return unpacked


def is_zip(file: InputFile) -> bool:
    return first_bytes(file).startswith((b"PK\3\4", b"PK\5\6"))


def members_of(file: InputFile, suffixes: tuple[str, ...]) -> list[InputFile]:
    """Those with these extensions that hold anything. A file that is no ZIP is its own member."""
    if not is_zip(file):
        return [file]
    try:
        with zipfile.ZipFile(file.path) as archive:
            entries = [each for each in archive.infolist() if _is_data(each, suffixes)]
    except _FAULTS as error:
        raise _unreadable(file.name, error) from None
    names = sorted((each.filename for each in entries), key=natural_order)
    if not names:
        raise DataError(f"{file.name} holds no {listed(suffixes)} file with anything in it.")
    if len(names) > MAX_MEMBERS or sum(each.file_size for each in entries) > MAX_UNPACKED_BYTES:
        raise DataError(
            f"{file.name} is past the limit of {MAX_UNPACKED_BYTES:,} bytes unpacked, or of "
            f"{MAX_MEMBERS:,} files. Unpack it, and name its files under `path`."
        )
    for each in entries:
        if each.compress_type not in _SAFE_METHODS:
            raise _unreadable(file.name, f"{quoted(each.filename)} is not packed with Deflate")
    if len(set(names)) < len(names):
        raise _unreadable(file.name, "two of its files have one name")
    return [_Member(f"{file.name}/{n}", file.path, fields=file.fields, member=n) for n in names]


def _is_data(entry: zipfile.ZipInfo, suffixes: tuple[str, ...]) -> bool:
    """macOS adds a hidden twin of each file."""
    name = PurePosixPath(entry.filename).name.lower()
    return name.endswith(suffixes) and name[0] != "." and entry.file_size > _LINE_END_BYTES


def _unreadable(name: str, reason: object) -> DataError:
    why = "it has a password" if "encrypted" in str(reason) else reason
    return DataError(f"{name} cannot be unpacked ({why}). Get it again, or unpack it yourself.")

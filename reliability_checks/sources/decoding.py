"""Bytes in whatever encoding people saved them, as UTF-8."""

import codecs
import io
import os
import re
import zlib
from collections.abc import Generator, Iterator

import numpy as np

from reliability_checks.errors import DataError, quoted
from reliability_checks.sources.source import InputFile
from reliability_checks.text import encoding_of

BLOCK_BYTES = 4 << 20
_ADVICE = "Save it as UTF-8, or name its `encoding`."
_UTF8_ROLES = bytes(
    2 if 0xC2 <= byte <= 0xDE else 3 if 0xE0 <= byte <= 0xF4 else 0x80 <= byte <= 0xBF
    for byte in range(256)
)
"""Maps a byte to 1 if it continues a UTF-8 character, 2 or 3 if it starts one of that many bytes
or more, and otherwise 0. 0xDF is left out: in Windows-1252 it is the ß of German „groß“."""


def utf8_blocks(file: InputFile, encoding: str | None) -> Iterator[bytes]:
    """The file's text as UTF-8, without a byte order mark, in blocks that may end within a row."""
    is_named = encoding is not None
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    try:
        for block in _byte_blocks(file):
            # Until its first byte beyond ASCII, a file reads the same in UTF-8 and Windows-1252.
            if decoder is None and not block.isascii():
                if (encoding := encoding_of(block)) is None:
                    raise DataError(f"{file.name} is not text that can be read. {_ADVICE}")
                decoder = codecs.getincrementaldecoder(encoding)()
            if encoding == "cp1252" and not is_named and _holds_utf8(block):
                raise DataError(
                    f"{file.name} is cut short, or is not in one encoding throughout: only some "
                    f"of it is UTF-8. {_ADVICE}"
                )
            text = decoder.decode(block).removeprefix("\ufeff").encode() if decoder else block
            if b"\0" in text:
                raise DataError(
                    f"{file.name} holds zero bytes, so it is damaged, is not text, or is UTF-16 "
                    "with no byte order mark. Get it again, or name its `format` or its "
                    "`encoding`, such as utf-16-le."
                )
            yield text
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeError:
        raise DataError(
            f"{file.name} is cut short, or is not {encoding} text throughout. {_ADVICE}"
        ) from None


def refuse_conflict_marker(line: str, where: str) -> None:
    """For a line that does not parse. Within a cell, a marker may be the text that was rated."""
    if re.match(r"([<>|])\1{6} |={7}\s*$", line):
        raise DataError(
            f"{where}: {quoted(line.strip())} marks a merge conflict. Resolve it, and run again."
        )


def _byte_blocks(file: InputFile) -> Iterator[bytes]:
    try:
        with file.open() as stream:
            while block := stream.read(BLOCK_BYTES):
                # A block must not end within a character. UTF-16 has two bytes to a unit.
                parts = [block]
                while parts[-1][-1:] > b"\x7f" and len(parts) < 100_000:
                    parts.append(stream.read(2))
                file.on_read(os.lseek(stream.fileno(), 0, os.SEEK_CUR))
                yield b"".join(parts)
    except (EOFError, zlib.error, OSError) as error:
        raise DataError(f"{file.name} is damaged or cut short ({error}). Get it again.") from None


def _holds_utf8(block: bytes) -> bool:
    """Nearly any bytes are valid Windows-1252, which would turn UTF-8's `é` into `Ã©` unnoticed."""
    roles = np.frombuffer(block.translate(_UTF8_ROLES) + b"\0", np.uint8)
    second = np.flatnonzero(roles[1:] == 1) + 1
    first, third = roles[second - 1], roles[second + 1]
    return bool(((first == 2) | (first == 3) & (third == 1)).any())


def text_blocks(file: InputFile, encoding: str | None) -> Generator[str, None, None]:
    """The same as text, with every line end as a line feed. No block is empty."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    yield from filter(None, (newlines.decode(b.decode()) for b in utf8_blocks(file, encoding)))
    yield from filter(None, [newlines.decode("", final=True)])

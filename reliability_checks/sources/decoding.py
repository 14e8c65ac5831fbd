"""Bytes in whatever encoding people saved them, as UTF-8."""

import codecs
import io
import os
import zlib
from collections.abc import Iterator
from typing import IO, Any

from reliability_checks.errors import DataError
from reliability_checks.sources.source import InputFile

BLOCK_BYTES = 2 << 20
_SAMPLE_BYTES = 1 << 16


def encoding_of(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    is_wide = b"\0" in content[:100] or content.startswith(codecs.BOM_UTF16_LE)
    allowed = ["utf_16", "utf_16_le", "utf_16_be"] if is_wide else ["utf_8", "cp1252"]
    # Tables look like noise to a detector of prose, so nothing is refused as too messy.
    matches = from_bytes(content, cp_isolation=allowed, threshold=10, preemptive_behaviour=False)
    found = [name for match in matches for name in match.could_be_from_charset]
    # Text that is valid UTF-8 is UTF-8, however little of it there is to judge by.
    return "utf_8" if "utf_8" in found else next(iter(found), None)


def decoded(content: bytes) -> str | None:
    """A small file as text, or None if it is not text."""
    encoding = "ascii" if _is_plain(content) else encoding_of(content)
    return encoding and content.decode(encoding).removeprefix("\ufeff")


def _is_plain(content: bytes) -> bool:
    """Plain ASCII is the same in every encoding that is recognised."""
    return content.isascii() and b"\0" not in content


def utf8_blocks(file: InputFile, encoding: str | None) -> Iterator[bytes]:
    """The file's text in blocks that end anywhere, without a byte order mark."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    advice = "Save it as UTF-8, or name its `encoding`."
    try:
        with file.open() as stream:
            while block := stream.read(BLOCK_BYTES):
                file.on_read(os.lseek(stream.fileno(), 0, os.SEEK_CUR))
                if decoder is None and not _is_plain(block):
                    encoding = encoding_of(_sample(block))
                    if encoding is None:
                        raise DataError(f"{file.name} is not text that can be read. {advice}")
                    decoder = codecs.getincrementaldecoder(encoding)()
                yield decoder.decode(block).removeprefix("\ufeff").encode() if decoder else block
            if decoder:
                decoder.decode(b"", final=True)
    except UnicodeError:
        raise DataError(
            f"{file.name} is cut short, or is not {encoding} text throughout. {advice}"
        ) from None
    except (EOFError, zlib.error, OSError) as error:
        raise DataError(f"{file.name} is damaged or cut short ({error}). Get it again.") from None


def _sample(block: bytes) -> bytes:
    """The first line that shows the encoding. Judging more would let damage pass for cp1252."""
    if b"\0" in block:
        return block[:_SAMPLE_BYTES]
    lines = block.splitlines(keepends=True)
    first = next(line for line in lines if not line.isascii())
    # A block may end within a character.
    return first.rstrip(bytes(range(128, 256))) if len(block) == BLOCK_BYTES else first


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def open_utf8(file: InputFile, encoding: str | None) -> IO[bytes]:
    return io.BufferedReader(_Blocks(utf8_blocks(file, encoding)), BLOCK_BYTES)

"""Any stored file, however compressed and encoded, as a stream of UTF-8 bytes."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, cast

from ner_core import storage
from ner_core.errors import InputError
from ner_core.messages import RecordError, error_at, quoted

CHUNK_BYTES = 1 << 18
MAX_RECORD_BYTES = 64 << 20
TOO_LARGE = f"a line or record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB; split it"
WRONG_ENCODING = (
    "the bytes are not text in the expected encoding (UTF-8 by default); name the file's own with "
    "--encoding, such as cp1252, gb18030 or utf-16"
)

_COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
_REMOTE_BLOCK_BYTES = 4 << 20


@dataclass
class TextStream:
    uri: str
    stream: io.BufferedReader  # just past any byte-order mark
    head: bytes  # the first chunk of `stream`, not yet consumed
    bom_length: int  # the offset of `head`
    is_seekable: bool  # `stream` is the stored bytes themselves, so it can seek


def suffix_of(uri: str) -> str:
    """The extension that names the format: `.csv` for `News.CSV.gz`."""
    stem, suffix = os.path.splitext(uri.lower())
    return os.path.splitext(stem)[1] if suffix in _COMPRESSED_SUFFIXES else suffix


def decode(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise RecordError(WRONG_ENCODING) from None


def open_stored(uri: str) -> BinaryIO:
    if not storage.is_local(uri):
        filesystem, path = storage.resolve(uri)
        return filesystem.open(path, "rb", block_size=_REMOTE_BLOCK_BYTES)
    try:
        return open(storage.absolute(uri), "rb", buffering=0)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise error_at(
            uri, None, f"cannot be opened ({error.strerror}); check the path and access"
        ) from error


@contextmanager
def open_bytes(uri: str) -> Iterator[io.BufferedReader]:
    """The file's content, decompressed. It can seek only if it was not compressed."""
    with open_stored(uri) as stored:
        stream: io.BufferedReader = io.BufferedReader(cast(Any, stored), CHUNK_BYTES)
        unpacked = _decompressor(stream)
        yield _buffered(_unpack(uri, unpacked)) if unpacked else stream


@contextmanager
def open_text(uri: str, encoding: str, *, by_line: bool = False) -> Iterator[TextStream]:
    """Bytes that the encoding forbids come out as invalid UTF-8, for the reader to report at their line.

    With `by_line`, each line ends in a line feed, after one carriage return at most.
    """
    with open_bytes(uri) as stream:
        if _codec(encoding).name not in ("utf-8", "utf-8-sig"):
            _check_is_not_utf8(uri, stream.peek(), encoding)
            stream = _buffered(_transcode(uri, stream, encoding))
        head = stream.peek()
        _check_is_text(uri, head)
        if by_line and b"\r\r\n" in head:  # as Python's csv module writes on Windows
            stream = _buffered(chunk.replace(b"\r", b"") for chunk in _chunks(stream))
        elif by_line and head.count(b"\r") > 2 * head.count(b"\n") and b"\r\n" not in head[:-2]:
            stream = _buffered(chunk.replace(b"\r", b"\n") for chunk in _chunks(stream))
        origin = len(stream.read(len(codecs.BOM_UTF8))) if head.startswith(codecs.BOM_UTF8) else 0
        yield TextStream(uri, stream, stream.peek(), origin, stream.seekable())


def _check_is_not_utf8(uri: str, head: bytes, encoding: str) -> None:
    """Encodings such as cp1252 take nearly any bytes, and would garble UTF-8 without a complaint."""
    text = head.decode(errors="replace").removesuffix("\ufffd")  # the head may end within a character
    if head.startswith(codecs.BOM_UTF8) or not (text.isascii() or "\ufffd" in text or "\0" in text):
        raise error_at(
            uri,
            1,
            f"the file is UTF-8, not {encoding}; leave out --encoding, or save all files in one encoding",
        )


def _check_is_text(uri: str, head: bytes) -> None:
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise error_at(uri, None, "is an Office file or a zip archive; save it as CSV, or unpack it")
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        raise error_at(uri, None, "is a tar archive; unpack it")
    # UTF-16 of Latin letters is valid UTF-8 too, but every other byte is zero.
    start = head[:512]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 4 * start.count(0) > len(start):
        raise error_at(uri, 1, WRONG_ENCODING)


def _codec(encoding: str) -> codecs.CodecInfo:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise InputError(f"--encoding {quoted(encoding)} is unknown; try utf-8, cp1252 or gb18030") from None
    return codecs.lookup(encoding)


def _decompressor(stream: io.BufferedReader) -> Any:
    """Chosen by content, because downloads are often unpacked or renamed on the way."""
    magic = stream.peek()[:10]
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(stream)
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", magic):
        return bz2.open(stream)
    if magic.startswith(b"\xfd7zXZ\x00"):
        return lzma.open(stream)
    if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        import pyarrow  # unlike the zstandard package, it notices a truncated stream

        return pyarrow.CompressedInputStream(stream, "zstd")
    return None


def _chunks(stream: Any) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")


def is_store_failure(error: Exception) -> bool:
    """Parsers report damage as a bare OSError. A store's failures have a number or a class of their own."""
    return isinstance(error, OSError) and (
        bool(error.errno) or type(error) not in (OSError, gzip.BadGzipFile)
    )


def _unpack(uri: str, unpacked: Any) -> Iterator[bytes]:
    try:
        yield from _chunks(unpacked)
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        if is_store_failure(error):
            raise
        raise error_at(uri, None, f"is truncated or damaged ({error}); copy it again") from error


def _transcode(uri: str, stream: io.BufferedReader, encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(_chunks(stream), encoding, "surrogateescape"):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise error_at(uri, None, WRONG_ENCODING) from error


def _buffered(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_ChunkStream(chunks), CHUNK_BYTES)


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._pending = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._pending = self._pending or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size

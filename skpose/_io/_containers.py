"""Tell whether a file's chunks are all there.

FFmpeg and Pillow take an early end for the end, and FFmpeg passes over a hole in some
formats. It tells only its log, whose settings belong to the whole process, and not
always that. The frames and seconds that a file declares are no guide either: trimming,
a variable rate or a longer sound track all make them too many.
"""

import os
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO, BinaryIO

from PIL.ContainerIO import ContainerIO

_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid")
_MATROSKA_HEADER, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
# What else RFC 9559 allows directly in a segment, and in a cluster.
_MATROSKA_ELEMENTS = frozenset(
    [
        *(_MATROSKA_HEADER, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1043A770),
        *(0x1254C367, 0x1941A469, 0xEC, 0xBF, 0xE7, 0xA7, 0xAB, 0xA3, 0xA0, 0x5854),
    ]
)
# How the identifiers of a WMV's header and of its file properties start.
_WMV_HEADER, _WMV_PROPERTIES = b"\x30\x26\xb2\x75", b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"
# Sound, picture and script.
_FLV_TAGS = (8, 9, 18)
# The flags of the first and of the last page of an Ogg stream.
_FIRST_PAGE, _LAST_PAGE = 2, 4
# Ogg's checksum is zlib's, with the bits of each byte in reverse order.
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
# Long enough for what some programs append to a GIF.
_TAIL_BYTES = 256


def is_broken(path: Path, before: int | None = None) -> bool:
    """Tell whether a file has a hole or an early end, in its first bytes or in all.

    This checks MP4, QuickTime, AVI, Matroska, WebM, WMV, FLV, Ogg and GIF.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        magic = file.read(4)
        if magic[:3] == b"GIF":
            return before is None and b"\0;" not in _unpadded_tail(file)
        walk = {
            _MATROSKA_HEADER.to_bytes(4): _matroska_ends,
            _WMV_HEADER: _wmv_ends,
            b"FLV\x01": _flv_ends,
            b"OggS": _ogg_ends,
        }.get(magic, _box_ends)
        for end in walk(file, size):
            if end is not None and before is not None and end >= before:
                return False
            if end is None or end > size:
                return True
    return False


def ends_in_zeros(path: Path) -> bool:
    """Tell whether a file ends as an unfinished download of the full size does."""
    with path.open("rb") as file:
        return not any(_read(file, path.stat().st_size - _TAIL_BYTES, _TAIL_BYTES))


def joined_parts(file: BinaryIO) -> Iterator[IO[bytes]]:
    """Yield a file, or each of the Ogg files that were joined into it, unpadded."""
    starts: list[int] = []
    end, was_first = 0, False
    for start, length, flags in _ogg_pages(file):
        if not starts or (flags & _FIRST_PAGE and not was_first):
            starts.append(start)
        end, was_first = start + length, bool(flags & _FIRST_PAGE)
    if not starts:
        file.seek(0)
        yield file
    else:
        for start, stop in pairwise([*starts, max(end, _unpadded_size(file))]):
            yield ContainerIO(file, start, stop - start)


def _read(file: BinaryIO, start: int, n_bytes: int) -> bytes:
    file.seek(max(start, 0))
    return file.read(n_bytes)


def _unpadded_size(file: BinaryIO) -> int:
    """Return the size without the zeros that some programs pad a file with."""
    for start in reversed(range(0, file.seek(0, os.SEEK_END), 2**16)):
        if content := _read(file, start, 2**16).rstrip(b"\0"):
            return start + len(content)
    return 0


def _unpadded_tail(file: BinaryIO) -> bytes:
    return _read(file, _unpadded_size(file) - _TAIL_BYTES, _TAIL_BYTES)


# Each of the walks below yields where a chunk ends, or None for one that is spoilt.


def _box_ends(file: BinaryIO, size: int) -> Iterator[int]:
    """Walk the outermost chunks of MP4 and AVI, whose holes FFmpeg does not hide."""
    end = 0
    while end < size:
        header, length = _read(file, end, 16), 0
        if header[4:8] in _MP4_BOXES:
            length = int.from_bytes(header[:4])
            length = int.from_bytes(header[8:]) if length == 1 else length
        elif header[:4] == b"RIFF":
            length = int.from_bytes(header[4:8], "little")
            length = 0 if length in (0, 2**32 - 1) else 8 + length
        if not length:
            return
        yield (end := end + length)


def _matroska_ends(file: BinaryIO, size: int) -> Iterator[int | None]:
    end, last = 0, _unpadded_size(file)
    while end < last:
        # The leading zeros of the identifier, and of the length, give its width.
        header = _read(file, end, 12).ljust(18, b"\0")
        split = 9 - header[0].bit_length()
        width = 9 - header[split].bit_length()
        kind, unknown = int.from_bytes(header[:split]), 2 ** (7 * width) - 1
        length = int.from_bytes(header[split : split + width]) & unknown
        end += split + width
        if kind == _SEGMENT and length != unknown:  # a live stream gives no length
            last = end + length
        elif kind in _MATROSKA_ELEMENTS:
            yield (end := end + length)
        elif kind not in (_SEGMENT, _CLUSTER):
            yield None


def _wmv_ends(file: BinaryIO, size: int) -> Iterator[int | None]:
    data = int.from_bytes(_read(file, 16, 8), "little")
    if data > size:
        yield None
    properties = _read(file, 0, data).partition(_WMV_PROPERTIES)[2]
    length = int.from_bytes(properties[84:88], "little")
    first, end = data + 50, data + int.from_bytes(_read(file, data + 16, 8), "little")
    # All packets have one length, and start with the same flags.
    flags = _read(file, first, 1)
    for start in range(first, end, length) if length else ():
        yield min(start + length, end) if _read(file, start, 1) == flags else None
    yield max(first, end)


def _flv_ends(file: BinaryIO, size: int) -> Iterator[int | None]:
    end, last = int.from_bytes(_read(file, 5, 4)) + 4, _unpadded_size(file)
    while end < last:
        header = _read(file, end, 4)
        end += 11 + int.from_bytes(header[1:]) + 4
        # A tag is followed by its length, which some programs get slightly wrong.
        is_whole = header[0] & 31 in _FLV_TAGS and any(_read(file, end - 4, 4))
        yield end if is_whole else None


def _ogg_pages(file: BinaryIO) -> Iterator[tuple[int, int, int]]:
    """Yield the start, length and flags of each page, for as long as pages follow."""
    start = 0
    while len(header := _read(file, start, 27)) == 27 and header[:4] == b"OggS":
        length = 27 + header[26] + sum(file.read(header[26]))
        yield start, length, header[5]
        start += length


def _ogg_ends(file: BinaryIO, size: int) -> Iterator[int | None]:
    flags = 0
    for start, length, flags in _ogg_pages(file):  # noqa: B007 - the last ones count
        page = _read(file, start, length).translate(_REVERSED_BITS)
        checksum = zlib.crc32(page[:22] + bytes(4) + page[26:], 2**32 - 1) ^ 2**32 - 1
        yield start + length if checksum == int.from_bytes(page[22:26]) else None
    if not flags & _LAST_PAGE:
        yield None

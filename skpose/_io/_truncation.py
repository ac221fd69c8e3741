"""Tell whether a file ends before its container says it should.

FFmpeg and Pillow take an early end for the end, and have no call that tells. The frames
and seconds that a file declares are no guide: trimming, a variable rate or a longer
sound track all make them too many. So this reads the lengths of the outermost chunks.
"""

from pathlib import Path
from typing import BinaryIO

# The header and the segment.
_MATROSKA_CHUNKS = (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67")
_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid")
# How the identifiers of the header and of the data start.
_WMV_OBJECTS = (b"\x30\x26\xb2\x75", b"\x36\x26\xb2\x75")
_FLV_TAGS = (b"\x08", b"\x09", b"\x12")
# Long enough for what some programs append to a GIF.
_TAIL_BYTES = 256
_MAX_OGG_PAGE = 65_307


def is_cut_short(path: Path) -> bool:
    """Check MP4, QuickTime, AVI, Matroska, WebM, WMV, FLV, Ogg and GIF."""
    size = path.stat().st_size
    with path.open("rb") as file:
        magic = file.read(3)
        if magic == b"GIF":
            return b"\x00;" not in _tail(path)
        if magic == b"Ogg":
            # The last page has the third bit of its flags set.
            _, found, page = _tail(path, _MAX_OGG_PAGE).rpartition(b"OggS\0")
            return not (found and page and page[0] & 4)
        if magic == b"FLV":
            # Each tag is followed by its own length, and starts with its kind.
            file.seek(max(size - 4 - int.from_bytes(_tail(path)[-4:]), 0))
            return file.read(1) not in _FLV_TAGS
        end = 0
        while end < size and (length := _chunk_length(file, end)):
            end += length
    return end > size


def ends_in_zeros(path: Path) -> bool:
    """Tell whether a file ends as an unfinished download of the full size does."""
    return not any(_tail(path))


def _tail(path: Path, n_bytes: int = _TAIL_BYTES) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - n_bytes, 0))
        return file.read()


def _chunk_length(file: BinaryIO, start: int) -> int:
    """Return the bytes of the outermost chunk at ``start``, or 0 if that is unknown."""
    file.seek(start)
    header = file.read(24)
    if header[4:8] in _MP4_BOXES:
        length = int.from_bytes(header[:4])
        return int.from_bytes(header[8:16]) if length == 1 else length
    if header[:4] == b"RIFF":
        length = int.from_bytes(header[4:8], "little")
        return 0 if length in (0, 2**32 - 1) else 8 + length
    if header[:4] in _WMV_OBJECTS:
        return int.from_bytes(header[16:], "little")
    if header[:4] in _MATROSKA_CHUNKS and len(header) > 4:
        # The number's leading zeros give its width. All ones stand for a live stream.
        width = 9 - header[4].bit_length()
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(header[4 : 4 + width]) & unknown
        return 0 if length == unknown else 4 + width + length
    return 0

"""Tell kinds of files by how they start."""

import re
from pathlib import Path

# skpose writes this near the start of each annotated copy.
COPY_MARK = "Annotated by skpose"

_START_BYTES = 1024
# What Pillow or FFmpeg would read in part, or would refuse without saying what it is.
_UNREAD_FORMATS = {
    rb"\xff\x0a|\0\0\0\x0cJXL ": "a JPEG XL picture",
    rb"II\*\0.{4}CR|.{4}ftypcrx |FUJIFILMCCD-RAW|IIR[OS]|IIU\0": "a camera's RAW file",
    rb"8BPS": "a Photoshop document",
    rb"%PDF": "a PDF document",
    rb"ffconcat |(\xef\xbb\xbf)?#EXTM3U": "a list of other files (ffconcat or M3U)",
}
# MP4 and QuickTime but not HEIF or AVIF; Matroska and WebM; AVI.
_VIDEO = rb".{4}ftyp(?!hei|hev|mif|msf|avi)|\x1a\x45\xdf\xa3|RIFF.{4}AVI "


def refuse_unread_format(path: Path) -> None:
    """Raise an error that names the format, if it is one that is not read."""
    start = _start(path)
    for pattern, name in _UNREAD_FORMATS.items():
        if re.match(pattern, start, re.DOTALL):
            raise ValueError(
                f"Cannot read '{path}': it is {name}, which skpose does not read. "
                "Export it as JPEG, PNG or MP4."
            )


def is_video_inside(path: Path) -> bool:
    """Tell a common video, whatever its name. Many a ".gif" from the web is one."""
    return bool(re.match(_VIDEO, _start(path), re.DOTALL))


def is_tiff(path: Path) -> bool:
    """Tell a TIFF, whatever its name. Most RAW files are TIFFs inside."""
    return _start(path)[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_annotated_copy(path: Path) -> bool:
    """Tell a file that skpose has drawn on. One that cannot be opened is not."""
    try:
        return path.is_file() and COPY_MARK.encode() in _start(path)
    except OSError:
        return False


def _start(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(_START_BYTES)

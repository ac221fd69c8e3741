"""The frames of a video, an animated picture or a sequence of pictures."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from skpose._io._containers import is_broken
from skpose._io._formats import is_tiff, is_video_inside, refuse_unread_format
from skpose._io._paths import ANIMATION_SUFFIXES, VIDEO_SUFFIXES, check_regular
from skpose._io._pictures import animation_frames, decode, picture_area
from skpose._io._selection import Frame, Selection


def movie_frames(
    path: Path,
    selection: Selection,
    pictures: Sequence[Path] = (),
    stopped: Event | None = None,
) -> Generator[Frame]:
    """Yield the frames of a file, or else of the ``pictures`` in the folder ``path``.

    Damage is raised after the frames that can be read. Setting ``stopped`` ends a
    video even while its frames are being passed over.
    """
    is_empty, stopped = True, stopped or Event()
    try:
        for frame in _frames(path, selection, pictures, stopped):
            is_empty = False
            yield frame
    except ValueError:
        if not stopped.is_set():  # or else it only seems to be cut short
            raise
    if is_empty:
        end = "" if selection.end is None else f" to {selection.end:g}"
        raise ValueError(f"'{path}' has no frame from second {selection.start:g}{end}.")


def frame_area(path: Path, pictures: Sequence[Path] = ()) -> int:
    """Return the pixels in a frame of a video or a sequence, and 0 for other files."""
    with suppress(Exception):  # reading the frames will tell what is wrong
        if pictures:
            return picture_area(pictures[0])
        if path.suffix.lower() in VIDEO_SUFFIXES:
            from skpose._io._video_reader import video_area

            check_regular(path)
            return video_area(path)
    return 0


def _frames(
    path: Path, selection: Selection, pictures: Sequence[Path], stopped: Event
) -> Generator[Frame]:
    if pictures:
        selection.check_stream(path, 1)
        yield from _sequence_frames(pictures, selection)
        return
    check_regular(path)
    refuse_unread_format(path)
    is_picture = path.suffix.lower() in ANIMATION_SUFFIXES or is_tiff(path)
    if is_picture and not is_video_inside(path):
        selection.check_stream(path, 1)
        is_at_end = yield from animation_frames(path, selection)
        if is_at_end and is_broken(path):
            raise ValueError(f"'{path}' is cut short. Copy or download it again.")
    else:
        from skpose._io._video_reader import video_frames

        yield from video_frames(path, selection, stopped)


def _sequence_frames(
    pictures: Sequence[Path], selection: Selection
) -> Generator[Frame]:
    assert selection.rate is not None
    is_picked, errors = selection.picker(), []
    for number, path in enumerate(pictures):
        if selection.is_over(time := number / selection.rate):
            break
        if is_picked(time):
            try:
                yield Frame(number, time, decode(path)[0])
            except (OSError, ValueError) as error:
                errors.append(str(error))
    if errors:
        raise ValueError(
            f"{len(errors)} of the pictures in '{pictures[0].parent}' were left out. "
            f"{errors[0]}"
        )

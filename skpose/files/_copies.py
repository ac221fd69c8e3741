"""Draw the poses on copies of photos and videos. A copy that fails costs no row."""

__lazy_modules__ = ["skpose.plot"]

from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path

from sklearn.utils import Bunch

from skpose._io._outputs import check_room, new_picture_file, write_photo
from skpose._io._pictures import decode
from skpose._io._selection import Frame
from skpose.plot import draw_poses


class CopyError(OSError):
    """An annotated copy could not be made."""


def with_copy(
    results: Iterable[Bunch], frames: Generator[Frame], path: Path
) -> Generator[Bunch | CopyError]:
    """Pass a file's results on, and draw them. A failure comes as one more item.

    ``frames`` reads a video a second time, so that none waits for its result.
    """
    painter, failure = _painter(frames, path), None
    next(painter)
    try:
        for faces in results:
            yield faces
            failure = failure or _attempt(painter, faces, path)
    except Exception:
        # The frames before some damage still make a copy.
        if failure := failure or _attempt(painter, None, path):
            yield failure
        raise
    finally:
        failure = failure or _attempt(painter, None, path)
    if failure:
        yield failure


def _attempt(
    painter: Generator[None, Bunch | None], faces: Bunch | None, path: Path
) -> CopyError | None:
    """Draw one result, or with None finish the copy."""
    try:
        painter.send(faces)
    except StopIteration:
        pass
    except Exception as error:
        failure = CopyError(
            f"Cannot write the annotated copy '{path}': "
            f"{str(error).rstrip('.') or type(error).__name__}. No row is lost."
        )
        failure.__cause__ = error
        return failure
    return None


def _painter(frames: Generator[Frame], path: Path) -> Generator[None, Bunch | None]:
    if (faces := (yield)) is None:
        return
    if faces.is_photo:
        write_photo(path, draw_poses(decode(faces.file)[0], faces, numbers=True))
        return
    from skpose._io._video_writer import video_writer

    # A run that is stopped before this has a frame leaves no empty file.
    first = next(frames)
    with (
        closing(frames),
        new_picture_file(path.with_suffix(".mp4")) as file,
        video_writer(Path(file.name)) as write,
    ):
        for number, time, pixels, _ in chain([first], frames):
            write(
                draw_poses(pixels, faces, numbers=True, caption=f"frame {number}"), time
            )
            check_room(path.parent)
            if (faces := (yield)) is None:
                break

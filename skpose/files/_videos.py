"""The faces of a video's frames, and who they are."""

import pickle
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from copy import copy
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from sklearn.utils import Bunch

from skpose._io._selection import Frame
from skpose._utils._typing import Array
from skpose.video import PoseTracker


def video_results(
    path: Path, frames: Iterable[Frame], template: PoseTracker, largest: bool
) -> Generator[Bunch]:
    """Yield each frame's faces, from a fresh copy of a tracker."""
    tracker = copy(template)
    tracker.reset()
    # The tracker reads ahead of what it yields.
    places: deque[dict[str, Any]] = deque()

    def shown() -> Iterator[tuple[Array, float]]:
        for number, time, pixels, n_streams in frames:
            places.append({"frame": number, "time": time, "n_streams": n_streams})
            yield pixels, time

    results = (
        Bunch(file=path, is_photo=False, **places.popleft(), **faces)
        for faces in tracker.follow(shown(), largest=largest)
    )
    yield from _with_people(results, tracker) if tracker.n_people else results


def _with_people(results: Iterable[Bunch], tracker: PoseTracker) -> Generator[Bunch]:
    """Keep the results on disk until the last frame has told who each track is."""
    n_results, damage = 0, None
    with TemporaryFile() as waiting:
        try:
            for faces in results:
                pickle.dump(faces, waiting)
                n_results += 1
        except Exception as error:  # the frames before it still have their rows
            damage = error
        person = tracker.people()
        waiting.seek(0)
        for _ in range(n_results):
            faces = pickle.load(waiting)
            faces.person = person[faces.track]
            yield faces
    if damage:
        raise damage

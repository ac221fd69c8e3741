"""Search a video's frames for faces that are not being followed."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any

from skpose._finding import (
    Face,
    FaceDetector,
    Networks,
    find_faces,
    overlaps,
    read_found,
)
from skpose._utils._typing import Array
from skpose._windows import Lens, Window

# A new face is sure this much above the least logit. A video gives a sleeve or a print
# hundreds of chances, and in real ones they came within 4. Other faces gather what they
# have beyond the second number in each search, until they have the third.
_SURE_MARGIN, _DOUBT_MARGIN, _CONFIRMED = 5.5, 2.5, 4.0
# Small faces are most of a search's time. Those below this share of the smallest face
# that is known are sought only in one of so many searches.
_LIKE_SIZE, _SEARCHES_PER_FULL = 0.5, 4
# A search for still larger faces than this ``min_size`` saves little more.
_LARGEST_MIN_SIZE = 0.22


class Lookout:
    """Runs the searches of one video, and remembers the doubtful faces."""

    def __init__(self, detector: Any, networks: Networks, min_logit: float) -> None:
        self._detector, self._networks, self._min_logit = detector, networks, min_logit
        self.time = -math.inf  # of the last search
        self.doubtful: list[tuple[Window, float]] = []
        self._n_until_full = 0

    def newcomers(
        self,
        image: Array,
        lens: Lens | None,
        time: float,
        known: Sequence[Face],
        places: Sequence[Window],
        *,
        is_routine: bool,
        is_photo: bool,
    ) -> tuple[list[Face], list[Face]]:
        """Return doubtful faces in one of the tracks' ``places``, and confirmed ones.

        A search that is not routine looks for faces of every size.
        """
        detector, is_hasty = self._detector, is_routine and self.time > -math.inf
        if is_routine and self._n_until_full:
            detector = self._for_likely_sizes(image, places)
            self._n_until_full -= 1
        else:
            self._n_until_full = _SEARCHES_PER_FULL - 1
        if self.time < time:  # a second search of a frame is no new evidence
            self._earlier_doubtful = self.doubtful
        self.time, self.doubtful = time, []
        returning, confirmed = [], []
        for face, is_scored in self._search(detector, image, lens, known, is_hasty):
            margin = face.logit - self._min_logit
            earlier = (
                own
                for window, own in self._earlier_doubtful
                if overlaps(face.window, [window])
            )
            evidence = max(earlier, default=0) + margin - _DOUBT_MARGIN
            is_sure = margin > _SURE_MARGIN or evidence > _CONFIRMED
            if is_sure or is_photo or not is_scored:
                confirmed.append(face)
                continue
            if overlaps(face.window, places):
                returning.append(face)
            if evidence > 0:
                self.doubtful.append((face.window, evidence))
        return returning, confirmed

    def _for_likely_sizes(self, image: Array, places: Sequence[Window]) -> Any:
        """Return the detector, set to skip faces far smaller than any that is known."""
        if not isinstance(self._detector, FaceDetector):
            return self._detector
        windows = [*places, *(window for window, _ in self.doubtful)]
        sizes = [_LIKE_SIZE * own.side / min(image.shape[:2]) for own in windows]
        detector = copy(self._detector)
        detector.min_size = max(min([_LARGEST_MIN_SIZE, *sizes]), detector.min_size)
        return detector

    def _search(
        self,
        detector: Any,
        image: Array,
        lens: Lens | None,
        known: Sequence[Face],
        is_hasty: bool,
    ) -> list[tuple[Face, bool]]:
        """Return each face that is not known yet, and whether its score is skpose's."""
        places, faces = [face.window for face in known], []
        if is_hasty and type(detector) is FaceDetector:
            settings = detector.min_size, self._min_logit
            found = list(self._networks.search_beside(image, *settings, places))
            boxes = [face.box for face in found]
        else:
            table, found = find_faces(detector, [image])
            boxes = table.boxes.tolist()
        for told, box in zip(found, boxes, strict=True):
            if told.is_read and overlaps(told.window, places):
                continue
            face = read_found(self._networks, image, told, box, lens)
            if not told.is_read and face.logit <= self._min_logit:
                # The detector knows better where it is.
                view = lens and lens.view(told.window)
                face = face._replace(window=told.window, view=view, is_unseen=True)
            if not overlaps(face.window, places):
                faces.append((face, told.is_read))
                places.append(face.window)
        return faces

"""From one video's tracks to its people."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sklearn.utils import Bunch

from skpose._utils._typing import Array
from skpose.video._looks import distances_among
from skpose.video._tracks import Track

# Tracks further apart are never one person. Chosen on the data of the looks' constants.
_MAX_DISTANCE = 0.5
# The mean look of a track of this many seconds is half to be trusted.
_SHORT = 0.5
# A face that is this many times as high as another is clearly the larger.
_CLEARLY_LARGER = 2


class Visits:
    """The mean look and the length of each track, and which tracks share a frame."""

    def __init__(self) -> None:
        self._totals: list[Array] = []
        self._seconds: list[float] = []
        self._together: set[tuple[int, ...]] = set()

    def add(self, tracks: Sequence[Track], seconds: float) -> None:
        """Take in the confirmed tracks of a frame that lasts so long."""
        numbers = sorted(track.number for track in tracks)
        self._together.add(tuple(numbers))
        while numbers and len(self._totals) <= numbers[-1]:
            self._totals.append(np.zeros_like(tracks[0].look))
            self._seconds.append(0)
        for track in tracks:
            self._totals[track.number] += track.look
            self._seconds[track.number] += seconds

    def people(self, n_people: int) -> Array:
        """Return each track's person, in order of appearance, or -1."""
        if not self._totals:
            return np.empty(0, np.intp)
        looks = np.array(self._totals)
        looks /= looks.sum(axis=2, keepdims=True)
        distances = distances_among(looks)
        for numbers in self._together:
            distances[np.ix_(numbers, numbers)] = np.inf
        return _average_linkage(distances, np.array(self._seconds), n_people)


def _average_linkage(distances: Array, seconds: Array, n_groups: int) -> Array:
    """Join the nearest groups of tracks until so many are left. Both arrays are spent.

    Short groups go first, so that a glimpse of a passer-by does not keep a place that
    two people then have to share. One that is near no other is left out.
    """
    groups, left = np.arange(len(seconds)), np.arange(len(seconds))
    nearest = distances.argmin(axis=1)
    while len(left) > n_groups:
        gaps = np.minimum(distances[left, nearest[left]], _MAX_DISTANCE)
        own = left[(gaps * seconds[left] / (seconds[left] + _SHORT)).argmin()]
        other, left = nearest[own], left[left != own]
        if distances[own, other] < _MAX_DISTANCE:
            pair = [own, other]
            mean = np.average(distances[pair], axis=0, weights=seconds[pair])
            distances[other] = distances[:, other] = mean
            seconds[other] += seconds[own]
            groups[groups == own] = other
        else:
            groups[groups == own] = -1
        distances[:, own] = np.inf
        stale = left[np.isin(nearest[left], (own, other)) | (left == other)]
        nearest[stale] = distances[stale].argmin(axis=1)
    order = [*dict.fromkeys([-1, *groups.tolist()])]
    return np.array([order.index(group) - 1 for group in groups.tolist()], np.intp)


def one_person(frames: Iterable[Bunch]) -> Iterator[Bunch]:
    """Keep the rows of the largest face, and stay with its person.

    A track that starts beside that face is someone else's, unless it is clearly larger.
    """
    is_theirs: dict[int, bool] = {}
    for faces in frames:
        tracks, heights = faces.track.tolist(), faces.boxes[:, 3]
        rows: list[int] = []
        # Those that are known come first, and each keeps its place against the next.
        for row in sorted(
            range(len(tracks)), key=lambda r: (tracks[r] not in is_theirs, tracks[r])
        ):
            leads = not rows or heights[row] > _CLEARLY_LARGER * heights[rows[0]]
            if is_theirs.setdefault(tracks[row], leads) and leads:
                rows = [row]
        yield select(faces, rows)


def select(faces: Bunch, rows: list[int]) -> Bunch:
    """Return some rows of every column."""
    return Bunch(**{name: column[rows] for name, column in faces.items()})

"""Bring tracks up to a frame: read where they should be, search if need be, match."""

import math
from typing import Any

from skpose._finding import (
    SURE_LOGIT,
    FaceDetector,
    Networks,
    distinct,
    find_faces,
    is_inside,
    overlaps,
    read_found,
)
from skpose._utils._typing import Array
from skpose._windows import Lens, Window
from skpose.video._clock import Clock
from skpose.video._looks import look_of
from skpose.video._tracks import CLEAR_LOGIT, Sighting, Track, is_beside, match

# A video gives a sleeve hundreds of chances to pass for a face, so one that is not sure
# must be seen by this many searches in a row. While a face is doubtful, or there is
# none, so many take the time of one.
_N_SIGHTINGS = 4
# Frames this many seconds apart give it few chances, and count for all the sightings.
_FAR_APART = 0.4


class Follower:
    """The tracks of one video."""

    def __init__(
        self, detector: Any, networks: Networks, interval: float, max_gap: float
    ) -> None:
        self._detector, self._networks = detector, networks
        self._interval, self._max_gap = interval, max_gap
        is_own = isinstance(detector, FaceDetector)
        self._min_logit = detector._min_logit if is_own else 0.0
        self._tracks: list[Track] = []
        self._n_numbers, self._search_time = 0, -math.inf
        self._size: tuple[int, ...] = ()

    def advance(self, image: Array, lens: Lens | None, clock: Clock) -> list[Track]:
        """Take the next frame, and return the tracks that it shows, largest first."""
        time = clock.time
        self._prepare(image.shape[:2], time)
        tracks = self._tracks
        sightings = self._read(image, lens, time)
        matches = match(tracks, sightings, image, time)
        followed = {track: sightings[row] for row, track in matches.items() if track}
        is_calm = followed and all(track.number >= 0 for track in tracks)
        interval = self._interval if is_calm else self._interval / _N_SIGHTINGS
        # A search is due if the next frame would be too late. One is also needed if a
        # face has just gone, or something else is in its place.
        if is_due := time + clock.step - self._search_time >= interval:
            self._search_time = time
            followed = {t: own for t, own in followed.items() if t.number >= 0}
        is_lost = any(track.is_seen and track not in followed for track in tracks)
        if is_due or is_lost or None in matches.values():
            sightings = [*followed.values()]
            sightings += self._search(image, lens, [s.face.window for s in sightings])
            matches = match(tracks, sightings, image, time)
        count = _N_SIGHTINGS if clock.step > _FAR_APART else int(is_due)
        seen = self._update(matches, sightings, time, count)
        return sorted(seen, key=lambda track: -track.face.window.side)

    def _prepare(self, size: tuple[int, ...], time: float) -> None:
        """Forget the tracks that have ended, and place the others in a new frame."""
        self._tracks = [
            own
            for own in self._tracks
            if own.is_seen or (own.number >= 0 and time - own.time <= self._max_gap)
        ]
        if size != self._size:
            for track in self._tracks:
                track.rescale(size[1] / self._size[1], size[0] / self._size[0])
        self._size = size
        places = {own: own.expected(time) for own in self._tracks if own.number >= 0}
        for track, place in places.items():
            track.is_crowded = is_beside(place, places.values())

    def _read(self, image: Array, lens: Lens | None, time: float) -> list[Sighting]:
        """Read the places where faces are expected, in one batch."""
        # Of two tracks that read one face, that which was just seen has it better.
        tracks = sorted(self._tracks, key=lambda track: not track.is_seen)
        places = {t: own for t in tracks if is_inside(own := t.expected(time), image)}
        n, strictness = len(places), self._networks.quick_strictness
        reader = self._networks.reader._replace(is_sparse=True)
        faces = reader.read_all([image] * n, [*places.values()], [lens] * n, strictness)
        kept = distinct(
            face
            for track, face in zip(places, faces, strict=True)
            if face.logit > self._min_logit + (0 if track.is_seen else CLEAR_LOGIT)
            and is_inside(face.window, image)
            and track.could_turn_to(face, time)
        )
        return [Sighting(face, look_of(image, face)) for face in kept]

    def _search(
        self, image: Array, lens: Lens | None, known: list[Window]
    ) -> list[Sighting]:
        """Return the faces outside the ``known`` windows."""
        if type(self._detector) is FaceDetector:
            settings = self._detector.min_size, self._min_logit
            found = self._networks.search(image, *settings, known=known)
            boxes = [face.box for face in found]
        else:
            table, found = find_faces(self._detector, [image])
            boxes = table.boxes.tolist()
        sightings = []
        for told, box in zip(found, boxes, strict=True):
            face = read_found(self._networks, image, told, box, lens)
            if not told.is_read and face.logit <= self._min_logit:
                # The detector knows better where it is.
                view = lens and lens.view(told.window)
                face = face._replace(window=told.window, view=view, is_unseen=True)
            if not overlaps(face.window, known):
                known = [*known, face.window]
                # Another detector's scores say nothing that is known here.
                is_sure = face.logit > SURE_LOGIT or not told.is_read
                sightings.append(Sighting(face, look_of(image, face), is_sure))
        return sightings

    def _update(
        self,
        matches: dict[int, Track | None],
        sightings: list[Sighting],
        time: float,
        count: int,
    ) -> list[Track]:
        """Give each face to its track or a new one, and number the confirmed ones."""
        seen, taken = [], []
        for row, track in matches.items():
            if track:
                track.update(sightings[row], time)
            else:
                self._tracks.append(track := Track(sightings[row], time))
            track.n_sightings += count
            is_confirmed = sightings[row].is_sure or track.n_sightings >= _N_SIGHTINGS
            if is_confirmed and track.number < 0:
                track.number, self._n_numbers = self._n_numbers, self._n_numbers + 1
                taken.append(track.face.window)
            seen.append(track)
        for track in self._tracks.copy():
            track.is_seen = track in seen
            if not track.is_seen and is_beside(track.expected(time), taken):
                self._tracks.remove(track)  # a stranger has taken its place
        return seen

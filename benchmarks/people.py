"""Does a number stay with a person, and pass to nobody else?

$SKPOSE_DATA must hold pointing04, and faults with visits.mkv.
"""

from collections.abc import Callable, Iterable
from functools import cache

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import Bunch

from benchmarks.report import print_table, run
from skpose._utils._typing import Array
from skpose._windows import to_grey
from skpose.datasets import fetch_pointing04
from skpose.datasets._layout import data_folder
from skpose.video import PoseTracker, read_frames
from tests import scenes

_N_TRIALS, _N_VIDEOS = 100, 40
_RATE = 25
# Frames before and after each event, and in each visit.
_N_STILL = 8
# visits.mkv shows three people in turn, twice, for this many frames each.
_VISIT_FRAMES = 20

# From the rows of a person and of a stranger to the frames after the person's first.
type Event = Callable[[int, int], list[Array]]


@cache
def _data() -> Bunch:
    return fetch_pointing04(crop=False)


def _row(like: int, angles: Array) -> int:
    """Return the row of the same person and session in another pose."""
    data = _data()
    fits = (data.subjects == data.subjects[like]) & (data.series == data.series[like])
    return int(np.argmax(fits & (data.angles == angles).all(axis=1)))


def _still(row: int) -> list[Array]:
    return [_data().images[row]] * _N_STILL


def _turning(row: int, axis: int, n_steps: int) -> list[int]:
    """Return the rows of a turn from this pose through the front, 15 degrees a step."""
    angles = _data().angles[row]
    step = np.eye(2)[axis] * (-15 if angles[axis] > 0 else 15)
    return [_row(row, angles + n * step) for n in range(n_steps + 1)]


def _turn(axis: int, n_steps: int) -> Event:
    def frames(row: int, _: int) -> list[Array]:
        _, *rows, last = _turning(row, axis, n_steps)
        return [*_data().images[rows], *_still(last)]

    return frames


def _dissolve(n_frames: int) -> Event:
    return lambda a, b: (
        scenes.dissolve(_still(a)[0], _still(b)[0], n_frames) + _still(b)
    )


_STRANGERS: dict[str, Event] = {
    "a cut": _dissolve(0),
    "one blended frame": _dissolve(1),
    "a dissolve of 0.6 s": _dissolve(round(0.6 * _RATE)),
    "0.4 s of black": lambda a, b: [0 * _still(a)[0]] * round(0.4 * _RATE) + _still(b),
}
_SAME: dict[str, Event] = {
    "a turn by 75 degrees in 0.2 s": _turn(0, 5),
    "a nod by 30 degrees in 0.08 s": _turn(1, 2),
    "a hand (synthetic)": lambda a, _: scenes.passing_hand(
        _data().images[a], _data().boxes[a], _RATE // 2
    ),
    "half the resolution": lambda a, _: (
        [cv2.resize(_data().images[a], None, fx=0.5, fy=0.5)] * _N_STILL
    ),
}


@cache
def _noise(shape: tuple[int, ...], seed: int) -> Array:
    grey = np.full(shape, 128, np.uint8)
    return scenes.with_noise(grey, np.random.default_rng(seed)) - np.int16(128)


def _numbers(
    tracker: PoseTracker, frames: Iterable[Array], is_grey: bool = False
) -> Array:
    """Return the track of each frame's largest face under noise, or -1."""
    video = []
    for index, frame in enumerate(frames):
        noise = _noise(frame.shape, index % _N_STILL)
        noisy = cv2.add(frame, noise, dtype=cv2.CV_8U)
        video.append((to_grey(noisy) if is_grey else noisy, index / _RATE))
    return np.array([[*faces.track, -1][0] for faces in tracker.follow(video)])


def _share_right(event: Event, is_stranger: bool, is_grey: bool) -> str:
    data, rng, n_right = _data(), np.random.default_rng(0), 0
    rows = np.flatnonzero((np.abs(data.angles) <= (45, 15)).all(axis=1))
    for first in rng.choice(rows, _N_TRIALS):
        second = rng.choice(rows[data.subjects[rows] != data.subjects[first]])
        numbers = _numbers(PoseTracker(), _still(first) + event(first, second), is_grey)
        before, after = numbers[_N_STILL - 1], numbers[-1]
        is_kept = before == after == numbers.max()
        n_right += min(before, after) >= 0 and (
            before != after if is_stranger else is_kept
        )
    return f"{100 * n_right / _N_TRIALS:.0f}"


def strangers() -> None:
    for title, events in [
        ("A stranger gets a new track after", _STRANGERS),
        ("The same person keeps the track through", _SAME),
    ]:
        rows = [
            [name, *(_share_right(own, events is _STRANGERS, g) for g in (False, True))]
            for name, own in events.items()
        ]
        print_table(f"% of {_N_TRIALS} videos", [title, "colour", "grey"], rows)


def _share_of_rows(tracker: PoseTracker, numbers: Array, truth: Array) -> float:
    """Return the share of frames whose face is given to the right person."""
    person = np.append(tracker.people(), -1)[numbers]
    counts = contingency_matrix(truth[person >= 0], person[person >= 0])
    return float(counts[linear_sum_assignment(-counts)].sum() / np.sum(truth >= 0))


def _four_people(rng: np.random.Generator) -> tuple[list[Array], Array]:
    """Return three visits of each, with a bare wall between, and who is shown."""
    data, frames, truth = _data(), [], []
    series, people = rng.integers(1, 3), rng.choice(np.unique(data.subjects), 4, False)
    starts = (data.series == series) & (np.abs(data.angles) <= (60, 30)).all(axis=1)
    for person in np.concatenate([rng.permutation(people) for _ in range(3)]):
        first = rng.choice(np.flatnonzero(starts & (data.subjects == person)))
        rows = np.repeat(_turning(first, 0, _N_STILL // 2 - 1), 2)
        frames += [*data.images[rows], *[np.full_like(data.images[0], 170)] * 3]
        truth += [person] * _N_STILL + [-1] * 3
    return frames, np.array(truth)


def people() -> None:
    rows = []
    for name in ("colour", "grey"):
        rng, shares = np.random.default_rng(0), []
        for _ in range(_N_VIDEOS):
            (frames, truth), tracker = _four_people(rng), PoseTracker(n_people=4)
            numbers = _numbers(tracker, frames, name == "grey")
            shares.append(
                _share_of_rows(tracker, numbers[truth >= 0], truth[truth >= 0])
            )
        rows.append([name, _N_VIDEOS, f"{100 * np.mean(shares):.1f}"])
    header = ["four people who leave and return", "videos", "rows right, %"]
    print_table("Composed of Pointing'04", header, rows)


def visits() -> None:
    tracker = PoseTracker(n_people=3)
    frames = read_frames(data_folder("faults", None) / "visits.mkv")
    # A bystander leans in below the visitor.
    by_height = (f.track[f.boxes[:, 1].argsort()] for f in tracker.follow(frames))
    numbers = np.array([[*tracks, -1][0] for tracks in by_height])
    share = _share_of_rows(
        tracker, numbers, np.arange(len(numbers)) // _VISIT_FRAMES % 3
    )
    print_table(
        "Three real people in turn, twice",
        ["tracks", "their people", "rows right, %"],
        [[len(tracker.people()), tracker.people(), f"{100 * share:.1f}"]],
    )


if __name__ == "__main__":
    run(__doc__, [visits, people, strangers])

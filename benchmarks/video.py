"""PoseTracker beside opentrack's network, and the skpose command.

$SKPOSE_DATA must hold models, and pointing04, whose people the networks never saw.
"""

import os
import subprocess
import sys
import time
from functools import cache, partial
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.peers import Peer, angles_of, one_core
from benchmarks.report import pair, print_table, run
from benchmarks.timing import HEADER, in_turns, row, show
from skpose import make_pose_pipeline
from skpose._utils._typing import Array
from skpose.datasets import fetch_pointing04
from skpose.files import save_poses
from skpose.head import crop_boxes
from skpose.video import PoseTracker
from tests import scenes

_N_CROSSINGS = 40
_N_CUTS = 100
_RATE = 30
_N_LONG_FRAMES = 3600
_DECODE = """
import sys, av
video = av.open(sys.argv[1])
video.streams.video[0].cctx.thread_type = sys.argv[2]
for frame in video.decode(video=0):
    frame.to_ndarray(format="rgb24")
"""


@cache
def _people() -> tuple[Array, Array, Array]:
    """Return frames of heads that are not far from frontal, their crops and people."""
    data = fetch_pointing04(crop=False)
    kept = (np.abs(data.angles) <= (45, 15)).all(axis=1)
    crops = crop_boxes(data.images[kept], data.boxes[kept], size=(192, 192), scale=1.7)
    return data.images[kept], crops, data.subjects[kept]


def _stills(count: int) -> list[Array]:
    frames = _people()[0]
    return [cv2.resize(frame, (640, 480)) for frame in frames[:: len(frames) // count]]


def _track(frames: list[Array], smooth: bool = True) -> Array:
    tracker = PoseTracker(smooth=smooth, frame_rate=_RATE)
    return np.array([tracker.update(frame).angles[0] for frame in frames])


def crossings() -> None:
    _, crops, subjects = _people()
    rng, rows = np.random.default_rng(0), []
    for rate in (30, 12):
        switches = 0
        for _ in range(_N_CROSSINGS):
            people = rng.choice(np.unique(subjects), 3, replace=False)
            heads = [rng.choice(crops[subjects == person]) for person in people]
            video = scenes.crossing(heads, rng, rate)
            for numbers in scenes.tracks_by_person(PoseTracker(), video):
                switches += sum(a != b for a, b in pairwise(numbers))
        rows.append([rate, _N_CROSSINGS, switches])
    header = ["frames a second", "videos", "track switches"]
    print_table("Three people cross, and one vanishes for 1/3 s", header, rows)


def cuts() -> None:
    data = fetch_pointing04(crop=False)
    rows = np.flatnonzero((np.abs(data.angles) <= (45, 15)).all(axis=1))
    rng, table = np.random.default_rng(1), []
    for name, is_same_person, turn in [
        ("another person in the same pose", False, 0),
        ("the same person, turned by 15 degrees", True, 15),
    ]:
        is_new = []
        for first in rng.choice(rows[data.series[rows] == 2], _N_CUTS):
            fits = (data.angles == data.angles[first] + (turn, 0)).all(axis=1)
            fits &= (data.subjects == data.subjects[first]) == is_same_person
            second = rng.choice(np.flatnonzero(fits & (data.series == 2)))
            tracker = PoseTracker()
            for index in [first] * 5 + [second] * 8:
                faces = tracker.update(scenes.with_noise(data.images[index], rng))
            is_new.append(len(faces.track) > 0 and faces.track[0] > 0)
        table.append([name, _N_CUTS, f"{100 * np.mean(is_new):.0f}"])
    print_table("A cut on the same backdrop", ["to", "cuts", "new number, %"], table)


def steadiness() -> None:
    rng, peer, jitter, lag, kept = np.random.default_rng(0), Peer(), [], [], []
    for still in _stills(12):
        noisy = [scenes.with_noise(still, rng) for _ in range(3 * _RATE)]
        box = peer.find(still)[0]
        theirs = angles_of([peer.read(frame, box) for frame in noisy])
        large = cv2.resize(still, (1440, 1080))
        own_rng = np.random.default_rng(1)
        at_1080 = _track([scenes.with_noise(large, own_rng) for _ in noisy])
        answers = _track(noisy), at_1080, _track(noisy, False), theirs
        jitter.append([angles[_RATE:].std(axis=0) for angles in answers])
        turning = [scenes.rolled(still, d) for d in np.arange(-30, 30, 60 / _RATE)]
        behind = _track(turning, False) - _track(turning)
        lag.append(behind[_RATE // 3 :, 2].mean())
        wave = np.sin(2 * np.pi * 3 * np.arange(3 * _RATE) / _RATE)
        nodding = [scenes.with_noise(scenes.rolled(still, d), rng) for d in wave]
        smooth, raw = (
            np.fft.rfft(_track(nodding, s)[_RATE:, 2])[6] for s in (True, False)
        )
        kept.append(abs(smooth / raw))
    names = [
        "PoseTracker",
        "PoseTracker, at 1080p",
        "PoseTracker(smooth=False)",
        "opentrack, in a fixed box",
    ]
    print_table(
        "Standard deviation of a still head under noise of 3 grey levels",
        ["method", "yaw / pitch / roll"],
        [[n, pair(v, 2)] for n, v in zip(names, np.nanmean(jitter, 0), strict=True)],
    )
    print(f"Lag of a head that rolls at 60 degrees a second: {np.mean(lag):.2f}")
    print(f"Kept of a roll over 2 degrees at 3 Hz: {np.mean(kept):.0%}\n")


@one_core()
def speed() -> None:
    turns = 15 * np.sin(np.linspace(0, 4 * np.pi, 4 * _RATE))
    frames = [scenes.rolled(_stills(1)[0], degrees) for degrees in turns]
    tracker, peer = PoseTracker(), Peer()
    box = peer.find(frames[0])[0]
    ours, theirs = in_turns(
        lambda: [tracker.update(frame) for frame in frames],
        lambda: [peer.read(frame, box) for frame in frames],
    )
    n = len(frames)
    rows = [row("one face at 640x480, per frame", ours / n, "opentrack", theirs / n)]
    data = fetch_pointing04()
    own = PoseTracker(make_pose_pipeline().fit(data.images, data.angles))
    ours, theirs = in_turns(
        lambda: [own.update(frame) for frame in frames],
        lambda: [tracker.update(frame) for frame in frames],
    )
    rows.append(row("the same, with a pose pipeline", ours / n, "without", theirs / n))
    with TemporaryDirectory() as folder:
        path, output = Path(folder, "large.jpg"), Path(folder, "poses.csv")
        large = cv2.resize(scenes.portrait()[:384], (4000, 3000))
        cv2.imwrite(str(path), scenes.with_noise(large, np.random.default_rng(0), 2))
        ours, theirs = in_turns(
            lambda: save_poses([path] * 5, output),
            lambda: [cv2.imread(str(path)) for _ in range(5)],
        )
    rows.append(row("a 12-megapixel JPEG to CSV", ours / 5, "decoding it", theirs / 5))
    print_table("Mean time on one core", HEADER, rows)


def _command(path: Path) -> list[str]:
    """Return the time and the peak memory of the command on one input."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "skpose", path, "-o", os.devnull],
        stderr=subprocess.DEVNULL,
    ) as job:
        peak = 0
        # A child's rusage would also count the memory of this process.
        while job.poll() is None:
            status = Path(f"/proc/{job.pid}/status").read_text().partition("VmHWM:")[2]
            peak = max([peak, *map(int, status.split()[:1])])
            time.sleep(0.02)
    if job.returncode:
        raise RuntimeError(f"skpose failed on {path}")
    return [show(time.perf_counter() - start), f"{peak / 1000:.0f} MB"]


def command() -> None:
    stills, rows = _stills(20), []
    photos = [cv2.imencode(".jpg", still)[1].tobytes() for still in stills]
    frames = [
        scenes.rolled(stills[0], 15 * np.sin(t)) for t in np.arange(60) * np.pi / 30
    ]
    for count in (1, 1000, 10_000):
        with TemporaryDirectory() as name:
            folder = Path(name, "photos")
            folder.mkdir()
            for index, photo in zip(range(count), cycle(photos)):
                (folder / f"{index}.jpg").write_bytes(photo)
            clip = scenes.write_video(Path(name, "a.mp4"), islice(cycle(frames), count))
            rows.append([count, *_command(folder), *_command(clip)])
    header = ["count", "photos", "memory", "frames of a video", "memory"]
    print_table("The command at 640x480, on every core, with its start", header, rows)


def _race(still: Array, bit_rate: int, is_sliced: bool) -> list[list[str]]:
    """Return the rows for a video of a picture that rocks.

    PyAV's encoder cuts each frame into slices by default, and its decoder then works on
    them at once. Whole frames are decoded on several cores only if it is asked to.
    """
    rng = np.random.default_rng(0)
    frames = [
        scenes.with_noise(scenes.rolled(still, 15 * np.sin(t)), rng, 2)
        for t in np.arange(60) * np.pi / 30
    ]
    with TemporaryDirectory() as folder:
        clip = scenes.write_video(
            Path(folder, "a.mp4"),
            islice(cycle(frames), _N_LONG_FRAMES),
            _RATE,
            bit_rate=bit_rate,
            options={"preset": "veryfast"},
            thread_type="SLICE" if is_sliced else "FRAME",
        )
        command = partial(_run, "-m", "skpose", clip, "-o", os.devnull)
        decode = partial(_run, "-c", _DECODE, clip)
        rivals = {"PyAV decoding it to RGB": partial(decode, "SLICE")}
        if is_sliced:
            rivals["itself on one core"] = one_core()(command)
        else:
            rivals["the same, with frame threads"] = partial(decode, "AUTO")
        ours, *theirs = in_turns(command, *rivals.values(), rounds=3)
    task = f"{len(still)}p, {bit_rate / 1e6:g} Mbit/s, "
    task += "slices" if is_sliced else "whole frames"
    return [row(task, ours, *rival) for rival in zip(rivals, theirs, strict=True)]


def long_video() -> None:
    small = _stills(1)[0]
    large = np.pad(
        cv2.resize(small, (1440, 1080)), [(0, 0), (240, 240), (0, 0)], "edge"
    )
    print_table(
        f"The command on {_N_LONG_FRAMES} frames of H.264, with its start",
        HEADER,
        [
            *_race(large, 8_000_000, is_sliced=True),
            *_race(large, 8_000_000, is_sliced=False),
            *_race(small, 1_500_000, is_sliced=True),
        ],
    )


def _run(*arguments: object) -> None:
    subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True
    )


if __name__ == "__main__":
    run(__doc__, [crossings, cuts, steadiness, speed, command, long_video])

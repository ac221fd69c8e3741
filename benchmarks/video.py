"""PoseTracker beside opentrack's network, and the skpose command.

$SKPOSE_DATA must hold models, clips and pointing04, whose people no network saw.
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache, partial
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from benchmarks.networks.data import faceless_scenes
from benchmarks.peers import Peer, angles_of, one_core
from benchmarks.report import pair, print_table, run
from benchmarks.timing import HEADER, in_turns, row, show
from skpose import make_pose_pipeline
from skpose._utils._typing import Array
from skpose.datasets import fetch_pointing04
from skpose.datasets._layout import data_folder
from skpose.files import save_poses
from skpose.head import crop_boxes
from skpose.video import PoseTracker, read_frames
from tests import scenes

_N_CROSSINGS = 40
_RATE = 30
_SEARCH_INTERVAL = 0.45
# YuNet searches whole frames at this size, as in the model card.
_PEER_ZOOM = 2 / 3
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


def _follow(video: Sequence[tuple[Array, float | None]], model: Any = None) -> None:
    tracker = PoseTracker(model, search_interval=_SEARCH_INTERVAL)
    for frame, now in video:
        tracker.update(frame, now)


def _peer_follows(peer: Peer, video: list[tuple[Array, float]]) -> None:
    """Read each face in every frame, in the box of a search on skpose's schedule."""
    boxes, searched, before = np.empty((0, 4)), -np.inf, 0.0
    for frame, now in video:
        if now + (now - before) - searched >= _SEARCH_INTERVAL:
            boxes, searched = peer.find(frame, _PEER_ZOOM), now
        angles_of([peer.read(frame, box) for box in boxes])
        before = now


@one_core()
def speed() -> None:
    peer, rows = Peer(), []
    for path in sorted(data_folder("clips", None).iterdir()):
        video = list(read_frames(path))
        ours, theirs = np.divide(
            in_turns(partial(_follow, video), partial(_peer_follows, peer, video)),
            len(video),
        )
        rows.append(row(f"a frame of {path.name}", ours, peer.name, theirs))
    empty = [(cv2.resize(scene, (960, 540)), None) for scene in faceless_scenes()[:30]]
    ours, theirs = np.divide(
        in_turns(
            lambda: [_follow([item]) for item in empty],
            lambda: [peer.find(frame, _PEER_ZOOM) for frame, _ in empty],
        ),
        len(empty),
    )
    rows.append(row("a search of an empty 960x540 frame", ours, "YuNet", theirs))
    video = list(read_frames(data_folder("clips", None) / "one_head.gif"))
    data = fetch_pointing04()
    model = make_pose_pipeline().fit(data.images, data.angles)
    ours, theirs = np.divide(
        in_turns(partial(_follow, video, model), partial(_follow, video)), len(video)
    )
    rows.append(row("one_head.gif, with a pose pipeline", ours, "without", theirs))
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


def _command(path: Path, *options: object) -> list[str]:
    """Return the time and the peak memory of the command on one input."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "skpose", path, *map(str, options), "-o", os.devnull],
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


def memory() -> None:
    face = cv2.resize(scenes.portrait()[60:380, 100:420], (96, 96))
    # In other colours, the same face is another person. In each minute, one leaves.
    four = [face, face[..., ::-1], face[..., [1, 0, 2]], face[..., [0, 2, 1]]]
    frames = [
        np.hstack(
            [
                own * (n != second // 60 or second % 60 < 50)
                for n, own in enumerate(four)
            ]
        )
        for second in range(240)
    ]
    rows = []
    with TemporaryDirectory() as name:
        for minutes in (4, 60):
            shown = islice(cycle(frames), 60 * minutes)
            clip = scenes.write_video(Path(name, "a.mp4"), shown, 1, bit_rate=100_000)
            task = f"{minutes} minutes of four faces, --people 4"
            rows.append([task, _command(clip, "--people", 4)[1]])
        large, folder = (
            cv2.resize(scenes.portrait()[:288], (3840, 2160)),
            Path(name, "4k"),
        )
        folder.mkdir()
        first = scenes.write_video(
            folder / "0.mp4", [large] * 30, options={"preset": "ultrafast"}
        )
        for index in range(1, 4):
            first.copy(first.with_stem(str(index)))
        for task, path in (("one 4K video", first), ("four", folder)):
            peak = _command(path, "--annotate", Path(name, "out"), "-j", 4)[1]
            rows.append([f"{task}, --annotate -j 4", peak])
    print_table("The command's peak memory", ["input", "memory"], rows)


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
    run(__doc__, [crossings, steadiness, speed, command, memory, long_video])

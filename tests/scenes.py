"""Photos and videos composed from crops of heads, for tests and benchmarks."""

from functools import cache

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data

from skpose.datasets import load_images


@cache
def portrait():
    """The public-domain photo that matplotlib ships, 600 x 512."""
    image = load_images(get_sample_data("grace_hopper.jpg", asfileobj=False)).images[0]
    image.flags.writeable = False
    return image


def compose(heads, centers, sides, size=(480, 640)):
    """Paste an oval of each RGB crop on a wall, the last in front."""
    frame = np.full((*size, 3), 150, np.uint8)
    for head, (x, y), side in zip(heads, centers, sides, strict=True):
        small = cv2.resize(head, (side, side), interpolation=cv2.INTER_AREA)
        move = np.array([[1, 0, x - side / 2], [0, 1, y - side / 2]])
        mask = np.zeros(size, np.uint8)
        cv2.ellipse(mask, ((x, y), (0.72 * side, 0.95 * side), 0), 1, -1)
        cv2.copyTo(cv2.warpAffine(small, move, size[::-1]), mask, frame)
    return frame


def crossing(heads, rng, rate=30, duration=4):
    """Yield the frames, times and true centres of three heads that cross each other.

    The middle one also vanishes for a third of a second.
    """
    sides = rng.integers(120, 150, 3).tolist()
    heights = 240 + rng.uniform(-25, 25, 3)
    starts, ends = np.array([[70, 250, 570], [570, 390, 70]]) + rng.uniform(
        -8, 8, (2, 3)
    )
    depth, vanishes = rng.permutation(3), rng.uniform(0.3, duration - 0.8)
    for time in np.arange(duration * rate) / rate:
        centers = np.c_[starts + (ends - starts) * time / duration, heights]
        shown = [i for i in depth if i != 1 or not 0 <= time - vanishes < 1 / 3]
        frame = compose(
            [heads[i] for i in shown], centers[shown], [sides[i] for i in shown]
        )
        yield frame, time, centers


def tracks_by_person(tracker, video):
    """Return the track numbers that each person got while apart from the others."""
    numbers = [[], [], []]
    for frame, time, centers in video:
        faces = tracker.update(frame, time)
        for box, track in zip(faces.boxes, faces.track.tolist(), strict=True):
            distances = np.hypot(*(centers - box[:2] - box[2:] / 2).T)
            nearest, second = np.sort(distances)[:2]
            if nearest < 35 and second > 60:
                numbers[distances.argmin()].append(track)
    return numbers


def with_noise(frame, rng, deviation=3):
    """Add the same noise to every channel, so that grey has all of it."""
    noise = rng.normal(0, deviation, (*frame.shape[:2], 1))
    return np.rint(frame + noise).clip(0, 255).astype(np.uint8)


def rolled(frame, degrees):
    """Turn a picture clockwise about its centre."""
    size = frame.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), -degrees, 1)
    return cv2.warpAffine(frame, turn, size, borderMode=cv2.BORDER_REPLICATE)


def write_video(path, frames, rate=25):
    """Write RGB frames in a codec that every OpenCV wheel has."""
    codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    writer = None
    for frame in frames:
        writer = writer or cv2.VideoWriter(str(path), codec, rate, frame.shape[1::-1])
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path

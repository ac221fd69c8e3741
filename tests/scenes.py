"""Photos and videos composed from crops of heads, for tests and benchmarks."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from matplotlib.cbook import get_sample_data

from skpose._windows import crop_box
from skpose.angles import to_rotation
from skpose.datasets import load_images
from skpose.datasets._drawing import Stage, in_model_axes, point_spacing, shading
from skpose.datasets._head_model import make_person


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


def dissolve(first, second, n_frames):
    """Return the blended frames between two pictures."""
    shares = np.linspace(0, 1, n_frames + 2)[1:-1]
    return [cv2.addWeighted(first, 1 - share, second, share, 0) for share in shares]


def passing_hand(frame, box, n_frames):
    """Return frames in which an oval of skin rises over the nose, and sinks again."""
    x, y, width, height = box
    skin = np.median(crop_box(frame, box, (16, 16))[4:12, 4:12], axis=(0, 1))
    frames = []
    for rise in np.sin(np.linspace(0, np.pi, n_frames)):
        oval = (x + 0.6 * width, y + (2 - rise) * height), (0.7 * width, height), 20
        frames.append(cv2.ellipse(frame.copy(), oval, (1.1 * skin).tolist(), -1))
    return frames


def with_noise(frame, rng, deviation=3):
    """Add the same noise to every channel, so that grey has all of it."""
    noise = rng.normal(0, deviation, (*frame.shape[:2], 1))
    return np.rint(frame + noise).clip(0, 255).astype(np.uint8)


def rolled(frame, degrees):
    """Turn a picture clockwise about its centre."""
    size = frame.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), -degrees, 1)
    return cv2.warpAffine(frame, turn, size, borderMode=cv2.BORDER_REPLICATE)


def seen_off_axis(photo, box, camera, degrees, around=0.0, size=(720, 1280), side=110):
    """Return a frame with a face on the camera's axis, and one after the camera turned.

    The face moves ``degrees`` away, ``around`` radians clockwise from the right. Also
    return the rotation from the first camera's coordinates to the second's.
    """
    zoom, matrix = side / np.sqrt(box[2] * box[3]), camera.matrix_for(size)
    small = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    corner = matrix[:2, 2] - zoom * (box[:2] + box[2:] / 2)
    axis = np.array([-np.sin(around), np.cos(around), 0])
    turn = cv2.Rodrigues(np.radians(degrees) * axis)[0]
    x, y = np.meshgrid(np.arange(size[1], dtype=float), np.arange(size[0], dtype=float))
    pixels = np.dstack([x, y]).reshape(-1, 1, 2)
    if camera.distortion is not None:
        until = cv2.TERM_CRITERIA_COUNT, 30, 0
        pixels = cv2.undistortImagePoints(
            pixels, matrix, camera.distortion, None, until
        )
    frames = []
    for rotation in (np.eye(3), turn):
        back = matrix @ rotation.T @ np.linalg.inv(matrix)
        places = cv2.perspectiveTransform(pixels, back).reshape(*size, 2) - corner
        frames.append(
            cv2.remap(
                small, np.float32(places), None, cv2.INTER_CUBIC, borderValue=(128,) * 3
            )
        )
    return frames, turn


def rendered_turn(yaws, seed=0):
    """Return frames of the head of make_heads at any yaws, and a box round it."""
    rng = np.random.default_rng(seed)
    head, body = make_person(rng, point_spacing(160))
    stage, frames = Stage(body, 160), []
    for yaw in yaws:
        coverage, normals, colors = stage.draw(
            head, in_model_axes(to_rotation([yaw, 0]))
        )
        figure = colors.mean(axis=2) * shading(normals, np.random.default_rng(seed))
        frames.append(np.where(coverage, figure, 170).clip(0, 255).astype(np.uint8))
    return np.array(frames), np.array([52, 42, 56, 66])


def write_video(path, frames, rate=25, *, codec=None, times=None, **settings):
    """Write RGB frames at a rate, or at given times. Settings are the codec's."""
    codec = codec or {".avi": "mpeg4", ".webm": "libvpx"}.get(path.suffix, "h264")
    tick = Fraction(1, rate if times is None else 1000)
    with av.open(f"file:{path}", "w", options=settings.pop("container", {})) as video:
        stream = video.add_stream(codec, rate, time_base=tick, bit_rate=4_000_000)
        for index, rgb in enumerate(frames):
            if not index:
                settings = {"height": len(rgb), "width": rgb.shape[1]} | settings
                for name, value in settings.items():
                    setattr(stream.cctx, name, value)
            layout = "rgb24" if rgb.ndim == 3 else "gray16le"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), layout)
            frame.pts = index if times is None else round(1000 * times[index])
            frame.time_base = tick
            video.mux(stream.encode(frame))
        video.mux(stream.encode(None))
    return path

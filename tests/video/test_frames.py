import re
import struct

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from skpose.video import read_frames
from tests.scenes import write_video

FRAMES = np.random.default_rng(0).integers(0, 30, (20, 48, 64, 3), np.uint8)
FRAMES[:, :16, :16, 0] = 250


def write_animation(path, frames=FRAMES[:3], **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def read(path):
    frames, times = zip(*read_frames(path), strict=True)
    return np.array(frames), times


def patch_box(path, name, offset, content):
    data = bytearray(path.read_bytes())
    start = data.rindex(name) + 4 + offset
    data[start : start + len(content)] = content
    path.write_bytes(data)


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv", ".MOV"])
def test_videos_come_as_rgb_with_times(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", FRAMES)
    frames, times = read(path.rename(tmp_path / f"é 100%d{suffix}"))
    assert frames.shape == FRAMES.shape
    assert_allclose(frames[:, 8, 8], [[250, 15, 15]] * 20, atol=30)
    assert_allclose(times, np.arange(20) / 25)


def test_a_phones_rotation_tag(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES)
    clockwise = struct.pack(">9i", 0, 2**16, 0, -(2**16), 0, 0, 0, 0, 2**30)
    patch_box(path, b"tkhd", 40, clockwise)
    frames, _ = read(path)
    assert frames.shape == (20, 64, 48, 3)
    assert frames[0, 8, -8, 0] > 200


def test_pixels_are_made_square(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES)
    patch_box(path, b"tkhd", 76, struct.pack(">I", 96 * 2**16))
    assert read(path)[0].shape == (20, 48, 96, 3)


def test_a_variable_frame_rate(tmp_path):
    path = write_video(tmp_path / "a.mkv", FRAMES[:3])
    data = path.read_bytes()
    # The last frame's block: track 1, 80 milliseconds, a key frame.
    assert data.count(b"\x81\x00\x50\x80") == 1
    path.write_bytes(data.replace(b"\x81\x00\x50\x80", b"\x81\x00\xfa\x80"))
    assert_allclose(read(path)[1], [0, 0.04, 0.25])


def test_a_trimmed_video_is_whole_though_it_declares_more_frames(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES)
    patch_box(path, b"elst", 8, struct.pack(">I", 400))
    assert len(read(path)[0]) == 10


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_animations_keep_their_durations(tmp_path, suffix):
    path = write_animation(tmp_path / f"a{suffix}", duration=[40, 200, 70])
    frames, times = read(path)
    assert_allclose(frames[:, 8, 8], [[250, 15, 15]] * 3, atol=30)
    assert_allclose(times, [0, 0.04, 0.24])


def test_pages_of_16_bits_keep_their_depth(tmp_path):
    pages = FRAMES[:3, ..., 0] * np.uint16(200)
    frames, times = read(write_animation(tmp_path / "a.tif", pages))
    assert_array_equal(frames[..., 1], pages)
    assert times == (0, 0.1, 0.2)


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv", ".gif", ".webp", ".png"])
def test_a_file_cut_short_anywhere_is_an_error_that_names_it(tmp_path, suffix):
    write = write_animation if suffix in (".gif", ".webp", ".png") else write_video
    path = write(tmp_path / f"cut{suffix}", FRAMES)
    data = path.read_bytes()
    for length in np.linspace(0, 0.97 * len(data), 25).astype(int):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match=re.escape(path.name)):
            list(read_frames(path))


def test_an_unfinished_download_gives_its_frames_and_then_an_error(tmp_path):
    path = write_video(tmp_path / "a.avi", FRAMES)
    data = path.read_bytes()
    path.write_bytes(data[: 3 * len(data) // 4].ljust(len(data), b"\0"))
    frames = []
    with pytest.raises(ValueError, match="cut short"):
        frames.extend(read_frames(path))
    assert 5 < len(frames) < 20


def test_missing_and_foreign_files(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.mp4"):
        read_frames(tmp_path / "absent.mp4")
    (tmp_path / "notes.txt").write_text("not a video\n" * 500)
    with pytest.raises(ValueError, match=r"notes\.txt"):
        read(tmp_path / "notes.txt")


def test_a_camera_is_released_and_its_end_is_an_error(monkeypatch):
    class Camera:
        def __init__(self, number):
            self.frames = iter(FRAMES[:2])

        def read(self):
            return True, next(self.frames, None)

        def release(self):
            released.append(self)

    released, seen = [], []
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    with pytest.raises(OSError, match="Camera 3"):
        seen.extend(read_frames(3))
    assert_array_equal(seen[1][0], FRAMES[1, ..., ::-1])
    assert 0 == seen[0][1] < seen[1][1]
    assert len(released) == 1

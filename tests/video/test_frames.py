import re
import struct
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from skpose._io import _video_packets
from skpose._io._movies import movie_frames
from skpose._io._selection import Selection
from skpose._io._video_pixels import Display
from skpose.video import read_frames
from tests.scenes import write_video

FRAMES = np.random.default_rng(0).integers(0, 30, (20, 48, 64, 3), np.uint8)
FRAMES[:, :16, :16, 0] = 250


def write_animation(path, frames=FRAMES[:3], **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def read(path, **options):
    frames, times = zip(*read_frames(path, **options), strict=True)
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


@pytest.mark.parametrize("width", [64, 54])
@pytest.mark.parametrize(
    "settings", [{}, {"colorspace": 1, "color_range": 2}, {"pix_fmt": "yuv444p"}]
)
def test_pixels_are_those_of_pyavs_plain_conversion(tmp_path, width, settings):
    path = write_video(tmp_path / "a.mp4", FRAMES[:, :, :width], **settings)
    with av.open(path) as video:
        plain = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    # On some processors FFmpeg's two ways to RGB round differently.
    assert_allclose(read(path)[0].astype(int), plain, atol=3)


def test_no_frame_is_overwritten_while_a_part_of_it_is_held(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES)
    copies = [frame[5:, ::2, 1].copy() for frame, _ in read_frames(path)]
    assert_array_equal([frame[5:, ::2, 1] for frame, _ in read_frames(path)], copies)
    assert not np.array_equal(copies[0], copies[-1])


@pytest.mark.parametrize("width", [64, 54])
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("quarters", range(4))
def test_a_phones_tag_turns_and_mirrors(tmp_path, quarters, mirror, width):
    path = write_video(tmp_path / "a.mp4", FRAMES[:, :, :width])
    plain, _ = read(path)
    # Rows (x, y) are multiplied by this from the right: a mirror, then clockwise turns.
    turn = np.diag([mirror, 1]) @ np.linalg.matrix_power([[0, 1], [-1, 0]], quarters)
    (a, b), (c, d) = 2**16 * turn
    patch_box(path, b"tkhd", 40, struct.pack(">9i", a, b, 0, c, d, 0, 0, 0, 2**30))
    expected = np.rot90(plain[:, :, ::mirror], -quarters, (1, 2))
    assert_array_equal(read(path)[0], expected)
    assert all(frame.flags.c_contiguous for frame, _ in read_frames(path))


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mts", "h264"), ("a.vob", "mpeg2video")]
)
def test_interlaced_video(tmp_path, name, codec):
    # With more threads, the MPEG-2 encoder writes another file each time.
    settings = {"options": {"flags": "+ildct+ilme"}, "thread_count": 1}
    frames, times = read(write_video(tmp_path / name, FRAMES, codec=codec, **settings))
    assert_allclose(frames[:, 8, 8], [[250, 15, 15]] * 20, atol=30)
    assert_allclose(times, np.arange(20) / 25)


def test_a_camcorders_dv(tmp_path):
    frames = [cv2.resize(frame, (720, 576)) for frame in FRAMES[:3]]
    path = write_video(tmp_path / "a.dv", frames, codec="dvvideo", pix_fmt="yuv420p")
    frames, times = read(path)
    assert_allclose(frames[:, 90, 90], [[250, 15, 15]] * 3, atol=30)
    assert_allclose(times, np.arange(3) / 25)


def test_a_stream_that_changes_its_shape(tmp_path):
    parts = [
        write_video(tmp_path / "a.ts", x).read_bytes()
        for x in (FRAMES, FRAMES[:, :, :32])
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    frames, times = zip(*read_frames(tmp_path / "a.ts"), strict=True)
    assert [frame.shape[1] for frame in frames] == [64] * 20 + [32] * 20
    assert_allclose(times, np.arange(40) / 25)


def test_reordered_frames_in_an_avi_have_even_times(tmp_path):
    frames = [np.roll(FRAMES[0], n, 1) for n in range(20)]
    times = read(write_video(tmp_path / "a.avi", frames, codec="h264"))[1]
    assert_allclose(np.diff(times), [0.04] * 19)


def test_sixteen_bits_are_kept(tmp_path):
    values = FRAMES[..., 0] + np.uint16(7000)
    path = write_video(tmp_path / "a.mkv", values, codec="ffv1", pix_fmt="gray16le")
    assert_array_equal(read(path)[0][..., 1], values, strict=True)


def test_a_picture_that_starts_late_and_long_sound_between_pictures(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as video:
        picture = video.add_stream("ffv1", 25, width=64, height=48)
        sound = video.add_stream("pcm_s16le", 8000, layout="mono")
        for start in range(0, 800_000, 80):
            silence = av.AudioFrame.from_ndarray(
                np.zeros((1, 80), np.int16), layout="mono"
            )
            silence.pts, silence.sample_rate = start, 8000
            video.mux(sound.encode(silence))
            if start in (16_000, 720_000):
                frame = av.VideoFrame.from_ndarray(FRAMES[0])
                frame.pts = start // 320
                video.mux(picture.encode(frame))
    assert read(tmp_path / "a.mkv")[1] == (2, 90)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mkv", {}),
        ("a.avi", {}),
        ("a.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("a.ts", {}),
        ("a.mp4", {"container": {"movflags": "frag_keyframe+empty_moov"}}),
    ],
)
def test_a_hole_gives_the_other_frames_and_then_an_error(tmp_path, name, settings):
    path = write_video(
        tmp_path / name, np.tile(FRAMES, (3, 3, 3, 1)), gop_size=5, **settings
    )
    data = bytearray(path.read_bytes())
    start, stop = int(0.41 * len(data)), int(0.5 * len(data))
    data[start:stop] = bytes(stop - start)
    path.write_bytes(data)
    frames = []
    with pytest.raises(ValueError, match="damaged"):
        frames.extend(read_frames(path))
    assert 20 <= len(frames) < 60


def test_pyav_is_imported_only_for_a_video():
    code = "import sys, skpose.files; assert 'av' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2]
    )


def test_short_delays_and_a_default_image_are_as_in_a_browser(tmp_path):
    path = write_animation(tmp_path / "a.gif", duration=[10, 20, 0])
    assert_allclose(read(path)[1], [0, 0.1, 0.12])
    path = write_animation(tmp_path / "a.png", default_image=True, duration=50)
    assert_array_equal(read(path)[0], FRAMES[1:3])


def test_the_previews_in_a_tiff_are_not_pages(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for page in FRAMES[:3]:
            tiff.write(page[::4, ::4], subfiletype=1)
            tiff.write(page)
    assert_array_equal(read(tmp_path / "a.tif")[0], FRAMES[:3])


def test_pixels_are_made_square(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES)
    patch_box(path, b"tkhd", 76, struct.pack(">I", 96 * 2**16))
    assert read(path)[0].shape == (20, 48, 96, 3)


def test_a_variable_frame_rate(tmp_path):
    path = write_video(tmp_path / "a.mkv", FRAMES[:3], times=[0, 0.04, 0.25])
    assert_allclose(read(path)[1], [0, 0.04, 0.25])


def test_a_trimmed_video_is_whole_though_it_declares_more_frames(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES, codec="mpeg4")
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


def test_a_title_that_is_not_utf8(tmp_path):
    path = write_video(tmp_path / "a.avi", FRAMES)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert len(read(path)[0]) == len(FRAMES)


def test_theoras_repeated_frames_are_given_and_its_early_end_is_an_error(tmp_path):
    # One red frame, nine repeats and a blue one. PyAV cannot write Theora.
    path = Path(__file__).with_name("repeats.ogv")
    frames, times = read(path)
    assert_array_equal(frames[:, 0, 0].argmax(axis=1), [0] * 10 + [2])
    assert_allclose(times, np.arange(11) / 10)
    (tmp_path / "a.ogv").write_bytes(path.read_bytes().rpartition(b"OggS")[0])
    with pytest.raises(ValueError, match="cut short"):
        read(tmp_path / "a.ogv")


@pytest.mark.parametrize("name", ["a.webm", "a.mkv", "a.avi"])
def test_an_unfinished_download_of_the_full_size_is_an_error(tmp_path, name):
    data = write_video(tmp_path / name, np.tile(FRAMES, (3, 1, 1, 1))).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(ValueError, match="damaged"):
        read(tmp_path / name)


def test_an_avi_that_ends_in_dropped_frames_is_whole(tmp_path):
    path = write_video(tmp_path / "a.avi", FRAMES)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"strh") + 40, 2 * len(FRAMES))
    path.write_bytes(data)
    assert len(read(path)[0]) == len(FRAMES)


# Like a real video, these compress into frames that refer to earlier and later ones.
MOVING = np.array([np.roll(FRAMES[0], n, 1) + np.uint8(n % 5) for n in range(60)])
LIVE = {"container": {"live": "1"}}
FORMATS = [
    ("a.webm", {}),
    ("a.webm", LIVE),
    ("a.wmv", {"codec": "wmv2"}),
    ("a.ogv", {"codec": "libvpx"}),
    ("a.flv", {}),
    ("a.mxf", {"codec": "mpeg2video"}),
    ("a.y4m", {"codec": "rawvideo"}),
]


@pytest.mark.parametrize(("name", "settings"), FORMATS)
def test_holes_and_early_ends_that_ffmpeg_passes_over(tmp_path, name, settings):
    path = write_video(
        tmp_path / name, np.tile(FRAMES, (2, 1, 2, 1)), gop_size=5, **settings
    )
    data = path.read_bytes()
    assert len(read(path)[0]) == 40
    n_lost = len(data) // 12
    for start in np.linspace(0.3 * len(data), 0.85 * len(data), 3).astype(int):
        head, tail = data[:start], data[start + n_lost :]
        for filling in (bytes(n_lost), FRAMES.tobytes()[:n_lost], b""):
            path.write_bytes(head + filling + tail)
            with pytest.raises(ValueError, match="damaged"):
                read(path)
        for spoilt in (head, head.ljust(len(data), b"\0")):
            path.write_bytes(spoilt)
            if settings is not LIVE or spoilt is head:  # it declares no length
                with pytest.raises(ValueError, match="cut short"):
                    read(path)


@pytest.mark.parametrize(("name", "settings"), [*FORMATS[:-1], ("a.gif", None)])
def test_a_file_padded_with_zeros_is_whole(tmp_path, name, settings):
    path = tmp_path / name
    write_animation(path) if settings is None else write_video(path, FRAMES, **settings)
    frames, times = read(path)
    path.write_bytes(path.read_bytes() + bytes(70_000))
    assert_array_equal(read(path)[0], frames)
    assert read(path)[1] == times


def test_joined_ogg_files_are_one_video(tmp_path):
    other = write_video(tmp_path / "a.ogv", FRAMES[:3], 10, codec="libvpx").read_bytes()
    theora = Path(__file__).with_name("repeats.ogv").read_bytes()
    (tmp_path / "a.ogv").write_bytes(theora + theora + other)
    times = [time for _, time in read_frames(tmp_path / "a.ogv")]
    assert_allclose(times, np.arange(25) / 10)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_a_video_that_is_named_as_a_picture(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", FRAMES).rename(tmp_path / "a.gif")
    assert len(read(path)[0]) == 20


def test_each_stream_can_be_chosen(tmp_path):
    with av.open(path := tmp_path / "a.mkv", "w") as video:
        streams = [video.add_stream("ffv1", 25, width=64, height=48) for _ in range(2)]
        for level, stream in zip((0, 200), streams, strict=True):
            frame = av.VideoFrame.from_ndarray(np.full_like(FRAMES[0], level))
            video.mux(stream.encode(frame) + stream.encode(None))
    assert_allclose([read(path, stream=n)[0].mean() for n in (0, 1)], [0, 200], atol=2)
    assert next(movie_frames(path, Selection())).n_streams == 2
    with pytest.raises(ValueError, match=r"no video stream 2\. It has 2"):
        read(path, stream=2)


@pytest.mark.parametrize("n_frames", [2, 20])
def test_a_bare_stream_without_a_rate_asks_for_one(tmp_path, n_frames):
    settings = {"codec": "mjpeg", "pix_fmt": "yuvj420p"}
    path = write_video(tmp_path / "a.mjpeg", FRAMES[:n_frames], **settings)
    with pytest.raises(ValueError, match="--rate"):
        next(read_frames(path))
    assert_allclose(read(path, rate=30)[1], np.arange(n_frames) / 30)


def test_a_rate_times_only_what_holds_no_times(tmp_path):
    bare = write_video(tmp_path / "a.h264", FRAMES[:3], 50)
    assert_allclose(read(bare)[1], [0, 0.02, 0.04])
    for path in (bare, write_animation(tmp_path / "a.tif")):
        assert read(path, rate=4)[1] == (0, 0.25, 0.5)
    for path in (
        write_video(tmp_path / "a.mp4", FRAMES[:3], 10),
        write_animation(tmp_path / "a.gif"),
    ):
        assert read(path, rate=4)[1] == (0, 0.1, 0.2)


def test_a_crop_in_the_container(tmp_path):
    path = write_video(tmp_path / "a.mov", FRAMES, sample_aspect_ratio=1)
    whole, data = read(path)[0], path.read_bytes()
    # A clean aperture of 40 x 32, whose middle is 4 to the right and 2 down.
    box = struct.pack(">I4s8i", 40, b"clap", 40, 1, 32, 1, 4, 1, 2, 1)
    start = data.rindex(b"pasp") - 4
    data = bytearray(data[:start] + box + data[start:])
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = data.rindex(parent) - 4
        struct.pack_into(">I", data, at, int.from_bytes(data[at : at + 4]) + len(box))
    path.write_bytes(data)
    assert_array_equal(read(path)[0], whole[:, 10:42, 16:56])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ffconcat version 1.0\nfile other.ts\n", "list of other files"),
        ("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n", "list of other"),
    ],
)
def test_a_list_of_other_files_is_refused(tmp_path, monkeypatch, text, message):
    write_video(tmp_path / "other.ts", FRAMES)
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "a.mp4")
    # Nor is a kind of list that is not known by name followed.
    monkeypatch.setattr("skpose._io._formats._UNREAD_FORMATS", {})
    with pytest.raises(ValueError, match="Cannot read the video"):
        read(tmp_path / "a.mp4")


def counting(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *own: calls.append(1) or function(*own))
    return calls


@pytest.mark.parametrize(
    ("name", "settings", "seeks"),
    [
        ("a.mp4", {}, True),
        ("a.mkv", {"times": np.cumsum([0.02, 0.06, 0.04] * 20) - 0.02}, True),
        ("a.mp4", {"options": {"x264-params": "open-gop=1:b-adapt=0"}}, True),
        ("a.mp4", {"codec": "hevc", "options": {"x265-params": "log-level=0"}}, True),
        ("a.ts", {}, True),
        ("a.mpg", {"codec": "mpeg2video", "max_b_frames": 2}, False),
        ("a.webm", {"codec": "libvpx-vp9", "options": {"cpu-used": "8"}}, True),
        ("a.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}, True),
        ("a.avi", {"codec": "h264"}, False),
        ("a.h264", {}, False),
        ("a.gif", None, False),
        ("a.webp", None, False),
    ],
)
def test_a_part_has_the_frames_numbers_and_times_of_the_whole(
    tmp_path, monkeypatch, name, settings, seeks
):
    path = tmp_path / name
    if settings is None:
        write_animation(path, MOVING, duration=[20, 60, 40] * 20)
    else:
        write_video(path, MOVING, gop_size=6, **settings)
    whole = list(movie_frames(path, Selection()))
    decoded = counting(monkeypatch, _video_packets, "_decode")
    for first in (1, 7, 11, 12, 13, 47, 48, 49):
        decoded.clear()
        selection = Selection(whole[first].time, whole[first + 3].time)
        part = list(movie_frames(path, selection))
        for ours, theirs in zip(part, whole[first : first + 3], strict=True):
            assert ours[:2] == theirs[:2]
            assert_array_equal(ours.pixels, theirs.pixels)
    # The decoder's threads take up to 16 packets ahead.
    assert len(decoded) < 40 or not seeks


def test_a_part_of_joined_and_of_trimmed_videos(tmp_path):
    joined = write_video(tmp_path / "a.ts", MOVING[:30], gop_size=6)
    joined.write_bytes(2 * joined.read_bytes())
    trimmed = write_video(tmp_path / "a.mp4", MOVING, gop_size=6)
    patch_box(trimmed, b"elst", 8, struct.pack(">2I", 2000, 4 * 512 + 1024))
    for path in (joined, trimmed):
        whole = [frame[:2] for frame in movie_frames(path, Selection())]
        assert [frame[:2] for frame in movie_frames(path, Selection(1.6))] == whole[40:]


def test_every_converts_only_the_frames_that_it_gives(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mkv", MOVING, 30)
    converted = counting(monkeypatch, Display, "pixels")
    frames = movie_frames(path, Selection(start=1 / 3, every=1 / 3))
    assert [frame.number for frame in frames] == [10, 20, 30, 40, 50]
    assert len(converted) == 5
    assert len(read(path, every=0.01)[1]) == 60


def test_damage_after_the_end_does_not_count(tmp_path):
    path = write_video(tmp_path / "a.webm", MOVING, gop_size=6)
    path.write_bytes(path.read_bytes()[: 9 * path.stat().st_size // 10])
    assert len(read(path, end=0.4)[1]) == 10
    with pytest.raises(ValueError, match="cut short"):
        read(path, start=0.4)


def test_a_part_that_is_not_there(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES, gop_size=5)
    with pytest.raises(ValueError, match="no frame from second 60"):
        read(path, start=60)
    bad = {"start": -1, "end": 0, "every": 0, "rate": np.inf, "stream": 0.5}
    for name, value in bad.items():
        with pytest.raises(ValueError, match=f"{name} must be"):
            read_frames(path, **{name: value})
    with pytest.raises(ValueError, match="only for files"):
        read_frames(0, every=1)

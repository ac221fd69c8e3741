"""Image files as people really save them."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from skpose.datasets import load_images, make_heads

RGB = make_heads(1, poses=[(40, 0)], size=(48, 64), color=True, random_state=0).images[
    0
]
PICTURE = Image.fromarray(RGB)


def read(path, **options):
    return load_images([path], **options).images[0]


def save_rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PICTURE.rotate(90, expand=True).save(path, exif=exif, quality=95)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("phone.jpg", save_rotated),
        ("rotated.png", save_rotated),
        ("alpha.png", lambda path: PICTURE.convert("RGBA").save(path)),
        ("palette.png", lambda path: PICTURE.quantize().save(path)),
        ("inks.jpg", lambda path: PICTURE.convert("CMYK").save(path, quality=95)),
        (
            "progressive.JPG",
            lambda path: PICTURE.save(path, quality=95, progressive=True),
        ),
        ("tête 頭.png", PICTURE.save),
        ("scan.tiff", PICTURE.save),
        ("old.bmp", PICTURE.save),
        ("misnamed.jpg", lambda path: PICTURE.save(path, "PNG")),
    ],
)
def test_file_forms_read_upright_and_whole(tmp_path, name, save):
    save(tmp_path / name)
    (image,) = load_images(tmp_path).images
    assert np.abs(image.astype(int) - RGB).mean() < 4


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    deep = RGB[..., 0].astype(np.uint16) + 30000
    Image.fromarray(deep).save(tmp_path / f"thermal.{suffix}")
    assert_array_equal(load_images(tmp_path, grey=True).images[0], deep, strict=True)


@pytest.mark.parametrize("colormap", [b"", bytes(range(256)) * 3])
def test_grey_sun_raster(tmp_path, colormap):
    grey = RGB[..., 0]
    header = struct.pack(
        ">8I", 0x59A66A95, 64, 48, 8, grey.size, 1, bool(colormap), len(colormap)
    )
    (tmp_path / "head.ras").write_bytes(header + colormap + grey.tobytes())
    assert_array_equal(load_images(tmp_path, grey=True).images[0], grey)


def test_a_folder_is_read_in_natural_order_without_litter(tmp_path):
    names = ["2.png", "10.png", "p2/a.png", "p10/a.png", "p10/B.png"]
    litter = [".DS_Store", "Thumbs.db", "._2.png", "notes.txt", ".cache/1.png"]
    for number, name in enumerate(names + litter):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (5, 5), number).save(tmp_path / name, "PNG")
    data = load_images(tmp_path, n_jobs=2)
    assert [Path(name) for name in data.filenames] == [
        tmp_path / name for name in names
    ]
    assert_array_equal(data.images[:, 0, 0, 0], range(5))


def test_paths_keep_their_order_and_repeats(tmp_path):
    for level in range(3):
        Image.new("L", (5, 5), level).save(tmp_path / f"{level}.png")
    levels = [2, 0, 1, 2] * 10
    column = pd.Series(
        [str(tmp_path / f"{level}.png") for level in levels], index=range(7, 47)
    )
    assert_array_equal(load_images(column, grey=True, n_jobs=2).images[:, 0, 0], levels)


def test_sizes_differ_or_are_padded_without_stretching(tmp_path):
    for name, shape in [("a.png", (120, 160)), ("b.png", (160, 120))]:
        disc = cv2.circle(
            np.zeros(shape, np.uint8), (shape[1] // 2, shape[0] // 2), 40, 255, -1
        )
        Image.fromarray(disc).save(tmp_path / name)
    assert [image.shape for image in load_images(tmp_path).images] == [
        (120, 160, 3),
        (160, 120, 3),
    ]
    images = load_images(tmp_path, size=(60, 80), grey=True).images
    sides = [cv2.boundingRect(image // 128)[2:] for image in images]
    assert_allclose(sides, [(40, 40), (30, 30)], atol=1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tif", "webp"])
@pytest.mark.parametrize("share", [0, 0.05, 0.6, 0.95])
def test_a_truncated_file_is_named(tmp_path, suffix, share):
    PICTURE.save(tmp_path / "a.png")
    path = tmp_path / f"broken.{suffix}"
    PICTURE.resize((400, 300)).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"broken.{suffix}"):
        load_images(tmp_path)


def test_a_file_past_the_pixel_limit_is_refused_by_its_header(tmp_path):
    PICTURE.save(tmp_path / "huge.png")
    content = bytearray((tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", 40000, 40000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(ValueError, match=r"huge\.png.*limit"):
        load_images(tmp_path)


def test_nothing_to_read(tmp_path):
    with pytest.raises(ValueError, match="no image files"):
        load_images(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"absent\.jpg"):
        load_images([tmp_path / "absent.jpg"])
    with pytest.raises(TypeError, match="Entry 0"):
        load_images([np.nan])

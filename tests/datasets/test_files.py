"""Image files as people really save them."""

import io
import struct
import zlib
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, PngImagePlugin

from skpose._intake._images import check_images
from skpose.datasets import load_images, make_heads
from skpose.video import read_frames

RGB = make_heads(1, poses=[(40, 0)], size=(48, 64), color=True, random_state=0).images[
    0
]
PICTURE = Image.fromarray(RGB)


def read(path, **options):
    return load_images([path], **options).images[0]


def save_rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PICTURE.rotate(90, expand=True).save(path, exif=exif.tobytes(), quality=95)


def save_with_long_history(path):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "<edit/>" * 400_000, zip=True)
    PICTURE.save(path, pnginfo=text)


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
        ("iphone.HEIC", lambda path: PICTURE.save(path, quality=95)),
        ("rotated.heic", save_rotated),
        ("stereo.mpo", lambda path: PICTURE.save(path, "JPEG", quality=95)),
        ("edited.png", save_with_long_history),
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


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tif", "webp", "heic", "ppm"])
@pytest.mark.parametrize("share", [0, 0.05, 0.6, 0.95])
def test_a_truncated_file_is_named(tmp_path, suffix, share):
    PICTURE.save(tmp_path / "a.png")
    path = tmp_path / f"broken.{suffix}"
    PICTURE.resize((400, 300)).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"broken.{suffix}"):
        load_images(tmp_path)


def test_an_avif_that_ends_in_zeros_is_named(tmp_path):
    PICTURE.save(path := tmp_path / "broken.avif")
    content = path.read_bytes()
    path.write_bytes(content[: content.index(b"mdat") + 4].ljust(len(content), b"\0"))
    with pytest.raises(ValueError, match=r"broken\.avif"):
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


DEEP = RGB.astype(np.uint16) * 3 + 30000


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
@pytest.mark.parametrize("alpha", [False, True])
def test_sixteen_bits_of_colour_are_kept(tmp_path, suffix, alpha):
    stored = DEEP[..., ::-1]
    if alpha and suffix != "ppm":
        stored = np.dstack([stored, DEEP[..., 0] // 2])
    (tmp_path / f"a.{suffix}").write_bytes(cv2.imencode(f".{suffix}", stored)[1])
    assert_array_equal(read(tmp_path / f"a.{suffix}"), DEEP, strict=True)


def test_a_ten_bit_pgm_keeps_its_values(tmp_path):
    values = (RGB[..., 0].astype(int) * 4).astype(">u2")
    (tmp_path / "a.pgm").write_bytes(b"P5 64 48 1023\n" + values.tobytes())
    assert_array_equal(read(tmp_path / "a.pgm", grey=True), values)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_thermal_and_depth_tiffs(tmp_path, dtype):
    values = (RGB[..., 0] * 300.5 - 900).astype(dtype)
    Image.fromarray(values).save(tmp_path / "a.tif")
    assert_array_equal(read(tmp_path / "a.tif", grey=True), values, strict=True)
    assert read(tmp_path / "a.tif", size=(20, 20)).shape == (20, 20, 3)


def test_a_tiff_is_not_multiplied_by_its_alpha(tmp_path):
    Image.fromarray(np.dstack([RGB, RGB[..., 0] // 2])).save(tmp_path / "a.tif")
    assert_array_equal(read(tmp_path / "a.tif"), RGB)


def test_a_planar_tiff_of_sixteen_bits_is_refused_by_name(tmp_path):
    content = cv2.imencode(".tif", DEEP)[1].tobytes()
    planar = [struct.pack("<HHIH", 284, 3, 1, value) for value in (1, 2)]
    assert planar[0] in content
    (tmp_path / "a.tif").write_bytes(content.replace(*planar))
    with pytest.raises(ValueError, match="planar TIFF"):
        read(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_from_a_file_or_from_pillow(tmp_path, suffix, orientation):
    turned = np.rot90(RGB, [0, 0, 2, 2, 1, 1, 3, 3][orientation - 1])
    stored = {2: turned[:, ::-1], 4: turned[:, ::-1], 5: turned[::-1], 7: turned[::-1]}
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    options = {} if suffix == "tif" else {"quality": 95}
    Image.fromarray(stored.get(orientation, turned)).save(path, exif=exif, **options)
    assert np.abs(read(path).astype(int) - RGB).mean() < 4
    with Image.open(path) as opened:
        assert_array_equal(check_images([opened])[0], read(path))


def test_a_webp_whose_exif_has_a_jpeg_prefix(tmp_path):
    save_rotated(tmp_path / "a.webp")
    head, _, tail = (tmp_path / "a.webp").read_bytes().rpartition(b"EXIF")
    exif = b"Exif\0\0" + tail[4:]
    body = head[8:] + b"EXIF" + struct.pack("<I", len(exif)) + exif
    (tmp_path / "a.webp").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert np.abs(read(tmp_path / "a.webp").astype(int) - RGB).mean() < 4


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "tif"])
def test_several_frames_point_to_read_frames(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    PICTURE.save(path, save_all=True, append_images=[PICTURE.rotate(180)])
    with pytest.raises(ValueError, match="read_frames"):
        read(path)


def test_a_phone_photo_with_a_second_picture_is_one_photo(tmp_path):
    extra = {"save_all": True, "append_images": [PICTURE.resize((16, 12))]}
    PICTURE.save(tmp_path / "a.jpg", "MPO", quality=95, **extra)
    assert np.abs(read(tmp_path / "a.jpg").astype(int) - RGB).mean() < 4


def test_the_pixel_limit_can_be_raised(tmp_path, monkeypatch):
    PICTURE.save(tmp_path / "a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(ValueError, match=r"2,000 pixels.*MAX_IMAGE_PIXELS"):
        load_images(tmp_path)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 4000)
    assert_array_equal(load_images(tmp_path).images, [RGB])


def test_unreadable_files_can_be_skipped_and_are_listed(tmp_path):
    for name in "abc":
        PICTURE.save(tmp_path / f"{name}.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "b.jpg").read_bytes()[:-300])
    data = load_images(tmp_path, skip_unreadable=True)
    assert [Path(name).stem for name in data.filenames] == ["a", "c"]
    assert data.images.shape == (2, 48, 64, 3)
    assert "truncated" in data.unreadable[str(tmp_path / "b.jpg")]


def test_a_large_jpeg_shrunk_while_decoding_is_the_same_picture(tmp_path):
    PICTURE.resize((1283, 961)).save(tmp_path / "a.jpg", quality=95)
    expected = cv2.resize(
        read(tmp_path / "a.jpg"), (64, 48), interpolation=cv2.INTER_AREA
    )
    shrunk = read(tmp_path / "a.jpg", size=(48, 64))
    assert np.abs(shrunk.astype(int) - expected).mean() < 2


@pytest.mark.parametrize("content", [b"\xff\xd8", [b"\xff\xd8"], io.BytesIO()])
def test_file_content_is_told_the_way_in(content):
    with pytest.raises(TypeError, match=r"PIL\.Image\.open"):
        load_images(content)


@pytest.mark.parametrize(
    ("dtype", "byteorder"),
    [("u4", "<"), *product(["u1", "i1", "u2", "i2", "i4", "f4"], "<>")],
)
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_grey_tiffs_of_every_type_keep_their_values(
    tmp_path, dtype, byteorder, compression
):
    values = np.random.default_rng(0).integers(2**32, size=(6, 8)).astype(dtype)
    options = {"byteorder": byteorder, "compression": compression}
    turn = [(274, "H", 1, 6, True)]
    tifffile.imwrite(tmp_path / "a.tif", np.rot90(values), extratags=turn, **options)
    assert_array_equal(read(tmp_path / "a.tif")[..., 0], values)
    with Image.open(tmp_path / "a.tif") as opened:
        assert_array_equal(check_images([opened])[0], values)


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "f4"])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_tiff_whose_zero_is_white(tmp_path, dtype, compression):
    white = 65535 if "2" in dtype else 255
    values = np.array([[0, 10, white]] * 2, dtype)
    options = {"photometric": "miniswhite", "compression": compression}
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    assert read(tmp_path / "a.tif")[0, :, 0].tolist() == [white, white - 10, 0]


def save_raw(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(RGB[::4, ::4], subfiletype=1, subifds=1)
        tiff.write(DEEP[..., 0])


def save_stack(path, **options):
    tifffile.imwrite(path, np.stack([RGB[..., 0]] * 6), truncate=True, **options)


@pytest.mark.parametrize(
    ("name", "save", "kind"),
    [
        ("a.nef", save_raw, "RAW"),
        (
            "a.dng",
            lambda path: PICTURE.save(path, "TIFF", tiffinfo={50706: b"1400"}),
            "DNG",
        ),
        ("a.cr3", lambda path: path.write_bytes(b"\0\0\0\x18ftypcrx "), "RAW"),
        ("a.tif", lambda path: save_stack(path, imagej=True), "ImageJ"),
        ("a.tif", save_stack, "only its first page"),
        ("a.jxl", lambda path: path.write_bytes(b"\xff\x0a" + bytes(99)), "JPEG XL"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name(tmp_path, name, save, kind):
    save(tmp_path / name)
    for reader in (load_images, read_frames):
        with pytest.raises(ValueError, match=f"{name}.*{kind}"):
            list(reader(tmp_path / name))


def test_ordinary_imagej_files_are_read(tmp_path):
    for n_pages in (1, 6):
        tifffile.imwrite(
            tmp_path / "a.tif", np.stack([RGB[..., 0]] * n_pages), imagej=True
        )
        assert len(list(read_frames(tmp_path / "a.tif"))) == n_pages

"""A photo with one face, to save under any name."""

from pathlib import Path

from PIL import Image

from tests.scenes import portrait

PHOTO = portrait()[::2, ::2]


def names_in(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def save(name, image=PHOTO, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(name, **options)
    return Path(name)

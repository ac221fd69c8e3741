"""Write the head pose of every face in photos and videos as CSV."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skpose import __version__

_EPILOG = """\
Angles are degrees. With positive yaw the nose points to the picture's left, with
positive pitch it points up, and positive roll is clockwise. Each angle has a 90 %
interval. A photo without a face gets one row with empty angles. An input that cannot be
read is named on standard error, the others are done, and the exit status is 1."""
# What a shell reports for a program that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        return _run(options)
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run(options: argparse.Namespace) -> int:
    # The imports are most of a short run, so --help comes before them. They leave next
    # to no garbage, and searching for it would add a fifth to their time.
    gc.disable()
    try:
        import cv2
        from PIL import Image

        from skpose.camera import Camera
        from skpose.files import save_poses
        from skpose.head import FaceDetector
        from skpose.video import PoseTracker
    finally:
        gc.freeze()
        gc.enable()

    errors = []

    def report(error: Exception) -> None:
        errors.append(str(error))
        print(f"skpose: {error}", file=sys.stderr)

    # The decoders' own complaints name no file, and would bury the message that does.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if options.max_pixels:
        Image.MAX_IMAGE_PIXELS = options.max_pixels // 2
    try:
        size = options.min_size
        output = None if options.output == "-" else options.output
        tracker = PoseTracker(
            _load_model(options.model, output) if options.model else None,
            detector=None if size is None else FaceDetector(min_size=size),
            camera=None if options.fov is None else Camera(options.fov),
            smooth=options.smooth,
            crop_scale=options.crop_scale,
        )
        # Rows on a terminal show the progress themselves; a bar would break them up.
        has_bar = sys.stderr.isatty() and (output or not sys.stdout.isatty())
        save_poses(
            options.inputs,
            output,
            tracker=tracker,
            annotate=options.annotate,
            on_error=report,
            n_jobs=options.jobs,
            verbose=bool(has_bar),
        )
    except BrokenPipeError:
        # Python flushes standard output as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (OSError, TypeError, ValueError) as error:
        report(error)
    return 1 if errors else 0


def _load_model(path: Path, output: str | None) -> Any:
    import joblib

    if output and Path(output).exists() and path.samefile(output):
        raise ValueError(f"The output '{output}' is the model. Choose another name.")
    content = io.BytesIO(path.read_bytes())
    try:
        return joblib.load(content)
    except Exception as error:  # unpickling can raise anything
        raise ValueError(
            f"Cannot load the model '{path}' ({error!r}). It must be a file that "
            "joblib.dump wrote, under the same version of scikit-learn."
        ) from error


def _share(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError("must be above 0 and at most 1, such as 0.02")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("skpose", description=__doc__, epilog=_EPILOG)
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a photo, a video or a folder")
    add("-o", "--output", metavar="CSV", help="default: standard output")
    add("--annotate", metavar="FOLDER", help="also save copies with the poses drawn on")
    add(
        "--fov",
        type=float,
        metavar="DEGREES",
        help="the camera's field of view across the picture's width. It adds positions "
        "in metres, and gives the angles about the camera's axes",
    )
    add(
        "--model",
        type=Path,
        metavar="FILE",
        help="a model of your own, saved with joblib.dump. Loading it runs code from "
        "that file, as any pickle does, so use only files that you trust",
    )
    add(
        "--crop-scale",
        type=float,
        metavar="SCALE",
        help="the side of the crops for --model, in face heights (default: as in "
        "its training)",
    )
    add(
        "--min-size",
        type=_share,
        metavar="SHARE",
        help="the smallest face, as a share of the shorter side (default: 0.03)",
    )
    add(
        "--max-pixels",
        type=int,
        metavar="N",
        help="refuse photos with more pixels (default: about 179 million)",
    )
    add("--no-smooth", dest="smooth", action="store_false", help="do not smooth videos")
    add("-j", "--jobs", type=int, default=-1, metavar="N", help="default: every core")
    add("--version", action="version", version=__version__)
    return parser


if __name__ == "__main__":
    sys.exit(main())

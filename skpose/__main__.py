"""Write the head pose of every face in photos and videos as CSV."""

import argparse
import gc
import io
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

from skpose import __version__

_EPILOG = """\
Angles are degrees. With positive yaw the nose points to the picture's left, with
positive pitch it points up, and positive roll is clockwise. Each angle has a 90 %
interval. A photo or frame without a face gets one row with empty angles. An input that
cannot be read is named on standard error, the others are done, no earlier table is
replaced, and the exit status is 1. A last line there counts the files, the faces and
what was skipped."""
# The options that save_poses takes under the same name.
_PASSED_ON = (
    *("resume", "largest", "start", "end", "every", "rate", "stream", "sequence"),
    *("people", "boxes", "annotate"),
)
# A shell reports a program that a signal ended by this plus the signal's number.
_SIGNALLED = 128
_SIGPIPE = 13
_ENDING_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP")
    if hasattr(signal, name)
]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.fov_across and options.fov is None:
        parser.error("--fov-across needs --fov")
    try:
        with _signals_as_interrupts():
            return _run(options)
    except KeyboardInterrupt as interrupt:
        for note in getattr(interrupt, "__notes__", ()):
            _say(note)
        return _SIGNALLED + int(interrupt.args[0] if interrupt.args else signal.SIGINT)


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """Let the first ending signal unwind the run, which finishes every open file."""

    def interrupt(number: int, frame: Any) -> None:
        for own in before:
            signal.signal(own, signal.SIG_IGN)
        raise KeyboardInterrupt(number)

    # Only the main thread may set handlers, and nohup's signal has to stay ignored.
    before = {
        number: signal.signal(number, interrupt)
        for number in _ENDING_SIGNALS
        if current_thread() is main_thread()
        and signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _say(message: object) -> None:
    print(f"skpose: {message}", file=sys.stderr)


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

    def report(error: Exception) -> None:
        message = str(error) or type(error).__name__
        _say(" ".join([message, *getattr(error, "__notes__", ())]))

    # The decoders' own complaints name no file, and would bury the message that does.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if options.max_pixels:
        Image.MAX_IMAGE_PIXELS = options.max_pixels // 2
    try:
        given = {"min_size": options.min_size, "threshold": options.threshold}
        search = {name: value for name, value in given.items() if value is not None}
        output = None if options.output == "-" else options.output
        model = _load_model(options.model, output) if options.model else None
        detector = None
        stated = {"crop_scale": options.crop_scale, "columns": options.columns}
        if search:  # the settings that are not given stay the model's
            own = PoseTracker(model, **stated).detector
            detector = copy(own) if isinstance(own, FaceDetector) else FaceDetector()
            detector.set_params(**search)
        across: Any = options.fov_across or "width"
        tracker = PoseTracker(
            model,
            detector=detector,
            camera=None if options.fov is None else Camera(options.fov, across=across),
            smooth=options.smooth,
            **stated,
        )
        # Rows on a terminal show the progress themselves; a bar would break them up.
        has_bar = sys.stderr.isatty() and (output or not sys.stdout.isatty())
        counts = save_poses(
            options.inputs,
            output,
            tracker=tracker,
            **{name: getattr(options, name) for name in _PASSED_ON},
            on_error=report,
            n_jobs=options.jobs,
            verbose=bool(has_bar),
        )
    except BrokenPipeError:
        # Python flushes standard output as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGNALLED + _SIGPIPE
    except (MemoryError, OSError, TypeError, ValueError) as error:
        report(error)
        return 1
    if counts.n_unread_streams:
        _say(
            f"{_some(counts.n_unread_streams, 'further video stream')} not read. "
            "Choose one with --stream, from 0."
        )
    _say(_summary(counts))
    return 1 if counts.n_errors else 0


def _some(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def _summary(counts: Any) -> str:
    kinds = Counter(path.suffix.lower() or "no suffix" for path in counts.skipped)
    commonest = ", ".join(f"{n} {kind}" for kind, n in kinds.most_common(3))
    return (
        f"{_some(counts.n_files, 'file')}, {_some(counts.n_faces, 'face')}, "
        f"{_some(counts.n_errors, 'error')}, {len(counts.skipped)} skipped"
        + (f" ({commonest}{', ...' * (len(kinds) > 3)})" if kinds else "")
    )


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


def _score(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError("must be between 0 and 1, such as 0.8")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("skpose", description=__doc__, epilog=_EPILOG)
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a photo, a video or a folder")
    add("-o", "--output", metavar="CSV", help="default: standard output")
    add(
        "--resume",
        action="store_true",
        help="go on after the finished files of a stopped run with this output",
    )
    add("--annotate", metavar="FOLDER", help="also save copies with the poses drawn on")
    add(
        "--fov",
        type=float,
        metavar="DEGREES",
        help="the camera's field of view. It adds positions in metres, and gives the "
        "angles about the camera's axes",
    )
    add(
        "--fov-across",
        choices=("width", "longer", "diagonal"),
        help="what --fov spans (default: width). The longer side or the diagonal "
        "serves a phone's upright and landscape shots alike",
    )
    add(
        "--boxes",
        metavar="CSV",
        help="read the boxes in this table, with the columns file, x, y, width and "
        "height, instead of searching the photos",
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
        "--columns",
        type=lambda text: text.split(","),
        metavar="NAMES",
        help="what the columns of --model are, such as pitch,yaw (default: as it has "
        "recorded them)",
    )
    add(
        "--min-size",
        type=_share,
        metavar="SHARE",
        help="the smallest face, as a share of the shorter side (default: 0.03)",
    )
    add(
        "--threshold",
        type=_score,
        metavar="SCORE",
        help="the least score of a face, between 0 and 1 (default: 0.5)",
    )
    add(
        "--largest",
        action="store_true",
        help="keep only a photo's largest face, and follow one person in a video",
    )
    add(
        "--max-pixels",
        type=int,
        metavar="N",
        help="refuse photos with more pixels (default: about 179 million)",
    )
    add("-j", "--jobs", type=int, default=-1, metavar="N", help="default: every core")
    add("--version", action="version", version=__version__)
    add = parser.add_argument_group("videos").add_argument
    add(
        "--people",
        type=int,
        metavar="N",
        help="join each video's tracks into so many people, by their looks, in the "
        "column person",
    )
    seconds: dict[str, Any] = {"type": float, "metavar": "SECONDS"}
    add("--start", **seconds, default=0.0, help="begin at this time")
    add("--end", **seconds, help="stop before this time")
    add("--every", **seconds, help="look at one frame in so many seconds")
    add(
        "--sequence",
        action="store_true",
        help="take each folder's pictures, in natural order, for one video",
    )
    add(
        "--rate",
        type=float,
        metavar="FPS",
        help="frames a second, for --sequence, TIFF stacks and bare streams such as "
        ".h264. Other files keep their own times",
    )
    add(
        "--stream",
        type=int,
        metavar="N",
        help="which video stream to read, from 0 (default: the one that players show)",
    )
    add("--no-smooth", dest="smooth", action="store_false", help="do not smooth")
    return parser


if __name__ == "__main__":
    sys.exit(main())

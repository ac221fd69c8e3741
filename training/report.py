"""How often each of FairFace's groups is found, and how far from its labels."""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path

import joblib
import numpy as np

from benchmarks.report import pair, print_table
from skpose import HeadPoseEstimator
from skpose._labels import wrapped
from skpose.angles import from_rotation
from training.images import read_bgr

# Spreadsheets took two of the ages for dates.
_MANGLED_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}


def main(arguments: Sequence[str] | None = None) -> None:
    """Print the table of the model card, for the weights inside the package."""
    parser = argparse.ArgumentParser("python -m training.report", description=__doc__)
    parser.add_argument("data", type=Path, help="the images")
    parser.add_argument("work", type=Path, help="the folder that holds labels.joblib")
    options = parser.parse_args(arguments)
    with (options.data / "fairface" / "fairface_label_val.csv").open() as file:
        groups = {f"fairface/{row['file']}": row for row in csv.DictReader(file)}
    photos = [
        p for p in joblib.load(options.work / "labels.joblib") if p.name in groups
    ]
    angles = HeadPoseEstimator().predict(
        [read_bgr(options.data / p.name) for p in photos]
    )
    labels = np.concatenate([photo.faces for photo in photos])
    truth = from_rotation(labels["rotation"])
    errors = np.abs(wrapped(angles - truth))
    is_found, gaps = np.isfinite(angles[:, 0]), labels["spread"]
    members = {"all": np.ones(len(photos), bool)}
    for column in ("race", "gender", "age"):
        values = [groups[photo.name][column] for photo in photos]
        names = np.array([_MANGLED_AGES.get(value, value) for value in values])
        members |= {name: names == name for name in np.unique(names)}
    print_table(
        "FairFace's validation photos (model-labelled)",
        ["group", "photos", "found %", "yaw / pitch / roll", "teacher's spread"],
        [
            [
                name,
                rows.sum(),
                f"{100 * is_found[rows].mean():.1f}",
                pair(np.nanmean(errors[rows], axis=0)),
                f"{np.nanmean(gaps[rows]):.1f}",
            ]
            for name, rows in members.items()
        ],
    )


if __name__ == "__main__":
    main()

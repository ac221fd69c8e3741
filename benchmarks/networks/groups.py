"""How often each of FairFace's groups is found, and how far from the teacher's pose."""

import csv

import numpy as np

from benchmarks.report import pair, print_table
from skpose import HeadPoseEstimator
from skpose._labels import wrapped
from skpose._windows import to_grey
from skpose.angles import from_rotation
from skpose.datasets._layout import data_folder
from training.images import read_bgr
from training.label import PORTRAIT_WINDOW, Teachers

# Spreadsheets took two of the ages for dates.
_MANGLED_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}


def groups() -> None:
    folder = data_folder("fairface", None)
    with (folder / "fairface_label_val.csv").open() as file:
        people = [
            row for row in csv.DictReader(file) if (folder / row["file"]).exists()
        ]
    photos = [read_bgr(folder / row["file"]) for row in people]
    angles = HeadPoseEstimator().predict(photos)
    in_grey = HeadPoseEstimator().predict([to_grey(bgr).round() for bgr in photos])
    teachers = Teachers(data_folder("models", None))
    labels = np.array([teachers.label_face(bgr, PORTRAIT_WINDOW) for bgr in photos])
    errors = np.abs(wrapped(angles - from_rotation(labels["rotation"])))
    is_found = np.isfinite([angles[:, 0], in_grey[:, 0]]).T
    members = {"all": np.ones(len(photos), bool)}
    for column in ("race", "gender", "age"):
        names = np.array([_MANGLED_AGES.get(p[column], p[column]) for p in people])
        members |= {name: names == name for name in np.unique(names)}
    print_table(
        "FairFace's validation photos (model-labelled)",
        ["group", "photos", "found %: colour / grey", "error", "teacher's spread"],
        [
            [
                name,
                rows.sum(),
                pair(100 * is_found[rows].mean(axis=0)),
                pair(np.nanmean(errors[rows], axis=0)),
                f"{np.nanmean(labels['spread'][rows]):.1f}",
            ]
            for name, rows in members.items()
        ],
    )

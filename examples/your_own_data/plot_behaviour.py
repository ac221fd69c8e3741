"""
Nods, shakes and who faces whom
===============================

Turn a video into what a behavioural study wants, with pandas and SciPy. The video is
rendered (synthetic). One person nods and then turns away, and the other shakes their
head. The thresholds are examples: check yours against coded video.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.signal import butter, find_peaks, sosfiltfilt

from skpose import Camera
from skpose.angles import relative_to, to_rotation
from skpose.datasets import make_heads
from skpose.video import PoseTracker

RATE = 15
times = np.arange(8 * RATE) / RATE
wave = 10 * np.sin(2 * np.pi * 1.5 * times)
left = np.c_[np.interp(times, (5, 6), (-70, 30)), wave * (abs(times - 2) < 1)]
right = np.c_[65 + wave * (abs(times - 4) < 1), 0 * times]
people = [
    make_heads(1, poses=poses, size=(160, 160), color=True, random_state=seed).images
    for seed, poses in enumerate([left, right])
]
# For a file, use read_frames(path).
video = zip(np.concatenate(people, axis=2), times, strict=True)

# %%
# One row for each face in each frame. With a camera, all angles share its axes.
# Tracks of less than two seconds are too short to judge.

ANGLES, PLACE = ["yaw", "pitch", "roll"], ["x", "y", "z"]
tracker, rows = PoseTracker(camera=Camera(30)), []
for frame, time in video:
    faces = tracker.update(frame, time)
    for row in zip(faces.track, faces.angles, faces.positions, strict=True):
        rows.append([time, row[0], *row[1], *row[2]])
table = pd.DataFrame(rows, columns=["time", "track", *ANGLES, *PLACE])
table = table.groupby("track").filter(lambda own: len(own) > 2 * RATE)

# %%
# Someone faces away when their head has turned by 45 degrees from its usual pose. A nod
# or a shake is a swing of pitch or yaw, between once and four times a second.


def summarize(own: pd.DataFrame) -> pd.Series:
    turned = relative_to(own[ANGLES], own[ANGLES].median())
    steady = np.arange(own.time.min(), own.time.max(), 1 / RATE)
    band = butter(2, (1, 4), "bandpass", fs=RATE, output="sos")
    swings = {
        name: len(
            find_peaks(sosfiltfilt(band, np.interp(steady, own.time, angle)), 4)[0]
        )
        for name, angle in [
            ("nods", own.pitch),
            ("shakes", np.unwrap(own.yaw, period=360)),
        ]
    }
    return pd.Series({"seconds away": np.sum(abs(turned[:, 0]) > 45) / RATE, **swings})


print(table.groupby("track")[["time", *ANGLES]].apply(summarize).round(1))

# %%
# One person faces another when the nose points within 30 degrees of the other's eyes.

pairs = table.merge(table, on="time", suffixes=("", "_other"))
pairs = pairs[pairs.track != pairs.track_other]
noses = to_rotation(pairs[ANGLES]) @ [0, 0, -1]
ways = pairs[[f"{axis}_other" for axis in PLACE]].to_numpy() - pairs[PLACE].to_numpy()
cosines = np.sum(noses * ways, axis=1) / np.linalg.norm(ways, axis=1)
pairs = pairs.assign(off=np.degrees(np.arccos(cosines)))
print("Seconds of facing the other:")
print(
    (pairs.off < 30).groupby([pairs.track, pairs.track_other]).sum().div(RATE).round(1)
)

figure, axes = plt.subplots(1, 3, figsize=(11, 3), layout="constrained")
labels = {"yaw": "yaw", "pitch": "pitch", "off": "from facing the other"}
for ax, (column, label) in zip(axes, labels.items(), strict=True):
    for track, own in pairs.groupby("track"):
        ax.plot(own.time, own[column], label=f"track {track}")
    ax.set(xlabel="seconds", ylabel=f"{label} (degrees)")
axes[0].legend()
figure.suptitle("Two people (synthetic)")
plt.show()

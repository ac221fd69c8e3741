"""
Who looks away, and for how long
================================

From a recording to each person's episodes of looking away, with the command and pandas.
The video is rendered (synthetic). Two people talk. Each turns away at times, one nods,
and the other leaves for three seconds. The thresholds are examples: check yours against
coded video.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image
from scipy.signal import butter, find_peaks, sosfiltfilt

from skpose import Camera
from skpose.angles import relative_to, to_rotation
from skpose.datasets import make_heads
from skpose.files import save_poses
from skpose.plot import plot_angles
from skpose.video import PoseTracker

RATE = 10
times = np.arange(14 * RATE) / RATE


@cache
def head(seed: int, *pose: float) -> np.ndarray:
    """Render one image at a time, which keeps the light and the background."""
    heads = make_heads(1, poses=[pose], size=(160, 160), color=True, random_state=seed)
    return heads.images[0]


def render(yaw: np.ndarray, pitch: np.ndarray, seed: int) -> np.ndarray:
    return np.array([head(seed, *pose) for pose in np.c_[yaw, pitch].round()])


turns = np.interp(times, (2, 2.5, 4, 4.5, 11, 11.5, 12.5, 13), [-70, 0, 0, -70] * 2)
left = render(turns, 10 * np.sin(4 * np.pi * times) * (abs(times - 9) < 1), seed=0)
right = render(np.interp(times, (9.5, 10, 12, 12.5), (65, -10, -10, 65)), 0 * times, 1)
right[(times >= 5) & (times < 8)] = right[0, 0, 0]

# %%
# The table is that of ``skpose talk.tif --rate 10 --people 2 --fov 30 -o poses.csv``.
# With the field of view, all angles share the camera's axes, and heads have positions.

with TemporaryDirectory() as folder:
    video, output = Path(folder, "talk.tif"), Path(folder, "poses.csv")
    first, *others = map(Image.fromarray, np.concatenate([left, right], axis=2))
    first.save(video, append_images=others)
    tracker = PoseTracker(camera=Camera(30))
    save_poses(video, output, rate=RATE, people=2, tracker=tracker)
    table = pd.read_csv(output)

print(table.groupby(["person", "track"]).time.agg(["min", "max"]))

# %%
# One person faces another when the nose points within 40 degrees of the other's eyes.

ANGLES, PLACE = ["yaw", "pitch", "roll"], ["position_x", "position_y", "position_z"]
seen = table.dropna(subset="person")
pairs = seen.merge(seen, on="frame", suffixes=("", "_other"))
pairs = pairs[pairs.person != pairs.person_other]
noses = to_rotation(pairs[ANGLES]) @ [0, 0, -1]
ways = pairs[[f"{axis}_other" for axis in PLACE]].to_numpy() - pairs[PLACE].to_numpy()
cosines = np.sum(noses * ways, axis=1) / np.linalg.norm(ways, axis=1)
is_facing = pd.Series(cosines > np.cos(np.radians(40)), pairs.index)
print("Seconds of facing the other:")
print(is_facing.groupby(pairs.person).sum() / RATE)

# %%
# A nod is a swing of pitch, between once and four times a second. A track has no long
# gaps, so each is filtered alone.


def count_nods(own: pd.DataFrame) -> int:
    steady = np.arange(own.time.min(), own.time.max(), 1 / RATE)
    band = butter(2, (1, 4), "bandpass", fs=RATE, output="sos")
    return len(
        find_peaks(sosfiltfilt(band, np.interp(steady, own.time, own.pitch)), 4)[0]
    )


long = seen.groupby("track").filter(lambda own: len(own) > 2 * RATE)
print("Nods:")
print(long.groupby(["person", "track"]).apply(count_nods).groupby("person").sum())

# %%
# Someone looks away when their head has turned by 40 degrees from its usual pose, for
# half a second or more. An episode also ends where they are not seen. Every frame has a
# row, so the table knows how long each frame lasts, and how long the recording is.

starts = table.groupby("frame").time.first()
seconds = starts.diff().shift(-1).ffill()


def episodes_of(own: pd.DataFrame) -> pd.DataFrame:
    turned = relative_to(own[ANGLES], own[ANGLES].median())
    is_away = pd.Series(np.hypot(turned[:, 0], turned[:, 1]) > 40, own.frame)
    is_away = is_away.reindex(starts.index, fill_value=False)
    frames = pd.DataFrame({"start": starts, "seconds": seconds})[is_away]
    runs = frames.groupby((~is_away).cumsum()).agg({"start": "first", "seconds": "sum"})
    return runs[runs.seconds >= 0.5]


episodes = seen.groupby("person").apply(episodes_of).droplevel(1)
print(episodes.round(1))

in_view = seen.frame.map(seconds).groupby(seen.person).sum()
away = episodes.seconds.groupby("person").sum().reindex(in_view.index, fill_value=0)
shares = {"in view": in_view / seconds.sum(), "away, while in view": away / in_view}
print(pd.DataFrame(shares).round(2))

(ax,) = plot_angles(table, "yaw").ax
for person, start, length in episodes.itertuples():
    low = 0.03 * person
    ax.axvspan(start, start + length, low, low + 0.03, color=f"C{person:.0f}", lw=0)
ax.set_title("Two people (synthetic). The bars are their episodes of looking away")
plt.show()

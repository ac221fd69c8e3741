"""Angles over time."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from skpose.plot import plot_angles

# One person leaves for a frame, is back as a new track, and is passed by a stranger.
TABLE = pd.DataFrame(
    {
        "time": [0, 1, 2, 3, 3, 4, 5],
        "track": [0, 0, nan, 1, 2, 1, nan],
        "person": [0, 0, nan, 0, nan, 0, nan],
        "yaw": [10, 20, nan, 30, 70, 40, nan],
    }
).eval("yaw_low = yaw - 5\nyaw_high = yaw + 5")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE[::-1].convert_dtypes(),
        pl.DataFrame(TABLE.to_dict("list"), strict=False).fill_nan(None),
    ],
)
def test_a_person_has_one_line_with_gaps_and_a_band(table):
    artists = plot_angles(table, "yaw")
    person, stranger = artists.lines
    assert_array_equal(person.get_data(), [[0, 1, nan, 3, 4], [10, 20, nan, 30, 40]])
    assert list(stranger.get_markevery()) == [True]
    first, _ = artists.bands[0].get_paths()
    assert first.get_extents().extents.tolist() == [0, 5, 1, 25]
    assert artists.ax[0].get_legend_handles_labels()[1] == ["person 0"]
    assert artists.ax[0].get_xlim()[1] >= 5


def test_tracks_break_at_a_wrap_and_where_empty_rows_were_dropped():
    times, yaws = [0, 1, 2, 3, 20, 21], [160, 175, -175, -160, -150, -140]
    table = {"time": times, "track": [4] * 6, "yaw": yaws, "pitch": [0] * 6}
    yaw, pitch = plot_angles(table, ["yaw", "pitch"]).lines
    assert np.flatnonzero(np.isnan(yaw.get_ydata())).tolist() == [2, 5]
    assert np.flatnonzero(np.isnan(pitch.get_ydata())).tolist() == [4]
    assert yaw.get_label() == "track 4"


def test_a_table_that_is_not_one_videos_is_refused():
    with pytest.raises(ValueError, match="2 files"):
        plot_angles(TABLE.assign(file=list("aaaabbb")), "yaw")
    with pytest.raises(ValueError, match=r"lacks.*pitch"):
        plot_angles(TABLE)
    with pytest.raises(ValueError, match="one Axes for each"):
        plot_angles(TABLE, "yaw", ax=plt.subplots(2)[1])

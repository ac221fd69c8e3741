"""A table's angles over time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._labels import ANGLE_NAMES
from skpose._utils._typing import Array
from skpose.plot._canvas import new_axes

# A step of time this many times the usual one is a gap, even with no empty row in it.
_GAP_STEPS = 3
# matplotlib has as many colours, so a longer legend would tell nothing.
_MAX_LEGEND = 10


def plot_angles(
    table: Any, angles: str | Sequence[str] = ANGLE_NAMES, *, ax: Any = None
) -> Bunch:
    """Plot one video's angles over time, with a line for each person.

    A line breaks wherever its person is not seen, and its band is the 90 % interval.
    Without the column ``person``, each track has a line. With it, tracks that fit
    nobody are grey.

    Parameters
    ----------
    table : DataFrame or dict of columns
        The rows of one file, from :ref:`the command's table <command>` or
        :func:`~skpose.files.to_columns`.
    angles : str or sequence of str, default=("yaw", "pitch", "roll")
        The columns to plot, each in axes of its own.
    ax : matplotlib Axes or a sequence of them, default=None
        Where to draw each angle. None makes a new figure.

    Returns
    -------
    artists : :class:`~sklearn.utils.Bunch`
        ``lines`` and ``bands``, angle by angle; ``ax``, with one for each angle; and
        ``figure``.
    """
    angles = [angles] if isinstance(angles, str) else list(angles)
    clock = "frame" if "frame" in table and "time" not in table else "time"
    _check_table(table, [clock, "track", *angles])
    axes = np.ravel(
        new_axes(len(angles), (9, 1 + 2 * len(angles))) if ax is None else ax
    )
    if len(axes) != len(angles):
        raise ValueError(
            f"ax must hold one Axes for each of {angles}; got {len(axes)}."
        )
    times = _floats(table[clock])
    series = list(_series(table, times))
    artists = Bunch(ax=axes, figure=axes[0].figure, lines=[], bands=[])
    for own, name in zip(axes, angles, strict=True):
        names = [name, f"{name}_low", f"{name}_high"]
        names = names if all(column in table for column in names) else [name] * 3
        values = np.column_stack([times, *(_floats(table[column]) for column in names)])
        for style, rows, is_gap in series:
            _draw(own, values[rows], is_gap, style, artists)
        own.set_ylabel(f"{name} (degrees)")
        if len(times):  # time without a face belongs to the picture too
            own.update_datalim([(times.min(), 0), (times.max(), 0)], updatey=False)
            own.autoscale_view()
    axes[-1].set_xlabel("seconds" if clock == "time" else clock)
    if 0 < len(axes[0].get_legend_handles_labels()[1]) <= _MAX_LEGEND:
        axes[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return artists


def _check_table(table: Any, names: list[str]) -> None:
    if missing := [name for name in names if name not in table]:
        raise ValueError(
            f"table lacks the columns {missing}. Pass the command's table as a "
            "DataFrame, or what skpose.files.to_columns gives for a video."
        )
    if "file" in table and len(files := set(table["file"])) > 1:
        raise ValueError(
            f"table holds {len(files)} files, each with people and times of its own. "
            f"Pass the rows of one, as in table[table.file == {min(files)!r}]."
        )


def _floats(column: Any) -> Array:
    return np.asarray(column, np.float64)


def _series(table: Any, times: Array) -> Iterator[tuple[dict[str, Any], Array, Array]]:
    """Yield each line's style, its rows in order, and where a gap follows a row."""
    tracks, kind = _floats(table["track"]), "person" if "person" in table else "track"
    owners = _floats(table[kind])
    groups = [
        ({"label": f"{kind} {number:.0f}", "color": f"C{number:.0f}"}, owners == number)
        for number in np.unique(owners[~np.isnan(owners)])
    ] + [
        ({"color": "0.6"}, tracks == number)
        for number in np.unique(tracks[np.isnan(owners) & ~np.isnan(tracks)])
    ]
    seen, steps = np.unique(times, return_inverse=True)
    longest = _GAP_STEPS * np.median(np.diff(seen)) if len(seen) > 1 else 0
    for style, is_own in groups:
        rows = np.flatnonzero(is_own)
        rows = rows[np.argsort(times[rows], kind="stable")]
        yield style, rows, (np.diff(steps[rows]) > 1) | (np.diff(times[rows]) > longest)


def _draw(
    ax: Any, values: Array, is_gap: Array, style: dict[str, Any], artists: Bunch
) -> None:
    # A yaw that passes 180 comes back at -180, and has not been in between.
    breaks = np.flatnonzero(is_gap | (abs(np.diff(values[:, 1])) > 180)) + 1
    times, angles, low, high = np.insert(values, breaks, np.nan, axis=0).T
    is_missing = np.isnan(np.r_[np.nan, angles, np.nan])
    is_alone = is_missing[:-2] & is_missing[2:]
    artists.lines += ax.plot(times, angles, ".-", markevery=is_alone, lw=1.2, **style)
    band = ax.fill_between(times, low, high, color=style["color"], alpha=0.2, lw=0)
    artists.bands.append(band)

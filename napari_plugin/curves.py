"""The selected genes' profiles and F-points, over the means of their clusters."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

import daskembed as de
from daskembed.output.colors import cluster_colors
from daskembed.output.profiles import standardized

from .records import Records

_MOST_CURVES, _MOST_MEANS, _MOST_AVERAGED = 200, 4, 5000


class Curves(FigureCanvasQTAgg):
    def __init__(self) -> None:
        super().__init__(Figure(figsize=(4, 4)))
        self.profiles, self.f_points = self.figure.subplots(2)
        self.figure.subplots_adjust(0.1, 0.07, 0.97, 0.93, hspace=0.42)
        self.setMinimumHeight(260)
        self._mean_f_point = lru_cache(256)(_mean_f_point)

    def plot(self, records: Records, selection: np.ndarray) -> None:
        store, table = records.store, records.table
        usable = selection[table["status"].iloc[selection] == "ok"]
        rows = _evenly(usable, _MOST_CURVES)
        clusters = table["cluster"].to_numpy()
        colors, course = cluster_colors(clusters[rows].tolist()), store.summary("profiles")
        names = [str(name) for name in course["time_points"]]
        times = np.array(course.get("times") or range(len(names)), float)
        profiles, steps = store.profiles(rows), np.arange(1, 2 * len(names) + 1)
        style: dict[str, Any] = {
            "colors": [colors[number] for number in clusters[rows]],
            "linewidths": 1.2,
        }
        style["zorder"] = 3 if len(rows) <= _MOST_MEANS else 1  # a crowd would hide the means
        if len(rows) > 1:
            style |= {"alpha": max(len(rows) ** -0.4, 0.15), "linewidths": 0.8}
        some = f", {len(rows)} of {len(usable):,}" * (len(rows) < len(usable))
        _draw(self.profiles, f"Standardized profiles{some}", times, standardized(profiles), style)
        _draw(self.f_points, "F-points: forwards, then back", steps, de.f_points(profiles), style)
        common = pd.Series(clusters[rows]).value_counts().index
        for number in common[common >= 0][:_MOST_MEANS]:
            mean, spread = (
                store.array("clusters/profiles", name)[[number]][0] for name in ("means", "spreads")
            )
            rim = withStroke(linewidth=3, foreground="black")
            line = {"color": colors[number], "linewidth": 1.6, "path_effects": [rim]}
            self.profiles.fill_between(
                times, mean - spread, mean + spread, color=colors[number], alpha=0.12, linewidth=0
            )
            self.profiles.plot(times, mean, **line)
            f_point = self._mean_f_point(records, number)
            self.f_points.plot(steps, f_point, label=f"mean of cluster {number}", **line)
        if self.f_points.lines:
            self.f_points.legend(fontsize=7, frameon=False, loc="upper left")
        ticks = _evenly(np.arange(len(names)), 6)
        self.profiles.set_xticks(times[ticks], [names[t][:10] for t in ticks], parse_math=False)
        self.draw_idle()


def _draw(axes: Any, title: str, x: np.ndarray, curves: np.ndarray, style: dict[str, Any]) -> None:
    # Clearing the axes would rebuild their ticks, which costs more than all the rest.
    for artist in [*axes.lines, *axes.collections, *filter(None, [axes.get_legend()])]:
        artist.remove()
    axes.ignore_existing_data_limits = True
    axes.add_collection(LineCollection(list(np.stack(np.broadcast_arrays(x, curves), -1)), **style))
    axes.autoscale_view()
    axes.set_title(title, fontsize=9)
    axes.tick_params(labelsize=7)


def _mean_f_point(records: Records, cluster: int) -> np.ndarray:
    members = _evenly(np.flatnonzero(records.table["cluster"] == cluster), _MOST_AVERAGED)
    return np.nanmean(de.f_points(records.store.profiles(members)), axis=0)


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]

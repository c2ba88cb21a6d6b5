"""The selected genes' profiles by condition, and their F-points, over their clusters' means."""

from functools import lru_cache
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

import daskembed as de
from daskembed.output.colors import cluster_colors
from daskembed.output.profiles import TimeAxis, standardized, time_axis

from .records import Records

_MOST_CURVES, _MOST_MEANS, _MOST_AVERAGED = 200, 4, 5000
_DASHES = "-", "--", "-.", ":"


class Curves(FigureCanvasQTAgg):
    def __init__(self) -> None:
        super().__init__(Figure(figsize=(4, 4)))
        self.profiles, self.f_points = self.figure.subplots(2)
        self.figure.subplots_adjust(0.1, 0.07, 0.97, 0.93, hspace=0.55)
        self.setMinimumHeight(260)
        self._mean_f_point = lru_cache(256)(_mean_f_point)

    def plot(self, records: Records, selection: np.ndarray) -> None:
        store, table = records.store, records.table
        usable = selection[table["status"].iloc[selection] == "ok"]
        rows = _evenly(usable, _MOST_CURVES)
        clusters = table["cluster"].to_numpy() if "cluster" in table else np.full(len(table), -1)
        colors, axis = cluster_colors(clusters[rows].tolist()), time_axis(store)
        profiles, steps = store.profiles(rows), np.arange(1, 2 * len(axis.labels) + 1)
        style: dict[str, Any] = {"colors": [colors[number] for number in clusters[rows]]}
        style["zorder"] = 3 if len(rows) <= _MOST_MEANS else 1  # a crowd would hide the means
        style["linewidths"] = 1.2 if len(rows) == 1 else 0.8
        style["alpha"] = max(max(len(rows), 1) ** -0.4, 0.15)

        title = "Standardized profiles"
        if len(rows) < len(usable):
            title += f", {len(rows)} of {len(usable):,}"
        _restart(self.profiles, title)
        _restart(self.f_points, "F-points: forwards, then back")
        for course, dash in zip(axis.courses, cycle(_DASHES)):
            scores = standardized(profiles)[:, course.points]
            _draw(self.profiles, course.times, scores, style | {"linestyles": dash})
        _draw(self.f_points, steps, de.f_points(profiles), style)
        common = pd.Series(clusters[rows]).value_counts().index
        for number in common[common >= 0][:_MOST_MEANS]:
            self._draw_means(records, axis, number, colors[number])
        self._explain(axis)
        self.draw_idle()

    def _draw_means(self, records: Records, axis: TimeAxis, number: int, color: str) -> None:
        means, spreads = (
            records.store.array("clusters/profiles", name)[[number]][0]
            for name in ("means", "spreads")
        )
        rim = withStroke(linewidth=3, foreground="black")
        line = {"color": color, "linewidth": 1.6, "path_effects": [rim]}
        for course, dash in zip(axis.courses, cycle(_DASHES)):
            mean, spread = means[course.points], spreads[course.points]
            self.profiles.fill_between(
                course.times, mean - spread, mean + spread, color=color, alpha=0.12, linewidth=0
            )
            self.profiles.plot(course.times, mean, linestyle=dash, **line)
        f_point = self._mean_f_point(records, number)
        steps = np.arange(1, len(f_point) + 1)
        self.f_points.plot(steps, f_point, label=f"mean of cluster {number}", **line)

    def _explain(self, axis: TimeAxis) -> None:
        times, labels = zip(*axis.ticks(room=50), strict=True)
        self.profiles.set_xticks(times, [label[:10] for label in labels], parse_math=False)
        self.profiles.set_xlabel(axis.title, fontsize=7, labelpad=1, parse_math=False)
        if self.f_points.lines:
            self.f_points.legend(fontsize=7, frameon=False, loc="upper left")
        if len(axis.courses) > 1:
            keys = [
                Line2D([], [], color="black", ls=d) for _, d in zip(axis.courses, cycle(_DASHES))
            ]
            legend = self.profiles.legend(keys, [" "] * len(keys), fontsize=7, frameon=False, loc=1)
            for text, course in zip(legend.get_texts(), axis.courses, strict=True):
                text.set(text=course.name, parse_math=False)


def _restart(axes: Any, title: str) -> None:
    # Clearing the axes would rebuild their ticks, which costs more than all the rest.
    for artist in [*axes.lines, *axes.collections, *filter(None, [axes.get_legend()])]:
        artist.remove()
    axes.ignore_existing_data_limits = True
    axes.set_title(title, fontsize=9)
    axes.tick_params(labelsize=7)


def _draw(axes: Any, x: np.ndarray, curves: np.ndarray, style: dict[str, Any]) -> None:
    axes.add_collection(LineCollection(list(np.stack(np.broadcast_arrays(x, curves), -1)), **style))
    axes.autoscale_view()


def _mean_f_point(records: Records, cluster: int) -> np.ndarray:
    members = _evenly(np.flatnonzero(records.table["cluster"] == cluster), _MOST_AVERAGED)
    return np.nanmean(de.f_points(records.store.profiles(members)), axis=0)


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]

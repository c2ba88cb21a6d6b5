"""A map of either kind of store."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from daskembed import progress
from daskembed.distances.costs import Cost, Size
from daskembed.errors import InputError
from daskembed.maps.method import Coordinates, MapMethod
from daskembed.parallel.blocks import Derived
from daskembed.pipeline.step import GrowingStep
from daskembed.pipeline.work import Work
from daskembed.registry import MAPS, registered
from daskembed.store.draft import Draft
from daskembed.store.manifest import Json, Kind, as_json


@dataclass(frozen=True, kw_only=True)
class MapStep(GrowingStep):
    tag = "map"

    map: str
    options: Json

    @property
    def method(self) -> MapMethod:
        return map_method(self.map, self.options)

    @property
    def name(self) -> str:
        return f"maps/{self.map}"

    @property
    def needs(self) -> tuple[str, ...]:
        return self.method.needs

    @property
    def parameters(self) -> Json:
        return self.options

    def cost(self, size: Size) -> Cost:
        cost = self.method.cost(size)
        return replace(cost, disk=cost.disk + 4 * self.method.dims * size.n_items)

    def make(self, work: Work, draft: Draft) -> None:
        progress.report(f"Fitting {self.map}", 0)
        space: Any = work.space(self.n_fitted)  # of the kind that the map is registered for
        fit = self.method.fit(space)
        for name, array in fit.arrays.items():
            draft.write(name, array)
        self._write(draft, fit.coordinates, 0)
        draft.column(self.map, "coordinates")
        draft.summary |= {"title": self.method.title, "batches": self.n_fitted, **fit.summary}

    def extend(self, work: Work, draft: Draft) -> None:
        rows = draft.new_items
        if rows.stop > rows.start:
            names = (key.removeprefix(f"{self.name}/") for key in draft.result.arrays)
            arrays = {name: work.store.array(self.name, name) for name in names}
            space: Any = work.space(self.n_fitted)
            self._write(draft, self.method.place(arrays, space, rows), rows.start)

    def _write(self, draft: Draft, coordinates: Coordinates, first: int) -> None:
        single = partial(np.asarray, dtype=np.float32)
        lazy = isinstance(coordinates, Derived)
        values = Derived(coordinates, single) if lazy else single(coordinates)
        draft.write_items("coordinates", values, first, f"Placing on {self.map}")


def map_method(name: str, options: Json) -> MapMethod:
    """Options that the map has no parameter for are ignored."""
    try:
        return msgspec.convert(options | {"name": name}, _method_class(name))
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {error.__cause__ or error}") from None


def map_names(kind: Kind, maps: Sequence[str]) -> list[str]:
    names = [name.strip().lower().replace("-", "") for name in maps]
    if not names or set(names) - set(MAPS[kind]):
        raise InputError(f"--maps takes some of {','.join(MAPS[kind])}, not {','.join(names)!r}")
    return list(dict.fromkeys(names))


def map_steps(options: dict[str, Json], others: Json, size: Size, n_fitted: int) -> list[MapStep]:
    """A step for each map in `options`. `others` must each be a parameter of one of them."""
    known = {field.name for name in options for field in fields(_method_class(name))}
    if unknown := set(others) - known:
        raise InputError(f"none of the maps {', '.join(options)} has a parameter {min(unknown)!r}")
    steps = []
    for name, given in options.items():
        parameters = as_json(asdict(map_method(name, given | others).for_size(size)))
        del parameters["name"]
        steps.append(MapStep(map=name, options=parameters, n_fitted=n_fitted))
    return steps


def _method_class(name: str) -> type[MapMethod]:
    return registered(MAPS["sequences"] | MAPS["expression"], name, "map")

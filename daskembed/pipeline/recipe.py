"""The steps that a store is to hold, and the keys that tell whether it does."""

import json
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from hashlib import blake2b
from typing import Self, TypeVar

import msgspec

from daskembed.pipeline.step import Step
from daskembed.registry import STEPS, registered
from daskembed.store.manifest import Json, Kind, Manifest, as_json

Wanted = TypeVar("Wanted", bound=Step)


@dataclass
class Recipe:
    kind: Kind
    settings: Json
    steps: dict[str, Step] = field(default_factory=dict)

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        recipe = cls(manifest.kind, dict(manifest.settings))
        for stored in manifest.recipe.values():
            recipe.put(msgspec.convert(stored, registered(STEPS, stored["step"], "step")))
        return recipe

    def stored(self) -> dict[str, Json]:
        return {step.name: {"step": step.tag} | _fields(step) for step in self.in_order()}

    def put(self, *steps: Step) -> None:
        """Want these steps, in place of any with their names."""
        self.steps |= {step.name: step for step in steps}

    def of_type(self, kind: type[Wanted]) -> list[Wanted]:
        return [step for step in self.steps.values() if isinstance(step, kind)]

    def needed_by(self, step: Step) -> list[str]:
        return sorted(n for n in self.steps if any(fnmatchcase(n, need) for need in step.needs))

    def in_order(self) -> list[Step]:
        """Each step after those that it needs."""
        ordered: dict[str, Step] = {}

        def visit(step: Step) -> None:
            for name in self.needed_by(step):
                if name not in ordered:
                    visit(self.steps[name])
            ordered[step.name] = step

        for step in sorted(self.steps.values(), key=lambda s: (list(STEPS).index(s.tag), s.name)):
            visit(step)
        return list(ordered.values())

    def key(self, step: Step, keys: dict[str, str], extra: object = None) -> str:
        """A hash of the step, its parameters and settings, and the `keys` of what it needs."""
        settings = {name: self.settings.get(name) for name in step.settings}
        needs = [keys[name] for name in self.needed_by(step)]
        return digest([step.tag, _fields(step), settings, needs, extra])

    def changed_since(self, old: "Recipe") -> list[Step]:
        """The steps that differ from those of another recipe, or need one that does."""
        keys, old_keys = self._plain_keys(), old._plain_keys()
        return [self.steps[name] for name, key in keys.items() if key != old_keys.get(name)]

    def _plain_keys(self) -> dict[str, str]:
        keys: dict[str, str] = {}
        for step in self.in_order():
            keys[step.name] = self.key(step, keys)
        return keys


def _fields(step: Step) -> Json:
    return as_json(asdict(step))  # msgspec alone would leave out the defaults that it filled in


def digest(value: object) -> str:
    """As JSON, 1 and 1.0 differ, as they do to Isomap."""
    return blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=16).hexdigest()


def differences(old: Json, new: Json) -> str:
    """The parameters that differ, in words."""
    changed = (name for name in old | new if digest(old.get(name)) != digest(new.get(name)))
    return ", ".join(f"{name} {old.get(name)} (not {new.get(name)})" for name in changed)

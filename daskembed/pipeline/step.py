"""What a step declares. Planning, staleness, resuming, repair and `add` follow from it."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import ClassVar

from daskembed.distances.costs import Cost, Size
from daskembed.pipeline.work import Work
from daskembed.store import Snapshot
from daskembed.store.draft import Draft
from daskembed.store.manifest import Json, as_json


@dataclass(frozen=True, kw_only=True)
class Step(ABC):
    """One result that is wanted. The fields are its parameters, and go into the recipe."""

    tag: ClassVar[str]  # its name in the registry
    settings: ClassVar[tuple[str, ...]] = ()  # those of the store's that it depends on

    @property
    def name(self) -> str:
        """Of its result, and of that one's folder."""
        return self.tag

    @property
    def needs(self) -> tuple[str, ...]:
        """The results that it reads, where the recipe has them. `*` is a wildcard."""
        return ()

    @property
    def parameters(self) -> Json:
        """What the user chose."""
        return as_json(asdict(self))

    def depends_on(self, work: Work) -> object:
        """Whatever else the result is made from, such as the edited labels. It must fit JSON."""
        return None

    def cost(self, size: Size) -> Cost:
        return Cost()

    @abstractmethod
    def make(self, work: Work, draft: Draft) -> None:
        """Write the result. It runs again whenever records are added."""

    def verify(self, store: Snapshot) -> None:
        """Raise a `DamagedStoreError` unless all of the stored result can be read."""
        for key in store.result(self.name).arrays:
            store.array(self.name, key.removeprefix(f"{self.name}/")).verify()


@dataclass(frozen=True, kw_only=True)
class GrowingStep(Step):
    """A step that `make` fits to the first `n_fitted` inputs. Later ones move none of its rows."""

    n_fitted: int = 1

    @property
    def parameters(self) -> Json:
        return {name: value for name, value in super().parameters.items() if name != "n_fitted"}

    @abstractmethod
    def extend(self, work: Work, draft: Draft) -> None:
        """Append the rows of one more input: the `draft.new_items`."""


@dataclass(frozen=True, kw_only=True)
class BulkyStep(GrowingStep):
    """A result that is costly, or exists nowhere else, so that damage is mended in place.

    It is too large to verify before every command.
    """

    @abstractmethod
    def mend(self, work: Work, draft: Draft) -> None:
        """Write again what is missing or damaged."""

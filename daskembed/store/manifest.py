"""What a store says of itself: its inputs, its recipe, and the results that are whole."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import msgspec

from daskembed.errors import StoreError
from daskembed.store import location
from daskembed.store.migrations import FORMAT, migrated

Kind = Literal["sequences", "expression"]
Json = dict[str, Any]
Fingerprint = dict[str, str]
"""A digest of each part of an input, so that a refusal can name the one that differs."""


@dataclass
class Input:
    """The records that the job, or one `add`, brought."""

    records: int
    items: int  # those that no earlier input had
    fingerprint: Fingerprint
    files: list[str]
    notes: list[str]
    has_ids: bool
    has_table: bool
    arrays: list[str]
    attrs: Json = field(default_factory=dict)  # what the reader noted of its table
    label_source: str = ""  # the option that chose the labels, if any did


class Column(NamedTuple):
    """Where a column of the store's table is kept."""

    array: str
    per: Literal["item", "record"]
    axis: int | None


@dataclass
class Result:
    key: str | None  # a hash of all that it was made from; None in a store from before keys
    n_inputs: int  # how many of the inputs it covers
    appends: bool  # whether covering more leaves its rows as they are
    parameters: Json
    version: str
    summary: Json = field(default_factory=dict)
    arrays: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)


@dataclass
class Manifest:
    format: int
    version: str
    id: str
    kind: Kind
    fingerprint: Fingerprint
    settings: Json
    recipe: dict[str, Json]  # the steps that are wanted, by their results' names
    first_command: dict[str, Json]  # the settings and parameters that the job itself asked for
    finished: bool = False
    inputs: list[Input] = field(default_factory=list)
    results: dict[str, Result] = field(default_factory=dict)
    claims: dict[str, str] = field(default_factory=dict)  # who may write in each result's folder
    label_rank: str = ""  # the rank that labels show, if they are lineages


def as_json(value: object) -> Json:
    """A dataclass or a dict, as it will be read back."""
    return msgspec.json.decode(msgspec.json.encode(value))


def read_manifest(path: str) -> Manifest | None:
    """In the present format, or None if this is not a store."""
    try:
        stored = json.loads(location.read_file(path, "zarr.json"))["attributes"]["daskembed"]
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError, ValueError):
        return None
    except StoreError:
        raise
    except Exception as error:  # each object store has its own, such as for missing credentials
        raise StoreError(f"cannot read {path}: {error}") from None
    if stored["format"] > FORMAT:
        raise StoreError(f"{path} has format {stored['format']}; upgrade daskembed")
    return msgspec.convert(migrated(stored), Manifest)


@dataclass(frozen=True)
class Version:
    """A result as a reader first saw it. Without a `name`, it stands for the records."""

    path: str
    store_id: str
    name: str | None = None
    result: Result | None = None

    def stands(self) -> bool:
        now = read_manifest(self.path)
        if now is None or now.id != self.store_id:
            return False
        if self.name is None or self.result is None:
            return True
        found = now.results.get(self.name)
        if found is None or found.key != self.result.key:
            return False
        return found.appends or found.n_inputs == self.result.n_inputs


@contextmanager
def unchanged(version: Version | None) -> Iterator[None]:
    """Fail unless what is read in this block is of that version.

    A writer unlists a result before it touches its arrays, so one look afterwards settles it.
    """
    try:
        yield
    finally:
        if version is not None and not version.stands():
            raise StoreError(
                f"{version.path} has changed since it was opened; open it again, or use the "
                "store that the last command returned"
            ) from None

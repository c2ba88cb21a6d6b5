"""Random histories of commands, stopped at any write, with reads in between.

DASKEMBED_HISTORY_STEPS sets how many steps each kind of store takes.
"""

import os
import random
import shutil
from contextlib import contextmanager, suppress
from itertools import count

import numpy as np
import pandas as pd
import pytest
import zarr
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from zarr.storage import LocalStore

import daskembed as de
from daskembed.pipeline.recipe import Recipe
from daskembed.pipeline.runner import run
from daskembed.store import location, snapshot_of
from daskembed.store.manifest import read_manifest
from daskembed.store.writer import held

STEPS = int(os.environ.get("DASKEMBED_HISTORY_STEPS", "16"))
STEPS_IN_A_HISTORY = 50


class Killed(Exception):
    pass


@contextmanager
def killed_after(n_writes):
    """Every write past the first few fails, as if the process had died."""
    writes = count()

    def fatal(write):
        def counted(*arguments):
            if next(writes) >= n_writes:
                raise Killed
            return write(*arguments)

        return counted

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(LocalStore, "set", fatal(LocalStore.set))
        patch.setattr(LocalStore, "delete", fatal(LocalStore.delete))
        patch.setattr(location, "remove", fatal(location.remove))
        patch.setattr(location, "write_durably", fatal(location.write_durably))
        yield


def everything(store):
    """All that a reader can get, apart from what edits change."""
    edited = ("label", "original_label", "review", "verdict")
    found = {"table": store.table([name for name in store.columns if name not in edited])}
    found["distances"] = pd.DataFrame(store.distances().compute())
    found["neighbors"] = pd.DataFrame(store.neighbor_graph(3).toarray())
    return found


class History:
    def __init__(self, kind, folder, seed):
        self.kind, self.folder, self.random = kind, folder, random.Random(seed)
        self.path = str(folder / "store.zarr")
        if kind == "sequences":
            records = de.datasets.make_sequences(45, 30, 3, mislabelled=0.1, seed=seed)
            self.job, self.maps = de.map_sequences, ["isomap", "laplacian"]
            records = records.drop(columns="family")
        else:
            records = de.datasets.make_profiles(seed=seed).sample(45, random_state=seed)
            records["label"] = records["label"].str[0]
            self.job, self.maps = de.map_expression, ["pcaf", "pcafo"]
        self.records = records.set_index(records["id"].to_numpy())
        self.additions = [self.records[start : start + 8] for start in (21, 29, 37)]
        self.first = self.records[:21], {"maps": self.maps[:1], "k": 2}
        self.edits = []  # those that stand, each from IDs to labels
        self.readers = []  # open stores, and what each gave at first
        self.checked = None
        self.job(self.first[0], self.path, **self.first[1])

    def step(self):
        commands = [self.rerun, self.add, self.add, self.embed, self.cluster, self.audit]
        command = self.random.choice([*commands, self.edit, self.undo, self.overwrite])()
        if self.random.random() < 0.5:
            with killed_after(int(self.random.expovariate(1 / 25))):
                command()
            self.read()
            if self.random.random() < 0.5:
                return  # the user goes on to something else
        command()
        self.read()

    # Each command is drawn once, and may then run twice.

    def rerun(self):
        return lambda: self.job(self.first[0], self.path, **self.first[1])

    def overwrite(self):
        source = self.records[:21].sample(frac=1, random_state=self.random.randrange(9))
        options = {"maps": self.maps[:1], "k": self.random.choice([2, 3])}
        options["dims"] = self.random.choice([2, 3])

        def command():
            before = read_manifest(self.path).id
            try:
                self.job(source, self.path, overwrite=True, drop_added=True, **options)
            finally:
                if read_manifest(self.path).id != before:
                    self.first = source, options

        return command

    def add(self):
        more = self.random.choice(self.additions)

        def check(store):
            assert store.table(["id"])["id"].isin(more["id"]).sum() == len(more)

        return self.changing(lambda: check(de.add(self.path, more)))

    def embed(self):
        name, dims = self.random.choice(self.maps), self.random.choice([2, 3])

        def check(store):
            assert store.coordinates(name).shape[1] == dims

        return self.changing(lambda: check(de.embed(self.path, name, dims=dims)))

    def cluster(self):
        k, options = self.random.choice([2, 3, 4]), {}
        if self.kind == "expression":
            options["measure"] = self.random.choice(["pccf", "pcc"])
        elif k == 4:
            k = None

        def check(store):
            name = store.maps[0] if self.kind == "sequences" else "profiles"
            assert store.results[f"clusters/{name}"]["parameters"]["k"] == k

        return self.changing(lambda: check(de.cluster(self.path, k, **options)))

    def audit(self):
        return self.changing(lambda: de.audit(self.path))

    def changing(self, command):
        def finishing():
            if not read_manifest(self.path).inputs:  # only the job itself has the records
                self.rerun()()
            command()

        return finishing

    def edit(self):
        draw, label = self.random.random(), self.random.choice(["x", "y", ""])

        def command():
            store = de.open(self.path, unfinished=True)
            ids = snapshot_of(store).records(["id"])["id"]
            chosen = ids.sample(2, random_state=int(draw * 1000)).tolist()
            store.edits.set_label(chosen, label)
            self.edits.append(dict.fromkeys(chosen, label))

        return self.changing(command)

    def undo(self):
        def command():
            de.open(self.path, unfinished=True).edits.undo()
            del self.edits[-1:]

        return command

    def read(self):
        for store, seen in self.readers:
            try:
                now = everything(store)
            except de.StoreError as error:
                assert "has changed since it was opened" in str(error)
                continue
            for name, table in seen.items():
                pd.testing.assert_frame_equal(now[name], table, check_exact=True)
        try:
            store = de.open(self.path)
        except de.StoreError as error:
            assert "unfinished" in str(error)
            return
        self.readers = [*self.readers[-1:], (store, everything(store))]
        table = store.table(["id", "label"]).set_index("id")["label"]
        expected = self.records["label"].to_dict()
        for edit in self.edits:
            expected |= edit
        assert table.to_dict() == {name: expected[name] for name in table.index}
        state = store.id, store.results
        if state != self.checked:
            self.assert_as_if_fresh(store, table.index)
            self.checked = state

    def assert_as_if_fresh(self, store, ids):
        """Write the same inputs and edits to a new store, and run the recipe there once."""
        path, manifest = str(self.folder / "fresh.zarr"), read_manifest(self.path)
        shutil.rmtree(path, ignore_errors=True)
        ends = np.cumsum([entry.records for entry in manifest.inputs])
        first, *added = (self.records.loc[part] for part in np.split(ids.to_numpy(), ends[:-1]))
        with pytest.MonkeyPatch.context() as patch:
            in_order = Recipe.in_order
            patch.setattr(Recipe, "in_order", lambda recipe: in_order(recipe)[:1])  # the input
            self.job(first, path, **self.first[1])
            for more in added:
                de.add(path, more)
        # The labels that the last command saw: edits since then have changed no result.
        seen = zarr.open_group(self.path, mode="r")
        fresh = de.open(path)
        labels = snapshot_of(store).result_table("audit", "records")["label"]
        fresh.edits.set_label(None, labels)
        with held(path) as writer:
            run(writer, Recipe.of(manifest))
        fresh, made = de.open(path), zarr.open_group(path, mode="r")
        assert fresh.results == store.results
        for name, result in store.results.items():
            for key in result["arrays"]:
                ours = store.array(name, key.removeprefix(f"{name}/"))
                if key != "distances/values":
                    np.testing.assert_array_equal(seen[key][: len(ours)], made[key][:], key)
        if self.kind == "sequences":
            x = self.records.loc[ids, "sequence"]
            expected = cdist(x, x, scorer=Levenshtein.normalized_distance)
            np.testing.assert_array_equal(store.distances().compute(), expected)


@pytest.mark.parametrize("kind", ["sequences", "expression"])
@pytest.mark.parametrize("first", range(0, STEPS, STEPS_IN_A_HISTORY))
def test_no_result_is_stale_mixed_or_lost(kind, first, tmp_path):
    history = History(kind, tmp_path, seed=first)
    for _ in range(min(STEPS - first, STEPS_IN_A_HISTORY)):
        history.step()

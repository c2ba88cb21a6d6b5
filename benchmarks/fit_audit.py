"""Fit the audit's two networks to planted mistakes, and write daskembed/labels/networks.json.

    DASKEMBED_DATA=FOLDER python benchmarks/fit_audit.py

It never reads LTP or SATIVA's list, and its draws are not those of benchmarks/audit.py.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import label_cases as cases
import numpy as np
from sklearn.neural_network import MLPClassifier

import daskembed.labels
from daskembed.labels.clues import Case, Clues
from daskembed.labels.doubt import NO_DOUBT, find_doubts
from daskembed.labels.entries import Entries, make_entries
from daskembed.labels.network import Network, Networks
from daskembed.labels.taxonomy import Taxonomy

HIDDEN_UNITS = 40
EASY_KEPT = 0.05  # of the right labels whose nearest neighbour shares them
# Some parts are plainly misfiled already. A fit that trusts their labels learns to pass such
# mistakes, and one that leaves them out doubts every odd part. The audit takes a mean of both.
WARY_SHARE = 1 / 3

SINGLY = [*[partial(cases.at_random, 0.02)] * 3, partial(cases.at_random, 0.1)]
SINGLY += [cases.to_nearest_class] * 2
IN_GROUPS = [partial(cases.in_families, sizes=s) for s in [(2, 5), (5, 15), (5, 15), (10, 40)]]
LINEAGES_SINGLY = [partial(cases.moved, 0.03), partial(cases.moved_nearby, 0.03)]
LINEAGES_IN_GROUPS = [partial(cases.moved, 0.03, together=12)]


@dataclass
class Draw:
    entries: Entries
    wrong: np.ndarray  # for each entry and rank
    known: np.ndarray  # the entries for which that is the truth
    in_groups: bool


@dataclass
class Examples:
    clues: Clues
    wrong: np.ndarray


def draws(n_taxonomies: int) -> Iterator[Draw]:
    """From the real collections, generated classes, and this many generated taxonomies."""
    gold = cases.taxonomy("gold")
    plans = [
        (cases.four_types(), SINGLY * 4, IN_GROUPS * 5),
        (cases.rrna_families(1), SINGLY * 3, IN_GROUPS * 5),
        (cases.rrna_families(2), [cases.to_nearest_class] * 8, IN_GROUPS * 2),
        (cases.registry_parts(), SINGLY, IN_GROUPS),
        (cases.receptors(), SINGLY[::2], IN_GROUPS[:2]),
        (cases.cell_cycle("alpha"), SINGLY, IN_GROUPS),
        (cases.cell_cycle("cdc15"), SINGLY, IN_GROUPS),
        (gold, LINEAGES_SINGLY * 3, LINEAGES_IN_GROUPS * 2),
        (cases.with_fragments(gold, 1), LINEAGES_SINGLY, []),
    ]
    for seed in range(120):
        singly, in_groups = SINGLY[seed % len(SINGLY)], IN_GROUPS[seed % len(IN_GROUPS)]
        plans.append(
            (cases.clouds(np.random.default_rng(seed)), [singly], [in_groups, cases.one_brood])
        )
    for seed in range(n_taxonomies):
        plans.append((cases.nested_clouds(np.random.default_rng(seed)), LINEAGES_SINGLY, []))
    for number, (case, singly, in_groups) in enumerate(plans):
        for draw, plant in enumerate(singly + in_groups):
            given = case.frame(plant(case, np.random.default_rng([number, draw])))
            wrong = np.maximum.accumulate((given != case.frame(case.labels)).to_numpy(), axis=1)
            entries = make_entries(Taxonomy.of(given), case.space)
            known = np.ones(len(given), bool) if case.dubious is None else ~case.dubious
            rows = entries.first_record
            yield Draw(entries, wrong[rows], known[rows], plant in in_groups)


def examples_of(draw: Draw, networks: Networks | None) -> Iterator[tuple[bool, Examples]]:
    """The cases that an audit with these networks meets, with their true answers."""
    met: list[Case] = []

    def judge(case: Case) -> np.ndarray:
        met.append(case)
        return networks.judge(case) if networks else np.full(len(case.entries), NO_DOUBT)

    find_doubts(draw.entries, judge)
    for case in met:
        known = draw.known[case.entries]
        clues = {name: values[known] for name, values in case.clues.items()}
        wrong = draw.wrong[case.entries[known], case.rank]
        # A member of a wrong group looks right when alone, and must not teach otherwise.
        if case.together or not draw.in_groups:
            yield case.together, Examples(clues, wrong)


def fit_network(examples: list[Examples], epochs: int) -> Network:
    names = list(examples[0].clues)
    table = np.vstack([np.array([*each.clues.values()], np.float32).T for each in examples])
    wrong = np.concatenate([each.wrong for each in examples])
    easy = ~wrong & (table[:, names.index("margin")] < 0)
    kept = ~easy | (np.random.default_rng(0).random(len(table)) < EASY_KEPT)
    weight = np.where(easy, 1 / EASY_KEPT, 1)
    table, wrong, weight = table[kept].astype(float), wrong[kept], weight[kept]

    mean, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
    model = MLPClassifier(
        (HIDDEN_UNITS,), alpha=0.2, batch_size=512, random_state=0, warm_start=True
    )
    for rate in 0.006, 0.0005:
        model.set_params(learning_rate_init=rate, max_iter=epochs, n_iter_no_change=2 * epochs)
        model.fit((table - mean) / spread, wrong, sample_weight=weight)
    print(f"{len(table):,} examples, {wrong.sum():,} wrong; loss {model.loss_:.4f}", flush=True)

    weights = model.coefs_[0] / spread[:, None]
    limits = np.column_stack([table.min(axis=0), table.max(axis=0)])
    return Network(
        weights=dict(zip(names, weights.round(4).tolist(), strict=True)),
        limits=dict(zip(names, limits.round(3).tolist(), strict=True)),
        biases=(model.intercepts_[0] - mean @ weights).round(4).tolist(),
        output_weights=model.coefs_[1][:, 0].round(4).tolist(),
        output_bias=round(float(model.intercepts_[1][0]), 4),
    )


def fit(planted: list[Draw], earlier: Networks | None, epochs: int) -> Networks:
    alone, together = [], []
    for draw in planted:
        for is_together, examples in examples_of(draw, earlier):
            (together if is_together else alone).append(examples)
    return Networks(fit_network(alone, epochs), fit_network(together, epochs))


def fit_twice(planted: list[Draw]) -> Networks:
    """The audit's second pass hears no suspect, so a first fit supplies suspects to the next."""
    return fit(planted, fit(planted, None, epochs=3), epochs=10)


def blended(first: Network, second: Network, share: float) -> Network:
    """One network whose log-odds are a weighted mean of two, with this share for the second."""
    outputs = np.append(
        (1 - share) * np.array(first.output_weights), share * np.array(second.output_weights)
    )
    return Network(
        weights={name: first.weights[name] + second.weights[name] for name in first.weights},
        limits=first.limits,
        biases=first.biases + second.biases,
        output_weights=outputs.round(4).tolist(),
        output_bias=round((1 - share) * first.output_bias + share * second.output_bias, 4),
    )


def save(trusting: Networks, wary: Networks) -> None:
    networks = Networks(
        blended(trusting.alone, wary.alone, WARY_SHARE),
        blended(trusting.together, wary.together, WARY_SHARE),
    )
    text = json.dumps(asdict(networks)).replace('], "', '],\n"').replace('{"', '{\n"')
    Path(daskembed.labels.__file__).with_name("networks.json").write_text(text + "\n")


def main() -> None:
    all_known = [replace(draw, known=np.ones_like(draw.known)) for draw in draws(n_taxonomies=0)]
    save(trusting=fit_twice(all_known), wary=fit_twice(list(draws(n_taxonomies=24))))


if __name__ == "__main__":
    main()

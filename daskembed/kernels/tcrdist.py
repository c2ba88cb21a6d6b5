"""TCRdist between the CDR3s of one chain, with the gap at its fixed place.

The shorter CDR3 decides which letters face each other, and each letter that it gains adds one
pair and moves none. So the letters can be put once into *slots*, in the order in which they are
gained, and two CDR3s are compared slot by slot whatever their lengths.
"""

import numpy as np

from daskembed.kernels.jit import inlined, kernel

TRIM_START, TRIM_END = 3, 2
NO_GENE = -1
_TRIMMED = TRIM_START + TRIM_END
_WIDTH = 512  # columns at a time, so that their costs stay in cache


@inlined
def _position(slot: int, length: int) -> int:
    """The first six slots come from the two ends in turn, and all the others from the far end."""
    if slot < 6 and slot % 2:
        return TRIM_START + slot // 2
    return length - 1 - TRIM_END - max(slot // 2, slot - 3)


@kernel
def fill_chain(
    rows: np.ndarray,
    row_offsets: np.ndarray,
    row_genes: np.ndarray,
    columns: np.ndarray,
    column_offsets: np.ndarray,
    column_genes: np.ndarray,
    mismatch_costs: np.ndarray,
    gap_cost: int,
    gene_cost: int,
    out: np.ndarray,
) -> None:
    """Write all distances. Letters are rows of `mismatch_costs`, whose last column is all 0.

    Where a gene is `NO_GENE`, it costs as much as the CDR3s differ, up to `gene_cost`.
    """
    n_slots, n_letters = 0, len(mismatch_costs)
    for row in range(len(out)):
        n_slots = max(n_slots, row_offsets[row + 1] - row_offsets[row] - _TRIMMED)
    slots, lengths = np.empty((n_slots, _WIDTH), np.uint8), np.empty(_WIDTH, np.int32)
    costs, totals = np.empty((n_slots, n_letters, _WIDTH), np.uint8), np.empty(_WIDTH, np.uint16)
    ready = np.full((n_slots, n_letters), -1)  # the columns for which `costs` were last filled

    for first in range(0, out.shape[1], _WIDTH):
        width = min(_WIDTH, out.shape[1] - first)
        genes = column_genes[first : first + width]
        for column in range(width):
            start = column_offsets[first + column]
            lengths[column] = column_offsets[first + column + 1] - start
            for slot in range(n_slots):
                if slot < lengths[column] - _TRIMMED:
                    slots[slot, column] = columns[start + _position(slot, lengths[column])]
                else:
                    slots[slot, column] = n_letters

        for row in range(len(out)):
            length = np.int32(row_offsets[row + 1] - row_offsets[row])
            for column in range(width):
                totals[column] = abs(np.int32(length - lengths[column])) * gap_cost
            for slot in range(length - _TRIMMED):
                letter = rows[row_offsets[row] + _position(slot, length)]
                letter_costs = costs[slot, letter]
                if ready[slot, letter] != first:
                    ready[slot, letter] = first
                    for column in range(width):
                        letter_costs[column] = mismatch_costs[letter, slots[slot, column]]
                for column in range(width):
                    totals[column] += letter_costs[column]

            gene, distances = row_genes[row], out[row, first : first + width]
            for column in range(width):
                total = np.float32(totals[column])
                if (gene == NO_GENE) | (genes[column] == NO_GENE):
                    total += min(total, np.float32(gene_cost))
                elif gene != genes[column]:
                    total += np.float32(gene_cost)
                distances[column] = total

"""The inner loops of bit-sliced edit distance, as vector code.

Each *bit* of a vector belongs to a different target sequence, its lane, so one query meets
hundreds of targets at once. Neighbouring cells of an edit table differ by -1, 0 or +1, which
two bit planes hold: (odd, plus) across a row, and (odd, sign) down a column, where the sign of a
zero means nothing. A cell then costs four gates of three inputs, and no carries.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any

from llvmlite import binding, ir

from daskembed.kernels.jit import HAS_AVX512
from daskembed.kernels.vectors import INDEX, Code, Memory, emitted

WORDS = 8 if HAS_AVX512 else 4
LANES = 64 * WORDS
# Table rows swept together, their deltas in registers: AVX-512 has 32, the others 16.
ROWS = 5 if HAS_AVX512 else 4
COLUMNS = 4  # a sweep covers a multiple of this; at least ROWS - 1
_SPREAD_AT_ONCE = 128 if HAS_AVX512 else 32

_PLANE = ir.VectorType(ir.IntType(64), WORDS)
_NONE, _ALL = _PLANE([0] * WORDS), _PLANE([-1] * WORDS)

binding.initialize_native_asmparser()  # for `_gate`


class _Bits:
    """An LLVM value with Python's boolean operators."""

    def __init__(self, code: Code, value: Any) -> None:
        self.code, self.value = code, value

    def __and__(self, other: "_Bits") -> "_Bits":
        return _Bits(self.code, self.code.and_(self.value, other.value))

    def __or__(self, other: "_Bits") -> "_Bits":
        return _Bits(self.code, self.code.or_(self.value, other.value))

    def __xor__(self, other: "_Bits") -> "_Bits":
        return _Bits(self.code, self.code.xor(self.value, other.value))

    def __invert__(self) -> "_Bits":
        return _Bits(self.code, self.code.not_(self.value))


def _gate(code: Code, logic: Callable[[Any, Any, Any], Any], a: Any, b: Any, c: Any) -> Any:
    """Any function of three planes, of which `c` may still be in memory.

    AVX-512 does it in one instruction, given its truth table. Zen 5 takes up to twice as long
    unless `a` is the input that is ready last. LLVM's own intrinsic would reorder the inputs, so
    the instruction is named outright.
    """
    in_memory = isinstance(c, Memory)
    if not HAS_AVX512:
        return logic(*(_Bits(code, plane) for plane in (a, b, c[0] if in_memory else c))).value
    inputs = a, b, c.data if in_memory else c
    instruction = ir.InlineAsm(
        ir.FunctionType(_PLANE, [plane.type for plane in inputs]),
        f"vpternlogq $${logic(0xF0, 0xCC, 0xAA) & 0xFF}, $3, $2, $0",
        "=v,0,v,*m" if in_memory else "=v,0,v,v",
    )
    return code.call(instruction, inputs, arg_attrs={2: ("elementtype",)} if in_memory else None)


def _cell(code: Code, mismatch: Memory, left: list[Any], top: list[Any]) -> list[list[Any]]:
    """From the deltas that enter a cell to those that leave it: right, bottom.

    A cell is one more than its diagonal neighbour if the letters differ and no delta is -1, and
    else equal. Each delta leaves as that growth less the other, so only a +1 on top can send a -1
    to the right: its sign needs no gate.
    """
    (left_odd, left_sign), (top_odd, top_plus) = left, top
    may_grow = _gate(code, lambda odd, sign, m: m & ~(odd & sign), left_odd, left_sign, mismatch)
    right_odd = _gate(code, lambda may, odd, plus: odd ^ (may & ~(odd ^ plus)), may_grow, *top)
    bottom_odd = _gate(code, _parity, right_odd, top_odd, left_odd)
    bottom_plus = _gate(code, lambda new, odd, sign: odd & sign | new & ~odd, bottom_odd, *left)
    return [[right_odd, top_plus], [bottom_odd, bottom_plus]]


def _parity(a: Any, b: Any, c: Any) -> Any:
    return a ^ b ^ c


def _emit_advance(code: Code, height: Any, *arguments: Any) -> None:
    """Fill `height` rows of the table, up to ROWS, with a loop specialised for each height."""
    done = code.append_basic_block()
    switch = code.switch(height, done)
    for rows in range(1, ROWS + 1):
        block = code.append_basic_block()
        switch.add_case(INDEX(rows), block)
        code.position_at_end(block)
        _emit_rows(code, rows, *arguments)
        code.branch(done)
    code.position_at_end(done)


def _emit_rows(
    code: Code,
    rows: int,
    mismatches: Memory,
    letter_starts: Memory,
    query: Memory,
    first_row: Any,
    start: Any,
    stop: Any,
    across: Memory,
    down: Memory,
    resume: Any,
    suspend: Any,
) -> None:
    """Sweep columns `start` to `stop`, updating the horizontal deltas in `across`.

    `down` carries the vertical deltas from one panel of columns to the next.
    """
    letters = [code.zext(query.at(first_row)[row], INDEX) for row in range(rows)]
    planes = [mismatches.at(0, _PLANE).at(letter_starts[letter]) for letter in letters]
    saved = down.at(0, _PLANE).at(code.times(first_row, 2))
    lefts = [code.variables([_ALL, _NONE]) for _ in range(rows)]
    tops = [code.variables([_ALL, _NONE]) for _ in range(rows)]

    def fill_antidiagonal(origin: Any, step: int, active_rows: range) -> None:
        """Each row runs one column behind the row above, so no cell waits for another."""
        above = across.at(0, _PLANE).at(code.times(origin, 2))
        for row in reversed(active_rows):
            column = step - row
            edge = [above.at(2 * column), above.at(2 * column + 1)]
            left, top = ([v[0] for v in pair] for pair in (lefts[row], tops[row] if row else edge))
            right, bottom = _cell(code, planes[row].at(origin).at(column), left, top)
            below = tops[row + 1] if row + 1 < rows else edge
            for variable, value in zip(lefts[row] + below, right + bottom, strict=True):
                variable[0] = value

    with code.if_then(code.icmp_signed("!=", resume, INDEX(0))):
        for slot, delta in enumerate(chain(*lefts)):
            delta[0] = saved[slot]
    for step in range(COLUMNS):
        fill_antidiagonal(start, step, range(min(rows, step + 1)))
    with code.loop(code.add(start, INDEX(COLUMNS)), stop, COLUMNS) as column:
        for step in range(COLUMNS):
            fill_antidiagonal(column, step, range(rows))
    for step in range(rows - 1):
        fill_antidiagonal(stop, step, range(step + 1, rows))
    with code.if_then(code.icmp_signed("!=", suspend, INDEX(0))):
        for slot, delta in enumerate(chain(*lefts)):
            saved[slot] = delta[0]


def _emit_reset(code: Code, deltas: Memory, start: Any, stop: Any, delta: Any) -> None:
    """Set a stretch of a row's deltas to 0 or 1, or of a column's to 0."""
    plane = code.broadcast(code.neg(delta), WORDS)
    with code.loop(start, stop) as place:
        pair = deltas.at(0, _PLANE).at(code.times(place, 2))
        pair[0] = pair[1] = plane


def _emit_total(
    code: Code, across: Memory, occupied: Memory, width: Any, digits: Memory, n_digits: Any
) -> None:
    """Sum `delta + 1` over `width` columns (a multiple of 4), one binary digit to a plane.

    Past a lane's own length its delta counts as 0. Carry-save adders keep the three lowest
    digits in registers, so only every eighth bit ripples through memory.
    """
    digits = digits.at(0, _PLANE)
    low_digits = code.variables([_NONE] * 3)
    with code.loop(3, n_digits) as place:
        digits[place] = _NONE
    with code.loop(0, width, 4) as column:
        deltas = across.at(0, _PLANE).at(code.times(column, 2))
        inside = occupied.at(0, _PLANE).at(column)
        bits = []
        for j in range(4):
            odd, plus = deltas[2 * j], deltas[2 * j + 1]
            not_minus = _gate(code, lambda o, p, i: ~((o ^ p) & i), odd, plus, inside[j])
            bits += [code.and_(plus, inside[j]), not_minus]
        for digit in low_digits:
            carries = []
            for a, b in zip(bits[::2], bits[1::2], strict=True):
                carries.append(_gate(code, lambda c, a, b: (a & b) | (c & (a ^ b)), digit[0], a, b))
                digit[0] = _gate(code, _parity, digit[0], a, b)
            bits = carries
        (carry,) = code.variables(bits)
        with code.loop(3, n_digits) as place:
            old = digits[place]
            digits[place] = code.xor(old, carry[0])
            carry[0] = code.and_(old, carry[0])
    for place, digit in enumerate(low_digits):
        digits[place] = digit[0]


def _emit_deepest(
    code: Code, deltas: Memory, count: Any, is_column: Any, digits: Memory, n_digits: Any
) -> None:
    """How far the lowest cell of a row or column lies below its first, in binary digits.

    Walking backwards, that depth becomes `max(0, depth - delta)`: a counter that stops at zero.
    """
    digits, flip = digits.at(0, _PLANE), code.broadcast(code.neg(is_column), WORDS)
    with code.loop(0, n_digits) as place:
        digits[place] = _NONE
    positive, carry = code.variables([_NONE, _NONE])
    with code.loop(0, count) as step:
        pair = deltas.at(0, _PLANE).at(code.times(code.sub(code.sub(count, step), INDEX(1)), 2))
        rises = _gate(code, lambda odd, second, flip: odd & (second ^ flip), pair[0], pair[1], flip)
        carry[0] = _gate(code, lambda p, odd, up: odd & (p | ~up), positive[0], pair[0], rises)
        positive[0] = _NONE
        with code.loop(0, n_digits) as place:
            old = digits[place]
            digits[place] = new = code.xor(old, carry[0])
            carry[0] = _gate(code, lambda c, old, up: c & (old ^ up), carry[0], old, rises)
            positive[0] = code.or_(positive[0], new)


def _emit_spread(code: Code, digits: Memory, n_digits: Any, totals: Memory) -> None:
    """Turn planes of binary digits into one 32-bit integer for each lane."""
    count = _SPREAD_AT_ONCE
    integers, flags = ir.VectorType(ir.IntType(32), count), ir.VectorType(ir.IntType(1), count)
    pieces = digits.at(0, ir.IntType(count))
    with code.loop(0, INDEX(LANES // count)) as piece:
        (total,) = code.variables([integers(None)])
        with code.loop(0, n_digits) as place:
            is_set = code.bitcast(pieces.at(piece)[code.times(place, LANES // count)], flags)
            worth = code.broadcast(code.trunc(code.shl(INDEX(1), place), ir.IntType(32)), count)
            total[0] = code.select(is_set, code.or_(total[0], worth), total[0])
        totals.at(0, integers)[piece] = total[0]


def _emit_at_most(code: Code, digits: Memory, n_digits: Any, bound: Any, lanes: Memory) -> None:
    """Flag the lanes whose number is at most `bound`, comparing from the lowest digit up."""
    (within,) = code.variables([_ALL])
    with code.loop(0, n_digits) as place:
        bit = code.broadcast(code.neg(code.and_(code.lshr(bound, place), INDEX(1))), WORDS)
        digit = digits.at(0, _PLANE)[place]
        within[0] = _gate(code, lambda w, d, b: (b & ~d) | (w & ~(b ^ d)), within[0], digit, bit)
    lanes.at(0, _PLANE)[0] = within[0]


advance = emitted(_emit_advance)
reset = emitted(_emit_reset)
total = emitted(_emit_total)
deepest = emitted(_emit_deepest)
spread = emitted(_emit_spread)
at_most = emitted(_emit_at_most)

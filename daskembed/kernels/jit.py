"""The one compilation policy, and the processor that it compiles for."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.registry import cpu_target

# Numba keys its disk cache by these same features, so code built for one processor never
# runs on another.
HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")

_POLICY: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, once per install."""
    return numba.njit(**_POLICY)(function)


def reducing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose float sums may be reordered, so that they vectorize. NaN keeps its meaning."""
    return numba.njit(**_POLICY, fastmath={"reassoc", "contract", "nsz"})(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper of a hot loop, where a call would cost more than its work."""
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return numba.njit(**options)(function)

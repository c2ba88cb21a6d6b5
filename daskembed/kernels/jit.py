"""The one compilation policy, the processor that it compiles for, and where the code is kept."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import binding

_CONFIG: Any = numba.config  # its settings are made at run time, out of mypy's sight


def _target_features() -> str:
    if _CONFIG.CPU_FEATURES is not None:
        return _CONFIG.CPU_FEATURES
    if not _CONFIG.ENABLE_AVX:
        return ""
    return binding.get_host_cpu_features().flatten()


_FEATURES = _target_features()
HAS_AVX512 = "+avx512f" in _FEATURES.split(",")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, once for each kind of processor."""
    return _cached(function)


def reducing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose float sums may be reordered, so that they vectorize. NaN keeps its meaning."""
    return _cached(function, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper of a hot loop, where a call would cost more than its work."""
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return numba.njit(**options)(function)


def _cached(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    # Numba reads this setting as it decorates. Other libraries' kernels keep the user's own.
    chosen = _CONFIG.CACHE_DIR
    _CONFIG.CACHE_DIR = str(cache_folder(Path(inspect.getfile(function))))
    try:
        return numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function)
    finally:
        _CONFIG.CACHE_DIR = chosen


def cache_folder(module: Path) -> Path:
    """A folder for each processor and each version of a kernel's source, helpers included.

    Numba would write beside the source, miss a change in a helper's file, and let two kinds of
    processor race for one index.
    """
    root = _CONFIG.CACHE_DIR or platformdirs.user_cache_path("daskembed") / "kernels"
    processor = f"{_CONFIG.CPU_NAME or binding.get_host_cpu_name()} {_FEATURES}"
    return Path(root, _digest(processor), f"{module.stem}-{_source_digest(module)}")


@cache
def _source_digest(module: Path) -> str:
    source = module.read_text(encoding="utf-8")
    helpers = re.findall(r"^from daskembed\.kernels\.(\w+) import", source, re.MULTILINE)
    return _digest(source + "".join(_source_digest(module.with_stem(name)) for name in helpers))


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()

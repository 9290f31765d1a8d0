"""How every kernel is compiled."""

import hashlib
from collections.abc import Callable
from importlib import resources
from typing import Any

import numba

# Reordering and fusing let loops vectorise. Infinities keep their meaning: forbidden transitions use them.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy", "nogil": True}

_SOURCES = [file for file in resources.files(__package__).iterdir() if file.name.endswith(".py")]
_SOURCE_HASH = hashlib.sha256(b"".join(sorted(file.read_bytes() for file in _SOURCES))).hexdigest()[:16]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function with Numba on its first call, and cache the result on disk if possible.

    Numba checks only the function's own file for changes, yet a kernel inlines code from other files. It
    names a cache file after the function's `__qualname__`, so a hash of this whole folder goes into that
    name. Kernels must therefore use no function or constant from elsewhere in the project.
    """
    function.__qualname__ += f"_{_SOURCE_HASH}"
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # neither the install folder nor the user's cache can be written
        return numba.njit(function, **_OPTIONS)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper that is always inlined into the kernels that call it.

    It must allocate nothing, because its arrays have no reference counts. Without inlining, a fresh kernel
    and a cached one would call two copies of it, which round differently.
    """
    return numba.njit(
        function, forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
    )

"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Reordering and fusing let loops vectorise. Infinities keep their meaning: forbidden transitions use them.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy", "nogil": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # neither the install folder nor the user's cache can be written
        return numba.njit(function, **_OPTIONS)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel. It allocates nothing, so the rows that it takes need no reference counts.

    If it is not inlined, a fresh kernel and a cached one call two copies of it, which round differently.
    """
    return numba.njit(
        function, forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
    )

"""How every kernel is compiled."""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import wraps
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from ner_core.kernels import notices
from ner_core.kernels.interpreter import IS_LITTLE_WORK, interpret
from ner_core.kernels.shipped import ShippedKernels, is_cached

# Reordering and fusing let loops vectorise. Infinities keep their meaning: forbidden transitions use them.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith(".py"):
            yield entry.read_bytes()


_SOURCE_HASH = hashlib.sha256(b"".join(sorted(_sources(resources.files(__package__))))).hexdigest()[:16]

_SHIPPED = ShippedKernels(folder) if (folder := os.environ.get("TAGMILL_KERNELS")) else None

KERNELS: dict[Any, str] = {}  # every kernel imported so far, with the notice to give if it compiles


class _CompileListener(event.Listener):
    """Gives a kernel's notice. Numba sends no event for a kernel that it finds in the cache."""

    def on_start(self, started: event.Event) -> None:
        if notice := KERNELS.get(started.data["dispatcher"]):
            notices.give(notice)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileListener())


class _KernelCache(FunctionCache):
    """Numba's cache, which loads a kernel without first setting up the whole compiler.

    That imports SciPy and all that Numba knows of NumPy, and would take a third of a short command's time.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all that compiled code links to
        return self._load_overload(signature, context)


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile a function with Numba on its first call, and cache the result on disk if possible.

    Numba checks only the function's own file for changes, yet a kernel inlines code from other files. It
    names a cache file after the function's `__qualname__`, so a hash of this whole folder goes into that
    name. Kernels must therefore use no function or constant from elsewhere in the project.
    """
    function.__qualname__ += f"_{_SOURCE_HASH}"
    compiled = numba.njit(function, **_OPTIONS | options)
    try:
        compiled._cache = _KernelCache(function)  # as `cache=True` does
        KERNELS[compiled] = notices.COMPILING_ONCE
        if _SHIPPED:
            _SHIPPED.copy_to_cache(compiled)
    except RuntimeError:  # neither the install folder nor the user's cache can be written
        KERNELS[compiled] = notices.COMPILING_EVERY_RUN
    return compiled


def in_place_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing and returns no array. With no reference counts, it compiles sooner."""
    return kernel(function, _nrt=False)


def exact_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """An in-place kernel whose arithmetic is done as it is written, so that Python gives the same bits.

    For `little_work` it is then interpreted, not compiled. Its intrinsics need a form `in_python`.
    """
    compiled: Any = kernel(function, _nrt=False, fastmath=False)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        if IS_LITTLE_WORK.get() and not _is_compiled(compiled):
            return interpret(compiled, *arguments)
        return compiled(*arguments)

    return run


def _is_compiled(compiled: Any) -> bool:
    return bool(compiled.signatures) or is_cached(compiled)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper that is always inlined into the kernels that call it.

    It must allocate nothing, because its arrays have no reference counts. Without inlining, a fresh kernel
    and a cached one would call two copies of it, which round differently.
    """
    return numba.njit(function, forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a step of one kernel, which Numba pastes in where it is called.

    An `inner` helper is optimised by itself and again in each caller, and the first use would wait for both.
    Steps that call steps compile slowly too.
    """
    return numba.njit(function, inline="always")

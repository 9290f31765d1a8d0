"""Running a kernel's own source in Python, where compiling it would take far longer than the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

IS_LITTLE_WORK = ContextVar("is_little_work", default=False)

_INTRINSICS: dict[Any, Callable[..., Any]] = {}  # their Python forms


@contextmanager
def little_work(is_little: bool = True) -> Iterator[None]:
    """Within this, an `exact_kernel` that has never been compiled is interpreted."""
    before = IS_LITTLE_WORK.set(is_little)
    try:
        yield
    finally:
        IS_LITTLE_WORK.reset(before)


def in_python(form: Callable[..., Any]) -> Callable[[Any], Any]:
    """Give an intrinsic a Python function that returns the same bits."""

    def register(intrinsic: Any) -> Any:
        _INTRINSICS[intrinsic] = form
        return intrinsic

    return register


def interpret(kernel: Any, *arguments: Any) -> Any:
    """Call a kernel, and compile nothing."""
    with np.errstate(all="ignore"):  # hashes overflow on purpose
        return _python_form(kernel)(*arguments)


@cache
def _python_form(compiled: Any) -> Callable[..., Any]:
    """A copy of a compiled function that calls the Python forms of its steps and intrinsics."""
    if compiled in _INTRINSICS:
        return _INTRINSICS[compiled]
    function = compiled.py_func
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        used = scope.get(name)
        if callable(used) and (used in _INTRINSICS or hasattr(used, "py_func")):
            scope[name] = _python_form(used)
    return FunctionType(function.__code__, scope)

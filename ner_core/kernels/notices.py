"""Tells the user why a first call is slow. A driver that has no Numba imports this too."""

import logging

logger = logging.getLogger(__name__)

COMPILING_ONCE = "Compiling Tagmill's kernels for this CPU. This happens once, and takes a few seconds."
COMPILING_EVERY_RUN = (
    "Compiling Tagmill's kernels for this CPU. This happens on every run, because no cache can be written: "
    "set NUMBA_CACHE_DIR to a writable folder."
)

_given: set[str] = set()


def give(notice: str) -> None:
    """Log a notice once in a process. It is a warning, which Python shows even if logging is not set up."""
    if notice not in _given:
        _given.add(notice)
        logger.warning(notice)


def relay(line: str) -> None:
    """Give the notice, if any, that a line of another process's output holds."""
    for notice in (COMPILING_ONCE, COMPILING_EVERY_RUN):
        if notice in line:
            give(notice)

"""Keeps the engines' chatter off the terminal, in a file that error messages can name."""

import logging
import os
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

_OUR_PACKAGES = ("ner_core", "tagmill", "__main__")


@contextmanager
def engine_log(name: str) -> Iterator[Path]:
    """Send Python warnings, and what any logger but ours says, to the file whose path this yields."""
    descriptor, path = tempfile.mkstemp(".log", f"tagmill-{name}-{time.strftime('%Y%m%d-%H%M%S')}-")
    os.close(descriptor)
    log = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    log.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    call_handlers = logging.Logger.callHandlers

    # Engines give their loggers new console handlers whenever a part of them is imported or started,
    # so replacing handlers would not last. Every record passes through here.
    def route(logger: logging.Logger, record: logging.LogRecord) -> None:
        if record.name.partition(".")[0] in _OUR_PACKAGES:
            call_handlers(logger, record)
        else:
            log.handle(record)

    def log_warning(message: object, category: type[Warning], file: str, line: int, *_: object) -> None:
        logging.getLogger("py.warnings").warning("%s:%d: %s: %s", file, line, category.__name__, message)

    try:
        with (
            patch.object(logging.Logger, "callHandlers", route),
            patch.object(warnings, "showwarning", log_warning),
            _descriptor_2_into(path),
        ):
            yield Path(path)
    finally:
        log.close()


@contextmanager
def _descriptor_2_into(path: str) -> Iterator[None]:
    """Ray's C++ core and Beam's worker processes write there. `jobs.cli` gives `sys.stderr` another."""
    terminal = os.dup(2)
    try:
        with open(path, "ab") as file:
            os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)

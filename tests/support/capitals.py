"""Models that cost nothing to load or run, for tests of all that surrounds the model."""

import os
import re
import signal

MODELS = [f"python:{__name__}:names", f"python:{__name__}:initials"]


def names(texts):
    return [[(*match.span(), "NAME") for match in re.finditer(r"[A-Z]\w+", text)] for text in texts]


def initials(texts):
    return [[(*match.span(), "INITIAL") for match in re.finditer(r"[A-Z]", text)] for text in texts]


def fatal(texts):
    """As `names`, but the text "poison" kills the process."""
    if "poison" in texts:
        os.kill(os.getpid(), signal.SIGKILL)
    return names(texts)

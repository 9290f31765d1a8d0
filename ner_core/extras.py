"""Libraries that only some features need."""

from importlib.util import find_spec

from ner_core.errors import InputError


def require(module: str, extra: str, needed_by: str) -> None:
    """Raise an InputError that names the extra, unless `module` is installed. It is not imported."""
    if find_spec(module) is None:
        raise InputError(f"{needed_by}: needs {module}; install Tagmill with its [{extra}] extra")

"""The models that come with Tagmill. They lie in the `tagmill` package, installed beside this one."""

from pathlib import Path

from ner_core.errors import InputError

DEFAULT_MODEL = "builtin:en"

_FOLDERS = {"en": Path(__file__).parents[2] / "tagmill" / "builtin" / "en"}


def builtin_folder(name: str) -> str:
    """The model folder of `builtin:NAME`."""
    if name not in _FOLDERS:
        raise InputError(f"builtin:{name}: there is no such model; the only built-in one is {DEFAULT_MODEL}")
    return str(_FOLDERS[name])

"""Hive partitions: columns whose values are in the names of folders, as in `day=2031-01-05/`."""

from urllib.parse import unquote

from ner_core.documents.document import DocumentOptions
from ner_core.files.records import plain_name

_NULL = "__HIVE_DEFAULT_PARTITION__"


def kept_partitions(uri: str, options: DocumentOptions) -> dict[str, str | None]:
    """Return the values that a file's folders give to kept columns. The innermost folder of a name counts."""
    values = {}
    for folder in uri.split("/")[:-1]:
        name, equals, value = folder.partition("=")
        if equals:
            values[plain_name(_unescape(name))] = None if value == _NULL else _unescape(value)
    kept = [*options.keep, *(column.name for column in options.keep_typed)]
    return {name: values[plain_name(name)] for name in kept if plain_name(name) in values}


def _unescape(text: str) -> str:
    return unquote(text, errors="backslashreplace")

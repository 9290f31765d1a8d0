"""A worker's `InputError` reaches the driver through a file, because each runner mangles exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager

from ner_core import storage
from ner_core.corpus.folder import REFUSAL
from ner_core.errors import InputError


@contextmanager
def storing_refusal(output: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        storage.write_bytes(storage.join(output, REFUSAL), str(error).encode(errors="backslashreplace"))
        raise


def stored_refusal(output: str) -> str | None:
    uri = storage.join(output, REFUSAL)
    return storage.read_bytes(uri).decode() if storage.exists(uri) else None

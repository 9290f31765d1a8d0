"""What a module has to provide to be a labelled format."""

from contextlib import ExitStack
from functools import cached_property
from typing import Protocol

from ner_core.files.streams import TextStream, open_text
from ner_core.labelled.layout import Layout, ReadOptions


class LabelledFile(ExitStack):
    """A file whose format is not known yet. The formats share it, so that it is opened as text only once."""

    def __init__(self, uri: str, options: ReadOptions) -> None:
        super().__init__()
        self.uri = uri
        self.options = options

    @cached_property
    def text(self) -> TextStream:
        """The file as text. A format that may still decline looks at `head` and leaves `stream` unread."""
        return self.enter_context(open_text(self.uri, self.options.encoding, by_line=True))


class LabelledFormat(Protocol):
    """A module that recognises one kind of file, and returns its own `Layout` subclass to read it."""

    NAMES: tuple[str, ...]  # the values of --input-format under which it is tried

    def detect(self, file: LabelledFile) -> Layout | None:
        """How the file reads, or None if it is not in this format."""

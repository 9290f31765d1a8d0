"""The names of a mail's attachments. They are in ids, but unlike a file's name they come from a document."""

import re

from ner_core.base.schemes import Span
from ner_core.data.documents.document import Document
from ner_core.inference.redaction.field import Field
from ner_core.inference.redaction.styles import Style, replaced
from ner_core.workflows.annotate.stored.seal import Seal

_NAME = re.compile(r"#(?!\d+(?:#|$))([^#]+?)(?:\.\w{1,8})?(?=#|$)")  # less its suffix, and not a position


def name_fields(document: Document) -> dict[int, Field]:
    """The names in a document's id as words, by where they start."""
    if not document.attachment_start:
        return {}
    names = _NAME.finditer(document.id, document.attachment_start)
    return {name.start(1): Field(_as_words(name[1]), "attachment") for name in names}


def _as_words(name: str) -> str:
    return re.sub("/" if "@" in name else r"[/_+]|(?<!\d)[.-]|[.-](?!\d)", " ", name)


def redacted_id(document: Document, names: dict[int, Field], style: Style, seal: Seal) -> str:
    """The id with what was found in its `names` hidden, and then a mark that keeps it unique."""
    spans = [
        Span(origin + start, origin + end, label)
        for origin, name in names.items()
        for start, end, label in name.hidden
    ]
    if not spans:
        return document.id
    return f"{replaced(document.id, spans, style).text}#{seal(document.id)[-8:]}"

"""JSON Lines or a JSON array, whose fields are told apart by their names and contents."""

import re
from collections.abc import Iterator
from typing import Any

from ner_core.files.json_records import SUFFIXES, is_json_lines, read_json
from ner_core.files.records import Record
from ner_core.files.streams import open_text, suffix_of
from ner_core.labelled import names
from ner_core.labelled.detect.fields import detect_fields
from ner_core.labelled.formats.base import LabelledFile
from ner_core.labelled.layout import Layout
from ner_core.labelled.records import RecordLayout

NAMES: tuple[str, ...] = ("json",)

# More than a bracket, because a CoNLL file may begin with one as a token.
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*(\[\s*){1,3}"[^\n]*",\s*["{]')


class JsonLayout(RecordLayout):
    title = "JSON"

    def records(self, start: int = 0, end: int | None = None) -> Iterator[Record]:
        with open_text(self.uri, self.encoding, by_line=True) as source:
            yield from read_json(source, _is_record, start, end)


def detect(file: LabelledFile) -> Layout | None:
    """Recognise JSON by the file's suffix or its first characters."""
    source = file.text
    if not (file.options.format or suffix_of(file.uri) in SUFFIXES or _JSON_START.match(source.head[:4096])):
        return None
    splittable = source.is_seekable and is_json_lines(source)
    layout = JsonLayout(uri=file.uri, format="json", encoding=file.options.encoding, splittable=splittable)
    return detect_fields(layout, read_json(source, _is_record), file.options)


def _is_record(value: dict[str, Any]) -> bool:
    """False for an object that only wraps the records, as in `{"data": […]}`."""
    text = names.find(value, names.TEXT)
    return bool(names.find(value, names.TOKENS)) or (text is not None and not isinstance(value[text], list))

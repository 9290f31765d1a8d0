"""Work out the layout of a file with a record per sentence or document, from its first records."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from ner_core.files.records import MISSING, Record, look_up, plain_name
from ner_core.labelled import names
from ner_core.labelled.detect.tags import TagColumn, as_tags, choose_tags, detect_style, usual_spellings
from ner_core.labelled.diagnostics import errors_at
from ner_core.labelled.fields import as_list, as_tag_list
from ner_core.labelled.layout import EmptyLayout, Layout, ReadOptions, TagStyle
from ner_core.labelled.records import EMPTY_VALUES, RecordLayout
from ner_core.labelled.spans.exports import parse_spans
from ner_core.labelled.spans.offsets import RawSpan, detect_offset_repair
from ner_core.messages import RecordError, listed, quoted
from ner_core.text.script import choose_unit

SAMPLE_RECORDS = 500
_SAMPLE_CHARACTERS = 1 << 20
_MAX_FIELDS = 200

ClassNames = Iterable[tuple[str, tuple[str, ...]]]  # fields of integer tags, with the names of those


def detect_fields(
    layout: RecordLayout, records: Iterable[Record], options: ReadOptions, classes: ClassNames = ()
) -> Layout:
    """Complete a layout with the fields that hold the tokens or text, and the tags or spans."""
    head: list[Record] = []
    size = 0
    is_whole_file = True
    for record in (record for record in records if record.value not in EMPTY_VALUES):
        with errors_at(layout.uri, record.line):
            head.append(record._replace(value=layout.fields_of(record.value)))
        size += sum(len(value) for value in head[-1].value.values() if isinstance(value, str | list))
        if len(head) == SAMPLE_RECORDS or size > _SAMPLE_CHARACTERS:
            is_whole_file = False
            break
    if not head:
        return EmptyLayout(uri=layout.uri, format=layout.format)
    with errors_at(layout.uri, head[0].line):
        sample = _Sample([record.value for record in head], options, classes)
        return sample.complete(replace(layout, first_position=head[0].position), is_whole_file)


class _Sample:
    """The first records of a file, from which each field's role is chosen."""

    def __init__(self, records: list[dict[str, Any]], options: ReadOptions, classes: ClassNames) -> None:
        self._records = records
        self._options = options
        self._classes = dict(classes)
        self._names = list(dict.fromkeys(chain.from_iterable(records)))[:_MAX_FIELDS]
        self._content = self._requested(options.token_column, "--token-column")
        self._labels = self._requested(options.tag_column, "--tag-column")

    def complete(self, layout: RecordLayout, is_whole_file: bool) -> RecordLayout:
        lists = [name for name in self._names if self._holds(name, list) and self._holds_tokens(name)]
        tokens = self._content or names.find(lists, (*names.TOKENS, *names.TEXT))
        text = self._content or self._text_field()
        others = [name for name in self._names if name not in (tokens, text) and names.could_be_gold(name)]
        candidates = [self._labels] if self._labels else others
        content = tokens or names.find(self._names, names.TOKENS) or text
        if content is None:
            raise RecordError(
                f"none of {listed(self._names)} holds tokens or text; name one with --token-column"
            )
        spans = self._span_field(candidates) if text and self._holds(text, str) else None
        columns = {name: self._as_tags(name) for name in candidates if self._is_per_token(name)}
        tags = self._labels if self._labels in columns else choose_tags(columns, is_whole_file)
        if tags and spans and not columns[tags].types and self._span_count(spans):
            tags = None  # only the spans hold any entity
        if tags and (columns[tags].valid or not self._is_numbers(tags)):
            self._check_not_token_records(tags)
            layout = replace(layout, by_character=self._is_by_character(content, tags))
        elif spans and text:
            self._check_not_token_offsets(spans, tokens)
            return self._with_spans(layout, text, spans)
        else:
            tags = self._tags_by_name(candidates)
        style = detect_style(columns.get(tags) or self._as_tags(tags), self._options.scheme)
        return replace(layout, content=content, labels=tags, tags=style)

    def _with_spans(self, layout: RecordLayout, content: str, labels: str) -> RecordLayout:
        pairs = [(look_up(record, content), look_up(record, labels)) for record in self._records]
        texts = [(text, _valid_spans(spans)) for text, spans in pairs if isinstance(text, str)]
        unit = "word" if self._options.by_word else choose_unit("".join(text[:2000] for text, _ in texts))
        types = Counter(span.label for _, spans in texts for span in spans)
        return replace(
            layout,
            has_spans=True,
            content=content,
            labels=labels,
            by_character=unit == "char",
            offset_repair=detect_offset_repair(texts),
            tags=TagStyle(types=usual_spellings(types)),
        )

    def _tags_by_name(self, candidates: list[str]) -> str:
        """When no field reads well, go by name, so that reading reports the first faulty record."""
        labels = self._labels or names.find(candidates, (*names.TAGS, *names.SPANS))
        if labels is None:
            raise RecordError(
                f"none of {listed(self._names)} holds tags or spans; name one with --tag-column"
            )
        if self._is_numbers(labels) and not (self._options.tag_names or labels in self._classes):
            raise RecordError(
                f"the tags in {quoted(labels)} are numbers; say what they mean with --tag-names O,B-PER,…"
            )
        return labels

    def _requested(self, wanted: str | None, option: str) -> str | None:
        if wanted is None or self._values(wanted):
            return wanted
        return self._names[names.named_column(wanted, option, self._names, len(self._names))]

    def _values(self, path: str) -> list[Any]:
        return [value for record in self._records if (value := look_up(record, path)) is not MISSING]

    def _cells(self, path: str) -> list[str]:
        return [cell for value in self._values(path) for cell in as_tag_list(value) or ()]

    def _holds(self, path: str, kind: type) -> bool:
        return any(isinstance(value, kind) for value in self._values(path))

    def _holds_tokens(self, path: str) -> bool:
        return any(value and as_list(value) is not None for value in self._values(path))

    def _text_field(self) -> str | None:
        if name := names.find([name for name in self._names if self._holds(name, str)], names.TEXT):
            return name
        data = self._records[0].get("data")  # Label Studio's, whose keys each project chooses
        keys = (
            [key for key, value in data.items() if isinstance(value, str)] if isinstance(data, dict) else []
        )
        name = keys[0] if len(keys) == 1 else names.find(keys, names.TEXT)
        return name and f"data.{name}"

    def _is_per_token(self, name: str) -> bool:
        """Whether the field is a list in most records, and not one label of the whole record."""
        values = self._values(name)
        lists = [cells for value in values if (cells := as_tag_list(value)) is not None]
        if 2 * len(lists) < len(values) or not any(lists):
            return False
        return (
            self._holds(name, list)
            or any(len(cells) > 1 for cells in lists)
            or plain_name(name) in names.TAGS
        )

    def _as_tags(self, name: str) -> TagColumn:
        is_named = self._labels or plain_name(name) in names.TAGS
        given = self._options.tag_names if is_named else ()
        return as_tags(self._cells(name)[:_SAMPLE_CHARACTERS], given or self._classes.get(name, ()))

    def _is_numbers(self, name: str) -> bool:
        cells = self._cells(name)
        return bool(cells) and all(cell.lstrip("-").isdigit() for cell in cells)

    def _is_by_character(self, content: str, tags: str) -> bool:
        pairs = [(look_up(record, content), as_tag_list(look_up(record, tags))) for record in self._records]
        matches = sum(isinstance(text, str) and len(text) == len(cells or ()) for text, cells in pairs)
        return 2 * matches > len(pairs)

    def _span_field(self, candidates: list[str]) -> str | None:
        counts = {name: self._span_count(name) for name in candidates}
        known = {name: count for name, count in counts.items() if plain_name(name) in names.SPANS}
        counts = known if any(known.values()) else counts
        if densest := [name for name, count in counts.items() if count == max(counts.values()) > 0]:
            if any(self._values(name) != self._values(densest[0]) for name in densest):
                raise RecordError(
                    f"{listed(densest)} are equally likely to hold the spans; choose with --tag-column"
                )
            return densest[0]
        # There are no entities so far, or only faulty ones, which reading will report.
        blank = [name for name in counts if not any(value and as_list(value) for value in self._values(name))]
        return self._labels if self._labels in blank else names.find(blank, names.SPANS)

    def _span_count(self, name: str) -> int:
        return sum(len(_valid_spans(value)) for value in self._values(name))

    def _check_not_token_records(self, tags: str) -> None:
        values = self._values(tags)
        is_single = (isinstance(value, str) and len(as_tag_list(value) or ()) < 2 for value in values)
        if len(values) > 1 and all(is_single):
            raise RecordError(
                f"each record has a single tag in {quoted(tags)}; write a record per sentence with a tag "
                "for each token, or save a table with a row per token as CSV"
            )

    def _check_not_token_offsets(self, spans: str, tokens: str | None) -> None:
        if tokens is None or self._content:
            return
        ends = [
            (span.end, len(as_list(record.get(tokens)) or ()))
            for record in self._records
            for span in _valid_spans(look_up(record, spans))
        ]
        if ends and all(end <= length for end, length in ends):
            raise RecordError(
                f"the offsets in {quoted(spans)} may count tokens or characters; if characters, name the "
                "text with --token-column, and otherwise export a tag for each token"
            )


def _valid_spans(value: Any) -> list[RawSpan]:
    try:
        return list(parse_spans(value, lambda _: None))
    except RecordError:
        return []

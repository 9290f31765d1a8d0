"""Files with a record per sentence or document: JSON, Parquet, and tables whose cells hold lists."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ner_core.files.json_records import read_json
from ner_core.files.parquet_records import open_parquet, read_parquet
from ner_core.files.records import MISSING, Record, look_up
from ner_core.files.streams import open_text
from ner_core.files.tables import Header, read_table
from ner_core.labelled import names
from ner_core.labelled.builder import LONGEST_SENTENCE, RESPELLED, TOO_LONG, SentenceBuilder
from ner_core.labelled.diagnostics import Diagnostics
from ner_core.labelled.fields import as_fields, as_list, as_tag_list
from ner_core.labelled.layout import Fields, Layout
from ner_core.labelled.sentence import Sentence
from ner_core.labelled.spans.exports import exported_spans
from ner_core.labelled.spans.sentences import SpanText, sentences_of
from ner_core.labelled.tags import TagReader
from ner_core.messages import RecordError, error_at, listed, quoted
from ner_core.schemes import Span

_BATCH_CHARACTERS = 1 << 17


def is_labelled_record(value: dict[str, Any]) -> bool:
    """False for an object that only wraps the records, as in `{"data": […]}`."""
    text = names.usual(value, names.TEXT)
    return bool(names.usual(value, names.TOKENS)) or (text is not None and not isinstance(value[text], list))


def read_records(
    layout: Layout, fields: Fields, notes: Diagnostics, start: int, end: int | None
) -> Iterator[Sentence]:
    records = _records(layout, fields, notes, start, end)
    read = _read_spans if layout.shape == "character spans" else _read_tokens
    for record, sentence in read(records, layout, fields, notes):
        sentence.position, sentence.line = record.position, 0 if start else record.line()
        yield sentence


def _records(
    layout: Layout, fields: Fields, notes: Diagnostics, start: int, end: int | None
) -> Iterator[Record]:
    if layout.format == "parquet":
        with open_parquet(layout.uri) as file:
            yield from _present(read_parquet(file, file.schema_arrow.names), layout, notes)
        return
    with open_text(layout.uri, layout.encoding, by_line=layout.format == "json") as source:
        if layout.format == "json":
            yield from _present(read_json(source, is_labelled_record, start, end), layout, notes)
        else:
            yield from read_table(source, Header(fields.separator, fields.header_line, list(fields.header)))


def _present(records: Iterable[Record], layout: Layout, notes: Diagnostics) -> Iterator[Record]:
    for record in records:
        if record.value in (None, [], {}):
            notes.add("empty records dropped", layout.uri, record.line)
        else:
            yield record


def _read_tokens(
    records: Iterable[Record], layout: Layout, fields: Fields, notes: Diagnostics
) -> Iterator[tuple[Record, Sentence]]:
    builder = SentenceBuilder(layout, notes)
    for record in records:
        try:
            values = as_fields(record.value, is_table=layout.format == "csv")
            content = _field(values, fields.content)
            tokens = list(content) if fields.by_character and isinstance(content, str) else as_list(content)
            cells = as_tag_list(_field(values, fields.labels))
            if tokens is None or cells is None:
                name = fields.content if tokens is None else fields.labels
                raise RecordError(
                    f"{quoted(name)} is not a list of strings; write a record per sentence, "
                    "with its tokens and a tag for each"
                )
            if len(cells) == 1 < len(tokens):
                raise RecordError("one label for a whole text is a class; label its spans, or each token")
            if len(tokens) != len(cells):
                raise RecordError(f"{len(tokens)} tokens have {len(cells)} tags; give each token one tag")
            _check_characters("".join(tokens))
            sentence = builder.build(tokens, list(map(builder.tags.read, cells)), partial(_line, record))
        except RecordError as error:
            raise error_at(layout.uri, record.line(), error) from None
        if sentence:
            sentence.starts_document = (
                record.position == fields.first_position or values.get("starts_document") is True
            )
            sentence.text = (
                text if isinstance(text := values.get("text"), str) and text is not content else None
            )
            yield record, sentence


def _read_spans(
    records: Iterable[Record], layout: Layout, fields: Fields, notes: Diagnostics
) -> Iterator[tuple[Record, Sentence]]:
    for batch in _span_batches(records, layout, fields, notes):
        texts = [item for _, item in batch]
        for (record, item), sentences in zip(batch, sentences_of(texts, fields.by_character), strict=True):
            if not sentences:
                item.note("empty records dropped")
            elif not item.spans:  # Doccano exports a record that nobody has looked at in the same way
                notes.count("records with no span, taken to hold no entity")
            for index, sentence in enumerate(sentences):
                if len(sentence.tokens) > LONGEST_SENTENCE:
                    raise error_at(layout.uri, record.line(), TOO_LONG)
                sentence.starts_document = index == 0
                yield record, sentence


def _span_batches(
    records: Iterable[Record], layout: Layout, fields: Fields, notes: Diagnostics
) -> Iterator[list[tuple[Record, SpanText]]]:
    types = TagReader(layout.tags)
    batch: list[tuple[Record, SpanText]] = []
    size = 0
    for record in records:
        note = partial(notes.add, uri=layout.uri, line=record.line)
        try:
            values = as_fields(record.value, is_table=layout.format == "csv")
            text = _field(record.value if layout.format == "csv" else values, fields.content)
            if not isinstance(text, str):
                raise RecordError(f"{quoted(fields.content)} is not text; mend or remove the record")
            _check_characters(text)
            spans = exported_spans(values, _spans_field(values, fields), text, fields.counting, note)
            spans = spans and [_respelled(span, types, note) for span in spans]
        except RecordError as error:
            raise error_at(layout.uri, record.line(), error) from None
        if spans is not None:
            batch.append((record._replace(value=None), SpanText(text, spans, note)))
            size += len(text) + 100
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _respelled(span: Span, types: TagReader, note: Callable[[str], None]) -> Span:
    types.admit(span.label)
    if (label := types.usual_spelling(span.label)) != span.label:
        note(RESPELLED)
    return span._replace(label=label)


def _field(values: dict[str, Any], path: str) -> Any:
    if (value := look_up(values, path)) is MISSING:
        raise RecordError(f"the record has {listed(values)}, but not {quoted(path)} as others do; add it")
    return value


def _spans_field(values: dict[str, Any], fields: Fields) -> Any:
    """Tools leave the field out of a record with no entities. But it may also be there by another name."""
    labels = look_up(values, fields.labels)
    other = labels is MISSING and names.usual(values, (*names.SPANS, *names.TAGS))
    return _field(values, fields.labels) if other and values[other] else labels


def _check_characters(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise RecordError("the text holds a lone surrogate, half of a character; remove it") from None


def _line(record: Record, _token: int) -> int:
    return record.line()

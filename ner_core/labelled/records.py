"""Reading a file with a record per sentence or document, whichever format holds the records."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from ner_core.files.records import MISSING, Record, look_up
from ner_core.labelled import names
from ner_core.labelled.builder import MAX_SENTENCE_TOKENS, TOO_LONG, SentenceBuilder
from ner_core.labelled.diagnostics import Diagnostics, errors_at
from ner_core.labelled.fields import as_fields, as_list, as_tag_list
from ner_core.labelled.layout import Layout
from ner_core.labelled.sentence import Sentence
from ner_core.labelled.spans.exports import exported_spans
from ner_core.labelled.spans.sentences import SpanText, split_sentences
from ner_core.labelled.tags import TagReader
from ner_core.messages import RecordError, error_at, listed, quoted

EMPTY_VALUES: tuple[Any, ...] = (None, [], {})


@dataclass(frozen=True, kw_only=True)
class RecordLayout(Layout):
    """A file whose records hold lists of tokens and tags, or a text and its character spans."""

    title: ClassVar[str]  # the format's name for users
    content: str = ""  # the path of the tokens or the text
    labels: str = ""  # the path of the tags or the spans
    by_character: bool = False  # each character of the text is a token
    offset_repair: str = ""  # the one that the file's spans usually need
    first_position: int = 0

    @abstractmethod
    def records(self, start: int = 0, end: int | None = None) -> Iterator[Record]:
        """The records that start in a byte range."""

    def fields_of(self, value: Any) -> dict[str, Any]:
        """A record's value as a dictionary of fields."""
        return as_fields(value)

    def describe(self) -> str:
        if self.has_spans:
            return f"{self.title} of character spans, text in {self.content!r}, spans in {self.labels!r}"
        fields = f"tokens in {self.content!r}, tags in {self.labels!r}"
        return f"{self.title} of token lists, {fields}, {self.tags.describe()}"

    def read(self, diagnostics: Diagnostics, start: int = 0, end: int | None = None) -> Iterator[Sentence]:
        read_records = self._read_spans if self.has_spans else self._read_tokens
        for record, sentence in read_records(self._non_empty(diagnostics, start, end), diagnostics):
            sentence.position = record.position
            sentence.line = 0 if start else record.line()
            yield sentence

    def _non_empty(self, diagnostics: Diagnostics, start: int, end: int | None) -> Iterator[Record]:
        for record in self.records(start, end):
            if record.value in EMPTY_VALUES:
                diagnostics.add("empty records dropped", self.uri, record.line)
            else:
                yield record

    def _read_tokens(
        self, records: Iterator[Record], diagnostics: Diagnostics
    ) -> Iterator[tuple[Record, Sentence]]:
        builder = SentenceBuilder(self, diagnostics)
        for record in records:
            with errors_at(self.uri, record.line):
                sentence = self._tagged_sentence(self.fields_of(record.value), builder.tags)
                sentence.starts_document |= record.position == self.first_position
                if builder.repair(sentence, lambda _: record.line()):  # noqa: B023 (it is called at once)
                    yield record, sentence

    def _tagged_sentence(self, fields: dict[str, Any], tag_reader: TagReader) -> Sentence:
        content = _field(fields, self.content)
        tokens = list(content) if self.by_character and isinstance(content, str) else as_list(content)
        cells = as_tag_list(_field(fields, self.labels))
        if tokens is None or cells is None:
            raise RecordError(
                f"{quoted(self.content if tokens is None else self.labels)} is not a list of strings; "
                "write a record per sentence, with its tokens and a tag for each"
            )
        if len(cells) == 1 < len(tokens):
            raise RecordError("one label for a whole text is a class; label its spans, or each token")
        if len(tokens) != len(cells):
            raise RecordError(f"{len(tokens)} tokens have {len(cells)} tags; give each token one tag")
        _check_characters("".join(tokens))
        sentence = Sentence(tokens, list(map(tag_reader.read, cells)))
        sentence.starts_document = fields.get("starts_document") is True
        if isinstance(text := fields.get("text"), str) and text is not content:
            sentence.text = text
        return sentence

    def _read_spans(
        self, records: Iterator[Record], diagnostics: Diagnostics
    ) -> Iterator[tuple[Record, Sentence]]:
        for item, sentences in split_sentences(self._span_texts(records, diagnostics), self.by_character):
            if not sentences:
                item.report("empty records dropped")
            elif not item.spans:  # Doccano exports a record that nobody has looked at in the same way
                diagnostics.count("records with no span, taken to hold no entity")
            for sentence in sentences:
                if len(sentence.tokens) > MAX_SENTENCE_TOKENS:
                    raise error_at(self.uri, item.record.line(), TOO_LONG)
                yield item.record, sentence

    def _span_texts(self, records: Iterator[Record], diagnostics: Diagnostics) -> Iterator[SpanText]:
        tag_reader = TagReader(self.tags)
        for record in records:
            report = partial(diagnostics.add, uri=self.uri, line=record.line)
            with errors_at(self.uri, record.line):
                fields = self.fields_of(record.value)
                text = _field(fields, self.content)
                if not isinstance(text, str):
                    raise RecordError(f"{quoted(self.content)} is not text; fix or remove the record")
                _check_characters(text)
                spans = exported_spans(fields, self._spans_field(fields), text, self.offset_repair, report)
                if spans is not None:
                    spans = [span._replace(label=tag_reader.read_type(span.label, report)) for span in spans]
                    yield SpanText(record._replace(value=None), text, spans, report)

    def _spans_field(self, fields: dict[str, Any]) -> Any:
        """Tools leave the field out of a record with no entities. But it may be there by another name."""
        labels = look_up(fields, self.labels)
        other = labels is MISSING and names.find(fields, (*names.SPANS, *names.TAGS))
        return _field(fields, self.labels) if other and fields[other] else labels


def _field(fields: dict[str, Any], path: str) -> Any:
    if (value := look_up(fields, path)) is MISSING:
        raise RecordError(f"the record has {listed(fields)}, but not {quoted(path)} as others do; add it")
    return value


def _check_characters(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise RecordError("the text holds a lone surrogate, half of a character; remove it") from None

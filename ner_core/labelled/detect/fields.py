"""Work out the layout of a file with a record per sentence or document, from its first records."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from ner_core.files import json_records, tables
from ner_core.files.headers import find_header
from ner_core.files.parquet_records import open_parquet, read_parquet
from ner_core.files.records import MISSING, Record, look_up, plain_name
from ner_core.files.streams import TextStream
from ner_core.labelled import names
from ner_core.labelled.detect.tags import TagColumn, as_tags, choose_tags, settle_style, usual_spellings
from ner_core.labelled.fields import as_fields, as_list, as_tag_list
from ner_core.labelled.layout import Fields, Layout, ReadOptions, Shape, TagStyle
from ner_core.labelled.records import is_labelled_record
from ner_core.labelled.spans.exports import claims_of
from ner_core.labelled.spans.offsets import RawSpan, counting_of
from ner_core.messages import RecordError, error_at, listed, quoted
from ner_core.text.script import choose_unit

_SAMPLE_RECORDS = 500
_SAMPLE_CHARACTERS = 1 << 20
_MAX_FIELDS = 200
_SEVERAL_TAGS = re.compile(r"\[|(?:O|[BIESLUM]-\S+?|\d+)[ ,]+(?:O\b|[BIESLUM]-|\d)")


def guess_json(source: TextStream, options: ReadOptions) -> Layout:
    is_splittable = source.is_seekable and json_records.is_json_lines(source)
    records = json_records.read_json(source, is_labelled_record)
    return replace(_guess(source.uri, "json", records, options, {}), splittable=is_splittable)


def guess_parquet(uri: str, options: ReadOptions) -> Layout:
    with open_parquet(uri) as file:
        records = read_parquet(file, file.schema_arrow.names)
        return _guess(uri, "parquet", records, options, _class_names(file.schema_arrow.metadata or {}))


def header_of_records(source: TextStream, options: ReadOptions) -> tables.Header | None:
    """The header of a table in which a row holds a whole sentence, if this is one."""
    contents = {*names.TOKENS, *names.TEXT, plain_name(options.token_column or "text")}
    labels = {*names.TAGS, *names.SPANS, plain_name(options.tag_column or "tags")}
    header = find_header(
        source, lambda cells: all(known & set(map(plain_name, cells)) for known in (contents, labels))
    )
    if not header:
        return None
    columns = [index for index, name in enumerate(header.names) if plain_name(name) in labels]
    below = source.head.decode(errors="replace").splitlines(keepends=True)[header.line :]
    for cells in islice(tables.split_lines(below, header.separator), _SAMPLE_RECORDS):
        if any(_SEVERAL_TAGS.match(cells[index].strip()) for index in columns if index < len(cells)):
            return header
    return None


def guess_table(source: TextStream, header: tables.Header, options: ReadOptions) -> Layout:
    layout = _guess(source.uri, "csv", tables.read_table(source, header), options, {})
    table = {"separator": header.separator, "header": tuple(header.names), "header_line": header.line}
    return replace(layout, fields=layout.fields and replace(layout.fields, **table))


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, tuple[str, ...]]:
    """The names of integer tags by column, as Hugging Face datasets stores them."""
    try:
        features = dict(json.loads(metadata[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError, RecursionError):
        return {}
    found = {}
    for column, feature in features.items():
        match feature:
            case {"feature": {"names": list(classes)}} | [{"names": list(classes)}]:
                found[column] = tuple(map(str, classes))
    return found


def _guess(
    uri: str,
    kind: str,
    records: Iterable[Record],
    options: ReadOptions,
    classes: Mapping[str, tuple[str, ...]],
) -> Layout:
    head: list[Record] = []
    size = 0
    for record in (record for record in records if record.value not in (None, [], {})):
        try:
            head.append(record._replace(value=as_fields(record.value, is_table=kind == "csv")))
        except RecordError as error:
            raise error_at(uri, record.line(), error) from None
        size += sum(len(value) for value in head[-1].value.values() if isinstance(value, str | list))
        if len(head) == _SAMPLE_RECORDS or size > _SAMPLE_CHARACTERS:
            break
    if not head:
        return Layout(uri=uri, format=kind, shape="token lists")
    try:
        sample = _Sample([record.value for record in head], options, classes)
        shape, fields, tags = sample.decide(len(head) < _SAMPLE_RECORDS and size <= _SAMPLE_CHARACTERS)
    except RecordError as error:
        raise error_at(uri, head[0].line(), error) from None
    fields = replace(fields, first_position=head[0].position)
    return Layout(uri=uri, format=kind, shape=shape, encoding=options.encoding, tags=tags, fields=fields)


class _Sample:
    def __init__(
        self, records: list[dict[str, Any]], options: ReadOptions, classes: Mapping[str, tuple[str, ...]]
    ) -> None:
        self._records = records
        self._options = options
        self._classes = classes
        self._names = list(dict.fromkeys(chain.from_iterable(records)))[:_MAX_FIELDS]
        self._content = self._asked(options.token_column, "--token-column")
        self._labels = self._asked(options.tag_column, "--tag-column")

    def decide(self, is_whole_file: bool) -> tuple[Shape, Fields, TagStyle]:
        lists = [name for name in self._names if self._holds(name, list) and self._all_lists(name)]
        tokens = self._content or names.usual(lists, (*names.TOKENS, *names.TEXT))
        text = self._content or self._text_field()
        others = [name for name in self._names if name not in (tokens, text) and names.could_be_gold(name)]
        candidates = [self._labels] if self._labels else others
        content = tokens or names.usual(self._names, names.TOKENS) or text
        if content is None:
            raise RecordError(
                f"none of {listed(self._names)} holds tokens or text; name one with --token-column"
            )
        spans = self._span_field(candidates) if text and self._holds(text, str) else None
        columns = {name: self._as_tags(name) for name in candidates if self._is_per_token(name, content)}
        tags = self._labels if self._labels in columns else choose_tags(columns, is_whole_file)
        if tags and spans and not columns[tags].types and self._span_count(spans):
            tags = None  # only the spans hold any entity
        if tags and (columns[tags].valid or not self._is_numbers(tags)):
            self._check_not_token_records(tags)
            fields = Fields(content=content, labels=tags, by_character=self._is_by_character(content, tags))
            return "token lists", fields, settle_style(columns[tags], self._options.scheme)
        if spans and text:
            self._check_not_token_offsets(spans, tokens)
            return "character spans", *self._as_spans(text, spans)
        return "token lists", *self._last_resort(content, candidates)

    def _as_spans(self, text: str, spans: str) -> tuple[Fields, TagStyle]:
        claimed = [
            (value, _claims(look_up(record, spans)))
            for record in self._records
            if isinstance(value := look_up(record, text), str)
        ]
        unit = choose_unit("".join(value[:2000] for value, _ in claimed))
        fields = Fields(
            content=text, labels=spans, by_character=unit == "char", counting=counting_of(claimed)
        )
        types = Counter(claim.label for _, claims in claimed for claim in claims)
        return fields, TagStyle(types=usual_spellings(types))

    def _last_resort(self, content: str, candidates: list[str]) -> tuple[Fields, TagStyle]:
        """Nothing reads well. Go by name, so that reading finds the first faulty record."""
        labels = self._labels or names.usual(candidates, (*names.TAGS, *names.SPANS))
        if labels is None:
            raise RecordError(
                f"none of {listed(self._names)} holds tags or spans; name one with --tag-column"
            )
        if self._is_numbers(labels) and not (self._options.tag_names or labels in self._classes):
            raise RecordError(
                f"the tags in {quoted(labels)} are numbers; say what they mean with --tag-names O,B-PER,…"
            )
        return Fields(content=content, labels=labels), settle_style(
            self._as_tags(labels), self._options.scheme
        )

    def _asked(self, wanted: str | None, option: str) -> str | None:
        if wanted is None or self._values(wanted):
            return wanted
        return self._names[names.named_column(wanted, option, self._names, len(self._names))]

    def _values(self, path: str) -> list[Any]:
        return [value for record in self._records if (value := look_up(record, path)) is not MISSING]

    def _holds(self, path: str, kind: type) -> bool:
        return any(isinstance(value, kind) for value in self._values(path))

    def _all_lists(self, path: str) -> bool:
        return any(value and as_list(value) is not None for value in self._values(path))

    def _text_field(self) -> str | None:
        if name := names.usual([name for name in self._names if self._holds(name, str)], names.TEXT):
            return name
        data = self._records[0].get("data")  # Label Studio's, whose keys each project chooses
        if isinstance(data, dict) and (
            texts := [key for key, value in data.items() if isinstance(value, str)]
        ):
            name = names.usual(texts, names.TEXT) or (texts[0] if len(texts) == 1 else None)
            return name and f"data.{name}"
        return None

    def _is_per_token(self, name: str, content: str) -> bool:
        """Whether the field is a list in most records, and not one label of the whole record."""
        values = self._values(name)
        lists = [cells for value in values if (cells := as_tag_list(value)) is not None]
        if 2 * len(lists) < len(values) or not any(lists):
            return False
        if self._holds(name, list):
            return True
        return any(len(cells) > 1 for cells in lists) or plain_name(name) in names.TAGS

    def _as_tags(self, name: str) -> TagColumn:
        cells = [cell for value in self._values(name) for cell in as_tag_list(value) or ()]
        is_named = self._labels or plain_name(name) in names.TAGS
        given = self._options.tag_names if is_named else ()
        return as_tags(cells[:_SAMPLE_CHARACTERS], given or self._classes.get(name, ()))

    def _is_numbers(self, name: str) -> bool:
        cells = [cell for value in self._values(name) for cell in as_tag_list(value) or ()]
        return bool(cells) and all(cell.lstrip("-").isdigit() for cell in cells)

    def _is_by_character(self, content: str, tags: str) -> bool:
        pairs = [(look_up(record, content), as_tag_list(look_up(record, tags))) for record in self._records]
        return 2 * sum(
            isinstance(text, str) and len(text) == len(cells or ()) for text, cells in pairs
        ) > len(pairs)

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
        return self._labels if self._labels in blank else names.usual(blank, names.SPANS)

    def _span_count(self, name: str) -> int:
        return sum(len(_claims(value)) for value in self._values(name))

    def _check_not_token_records(self, tags: str) -> None:
        values = self._values(tags)
        if len(values) > 1 and all(
            isinstance(value, str) and len(as_tag_list(value) or ()) < 2 for value in values
        ):
            raise RecordError(
                f"each record has a single tag in {quoted(tags)}; write a record per sentence with a tag "
                "for each token, or save a table with a row per token as CSV"
            )

    def _check_not_token_offsets(self, spans: str, tokens: str | None) -> None:
        if tokens is None or self._content:
            return
        ends = [
            (claim.end, len(as_list(record.get(tokens)) or ()))
            for record in self._records
            for claim in _claims(look_up(record, spans))
        ]
        if ends and all(end <= length for end, length in ends):
            raise RecordError(
                f"the offsets in {quoted(spans)} may count tokens or characters; if characters, name the "
                "text with --token-column, and otherwise export a tag for each token"
            )


def _claims(value: Any) -> list[RawSpan]:
    try:
        return list(claims_of(value, lambda _: None))
    except RecordError:
        return []

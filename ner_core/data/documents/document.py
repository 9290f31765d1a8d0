"""What a document store yields, and how one record becomes a document."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import msgspec

from ner_core.base.messages import RecordError, listed, most_common, quoted, with_excerpt
from ner_core.data.documents.extraction.extracted import METADATA_FIELDS
from ner_core.data.documents.markup.registry import TO_TEXT
from ner_core.data.documents.markup_hints import guess_markup
from ner_core.data.documents.values import to_string, type_name, valid_unicode
from ner_core.io.files.records import MISSING, look_up, match_column, match_name, plain_name
from ner_core.io.files.streams import MAX_RECORD_BYTES, TOO_LARGE, decode

DEFAULT_ID_COLUMN = "id"
DEFAULT_TEXT_COLUMN = "text"  # also what the text of a file with no columns is called


class TypedColumn(msgspec.Struct, frozen=True):
    """A column that is kept with a type, as `column_types.parse_type` reads it."""

    name: str
    type: str | None = None  # None until `annotate` has taken it from the output or the Parquet files


class DocumentOptions(msgspec.Struct, frozen=True):
    """Which columns hold the text, the id and the values to keep, and how the files are written."""

    text_columns: tuple[str, ...] = (DEFAULT_TEXT_COLUMN,)
    id_column: str | None = None  # None: `id` where there is one, otherwise the file and position
    keep: tuple[str, ...] = ()
    encoding: str = "utf-8"
    quoting: str = "auto"  # or "none": a quote in a CSV or TSV file is always text
    keep_typed: tuple[TypedColumn, ...] = ()
    markup: tuple[tuple[str, str], ...] = ()  # (text column, "html" or "markdown")
    format: str | None = None  # of every file; None lets each one's suffix say
    page: str = "article"  # or "all": what is tagged of an HTML file or a crawled page

    @property
    def has_several_texts(self) -> bool:
        return len(self.text_columns) > 1

    def named_columns(self, partitions: Collection[str] = ()) -> list[tuple[str, str]]:
        """Return (column, option) for each column that every file must have, but for its `partitions`."""
        texts = [] if self.has_several_texts else [(self.text_columns[0], "--text-column")]
        ids = [(self.id_column, "--id-column")] if self.id_column is not None else []
        return [*texts, *ids, *((name, "--keep") for name in self.keep if name not in partitions)]

    def optional_columns(self) -> list[tuple[str, str]]:
        """Return (column, option) for each column that only some files need to have."""
        texts = [(name, "--text-column") for name in self.text_columns] if self.has_several_texts else []
        return [*texts, *((column.name, "--keep-typed") for column in self.keep_typed)]


class Document(msgspec.Struct, frozen=True):
    """One record to tag."""

    id: str
    text: str  # with several text columns, all of them, as paragraphs
    kept: tuple[str | None, ...] = ()  # a value for each `--keep` column
    warning: str | None = None  # for the user, with the file and line: the document may be misread
    sections: tuple[tuple[str, str], ...] = ()  # (column, text), only with several text columns
    typed: tuple[Any, ...] = ()  # an Arrow array of one value for each `--keep-typed` column
    markup_hint: str | None = None  # the value of `--markup` that the text seems to need
    attachment_start: int = 0  # where in the id a mail's own words begin, if it is an attachment
    context: tuple[tuple[str, str], ...] = ()  # (field, text): a mail's sender; its text, in an attachment


class Reject(msgspec.Struct, frozen=True):
    """A record that could not be read, and why. It is stored as a line of `_rejects/*.jsonl`."""

    file: str
    line: int  # in Parquet, the row
    reason: str


class NoDocumentError(RecordError):
    """A sound record that holds nothing to tag, such as a picture in a crawl. Its message is the kind."""


class NoTextColumnError(NoDocumentError):
    """A sheet or a packed table of something else, unless `--text-column` is wrong."""


class Unread(NamedTuple):
    """A record that holds no document. It is counted by its `kind`, and is no reject."""

    file: str
    kind: str


def unread_warning(counts: Mapping[str, int]) -> str:
    """Return the warning for `Unread` records, whose `counts` are by kind."""
    return f"not read, within files: {most_common(counts)}"


def no_such_column(name: str, option: str, names: Any) -> RecordError:
    """Return the error for a missing column, listing the `names` that exist."""
    error = RecordError(f"there is no column {quoted(name)}; name one with {option}")
    return with_excerpt(error, f"The columns are {listed(names) or 'none'}")


def no_text_column(options: DocumentOptions, names: Any) -> NoTextColumnError:
    """Return what a sheet or a packed table is counted as, when its `names` show that it holds no texts."""
    error = NoTextColumnError(f"table with no column {quoted(options.text_columns[0])} (see --text-column)")
    return with_excerpt(error, f"The columns are {listed(names) or 'none'}")


def required_columns(names: list[str], options: DocumentOptions, partitions: Collection[str]) -> list[str]:
    """Return a table's columns for the text, the id and `--keep`. Raise RecordError if one is absent."""
    paths = (*options.text_columns, options.id_column or DEFAULT_ID_COLUMN, *options.keep)
    found = {path: match_column(path, names) for path in paths}
    if all(found[path] is None for path in options.text_columns):
        raise no_such_column(options.text_columns[0], "--text-column", names)
    for path, option in options.named_columns(partitions):
        if found[path] is None:
            raise no_such_column(path, option, names)
    return [name for name in dict.fromkeys(found.values()) if name is not None]


def document_from_columns(record: Any, fallback_id: str, options: DocumentOptions) -> Document:
    """Return the document in a JSON object or a table's row, or raise RecordError."""
    if not isinstance(record, dict):
        raise RecordError(f'the record is {type_name(record)}, not an object; write it as {{"text": …}}')
    columns = options.text_columns
    text = record.get(columns[0])
    if type(text) is str and len(text) <= MAX_RECORD_BYTES and len(columns) == 1 and not options.markup:
        # The usual case, in half the time.
        text = valid_unicode(text)
        identifier = _id_in(record, options) or fallback_id
        kept = _kept_values(record, options, {}) if options.keep else ()
        return Document(identifier, text, kept, None, (), (), guess_markup(text))

    texts = _texts_in(record, options)
    identifier = _id_in(record, options) or fallback_id
    hint = _markup_hint(texts, options)
    extracted = {}
    for column, language in options.markup:
        if column in texts:
            texts[column] = extracted[column] = TO_TEXT[language](texts[column])
    kept = _kept_values(record, options, extracted) if options.keep else ()
    return _document(identifier, texts, kept, options, hint)


def document_from_fields(fields: dict[str, Any], identifier: str, options: DocumentOptions) -> Document:
    """Return the document of a format with no columns, from its `text` and fields such as `title`.

    So that it can share a store with tables, its text is always tagged, and goes by their column's name too.
    """
    body = body_column(options)
    fields = {body: fields[DEFAULT_TEXT_COLUMN]} | fields
    texts = {}
    for column in (*options.text_columns, body) if options.has_several_texts else (body,):
        if isinstance(value := look_up(fields, column), str):
            texts[column] = _as_text(column, value)
    return _document(identifier, texts, _kept_values(fields, options, {}), options)


def body_column(options: DocumentOptions) -> str:
    """Return the name for the text of a file with no columns: the last text column that is no other field."""
    candidates = [column for column in options.text_columns if plain_name(column) not in METADATA_FIELDS]
    return match_name(DEFAULT_TEXT_COLUMN, candidates) or [DEFAULT_TEXT_COLUMN, *candidates][-1]


def _document(
    identifier: str,
    texts: dict[str, str],
    kept: tuple[str | None, ...],
    options: DocumentOptions,
    markup_hint: str | None = None,
) -> Document:
    sections = tuple(texts.items()) if options.has_several_texts else ()
    return Document(identifier, "\n\n".join(texts.values()), kept, None, sections, (), markup_hint)


def _id_in(record: dict[str, Any], options: DocumentOptions) -> str | None:
    column = options.id_column or DEFAULT_ID_COLUMN
    identifier = to_string(record[column] if column in record else look_up(record, column))
    if not identifier and options.id_column is not None:
        raise RecordError(f"the record has no id under {quoted(options.id_column)}; give it one")
    return identifier


def _texts_in(record: dict[str, Any], options: DocumentOptions) -> dict[str, str]:
    """Return the text columns that have a value. Raise RecordError if none has."""
    texts = {}
    null_column = None
    for column in options.text_columns:
        value = look_up(record, column)
        if value is None:
            null_column = column
        elif value is not MISSING:
            texts[column] = _as_text(column, value)
    if texts:
        return texts
    if null_column is None:
        raise no_such_column(options.text_columns[0], "--text-column", record)
    raise _not_text(null_column, None)


def _not_text(column: str, value: Any) -> RecordError:
    return RecordError(f"{quoted(column)} is {type_name(value)}, not text; fix or remove the record")


def _as_text(column: str, value: Any) -> str:
    if not isinstance(value, (str, bytes)):
        raise _not_text(column, value)
    if len(value) > MAX_RECORD_BYTES:
        raise RecordError(TOO_LARGE)
    return decode(value) if isinstance(value, bytes) else valid_unicode(value)


def _kept_values(
    record: dict[str, Any], options: DocumentOptions, extracted: dict[str, str]
) -> tuple[str | None, ...]:
    """Return the `--keep` values. A column of markup gives its `extracted` text, to which offsets refer."""
    values = []
    for name in options.keep:
        column = match_name(name, extracted)
        values.append(to_string(look_up(record, name)) if column is None else extracted[column])
    return tuple(values)


def _markup_hint(texts: dict[str, str], options: DocumentOptions) -> str | None:
    for column, text in texts.items():
        if (language := guess_markup(text)) and column not in dict(options.markup):
            return f"{column}={language}" if options.has_several_texts else language
    return None

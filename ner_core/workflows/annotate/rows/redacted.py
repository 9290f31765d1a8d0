"""The rows of `redact`: each document's text with what is hidden replaced, and where."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from ner_core.base.errors import InputError
from ner_core.base.messages import quoted
from ner_core.data.documents.column_types import parse_type
from ner_core.data.documents.document import DEFAULT_TEXT_COLUMN, Document, DocumentOptions, body_column
from ner_core.inference.redaction.field import Field
from ner_core.inference.redaction.finder import Finder
from ner_core.inference.redaction.key import users_key
from ner_core.inference.redaction.passages import untaught_reason
from ner_core.inference.redaction.policy import Policy
from ner_core.inference.redaction.styles import Redacted, Style, replaced, style_named
from ner_core.inference.registry import ModelSpec, identity_of
from ner_core.inference.rules.rule_set import RuleSet
from ner_core.workflows.annotate.rows import attachments, nested
from ner_core.workflows.annotate.rows.protocol import Rows
from ner_core.workflows.annotate.stored.columns import ENTITY, KeptColumns, kept_columns, text_hash
from ner_core.workflows.annotate.stored.seal import KeyedSeal, Seal
from ner_core.workflows.annotate.stored.settings import Redaction, Settings


class RedactedRows:
    """The kind of row that holds redacted text. Making one reads the key from the environment."""

    may_quote = False

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._key = users_key()
        self.style()  # so that a missing key is refused at once
        self.seal: Seal = KeyedSeal(self._key)

    def style(self) -> Style:
        return style_named(self.policy.style, self._key)

    def settings(self, model: ModelSpec, plain: Settings) -> Settings:
        self.policy.check(model)
        base = replace(model, rules=(), label_map=()).describe().identity
        rules, rules_check = self._stored(RuleSet(model.rules) if model.rules else None)
        key_check = self._key.check if self._key and self.policy.style == "pseudonym" else None
        redaction = Redaction(self.policy.labels, self.policy.style, key_check, rules_check)
        identity = identity_of(base, model.label_map, rules, "")
        return replace(plain, model=identity, rules=rules, aliases="", redaction=redaction)

    def _stored(self, rules: RuleSet | None) -> tuple[str | None, str]:
        """What any run can compare of the rules, and a keyed hash. Neither confirms a name on a list."""
        if rules and (extent := rules.extent()):
            return extent, self.seal(rules.digest + rules.alias_digest)
        return rules.digest if rules else None, ""

    def columns(self, options: DocumentOptions) -> KeptColumns:
        for column in options.keep_typed:
            if nested.holds(parse_type(str(column.type)), _is_bytes):
                raise InputError(
                    f"--keep-typed {quoted(column.name)} holds bytes, in which nothing can be found; "
                    "leave it out, or --keep it if it is text"
                )
        return kept_columns(options, _text_columns(options))

    def load(self, model: ModelSpec, settings: Settings, device: str) -> "RedactedWriter":
        finder = Finder(model, self.policy, settings.min_score, device)
        rules, rules_check = self._stored(finder.rules)
        if settings.redaction and settings.redaction.rules_check != rules_check:
            raise InputError("its rules were edited during the run")
        identity = identity_of(finder.model_identity, model.label_map, rules, "")
        return RedactedWriter(finder, self, settings.documents, identity)


def _is_bytes(type_: pa.DataType) -> bool:
    return bool(pa.types.is_binary(type_) or pa.types.is_fixed_size_binary(type_))


def _text_columns(options: DocumentOptions) -> list[str]:
    if not options.has_several_texts:
        return [DEFAULT_TEXT_COLUMN]
    return sorted({*options.text_columns, body_column(options)})


class _Record:
    """All the texts of one document."""

    def __init__(self, document: Document) -> None:
        self.document = document
        sections = document.sections or [(DEFAULT_TEXT_COLUMN, document.text)]
        self.sections = {column: Field(text) for column, text in sections}
        self.names = attachments.name_fields(document)
        self.values: dict[tuple[str, str], Field] = {}  # kept ones, by text and column

    def note_value(self, text: str, column: str) -> str:
        self.values.setdefault((text, column), Field(text, column))
        return text

    def fields(self) -> list[Field]:
        return [*self.sections.values(), *self.names.values(), *self.values.values()]


class RedactedWriter:
    """Redacts documents. What is found in one of a document's columns is hidden in all."""

    def __init__(self, finder: Finder, kind: RedactedRows, options: DocumentOptions, identity: str) -> None:
        self._finder = finder
        self._style = kind.style()
        self._seal = kind.seal
        self._options = options
        self.predictor = finder.predictor
        self.identity = identity

    def rows(self, documents: Sequence[Document]) -> Rows:
        started = time.process_time()
        given = list(map(_Record, documents))
        self._kept_values(given, lambda row: given[row].note_value)
        records = []
        languages = []
        refused = {}
        for position, record in enumerate(given):
            language = self._finder.detect_languages(record.fields())
            if untaught := self._finder.untaught_language(record.fields()):
                refused[position] = untaught_reason(untaught)
            else:
                records.append(record)
                languages.append(language.detected)
        profile = self._finder.find([record.fields() for record in records], self._contexts(records))

        texts = [{name: self._redacted(each) for name, each in record.sections.items()} for record in records]
        columns = [
            [sections[name].text if name in sections else None for sections in texts]
            for name in _text_columns(self._options)
        ]
        kept = self._kept_values(
            records, lambda row: lambda *key: self._redacted(records[row].values[key]).text
        )
        return Rows(
            ids=[
                attachments.redacted_id(each.document, each.names, self._style, self._seal)
                for each in records
            ],
            entities=pa.array(map(self._entities, texts), pa.list_(ENTITY)),
            text_hashes=list(map(self._text_hash, records, texts)),
            languages=languages,
            others=[*columns, *kept],
            profile=profile,
            model_seconds=time.process_time() - started,
            refused=refused,
        )

    def _contexts(self, records: Sequence[_Record]) -> list[list[Field]]:
        """The mail of each document, with what is found in it. Its attachments share it."""
        contexts = [record.document.context for record in records]
        fields = {
            context: [Field(text, "" if name == DEFAULT_TEXT_COLUMN else name) for name, text in context]
            for context in dict.fromkeys(filter(None, contexts))
        }
        for each in fields.values():
            self._finder.detect_languages(each)
        self._finder.find(list(fields.values()))
        return [fields.get(context, []) for context in contexts]

    def _text_hash(self, record: _Record, sections: dict[str, Redacted]) -> str:
        """A keyed hash of the text, and one of the redacted text for a run that lacks the key."""
        redacted = "\n\n".join(each.text for each in sections.values())
        return f"{self._seal(text_hash(record.document.text))} {text_hash(redacted)}"

    def _redacted(self, field: Field) -> Redacted:
        return replaced(field.text, field.hidden, self._style)

    def _kept_values(self, records: Sequence[_Record], change: nested.RowChange) -> list[Any]:
        """The values of each kept column, with their texts changed."""
        documents = [record.document for record in records]
        columns: list[Any] = [
            [nested.change_string(each.kept[number], name, change(row)) for row, each in enumerate(documents)]
            for number, name in enumerate(self._options.keep)
        ]
        for number, column in enumerate(self._options.keep_typed):
            arrays = [document.typed[number] for document in documents]
            array = pa.concat_arrays(arrays) if arrays else pa.nulls(0, parse_type(str(column.type)))
            columns.append(nested.change_array(array, column.name, np.arange(len(array)), change))
        return columns

    def _entities(self, sections: dict[str, Redacted]) -> list[dict[str, Any]]:
        """Where the stand-ins are. They have no score or rule's id, since each would confirm a guess."""
        return [
            {
                "start": start,
                "end": end,
                "label": label,
                "text": text[start:end],
                "column": name if self._options.has_several_texts else None,
            }
            for name, (text, spans) in sections.items()
            for start, end, label in spans
        ]

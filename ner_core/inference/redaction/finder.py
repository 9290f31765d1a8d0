"""Finding all that is to be hidden in a record: by the model, the rules and the cues, and then by mention."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from msgspec.structs import replace

from ner_core.base.batches import BLOCK_CHARACTERS, batch_by_size
from ner_core.base.entities import Entity
from ner_core.base.schemes import Span
from ner_core.inference.predictors.label_map import DROPPED, mapped_labels
from ner_core.inference.predictors.router import Router, predict_in
from ner_core.inference.redaction import cues
from ner_core.inference.redaction.field import KEY, Field
from ner_core.inference.redaction.layouts import placed_names, row_labels
from ner_core.inference.redaction.leaning import leaning
from ner_core.inference.redaction.passages import (
    Passage,
    foreign_names,
    passages_of,
    untaught_language,
)
from ner_core.inference.redaction.policy import Policy
from ner_core.inference.redaction.spans import outside
from ner_core.inference.redaction.spreading import add_mentions
from ner_core.inference.redaction.words import WORD, is_ordinary
from ner_core.inference.registry import ModelSpec, identity_of
from ner_core.inference.rules.identifiers.kinds import LABELS
from ner_core.inference.rules.label_kinds import PERSON, kind_of
from ner_core.inference.rules.labels import rule_labels
from ner_core.inference.rules.rule import BLOCK
from ner_core.inference.rules.rule_set import RuleSet
from ner_core.model.names import NO_MODEL, parse_name
from ner_core.text.detection import detect_language, languages_of_parts
from ner_core.text.languages import Language
from ner_core.text.profile import TextProfile

# Of the leaning model, for a span of ordinary words: to be hidden, and for its words to be sought elsewhere.
_LIKELY = 0.8
_SURE = 0.97
_MAX_VALUE_LENGTH = 60  # that is read beside its column's name
_NO_NAMES = cues.TITLES | {"bcc", "cc", "cvv", "dob", "fw", "fwd", "iban", "ssn", "tel"}
_REST_OF_A_WRAPPED_WORD = re.compile(r"-?(?<=-)\r?\n[a-zß-ž]{2,30}")
_AROUND_A_NAME = re.compile(rf"(?is)(?:(?:{'|'.join(cues.TITLES)})\.?\s+)?(.+?)(?:\s?['’]s)?")


class Finder:
    """A leaning model and its rules, kept apart so that neither overrules the other."""

    def __init__(self, spec: ModelSpec, policy: Policy, min_score: float, device: str = "cpu") -> None:
        """`spec` has the rules of `Policy.rules_with`."""
        self._policy = policy
        self._language = spec.language
        self._taught = spec.taught_languages()
        self._mapping = dict(spec.label_map)
        self._min_score = min_score if min_score > 0.5 else 0.0  # below that, leaning does the work
        self._leans = min_score < 0.5 and not spec.is_teacher
        self.rules = RuleSet(spec.rules) if spec.rules else None
        alone = replace(spec, rules=(), label_map=()).load(device)
        lean = partial(leaning, is_wanted=self._hides, probability=min_score, device=device)
        self.predictor = alone.wrapped(lean) if isinstance(alone, Router) else lean(alone)

        listed = self.rules.label_names if self.rules else []
        self._rule_labels = dict(zip(listed, rule_labels(listed, alone.labels, self._mapping), strict=True))
        people = [label for label in mapped_labels(alone.labels, self._mapping) if kind_of(label) == PERSON]
        if not alone.labels and parse_name(spec.name)[0] != NO_MODEL:  # a function's are not known yet
            people = [PERSON.upper()]
        self._person = next(filter(policy.hides, people), None)
        self._needs_model = any(map(self._hides, alone.labels))
        self.model_identity = alone.identity
        digests = (self.rules.digest, self.rules.alias_digest) if self.rules else (None, "")
        self.identity = identity_of(alone.identity, self._mapping, *digests)

    def detect_languages(self, record: Sequence[Field]) -> Language:
        """The language of a record. Sets each field's `passages`, which the other methods need."""
        if self._language:
            for each in record:
                each.passages = [Passage(0, each.text, Language(self._language))]
            return Language(self._language)
        whole = detect_language("\n\n".join(each.text for each in record if not each.column))
        texts = [each.text for each in record]
        languages = languages_of_parts(texts, whole) if len(record) > 1 else [whole] * len(record)
        for each, language in zip(record, languages, strict=True):
            each.passages = passages_of(each.text, language)
        return whole

    def untaught_language(self, record: Sequence[Field]) -> Language | None:
        """A language of the record in which the model would miss names, if it has one."""
        if not self._needs_model:
            return None
        languages = (untaught_language(each.passages, self._taught) for each in record)
        return next(filter(None, languages), None)

    def find(
        self, records: Sequence[Sequence[Field]], contexts: Sequence[Sequence[Field]] = ()
    ) -> TextProfile:
        """Set each field's `hidden` to spans that are apart and in order. Returns counts of the tokens.

        `contexts` has, for each record, fields of an earlier call whose findings are sought in it too.
        """
        profile = TextProfile()
        fields = (each for record in records for each in record)
        for block in batch_by_size(fields, lambda each: len(each.text), BLOCK_CHARACTERS):
            self._find_by_rules(block)  # first, so that a rule names what the model finds too
            passages = [(each, passage) for each in block for passage in each.passages]
            profile += self._find_by_model(passages)
            if rows := [(each, row) for each, passage in passages for row in row_labels(passage)]:
                self._find_by_model(rows)
            for each in block if self._person else ():
                self._add_cued_names(each, str(self._person))
        for record, context in zip_longest(records, contexts, fillvalue=()):
            add_mentions(record, context, self._person)
        return profile

    def _hides(self, model_label: str) -> bool:
        label = self._mapping.get(model_label, model_label)
        return label != DROPPED and self._policy.hides(label)

    def _find_by_rules(self, fields: list[Field]) -> None:
        if not self.rules:
            return
        texts = [(each, "") for each in fields]
        values = (each for each in fields if each.column and len(each.text) <= _MAX_VALUE_LENGTH)
        texts += [(each, re.sub(r"[\W_]", " ", each.column) + ": ") for each in values]
        found = self.rules.find_all([prefix + each.text for each, prefix in texts])
        for (each, prefix), matches in zip(texts, found, strict=True):
            for start, end, listed in matches:
                span = Span(start - len(prefix), end - len(prefix), self._rule_labels.get(listed, BLOCK))
                is_bare_number = each.column and each.text.isdigit() and not prefix  # its column knows better
                if span.start >= 0 and not (is_bare_number and listed in LABELS.values()):
                    (each.spared if span.label == BLOCK else each.hidden).append(span)

    def _find_by_model(self, passages: list[tuple[Field, Passage]]) -> TextProfile:
        texts = [passage.text for _, passage in passages]
        languages = [passage.language for _, passage in passages]
        predictions = predict_in(self.predictor, texts, languages, self._min_score)
        wanted = set(filter(self._hides, predictions.label_names))
        for (each, passage), entities in zip(passages, predictions.to_entities(), strict=True):
            for entity in entities:
                if entity.label in wanted:
                    self._add_entity(each, entity, passage.start)
                elif entity.label == "DATE":
                    each.dates.update(range(passage.start + entity.start, passage.start + entity.end))
        return self.predictor.profile(predictions.sentences)

    def _add_cued_names(self, found_in: Field, label: str) -> None:
        text = found_in.text
        found_in.hidden += cues.cued_names(text, label)
        guesses = foreign_names(found_in.passages, self._taught, label)
        guesses += cues.names_in_column(text, found_in.column, label)
        placed = list(placed_names(text, label))
        guesses = outside(guesses + placed, found_in.hidden, len(text))
        found_in.hidden += guesses
        # A sender may be "The Billing Team", whose words are no names elsewhere.
        found_in.doubtful.update(guesses if found_in.column == "from" else set(placed) & set(guesses))

    def _add_entity(self, found_in: Field, entity: Entity, origin: int) -> None:
        label = self._mapping.get(entity.label, entity.label)
        start, end = 0, len(entity.text)
        if kind_of(label) == PERSON and (name := _AROUND_A_NAME.fullmatch(entity.text)):
            start, end = name.span(1)
        if (
            self._leans
            and label == self._person
            and _is_false_alarm(entity.text[start:end], entity.score, found_in)
        ):
            return
        span = Span(origin + entity.start + start, origin + entity.start + end, label)
        if rest := _REST_OF_A_WRAPPED_WORD.match(found_in.text, span.end):
            span = span._replace(end=rest.end())
        found_in.hidden.append(span)
        if entity.score < _SURE:
            found_in.doubtful.add(span)


def _is_false_alarm(name: str, score: float, found_in: Field) -> bool:
    """Whether leaning has made a person of ordinary words, of a code such as `faq`, or of a field's name."""
    if name.lower().rstrip(".") in _NO_NAMES:
        return True
    if found_in.column == KEY and found_in.text.islower() and " " not in found_in.text:
        return True
    is_lone_value = bool(found_in.column) and " " not in found_in.text
    return score < _LIKELY and (is_lone_value or all(map(is_ordinary, WORD.findall(name))))

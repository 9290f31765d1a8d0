"""The redactor that users hold: texts in, and the same texts out with people and identifiers hidden."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Self

from ner_core.base.batches import BLOCK_CHARACTERS, batch_by_size
from ner_core.base.errors import InputError
from ner_core.inference.arguments import checked_texts, rule_names
from ner_core.inference.redaction.field import Field
from ner_core.inference.redaction.finder import Finder
from ner_core.inference.redaction.key import users_key
from ner_core.inference.redaction.passages import untaught_reason
from ner_core.inference.redaction.policy import DEFAULT_MIN_SCORE, Policy
from ner_core.inference.redaction.spans import by_line, union
from ner_core.inference.redaction.styles import replaced, style_named
from ner_core.inference.registry import ModelSpec
from ner_core.io.storage import Location
from ner_core.model.names import DEFAULT_MODEL
from ner_core.text.languages import parse_language


class Redactor:
    """A loaded model and its rules. Get one from `Redactor.load`. It pickles without its key."""

    def __init__(self, spec: ModelSpec, policy: Policy, min_score: float = DEFAULT_MIN_SCORE) -> None:
        key = users_key() if policy.style == "pseudonym" else None
        self._style = style_named(policy.style, key)
        policy.check(spec)
        self._finder = Finder(spec, policy, min_score)
        self._reference = (spec.absolute(), policy, min_score, (self._finder.identity, key and key.check))

    @classmethod
    def load(
        cls,
        model: Location = DEFAULT_MODEL,
        rules: Iterable[Location] | Location | None = None,
        labels: Iterable[str] | str | None = None,
        style: str = "label",
        *,
        language: str | None = None,
    ) -> Self:
        """Open a model, as `Tagger.load` does.

        `labels` say what to hide: by default people and every built-in identifier. What `rules` find is
        hidden too. `style` is `"label"`, `"mask"` or `"pseudonym"`, which needs `TAGMILL_REDACTION_KEY`.
        """
        chosen = [labels] if isinstance(labels, str) else list(() if labels is None else labels)
        if labels is not None and not chosen:
            raise InputError("labels is empty; leave it out to hide people and every identifier")
        code = language and parse_language(language)
        policy = Policy.of(chosen, style)
        spec = ModelSpec(os.fspath(model), rules=policy.rules_with(rule_names(rules)), language=code)
        return cls(spec.checked(), policy)

    def redact(self, texts: Iterable[str]) -> list[str]:
        """Each text, redacted. Raises InputError for one in a language that the model was not taught."""
        redacted: list[str] = []
        for block in batch_by_size(checked_texts(texts, "redact"), len, BLOCK_CHARACTERS):
            fields = list(map(Field, block))
            for each in fields:
                self._finder.detect_languages([each])
            self._check_languages(fields, "text", len(redacted) + 1)
            self._finder.find([[each] for each in fields])
            redacted += [replaced(each.text, each.hidden, self._style).text for each in fields]
        return redacted

    def redact_lines(self, lines: Sequence[str]) -> list[str]:
        """Do as `redact`, but hide in every line what is found in any, or runs on from one to the next."""
        fields = list(map(Field, checked_texts(lines, "redact_lines")))
        self._finder.detect_languages(fields)
        self._check_languages(fields, "line", 1)
        whole = Field("\n".join(each.text for each in fields))  # with no passages, so no model reads it
        self._finder.find([[*fields, whole]])
        pieces = by_line(whole.hidden, [each.text for each in fields])
        return [
            replaced(each.text, union(each.hidden + more), self._style).text
            for each, more in zip(fields, pieces, strict=True)
        ]

    def _check_languages(self, fields: list[Field], unit: str, first_number: int) -> None:
        for number, each in enumerate(fields, first_number):
            if language := self._finder.untaught_language([each]):
                raise InputError(f"{unit} {number}: {untaught_reason(language)}")

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), *self._reference)


@lru_cache(maxsize=4)  # a pool sends the redactor again with every task
def _unpickle(
    cls: type[Redactor], spec: ModelSpec, policy: Policy, min_score: float, marks: object
) -> Redactor:
    redactor = cls(spec, policy, min_score)
    if redactor._reference[-1] != marks:
        raise InputError(f"{spec.name}: the model, its rules or the key changed after loading; load it again")
    return redactor

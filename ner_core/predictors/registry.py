"""From what a user calls a model to its predictor. This is the one place that knows the kinds."""

import os
import sys
from importlib import import_module
from types import ModuleType

import msgspec
import xxhash
from msgspec.structs import replace

from ner_core import storage
from ner_core.errors import InputError
from ner_core.messages import listed
from ner_core.model.builtin import builtin_folder
from ner_core.predictors import stored
from ner_core.predictors.label_map import LabelMap, mapped_labels
from ner_core.predictors.predictor import ModelInfo, Predictor
from ner_core.rules.predictor import WithRules, describe_with_rules
from ner_core.rules.rule_set import RuleSet
from ner_core.rules.sources.registry import is_builtin

# By prefix. Like `stored`, each has `describe(target) -> ModelInfo` and `load(target, device) -> Predictor`.
_TEACHERS = {
    "hf": "ner_core.teachers.hugging_face",
    "spacy": "ner_core.teachers.spacy_pipeline",
    "python": "ner_core.teachers.function",
}


class ModelSpec(msgspec.Struct, frozen=True):
    """A reference to a model, small enough to send to workers. Only `load` imports anything heavy."""

    name: str  # a path, a URI or `KIND:TARGET`
    label_map: tuple[tuple[str, str], ...] = ()
    working_folder: str | None = None  # where a `python:` module may lie, if not in this process's own
    rules: tuple[str, ...] = ()  # paths, URIs or `builtin:NAME`

    @property
    def is_teacher(self) -> bool:
        """Whether it is not one of Tagmill's own, and so may be hundreds of times slower."""
        return self._parts()[0] in _TEACHERS

    def absolute(self) -> "ModelSpec":
        """The same model, named so that any process and working folder finds it."""
        kind, _ = self._parts()
        names = [f"{kind}:{location}" if kind else location for location in self._model_locations()]
        rules = tuple(name if is_builtin(name) else storage.absolute(name) for name in self.rules)
        working_folder = self.working_folder or os.getcwd()
        return replace(self, name=[*names, self.name][0], working_folder=working_folder, rules=rules)

    def locations(self) -> list[str]:
        """The paths and URIs that a worker has to reach to load it."""
        return self._model_locations() + [
            storage.absolute(name) for name in self.rules if not is_builtin(name)
        ]

    def describe(self) -> ModelInfo:
        """What is known without loading it. Raises InputError if it is missing, damaged or unsuitable."""
        module, target = self._resolve()
        info = self._mapped(module.describe(target))
        return describe_with_rules(info, RuleSet(self.rules)) if self.rules else info

    def load(self, device: str = "cpu") -> Predictor:
        """Its predictor, on `"cpu"` or a CUDA device."""
        module, target = self._resolve()
        rules = RuleSet(self.rules) if self.rules else None  # first, since a teacher is slow to load
        predictor: Predictor = module.load(target, device)
        if self.label_map:
            identity = self._mapped(ModelInfo(predictor.identity, predictor.labels)).identity
            predictor = LabelMap(predictor, dict(self.label_map), identity)
        return WithRules(predictor, rules) if rules else predictor

    def _model_locations(self) -> list[str]:
        kind, target = self._parts()
        is_stored = not kind or (kind in ("hf", "spacy") and os.path.isdir(target))
        return [storage.absolute(target)] if is_stored else []

    def _parts(self) -> tuple[str, str]:
        """The kind, which is empty for a path or URI, and what follows it."""
        kind, colon, target = self.name.partition(":")
        is_prefix = colon and kind.lower() in (*_TEACHERS, "builtin") and not target.startswith("//")
        return (kind.lower(), os.path.expanduser(target)) if is_prefix else ("", self.name)

    def _resolve(self) -> tuple[ModuleType, str]:
        kind, target = self._parts()
        if kind == "python" and (folder := self.working_folder or os.getcwd()) not in sys.path:
            sys.path.append(folder)
        if kind in _TEACHERS:
            return import_module(_TEACHERS[kind]), target
        return stored, builtin_folder(target.lower()) if kind else target

    def _mapped(self, info: ModelInfo) -> ModelInfo:
        if not self.label_map:
            return info
        mapping = dict(self.label_map)
        if info.labels and (unknown := sorted(mapping.keys() - info.labels)):
            raise InputError(
                f"--map: {self.name} has no label {listed(unknown)}; it has {', '.join(info.labels)}"
            )
        identity = xxhash.xxh3_128_hexdigest(msgspec.json.encode([info.identity, mapping], order="sorted"))
        return info._replace(identity=identity, labels=mapped_labels(info.labels, mapping))

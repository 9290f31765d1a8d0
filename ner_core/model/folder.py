"""The model folder: files named after their content, and `model.json`, which lists them and comes last.

So a model is replaced by one write, on any store, and is whole at every moment.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import platformdirs
import xxhash

from ner_core import storage
from ner_core.errors import InputError
from ner_core.model.calibration import Calibration
from ner_core.model.config import Config
from ner_core.schemes import Scheme
from ner_core.text.profile import TextProfile
from ner_core.text.settings import TextSettings

FORMAT_VERSION = 1
MANIFEST = "model.json"


class Epoch(msgspec.Struct, kw_only=True):
    number: int
    loss: float  # per token
    dev_f1: float
    cpu_seconds: float  # of the first worker


class Metrics(msgspec.Struct, kw_only=True):
    best_epoch: int = 0
    dev: dict[str, Any] = {}
    dev_profile: TextProfile = TextProfile()
    epochs: list[Epoch] = []
    corpus_digest: str = ""
    workers: int = 1


class Content(msgspec.Struct, kw_only=True):
    """All that decides what a model predicts."""

    config: Config
    text: TextSettings
    scheme: Scheme
    calibration: Calibration
    files: dict[str, str]  # by role


class _Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    identity: str
    content: dict[str, Any]  # hashed as it was stored, so that later fields and defaults change nothing
    metrics: Metrics


def _identity(content: dict[str, Any]) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(content, order="sorted"))


def write_file(folder: storage.Location, stem: str, suffix: str, content: bytes) -> str:
    name = f"{stem}.{xxhash.xxh3_64_hexdigest(content)}.{suffix}"
    storage.write_bytes(storage.join(folder, name), content)
    return name


def publish(folder: storage.Location, content: Content, metrics: Metrics) -> None:
    """Make the files already written into the folder's model, then remove those of the one before."""
    try:
        replaced = set(describe(folder)[1].files.values())
    except InputError:
        replaced = set()
    stored = msgspec.to_builtins(content)
    manifest = _Manifest(identity=_identity(stored), content=stored, metrics=metrics)
    storage.write_record(storage.join(folder, MANIFEST), manifest)
    for name in replaced - set(content.files.values()):
        filesystem, path = storage.resolve(storage.join(folder, name))
        if filesystem.exists(path):
            filesystem.rm_file(path)


def describe(folder: storage.Location) -> tuple[str, Content, Metrics]:
    """A model's identity, content and metrics, from `model.json` alone."""
    uri = storage.join(folder, MANIFEST)
    try:
        manifest = storage.read_record(uri, _Manifest, FORMAT_VERSION)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{folder}: not a finished model, as it has no {MANIFEST}; make one with `tagmill train`"
        ) from None
    if manifest.identity != _identity(manifest.content):
        raise _damaged(uri, "edited or damaged")
    return manifest.identity, msgspec.convert(manifest.content, Content), manifest.metrics


def verify(folder: storage.Location) -> str:
    """Check every file of a model, and return its identity."""
    identity, content, _ = describe(folder)
    for name in content.files.values():
        local_file(folder, name)
    return identity


def training_profile(folder: storage.Location) -> TextProfile:
    return describe(folder)[2].dev_profile


def local_file(folder: storage.Location, name: str) -> str:
    """A checked copy on this machine of one of a model's files. A remote one is fetched once per machine."""
    uri = storage.join(folder, name)
    filesystem, path = storage.resolve(uri)
    try:
        if storage.is_local(folder):
            if _is_intact(path):
                return path
        else:
            cached = os.path.join(_cache_folder(), os.path.basename(name))
            with _locked(cached):
                if not (os.path.exists(cached) and _is_intact(cached)):
                    filesystem.get_file(path, cached)
                if _is_intact(cached):
                    return cached
    except FileNotFoundError:
        raise _damaged(uri, "missing") from None
    raise _damaged(uri, "damaged")


def _cache_folder() -> str:
    folder = os.environ.get("TAGMILL_CACHE") or platformdirs.user_cache_dir("tagmill")
    os.makedirs(folder, exist_ok=True)
    return folder


@contextmanager
def _locked(path: str) -> Iterator[None]:
    from filelock import FileLock  # slow to import, and only remote models need it

    with FileLock(f"{path}.lock"):
        yield


def _is_intact(path: str) -> bool:
    digest = xxhash.xxh3_64()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 18):
            digest.update(chunk)
    return digest.hexdigest() == path.rsplit(".", 2)[1]


def _damaged(uri: str, fault: str) -> InputError:
    return InputError(f"{uri}: {fault}, so the model is unusable; copy its whole folder again, or retrain it")

"""Hugging Face models, from the hub or a folder. None of a model's own code is fetched or run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ner_core.errors import InputError
from ner_core.extras import require
from ner_core.messages import first_line

_SETTINGS = ["*.json", "*.txt", "*.model"]  # the config and the tokenizer
_WEIGHTS = ["*.safetensors", "pytorch_model*.bin"]  # in order of preference


def model_files(name: str) -> tuple[Path, list[Path]]:
    """A model's local folder, and the files in it that loading reads. A hub model is downloaded once."""
    require("transformers", "teachers", f"hf:{name}")
    for pattern in _WEIGHTS:
        folder = Path(name) if os.path.isdir(name) else _download(name, pattern)
        if (weights := list(folder.glob(pattern))) and (folder / "config.json").exists():
            return folder, [*weights, *(file for settings in _SETTINGS for file in folder.glob(settings))]
    raise InputError(f"hf:{name}: not a transformers model, as it lacks config.json or PyTorch weights")


def load(name: str, auto_class: str) -> tuple[Any, Any, set[str]]:
    """A model as `transformers.AUTO_CLASS`, its tokenizer, and the names of the weights that it lacked."""
    folder, _ = model_files(name)
    import transformers

    options = {"trust_remote_code": False, "local_files_only": True}
    try:
        with _quiet(transformers.logging):
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
            loader = getattr(transformers, auto_class)
            model, info = loader.from_pretrained(folder, dtype="float32", output_loading_info=True, **options)
    except Exception as error:  # each architecture and file format fails in a way of its own
        raise InputError(f"hf:{name}: cannot be loaded: {first_line(error)}") from error
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"hf:{name}: has no fast tokenizer; save one in its folder as tokenizer.json")
    return model.eval(), tokenizer, set(info["missing_keys"])


@cache  # so that one process asks the hub once, and sees one revision
def _download(name: str, weights: str) -> Path:
    import huggingface_hub
    from tqdm import tqdm

    class TerminalOnly(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": None, "leave": False, "delay": 1})

    repository, _, revision = name.partition("@")
    try:
        folder = huggingface_hub.snapshot_download(
            repository,
            revision=revision or None,
            allow_patterns=[*_SETTINGS, weights],
            ignore_patterns=["*/*"],
            tqdm_class=TerminalOnly,
        )
    except Exception as error:  # the hub's client and its HTTP library each have their own
        raise InputError(
            f"hf:{name}: is no folder, and cannot be fetched from the hub ({first_line(error)}); "
            "check the name, the network and, for a private model, HF_TOKEN"
        ) from error
    return Path(folder)


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Hide the library's progress bars and loading report, and then put the user's settings back."""
    verbosity = logging.get_verbosity()
    has_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()

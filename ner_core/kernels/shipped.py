"""Using the compiled kernels that an image ships, in the folder that `TAGMILL_KERNELS` names.

The folder holds Numba's cache files for every CPU level, from `infra/compile_kernels.py`. Numba cannot use it
as it is: it wants the host's exact CPU, and a folder that it can write, named after the source's location.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numba

from ner_core.base.errors import InputError
from ner_core.kernels import cpu_levels

_TEMPORARY_FOLDERS = ("/tmp", "/dev/shm")  # a container with a read-only root can still write the second


class ShippedKernels:
    """A folder of compiled kernels. Opening it sets Numba's target, so do that before defining any kernel."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        if not any(self._folder.glob("*.nbi")):
            raise InputError(f"TAGMILL_KERNELS={folder}: no compiled kernels are there; correct or unset it")
        _target_best_level()
        _ensure_writable_cache()

    def copy_to_cache(self, kernel: Any) -> None:
        """Put a kernel's files into its cache, unless it has some there already."""
        if is_cached(kernel):
            return
        stem = _file_stem(kernel)
        cache = Path(kernel.stats.cache_path)
        # Other processes may be reading: each file appears whole, and the index after the code that it lists.
        for file in [*self._folder.glob(f"{stem}-*.nbc"), *self._folder.glob(f"{stem}-*.nbi")]:
            descriptor, draft = tempfile.mkstemp(dir=cache)
            os.close(descriptor)
            shutil.copyfile(file, draft)
            os.chmod(draft, 0o644)
            os.replace(draft, cache / file.name)


def is_cached(kernel: Any) -> bool:
    """Whether Numba's cache has files of this kernel."""
    folder = kernel.stats.cache_path
    return folder is not None and any(Path(folder).glob(f"{_file_stem(kernel)}-*.nbi"))


def _file_stem(kernel: Any) -> str:
    function = kernel.py_func
    return f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"


def _target_best_level() -> None:
    """Have Numba take this CPU for the best level that it supports, unless the user has chosen a target."""
    if numba.config.CPU_NAME is None and numba.config.CPU_FEATURES is None:
        level = cpu_levels.best_level(cpu_levels.host_features())
        numba.config.CPU_NAME = level.cpu
        numba.config.CPU_FEATURES = level.feature_string


def _ensure_writable_cache() -> None:
    """With a read-only home, give Numba a private folder that lasts as long as this process."""
    if numba.config.CACHE_DIR or os.access(os.path.expanduser("~"), os.W_OK):
        return
    for parent in _TEMPORARY_FOLDERS:
        if os.access(parent, os.W_OK):
            numba.config.CACHE_DIR = tempfile.mkdtemp(prefix="tagmill-kernels-", dir=parent)
            atexit.register(shutil.rmtree, numba.config.CACHE_DIR, ignore_errors=True)
            return

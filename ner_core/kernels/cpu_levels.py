"""The kinds of CPU for which an image ships compiled kernels."""

import platform
from pathlib import Path
from typing import NamedTuple

from llvmlite import binding


class CpuLevel(NamedTuple):
    """A target for LLVM. `features` includes those that `cpu` implies, since only the list is checked."""

    name: str
    cpu: str
    features: tuple[str, ...]

    @property
    def feature_string(self) -> str:
        return ",".join(f"+{feature}" for feature in self.features)


_V2 = ("crc32", "cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3")
_V3 = (*_V2, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")
_V4 = (*_V3, "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl")

PLAIN = CpuLevel("plain", "generic", ())
_LEVELS = {
    "x86_64": [
        CpuLevel("AVX-512 VNNI", "x86-64-v4", (*_V4, "avx512vnni")),
        CpuLevel("AVX-VNNI", "x86-64-v3", (*_V3, "avxvnni")),
        CpuLevel("AVX2", "x86-64-v3", _V3),
    ],
    "aarch64": [CpuLevel("Arm dot product", "generic", ("neon", "dotprod"))],
}


def levels() -> list[CpuLevel]:
    """The levels of this machine's architecture, the best first."""
    return [*_LEVELS.get(platform.machine(), []), PLAIN]


def best_level(features: set[str]) -> CpuLevel:
    """The best level that a CPU with these features can run."""
    return next(level for level in levels() if features.issuperset(level.features))


def host_features() -> set[str]:
    """This CPU's features, by LLVM's names."""
    try:
        features = {name for name, is_present in binding.get_host_cpu_features().items() if is_present}
    except RuntimeError:  # LLVM cannot tell on this system
        features = set()
    # LLVM does not report Arm's dot product, which Linux lists under another name.
    cpu_info = Path("/proc/cpuinfo")
    if "neon" in features and cpu_info.exists() and "asimddp" in cpu_info.read_text().split():
        features.add("dotprod")
    return features

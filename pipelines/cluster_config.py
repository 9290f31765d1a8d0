"""Whether the user has a Ray cluster. This imports no Ray, so that a small job can do without it."""

import os
import sys


def is_cluster_configured() -> bool:
    """Whether `RAY_ADDRESS` is set, as `ray job submit` sets it, or this process has joined a cluster."""
    ray = sys.modules.get("ray")
    return bool(os.environ.get("RAY_ADDRESS") or (ray and ray.is_initialized()))

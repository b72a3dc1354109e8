"""The device and the libraries that a run uses."""

import contextlib
import importlib.metadata
import math
import os
import platform
from pathlib import Path

import jax
import platformdirs

import ngcf_jax
from ngcf_jax.ops import sharding

# Without this analysis, the CPU compiler copies an embedding table before updating it in place
# whenever another table's gradient reads rows of it.
IN_PLACE_UPDATES = {"xla_cpu_copy_insertion_use_region_analysis": True}
# As a matmul precision: operands are rounded to bfloat16, and sums and results are float32.
BFLOAT16 = "BF16_BF16_F32"


def use_compilation_cache() -> None:
    """Keeps compiled programs in a per-user folder, unless JAX has been given one already."""
    folder = platformdirs.user_cache_path("ngcf-jax") / "compiled"
    if jax.config.values["jax_compilation_cache_dir"] is None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:  # A read-only home only costs compile time.
            return
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


def device() -> dict:
    first = jax.devices()[0]
    return {
        "platform": first.platform,
        "kind": first.device_kind,
        "count": sharding.count(),
        "processes": jax.process_count(),
        "host_cores": os.cpu_count(),
    }


def versions() -> dict[str, str]:
    libraries = ("jax", "jaxlib", "flax", "optax", "numpy")
    own = {"ngcf-jax": ngcf_jax.__version__, "python": platform.python_version()}
    return own | {name: importlib.metadata.version(name) for name in libraries}


def memory_per_device() -> float:
    """In bytes. Devices that are one CPU share its memory, within any container's limit."""
    if jax.default_backend() != "cpu":
        return (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", math.inf)
    import psutil

    total = psutil.virtual_memory().total
    with contextlib.suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total / max(sharding.count() // jax.process_count(), 1)

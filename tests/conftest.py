import importlib.metadata
import os
from pathlib import Path

import pytest

# Most tests compile for longer than they run, and check nothing that optimisation changes.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")
if importlib.metadata.version("jaxlib").startswith("0.10."):  # Later ones lack these flags.
    os.environ["XLA_FLAGS"] += (
        " --xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1"
    )
os.environ["XLA_FLAGS"] += " --xla_force_host_platform_device_count=4"
# On a GPU, tests compare float32 results and share the card with their own subprocesses.
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache. Their processes share compiled programs there."""
    import jax

    cache = tmp_path_factory.mktemp("cache")
    os.environ["XDG_CACHE_HOME"] = str(cache)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(cache / "compiled")
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    jax.config.update("jax_compilation_cache_dir", str(cache / "compiled"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


@pytest.fixture(scope="session")
def data_dir():
    """The papers' real splits."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("NGCF_JAX_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("NGCF_JAX_TEST_DATA names no folder with the papers' data")
    return folder

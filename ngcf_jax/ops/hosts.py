"""Finds a run's devices, and keeps its processes in step when it has several."""

import contextlib
import os
import zlib
from collections.abc import Callable, Iterator

import jax
import numpy as np
from jax.experimental import multihost_utils

from ngcf_jax import progress
from ngcf_jax.errors import InputError
from ngcf_jax.ops.configs import DeviceConfig


def connect(config: DeviceConfig) -> int:
    """Meets the other processes, if any, and gives the number of devices to use."""
    chosen = "platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if config.devices > 1 and not chosen and jax.config.values["jax_num_cpu_devices"] < 0:
        # A CPU can pose as several devices, but only before JAX's first computation.
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", config.devices // config.processes)
    if config.coordinator and not jax.distributed.is_initialized():
        _initialize(config)
    found, kind = jax.device_count(), jax.devices()[0].device_kind
    several = jax.process_count() > 1
    devices = config.devices or (found if several else 1)
    if devices > found or (several and devices != found):
        fix = " On a CPU, set JAX_NUM_CPU_DEVICES before JAX starts." if kind == "cpu" else ""
        raise InputError(f"devices is {devices}, but JAX finds {found} ({kind}).{fix}")
    highest(0)  # The first collective waits only briefly, so it comes before any slow reading.
    if kind == "cpu" and devices > jax.process_count():
        progress.note(f"The {devices} devices share CPUs, which tests sharding but is no faster.")
    return devices


def _initialize(config: DeviceConfig) -> None:
    try:
        if config.coordinator == "auto":
            jax.distributed.initialize()
        else:
            # JAX would listen on every interface, and it checks no caller.
            jax.distributed.initialize(
                config.coordinator,
                config.processes,
                config.process_id,
                cluster_detection_method="deactivate",
                coordinator_bind_address=config.coordinator,
            )
    except (RuntimeError, ValueError) as error:
        raise InputError(f"Cannot join the coordinator {config.coordinator}: {error}") from None


@contextlib.contextmanager
def ending_with_the_others() -> Iterator[None]:
    """For a command: if a collective fails, it exits at once. JAX would wait for the dead."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if isinstance(error, InputError) or not jax.distributed.is_initialized():
            raise
        progress.note(f"Error: {error}\nIf another process died, start all again with --resume.")
        os._exit(2)


def highest(*numbers: int) -> list[int]:
    """Of each number over the processes. All must decide alike what to run next."""
    if jax.process_count() == 1:
        return list(numbers)
    return multihost_utils.process_allgather(np.array(numbers, np.int32)).max(axis=0).tolist()


def check_same(text: str, what: str) -> None:
    digest = zlib.crc32(text.encode()) >> 1
    if sum(highest(digest, -digest)):
        raise InputError(f"Every process must be given the same {what}.")


@contextlib.contextmanager
def together() -> Iterator[None]:
    """For work without collectives. All processes wait for it, and fail if any does."""
    try:
        yield
    except Exception:
        highest(jax.process_index() + 1)
        raise
    [failed] = highest(0)
    if failed:
        raise InputError(f"Process {failed - 1} has stopped the run. Its message says why.")


def on_first(work: Callable[[], object]) -> None:
    """Process 0 does the `work`, such as writing a file, for all."""
    with together():
        if jax.process_index() == 0:
            work()

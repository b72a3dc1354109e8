"""Times whole commands."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import NamedTuple


class Finished(NamedTuple):
    seconds: float
    peak_gb: float  # It counts what this process held when it started the command.
    output: str


def python(
    *arguments: object, environment: Mapping[str, str] = {}, quiet: bool = False
) -> Finished:
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        text=True,
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Finished(seconds, peak_bytes / 1e9, output)

"""Seconds spent, by phase."""

import contextlib
import time
from collections.abc import Iterator, Mapping


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextlib.contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.add({phase: time.perf_counter() - start})

    def report(self) -> dict[str, float]:
        return self.seconds | {"total": sum(self.seconds.values())}

    def add(self, seconds: Mapping[str, float]) -> None:
        for phase, spent in seconds.items():
            self.seconds[phase] = self.seconds.get(phase, 0) + spent

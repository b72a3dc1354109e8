"""Notes and progress bars. Both go to stderr, which keeps stdout for results."""

import sys
from typing import Any

from tqdm import tqdm


def note(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def bar(label: str, total: int | None, **options: Any) -> tqdm:
    """A bar with the time remaining. In a log file it is redrawn only now and then."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(desc=label, total=total, mininterval=interval, dynamic_ncols=True, **options)

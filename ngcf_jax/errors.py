"""The errors that a user can act on."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad data, settings or paths. The message gives the cause and the fix."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped training, after its progress was saved."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number = signal_number


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.55)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")

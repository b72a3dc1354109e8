"""Reads and writes files, with errors that name them. A file appears whole or not at all."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ngcf_jax.errors import InputError

_PARTIAL = ".ngcf-jax-partial"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is on disk. A failure leaves `path` alone."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{_PARTIAL}")
    try:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def decode(content: bytes, label: str, encoding: str = "") -> tuple[str, str]:
    """The text, and its encoding: the one given, its mark's, UTF-8 or else Windows-1252."""
    from bs4 import UnicodeDammit

    given = [encoding.lower()] if encoding else []
    found = UnicodeDammit(content, given, user_encodings=["utf-8", "windows-1252"])
    text, used = found.unicode_markup or "", found.original_encoding or "utf-8"
    expected = [used] == given if given else used.startswith(("utf", "windows-1252"))
    if found.contains_replacement_characters or "\0" in text or not expected:
        raise InputError(
            f"{label} is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Save it as UTF-8, "
            f"or name its encoding with --encoding."
        )
    return text, used


def write_text(path: Path, text: str) -> None:
    """For scratch files. In pieces, so that a large text is not held twice."""
    with writing_to(path), path.open("wb") as file:
        for start in range(0, len(text), 1 << 24):
            file.write(text[start : start + (1 << 24)].encode())


def replace_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_json(path: Path, content: dict) -> None:
    replace_text(path, json.dumps(content, indent=2) + "\n")


def remove_partials(folder: Path) -> None:
    """Clears what a process that was killed inside `replacing` left behind."""
    for path in folder.glob(f".*{_PARTIAL}"):
        path.unlink()


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Reports a full disk or a missing permission as an error that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None

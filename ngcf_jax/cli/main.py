"""Chooses a command, reads its flags, and turns bad input into one message."""

import os
import signal
import sys
import textwrap
from collections.abc import Sequence
from types import ModuleType

from absl import flags

import ngcf_jax
from ngcf_jax.cli import recommend, train
from ngcf_jax.errors import InputError, Interrupted, unknown

# Each has a docstring, `define(flags)` and `run(flags)`.
COMMANDS: dict[str, ModuleType] = {"train": train, "recommend": recommend}
_HELP = {"--help", "-h", "--helpfull", "help"}


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except Interrupted as stop:
        print(f"{stop} Run the same command with --resume to go on.", file=sys.stderr)
        return 128 + stop.signal_number
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # The reader has had enough, as `head` does. Python flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _dispatch(arguments: list[str]) -> None:
    if not arguments or arguments[0] in _HELP:
        lines = [f"  {name:<12}{command.__doc__}" for name, command in COMMANDS.items()]
        print("Usage: ngcf-jax COMMAND [--help] [flags]\n", *lines, sep="\n")
        return
    if arguments[0] == "--version":
        print(f"ngcf-jax {ngcf_jax.__version__}")
        return
    if arguments[0] not in COMMANDS:
        raise unknown("command", arguments[0], COMMANDS)
    command, values = COMMANDS[arguments[0]], flags.FlagValues()
    command.define(values)
    if _HELP & set(arguments):
        print(f"Usage: ngcf-jax {arguments[0]} [flags]\n\n{command.__doc__}\n\n{_describe(values)}")
        return
    try:
        _, *extra = values(arguments)
    except flags.UnrecognizedFlagError as error:
        raise unknown("flag", f"--{error.flagname}", (f"--{name}" for name in values)) from None
    except flags.Error as error:
        raise InputError(str(error)) from None
    if extra:
        raise InputError(f"Unexpected argument {extra[0]!r}. Flags have the form --name=value.")
    command.run(values)


def _describe(values: flags.FlagValues) -> str:
    lines = []
    for name in values:
        flag = values[name]
        usage = f"  --{'[no]' if flag.boolean else ''}{name}"
        about = flag.help.splitlines()[0].removesuffix(";")
        about += f" Default: {flag.default}." if flag.default else ""
        lines += textwrap.wrap(
            about, 100, initial_indent=f"{usage:<26}", subsequent_indent=" " * 26
        )
    return "\n".join(lines)

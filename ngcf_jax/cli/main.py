"""Chooses one of the ngcf-jax commands."""

import atexit
import gc
import sys
from collections.abc import Sequence

import ngcf_jax
from ngcf_jax.cli import evaluate, explain, export, program, recommend, serve, similar, train
from ngcf_jax.errors import unknown

COMMANDS = {
    "train": train,
    "recommend": recommend,
    "similar": similar,
    "explain": explain,
    "evaluate": evaluate,
    "export": export,
    "serve": serve,
}


def launch(*command: str) -> int:
    """The start of a process: runs `command` followed by the process's own arguments."""
    arguments = [*command, *sys.argv[1:]]
    if arguments[:1] == ["train"]:
        program.restart_with_huge_pages()
    atexit.register(gc.freeze)  # A last collection of JAX's modules takes a tenth of a second.
    return main(arguments)


def main(arguments: Sequence[str]) -> int:
    name, *rest = arguments or ["--help"]
    to_resume = "Run the same command with --resume, and without --overwrite,"
    return program.exit_code(lambda: _dispatch(name, rest), to_resume)


def _dispatch(name: str, arguments: list[str]) -> None:
    if name in COMMANDS:
        program.execute(f"ngcf-jax {name}", COMMANDS[name], arguments)
    elif name in program.HELP:
        lines = [f"  {name:<12}{command.__doc__}" for name, command in COMMANDS.items()]
        print("Usage: ngcf-jax COMMAND [--help] [flags]\n", *lines, sep="\n")
    elif name == "--version":
        print(f"ngcf-jax {ngcf_jax.__version__}")
    else:
        raise unknown("command", name, COMMANDS)

"""Runs a command: reads its flags, and turns bad input into one message and an exit code."""

import os
import signal
import sys
import textwrap
from collections.abc import Callable
from types import ModuleType

from absl import flags

from ngcf_jax.errors import InputError, Interrupted, unknown

HELP = {"--help", "-h", "--helpfull", "help"}
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def execute(name: str, command: ModuleType, arguments: list[str]) -> None:
    """A command is a module with a docstring, `define(flags)` and `run(flags)`."""
    values = flags.FlagValues()
    command.define(values)
    if HELP & set(arguments):
        print(f"Usage: {name} [flags]\n\n{command.__doc__}\n\n{_describe(values)}")
        return
    try:
        _, *extra = values([name, *arguments])
    except flags.UnrecognizedFlagError as error:
        raise unknown("flag", f"--{error.flagname}", (f"--{name}" for name in values)) from None
    except flags.Error as error:
        raise InputError(str(error)) from None
    if extra:
        raise InputError(f"Unexpected argument {extra[0]!r}. Flags have the form --name=value.")
    command.run(values)


def exit_code(work: Callable[[], None], to_resume: str = "Run the same command again") -> int:
    try:
        work()
        sys.stdout.flush()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except Interrupted as stop:
        print(f"{stop} {to_resume} to go on.", file=sys.stderr)
        return 128 + stop.signal_number
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (MemoryError, RuntimeError) as error:
        # JAX's errors are RuntimeErrors whose text holds XLA's status code.
        if isinstance(error, RuntimeError) and "RESOURCE_EXHAUSTED" not in str(error):
            raise
        print(f"Error: Out of memory. Use a smaller batch_size or model. {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # The reader has had enough, as `head` does. Python flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def restart_with_huge_pages() -> None:
    """They make a CPU's steps on a large graph 30% faster, and glibc reads the setting at start."""
    flags = sys.argv[1:]
    own_process = flags and sys.orig_argv[-len(flags) :] == flags  # Not so under runpy.
    if sys.platform == "linux" and own_process and "GLIBC_TUNABLES" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, os.environ | HUGE_PAGES)


def run_as_script(name: str) -> None:
    """Runs the `__main__` module as the command `python -m name`."""
    sys.exit(exit_code(lambda: execute(f"python -m {name}", sys.modules["__main__"], sys.argv[1:])))


def _describe(values: flags.FlagValues) -> str:
    lines = []
    for name in values:
        flag = values[name]
        usage = f"  --{'[no]' if flag.boolean else ''}{name}"
        about = flag.help.splitlines()[0].removesuffix(";")
        default = ",".join(flag.default) if isinstance(flag.default, list) else flag.default
        about += f" Default: {default}." if default else ""
        lines += textwrap.wrap(
            about, 100, initial_indent=f"{usage:<26}", subsequent_indent=" " * 26
        )
    return "\n".join(lines)

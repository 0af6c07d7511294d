"""The `pacmargin` command: finds the subcommand, and turns errors into exit codes."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from pacmargin.commands.common import Exit, printable
from pacmargin.runtime.errors import PacMarginError, UndecidedError
from pacmargin.runtime.garbage import collect_rarely
from pacmargin.runtime.interrupts import enforced_interrupt

COMMANDS = (
    "report",
    "list",
    "show",
    "eval",
    "compare",
    "curves",
    "decide",
    "prove",
    "audit",
    "verify",
    "simulate",
    "certify",
    "check",
    "study",
)
_WITH_LARGE_ARRAYS = {"simulate", "certify", "study"}  # their garbage must not wait
_WITH_SEARCHES = {"decide", "prove"}  # their workers need not load again what they have loaded


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"pacmargin.commands.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pacmargin")
def pacmargin() -> None:
    """PAC-Bayes margin bounds: prove, evaluate, simulate and certify.

    Exit codes: 0 done or holds; 1 refuted, violated or invalid; 2 bad input; 3 undecided.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code. Only a verdict gives 1."""
    is_own_process = arguments is None
    if is_own_process:
        sys.stdout, sys.stderr = _outliving_reader(sys.stdout), _outliving_reader(sys.stderr)
        if _WITH_LARGE_ARRAYS.isdisjoint(sys.argv[1:2]):
            collect_rarely()
        if not _WITH_SEARCHES.isdisjoint(sys.argv[1:2]):
            import_module("pacmargin.runtime.timeout").fork_workers()
    try:
        with enforced_interrupt(_abandon):
            return _run(arguments)
    except KeyboardInterrupt:
        return _complain("interrupted", Exit.INTERRUPTED)
    except click.exceptions.Exit as error:  # after --help or --version
        return error.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(OSError):
            print(error.format_message())
        return Exit.BAD_INPUT
    except click.ClickException as error:
        return _complain(error.format_message(), Exit.BAD_INPUT)
    except UndecidedError as error:
        return _complain(str(error), Exit.UNDECIDED)
    except PacMarginError as error:
        return _complain(str(error), Exit.BAD_INPUT)
    except Exception as error:
        if sys.flags.dev_mode:
            traceback.print_exc()
        return _complain(_cause(error), Exit.BAD_INPUT)
    finally:
        _drop_unwritable_output()


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _outliving_reader(stream: Any) -> Any:
    """When `head` has read enough, the command still saves its files and gives its exit code."""
    with suppress(AttributeError, OSError):  # no file is behind it
        if not stream.isatty():
            pipe = _Pipe(stream.fileno(), "w", closefd=False)
            return io.TextIOWrapper(io.BufferedWriter(pipe), "utf-8", line_buffering=True)
    return stream


def _run(arguments: Sequence[str] | None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a redirect in a code page that has no ≤ or δ.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if "_PACMARGIN_COMPLETE" in os.environ:  # a shell asks for completions
        pacmargin.main(arguments, "pacmargin")
    # click's own main would turn an EOFError into Ctrl-C, and its errors into exit code 1.
    words = list(sys.argv[1:] if arguments is None else arguments)
    with pacmargin.make_context("pacmargin", words) as context:
        return int(pacmargin.invoke(context) or Exit.HOLDS)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror + (f": {error.filename!s:.200}" if error.filename else "")
    return f"unexpected {type(error).__name__}: {error!s:.300} (PYTHONDEVMODE=1 shows where)"


def _abandon() -> int:
    with suppress(OSError):
        click.echo("\x1b[?25h", err=True)  # on a terminal, a progress bar has hidden the cursor
    return _complain("interrupted", Exit.INTERRUPTED)


def _complain(message: str, code: Exit) -> int:
    has_caret = message.endswith(" ^")  # it points into the line above
    lines = map(printable, message.splitlines())
    with suppress(OSError):
        click.echo("pacmargin: " + ("\n" if has_caret else " ").join(lines), err=True)
    return code


def _drop_unwritable_output() -> None:
    """Python would try again as it exits, print a second error and change the exit code."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

"""The `pacmargin` command: finds the subcommand, and turns errors into exit codes."""

import sys
from collections.abc import Sequence
from importlib import import_module

import click

from pacmargin.commands.common import Exit
from pacmargin.runtime.errors import PacMarginError, UndecidedError

COMMANDS = (
    "report",
    "list",
    "show",
    "eval",
    "prove",
    "verify",
    "simulate",
    "certify",
    "check",
    "study",
)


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
    """Run one command and return its exit code."""
    try:
        return int(pacmargin.main(arguments, "pacmargin", standalone_mode=False) or Exit.HOLDS)
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message())
        return Exit.BAD_INPUT
    except click.ClickException as error:
        return _complain(error.format_message(), Exit.BAD_INPUT)
    except UndecidedError as error:
        return _complain(str(error), Exit.UNDECIDED)
    except PacMarginError as error:
        return _complain(str(error), Exit.BAD_INPUT)
    except click.Abort:
        return _complain("interrupted", Exit.INTERRUPTED)


def _complain(message: str, code: Exit) -> int:
    print("pacmargin: " + " ".join(message.splitlines()), file=sys.stderr)
    return code

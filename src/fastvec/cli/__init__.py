"""The ``fastvec`` command. Each module here parses one subcommand, calls the library and prints."""

import importlib
import io
import os
import sys
import warnings

import click

import fastvec
from fastvec.cli.flags import with_flags
from fastvec.cli.output import complain
from fastvec.runtime.errors import FastvecError, InputError

COMMANDS = ["train", "similar", "analogy", "evaluate", "compare", "senses", "plot", "convert", "info"]
COMMANDS += ["tokenize", "cooccur", "collocates", "keywords", "index", "search", "score", "demo"]


class _Commands(click.Group):
    """Imports only the named command, since importing them all takes longer than most queries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # Click suggests only among those it has.
            self.add_command(getattr(importlib.import_module(f"fastvec.cli.{name}"), name))
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # Click would take it for Ctrl-D at a prompt, and end without a word.
            raise InputError(str(error)) from error


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 120})
@click.version_option(f"{fastvec.__version__} ({fastvec.instruction_set()})", message="fastvec %(version)s")
def _commands() -> None:
    """Text to vectors, fast."""


def _drop_unwritable_output() -> None:
    """Python would otherwise try again at exit, and print the failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What goes to a file or a program is data, and must not depend on the locale.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    typed = sys.argv[1:] if arguments is None else arguments

    def show_warning(message: object, *_: object, **__: object) -> None:
        complain(f"warning: {with_flags(str(message), typed)}")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        try:
            status = _commands.main(arguments, prog_name="fastvec", standalone_mode=False)
            sys.stdout.flush()
        except BrokenPipeError:
            status = 1  # The reader, such as `head`, has all that it wants.
        except (FastvecError, MemoryError) as error:
            status = complain(with_flags(str(error), typed) or "Out of memory.")
        except OSError as error:
            status = complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        except click.Abort:
            status = 130
        except click.UsageError as error:
            print(error.format_message(), file=sys.stderr)
            status = 2
    _drop_unwritable_output()
    sys.exit(status or 0)

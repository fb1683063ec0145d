"""The ``fastvec`` command. Each module here parses one subcommand, calls the library and prints."""

import importlib
import io
import os
import re
import sys
import warnings
from typing import Annotated

import typer

import fastvec
from fastvec.cli.output import complain

COMMANDS = ["train", "similar", "analogy", "evaluate", "plot", "convert", "info"]
COMMANDS += ["tokenize", "cooccur", "keywords", "score", "demo"]

KEYWORDS = "alpha|encoding|limit|min_alpha|min_count|sample|shift|tokenizer|unicode_errors"
KEYWORD = re.compile(rf"\b({KEYWORDS})=(?:\"?([\w+-]+)\"?)?")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fastvec {fastvec.__version__} ({fastvec.instruction_set()})")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Text to vectors, fast."""


def _app(arguments: list[str]) -> typer.Typer:
    """With only the named command, since Typer takes longer to set them all up than most queries take."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command()(getattr(importlib.import_module(f"fastvec.cli.{name}"), name))
    return app


def _with_flags(message: object) -> str:
    """Spell the library's keyword arguments as this command's options."""
    return KEYWORD.sub(lambda match: f"--{match[1].replace('_', '-')} {match[2] or ''}".rstrip(), str(message))


def _show_warning(message: object, *_: object, **__: object) -> None:
    complain(f"warning: {_with_flags(message)}")


def _drop_unwritable_output() -> None:
    """Python would otherwise try again at exit, and print the failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What goes to a file or a program is data, and must not depend on the locale.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            status = _app(arguments)(arguments, prog_name="fastvec", standalone_mode=False)
            sys.stdout.flush()
        except BrokenPipeError:
            status = 1  # The reader, such as `head`, has all that it wants.
        except (fastvec.FastvecError, MemoryError) as error:
            status = complain(_with_flags(error) or "Out of memory.")
        except OSError as error:
            status = complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        except typer.Abort:
            status = 130
        except Exception as error:
            if not hasattr(error, "format_message"):  # Typer does not export the base class of its usage errors.
                raise
            print(error.format_message(), file=sys.stderr)
            status = 2
    _drop_unwritable_output()
    sys.exit(status or 0)

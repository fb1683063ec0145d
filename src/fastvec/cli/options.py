"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import is_local, path_name

Value = Any  # What click passes for an option.
Function = Callable[..., object]
Decorator = Callable[[Function], Function]

AT_LEAST_0, AT_LEAST_1 = click.IntRange(0), click.IntRange(1)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
topn = click.option("--topn", "-n", type=AT_LEAST_1, default=10, help="How many to list.")
encoding = click.option("--encoding", default="utf-8-sig", help="The encoding of the text files.")
limit = click.option("--limit", type=AT_LEAST_1, help="Use only the most frequent words: of a file, the first.")
workers = click.option("--workers", type=int, help="Threads. By default, one for each core.")
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")


def _name_or_number(_: click.Context, __: click.Parameter, value: str | None) -> str | int | None:
    return int(value) if value and value.isascii() and value.isdigit() and int(value) else value


COLUMN_HELP = "A table's column with the text: its name, or its number if there is no header."
column = click.option("--column", metavar="NAME", callback=_name_or_number, help=COLUMN_HELP)
as_text = click.option("--as-text", is_flag=True, help="Read plain lines, even from a file with a table's name.")
id_column = click.option("--id-column", metavar="NAME", callback=_name_or_number, help="A column that names the rows.")


def output(metavar: str, help: str) -> Decorator:
    return click.option("--output", "-o", "target", required=True, metavar=metavar, help=help)


def command(input_type: Function, epilog: str, argument: Decorator, *shared: Decorator) -> Decorator:
    """Make a command whose input is named by ``argument`` and read as the ``shared`` options say.

    Its function gets their values as one ``input_type``, in its first parameter, and its own options by their names.
    """

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def run(**values: Value) -> object:
            fields = {name: values.pop(name) for name in inspect.signature(input_type).parameters if name in values}
            return function(input_type(**fields), **values)

        made = click.command(epilog=epilog)(argument(run))
        for add_option in shared:
            add_option(made)
        return made

    return decorate


def refuse_to_replace(path: str, exists: bool, force: bool) -> None:
    if exists and not force:
        raise InputError(f"{path} exists. To replace it, add --force.")


def check_new_files(paths: list[str], force: bool) -> None:
    """Refuse, before the work, a file that is there already or that could not be written."""
    for path in paths:
        target = Path(path_name(path))
        if target.is_dir():
            raise InputError(f"{path} is a folder.")
        refuse_to_replace(path, target.is_file(), force)
        if is_local(path) and not target.exists():
            storage.check_target(path)

"""The options that several commands share."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import is_local, path_name

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
AT_LEAST_0, AT_LEAST_1 = click.IntRange(0), click.IntRange(1)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
topn = click.option("--topn", "-n", type=AT_LEAST_1, default=10, help="How many to list.")
encoding = click.option("--encoding", default="utf-8-sig", help="The encoding of the text files.")
workers = click.option("--workers", type=int, help="Threads. By default, one for each core.")
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")


def output(metavar: str, help: str) -> Decorator:
    return click.option("--output", "-o", "target", required=True, metavar=metavar, help=help)


def bundle(kind: Any, *parameters: Decorator) -> Decorator:
    """Give a command these parameters. It gets their values as one dataclass, in its first argument."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def bundled(**arguments: Any) -> Any:
            values = {field.name: arguments.pop(field.name) for field in dataclasses.fields(kind)}
            return command(kind(**values), **arguments)

        decorated: Callable[..., Any] = bundled
        for parameter in reversed(parameters):
            decorated = parameter(decorated)
        return decorated

    return decorate


def check_new_file(path: str, force: bool) -> None:
    """Refuse, before the work, a file that is there already or that could not be written."""
    target = Path(path_name(path))
    if target.is_dir():
        raise InputError(f"{path} is a folder.")
    if target.is_file() and not force:
        raise InputError(f"{path} exists. To replace it, add --force.")
    if is_local(path) and not target.exists():
        storage.check_target(path)

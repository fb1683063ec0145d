"""A progress bar on stderr, with the rate and the time left."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, amount: int, label: str | None = None) -> None: ...


@contextmanager
def progress_bar(label: str, total: int | None, unit: str, show: bool | None) -> Iterator[Advance]:
    """Yield a function that moves the bar. With ``show=None`` there is a bar only on a terminal."""
    if not (show or (show is None and sys.stderr is not None and sys.stderr.isatty())):
        yield lambda amount, label=None: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = [TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()]
    columns += [TextColumn("{task.fields[rate]}"), TimeRemainingColumn()]
    console = Console(stderr=True)
    # Results must stay on stdout, so Rich may not reroute it.
    with Progress(*columns, console=console, transient=show is None, redirect_stdout=False) as bar:
        task, started = bar.add_task(label, total=total, rate=""), time.perf_counter()

        def advance(amount: int, label: str | None = None) -> None:
            rate = (bar.tasks[0].completed + amount) / (time.perf_counter() - started)
            bar.update(task, advance=amount, description=label, rate=f"{rate:,.0f} {unit}/s")

        yield advance

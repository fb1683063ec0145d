"""Parses and writes the numbers in other tools' text files."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

if not TYPE_CHECKING:
    with suppress(ImportError):  # C++ parses numbers faster, but this build needs a compiler for it.
        vectorfile = import_module(f"{__name__}.vectorfile_cpp")

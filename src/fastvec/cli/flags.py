"""Spells the keyword arguments in the library's messages as the command's options."""

import os
import re

KEYWORDS = "alpha|as_text|column|encoding|limit|min_alpha|min_count|sample|score_column|shift|tokenizer|unicode_errors"
VALUE = r"[\w+-]+(?:\.\d[\de+-]*)?"
KEYWORD = rf'(?<!\S)(?P<name>{KEYWORDS})=(?:(?P<quoted>"[^"]*[^"\w+-][^"]*")|"?(?P<value>{VALUE})"?)?'
# A word or a line of the user's, as repr shows it. A long one is cut off before its closing quote.
QUOTED = r"""(?<![\w=])(?:'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?)"""
# The path of a file inside a folder runs on until the message resumes.
BELOW = r"/.*?(?=, line |: | is |$)"


def _paths(arguments: list[str]) -> list[str]:
    """Patterns for whatever was typed, in each form that a message may give a path, the longest first."""
    values = [argument.partition("=")[2] if argument.startswith("--") else argument for argument in arguments]
    values += [argument[2:] for argument in arguments if argument.startswith("-o")]
    typed = {os.path.expanduser(value) for value in values if value}
    forms = typed | set(map(os.path.normpath, typed)) | set(map(os.path.abspath, typed))
    return [
        rf"(?<!\S){re.escape(form.rstrip('/'))}(?:{BELOW}|(?![\w=-]))"
        for form in sorted(forms, key=len, reverse=True)
        if form != "/"
    ]


def with_flags(message: str, arguments: list[str]) -> str:
    """The user's own paths and words stay as they are, even if they look like ``alpha=0.5``."""

    def flag(match: re.Match[str]) -> str:
        if match["name"] is None:
            return match[0]
        value = "" if match["value"] == "True" else match["value"] or match["quoted"] or ""
        return f"--{match['name'].replace('_', '-')} {value}".rstrip()

    return re.sub("|".join([*_paths(arguments), QUOTED, KEYWORD]), flag, message)

from collections.abc import Sequence

import click

from fastvec import loading
from fastvec.cli import options, output
from fastvec.cli.model_input import ModelInput, model_command
from fastvec.formats import cooccurrence_files
from fastvec.formats.gensim import files as gensim_files
from fastvec.runtime import storage
from fastvec.training import checkpoint

SHOWN_WORDS = 10
FILE_SETTINGS = ("vector_size", "min_n", "max_n", "bucket")


@model_command()
@click.option("--check", is_flag=True, help="Read everything, and compare it with its checksums.")
@options.as_json
def info(model: ModelInput, check: bool, as_json: bool) -> None:
    """Describe a saved folder, a vector file, or the counts from cooccur."""
    if not storage.is_saved_folder(model.path) and (counts := cooccurrence_files.describe(model.path, check=check)):
        facts = {"kind": "co-occurrence counts", **_word_facts(counts.words), "cells": counts.cells}
    elif state := checkpoint.latest_state(model.path):
        with storage.opened(state, "Checkpoint", verify=check) as saved:
            epochs = saved.settings["progress"]["epoch"]
            facts = {"kind": saved.kind, **saved.settings["identity"], "epochs_done": epochs}
    elif storage.is_folder(model.path):
        with storage.opened(model.path, verify=check) as saved:
            facts = _facts(loading.load(saved), saved.settings)
    elif gensim_files.class_name(model.path):
        loaded = loading.load(model.path)
        facts = _facts(loaded, loaded.settings.as_dict() if hasattr(loaded, "settings") else {}) | {
            "saved_by": "gensim"
        }
    else:
        vectors = model.vectors(check=check)
        facts = _facts(vectors, {name: getattr(vectors, name) for name in FILE_SETTINGS if hasattr(vectors, name)})
    if check:
        facts["check"] = "no damage found"
    if as_json:
        output.print_json(facts)
    else:
        output.print_table((name, _shown(value)) for name, value in facts.items() if value not in (None, []))


def _word_facts(words: Sequence[object]) -> dict[str, object]:
    return {"words": len(words), "first_words": words[:SHOWN_WORDS]}


def _facts(loaded: object, settings: dict[str, options.Value]) -> dict[str, object]:
    facts: dict[str, object] = {"kind": type(loaded).__name__}
    if vocabulary := getattr(getattr(loaded, "wv", loaded), "vocabulary", None):
        facts |= _word_facts(vocabulary.words)
    facts |= {name: value for name, value in settings.items() if name != "options"} | settings.get("options", {})
    if hasattr(loaded, "losses"):
        facts["losses"] = loaded.losses
    return facts


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_shown(item)}" for name, item in value.items() if item != [])
    if isinstance(value, list):
        return " ".join(map(_shown, value))
    return f"{value:.5g}" if isinstance(value, float) else str(value)

from typing import Any

import click

from fastvec import loading, storage
from fastvec.cli import options, output
from fastvec.cli.opening import MODEL_HELP, Opening, opens_model

SHOWN_WORDS = 10


@click.command(epilog=MODEL_HELP)
@opens_model
@options.as_json
def info(opening: Opening, as_json: bool) -> None:
    """Describe a saved folder or a vector file."""
    settings: dict[str, Any] = {}
    if storage.is_folder(opening.model):
        loaded = loading.load(opening.model)
        with storage.opened(opening.model) as saved:
            settings = saved.settings
    else:
        loaded = opening.vectors(None)
        settings = {"vector_size": loaded.vector_size}
    facts: dict[str, Any] = {"kind": type(loaded).__name__}
    if vocabulary := getattr(getattr(loaded, "wv", loaded), "vocabulary", None):
        facts |= {"words": len(vocabulary), "first_words": vocabulary.words[:SHOWN_WORDS]}
    facts |= {name: value for name, value in settings.items() if name != "options"} | settings.get("options", {})
    if hasattr(loaded, "losses"):
        facts["losses"] = loaded.losses
    if as_json:
        output.print_json(facts)
    else:
        output.print_table((name, _shown(value)) for name, value in facts.items() if value not in (None, []))


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_shown(item)}" for name, item in value.items() if item != [])
    if isinstance(value, list):
        return " ".join(map(_shown, value))
    return f"{value:.5g}" if isinstance(value, float) else str(value)

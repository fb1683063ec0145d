"""The options of gensim's ``Word2Vec`` that have no counterpart here."""

from collections.abc import Mapping

from fastvec.runtime.errors import InputError

# Those that change no result here, and those that are supported only at these values.
IGNORED = {"batch_words", "comment", "compute_loss", "hashfxn", "keep_raw_vocab", "progress_per", "queue_factor"}
IGNORED |= {"report_delay", "total_examples", "total_words", "word_count", "total_sentences", "chunksize"}
FIXED = {"sorted_vocab": 1, "null_word": 0, "dry_run": False}


def check_gensim_options(options: Mapping[str, object]) -> None:
    for name, value in options.items():
        if name not in IGNORED and name not in FIXED:
            raise TypeError(f"Word2Vec got an unexpected keyword argument {name!r}")
        if name in FIXED and value != FIXED[name]:
            raise InputError(f"{name}={value!r} is not supported.")

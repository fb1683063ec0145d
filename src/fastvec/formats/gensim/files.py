"""A model's pickle with its side files: telling its kind, reading it, and saving a folder in its place."""

import os
import pickletools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from fastvec.formats.gensim.unpickling import Stored, Value, unpickle, unwrapped
from fastvec.runtime import files, storage
from fastvec.runtime.errors import FastvecError, InputError

# fastvec's class for each of gensim's.
KINDS = {name: name for name in ("Word2Vec", "FastText", "Doc2Vec", "KeyedVectors", "FastTextKeyedVectors", "Phrases")}
KINDS |= {"FrozenPhrases": "FrozenPhrases", "Phraser": "FrozenPhrases"}
KINDS |= dict.fromkeys(("Word2VecKeyedVectors", "EuclideanKeyedVectors", "WordEmbeddingsKeyedVectors"), "KeyedVectors")
SIDE_ARRAYS = ["vectors", "vectors_vocab", "vectors_ngrams", "vectors_lockf", "norms", "syn0", "syn1", "syn1neg"]
SIDE_ARRAYS += ["vectors_vocab_lockf", "vectors_ngrams_lockf", "vectors_docs", "vectors_docs_lockf"]
START_BYTES = 512


def class_name(path: files.PathLike) -> str | None:
    """The class of gensim's that a file starts with, if it does. Looking into a pipe would use it up."""
    name = files.path_name(path)
    if name == "-" or (files.is_local(name) and not os.path.isfile(name)):
        return None
    with suppress(Exception), files.open_binary(name, "rb") as stream:  # Whoever reads it will name the fault.
        if (start := stream.read(START_BYTES)).startswith((b"\x80", b"ccopy_reg\n")):
            texts = (value for _, value, _ in pickletools.genops(start) if isinstance(value, str))
            _, _, kind = next(text for text in texts if text.startswith("gensim.")).partition(" ")
            return kind or next(texts)
    return None


def _side_array(stem: str, is_packed: bool) -> Value:
    name = f"{stem}.np{'z' if is_packed else 'y'}"
    if files.is_local(name) and not os.path.exists(name):
        raise InputError(f"{name} is missing. gensim saved it beside the model, and both are needed.")
    with files.open_binary(name, "rb") as stream:
        try:
            loaded = np.load(stream, allow_pickle=False)
            return loaded["val"] if is_packed else loaded
        except (ValueError, EOFError) as error:
            raise InputError(f"{name} is truncated or damaged ({error}).") from None


def _add_side_arrays(stored: Stored, stem: str, is_packed: bool) -> None:
    state = stored.state
    for attribute in [*state.get("__recursive_saveloads", ()), *state.get("__numpys", ())]:
        if not attribute.isidentifier():  # It becomes part of a file's name.
            raise ValueError(f"it names the side file {attribute!r:.40}")
        if isinstance(state.get(attribute), Stored):
            _add_side_arrays(state[attribute], f"{stem}.{attribute}", is_packed)
        else:
            state[attribute] = _side_array(f"{stem}.{attribute}", is_packed)


def attributes(stored: Stored) -> dict[str, Value]:
    """Those that are set, with NumPy's arrays in place of their stand-ins."""
    return {name: unwrapped(value) for name, value in stored.state.items() if value is not None}


@contextmanager
def opened(path: files.PathLike, *kinds: str) -> Iterator[Stored]:
    """A model of one of these kinds. Any error in the block is put down to the file, which may hold anything."""
    name, found = files.path_name(path), class_name(path)
    if KINDS.get(found or "") not in kinds:
        wanted = f"not a {kinds[0]}" if found in KINDS else "which fastvec does not have"
        raise InputError(f"{name} holds gensim's {found!s:.60}, {wanted}.")
    try:
        with files.open_binary(name, "rb") as stream:
            stored = unpickle(stream)
        _add_side_arrays(stored, name, name.endswith((".gz", ".bz2")))
        yield stored
    except MemoryError as error:
        raise InputError(f"{name} is damaged, or too large for this machine's memory.") from error
    except FastvecError as error:
        raise InputError(f"Cannot open {name}: {error}") from error
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{name} is truncated or damaged, or from a gensim before 3.0 ({cause:.200}).") from error


def holds(path: files.PathLike, kind: str) -> bool:
    return KINDS.get(class_name(path) or "") == kind


def save_over(path: files.PathLike, kind: str, settings: Mapping[str, object], parts: storage.Parts) -> None:
    """Save a folder, also in place of gensim's model of the same kind, as a program that loads and saves expects."""
    name = files.path_name(path)
    replaces_model = files.is_local(name) and holds(name, kind)
    storage.save(path, kind, settings, parts, replace_file=replaces_model)
    owners, suffix = ("", ".wv", ".dv", ".docvecs", ".trainables"), "npz" if name.endswith((".gz", ".bz2")) else "npy"
    for side in (f"{name}{owner}.{array}.{suffix}" for owner in owners for array in SIDE_ARRAYS if replaces_model):
        with suppress(OSError):
            Path(side).unlink()

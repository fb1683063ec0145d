"""The words, vectors and weights in gensim's ``KeyedVectors``, ``Word2Vec`` and ``FastText``, as plain arrays.

gensim 3 has an object for each word, and keeps a model's settings in three objects. gensim 4 has an array for each
attribute of the words, and one object.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.formats.gensim.files import attributes
from fastvec.formats.gensim.unpickling import Stored, Value, unwrapped
from fastvec.runtime.errors import InputError
from fastvec.text.character_ngrams import checked_sizes
from fastvec.text.vocabulary import Vocabulary

Floats = NDArray[np.float32]
State = dict[str, Value]

OWN_ATTRIBUTES = ("count", "index", "sample_int", "code", "point")  # gensim's, as against those that users set.
SETTINGS = ["vector_size", "window", "min_count", "sg", "hs", "negative", "ns_exponent", "cbow_mean", "shrink_windows"]
SETTINGS += ["sample", "alpha", "min_alpha", "epochs", "seed", "max_final_vocab", "dbow_words"]
OLDER_NAMES = {"index2word": "index_to_key", "index2entity": "index_to_key", "syn0": "vectors", "iter": "epochs"}
OLDER_NAMES |= {"syn0_lockf": "vectors_lockf", "layer1_size": "vector_size"}


class Ngrams(NamedTuple):
    min_n: int
    max_n: int
    bucket: int
    vectors_vocab: Floats
    vectors_ngrams: Floats
    buckets: NDArray[np.int32] | None  # The rising buckets that have a row, unless all have one.


class Vectors(NamedTuple):
    """gensim 4 does not store the ``matrix`` that ``ngrams`` compose."""

    vocabulary: Vocabulary
    matrix: Floats | None
    ngrams: Ngrams | None
    attributes: dict[str, NDArray[np.number]]
    lockf: Floats


class Model(NamedTuple):
    """``tree`` has links as ``HuffmanTree`` takes them, and ``nodes`` a row for each of its inner nodes."""

    options: State
    tree: NDArray[np.int64] | None
    nodes: Floats | None
    outputs: Floats | None
    sentences: int
    tokens: int
    loss: float


def merged_state(stored: Stored) -> State:
    """The attributes of a model and of its parts, under the names of gensim 4."""
    own = attributes(stored)
    state: State = {}
    for part in (*(attributes(own[name]) for name in ("vocabulary", "trainables") if name in own), own):
        state |= part
    state |= attributes(own["wv"]) if "wv" in own else {}
    return {new: state[old] for old, new in OLDER_NAMES.items() if old in state} | state


def _matrix(name: str, state: State, rows: int | None = None) -> Floats:
    """Finite, and with so many rows. gensim keeps spare ones at the end."""
    given = np.asarray(state[name])
    if given.ndim != 2 or len(given) < (rows or 0):
        raise InputError(f"its {name} have the shape {given.shape}, which does not suit its words.")
    with np.errstate(over="ignore"):
        matrix = np.require(given[:rows], np.float32, ["C", "A"])
    if not (np.isfinite(matrix.min(initial=0)) and np.isfinite(matrix.max(initial=0))):
        raise InputError(f"its {name} hold NaN or infinity.")
    return matrix


def _word_columns(state: State, words: list[Value]) -> State:
    """Each attribute's values, in the order of the words."""
    if "key_to_index" in state:
        return {name: unwrapped(values) for name, values in state.get("expandos", {}).items()}
    entries = [attributes(state["vocab"][word]) for word in words]
    return {name: [entry.get(name, 0) for entry in entries] for name in set().union(*entries)}


def _words(state: State) -> list[Value]:
    words = list(state["index_to_key"])
    while words and words[-1] is None:  # Room that was made with count=, and never filled.
        words.pop()
    return words


def _ngrams(state: State, words: int) -> Ngrams:
    if not state.get("compatible_hash"):
        raise InputError("it hashes n-grams as gensim did before 3.7, which neither gensim 4 nor fastvec does.")
    min_n, max_n, bucket = checked_sizes(state["min_n"], state["max_n"], state["bucket"])
    if "vectors_vocab" not in state:  # No vocabulary was built.
        none = np.zeros((0, state["vector_size"]), np.float32)
        return Ngrams(min_n, max_n, bucket, none, none, np.zeros(0, np.int32))
    own = _matrix("vectors_vocab", state, words)
    if rows := state.get("hash2index"):  # gensim 3.7.0 kept only the buckets that were used.
        buckets = np.array(sorted(rows), np.int32)
        ngrams = _matrix("vectors_ngrams", state)[[rows[each] for each in buckets.tolist()]]
    else:
        buckets, ngrams = None, _matrix("vectors_ngrams", state, bucket) if bucket else own[:0]
    if ngrams.shape[1] != own.shape[1]:
        raise InputError("its words and its n-grams differ in width.")
    return Ngrams(min_n, max_n, bucket, own, ngrams, buckets)


def read_vectors(state: State) -> Vectors:
    words = _words(state)
    columns, count = _word_columns(state, words), len(words)

    def column(name: str) -> Value:
        values = np.asarray(columns.get(name, ()))[:count]
        return np.pad(values, (0, count - len(values)))

    vocabulary = Vocabulary(words, np.nan_to_num(column("count").astype(np.float64)).clip(0).astype(np.int64))
    given = {name: column(name) for name in columns if name not in OWN_ATTRIBUTES and _are_numbers(columns[name])}
    ngrams = _ngrams(state, count) if "min_n" in state else None
    if ngrams and "vectors" not in state:
        matrix = None
    else:
        matrix = _matrix("vectors", state, count) if count else np.zeros((0, state["vector_size"]), np.float32)
    lockf = np.array(state.get("vectors_lockf", 1), np.float32).ravel()[: max(count, 1)]
    return Vectors(vocabulary, matrix, ngrams, given, lockf if len(lockf) else np.ones(1, np.float32))


def read_tags(state: State) -> Vectors:
    """A Doc2Vec's. gensim 3 has a row for every number up to the highest tag, and then those of the strings."""
    if state.get("dm_concat"):
        raise InputError("it concatenates its inputs (dm_concat=1), which fastvec does not do.")
    own = merged_state(state["dv"] if "dv" in state else state["docvecs"])
    if "key_to_index" not in own:
        matrix = own["vectors_docs"] if "vectors_docs" in own else own["doctag_syn0"]
        tags = [*range(min(own.get("max_rawint", -1) + 1, len(matrix))), *own.get("offset2doctag", ())]
        own = {"index_to_key": tags, "key_to_index": {}, "vectors": matrix, "vector_size": matrix.shape[1]}
    return read_vectors(own)


def _are_numbers(values: Value) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim == 1 and values.dtype.kind in "biuf"
    return all(isinstance(value, int | float) for value in values)


def _tree(columns: State) -> NDArray[np.int64]:
    """From each word's inner nodes and branches, which run from the root down.

    gensim numbers the nodes towards the root, and its branch 0 is the one that a high score predicts.
    """
    points = [path for path in map(unwrapped, columns["point"]) if isinstance(path, np.ndarray)]
    words, codes = len(points), list(map(unwrapped, columns["code"]))
    nodes = words - 2 - np.concatenate(points).astype(np.int64)
    steps = 2 * nodes + 1 - np.concatenate(codes[:words])
    ends = np.cumsum(list(map(len, points)))
    links = np.full(2 * words - 1, -1, np.int64)
    links[words + nodes[1:]], links[words] = steps[:-1], -1  # The root comes after another word's last step.
    links[:words] = steps[ends - 1]
    return links


def read_model(state: State) -> Model:
    """What a model has besides its vectors. Weights that were dropped before it was saved are ``None``."""
    options = {name: state[name] for name in SETTINGS if name in state}
    options["negative"] = max(options.get("negative", 0), 0)
    tree = nodes = outputs = None
    if options["hs"] and "syn1" in state and len(state["syn1"]) > 1:
        tree = _tree(_word_columns(state, _words(state)))
        nodes = _matrix("syn1", state, len(tree) // 2)[::-1].copy()
    if options["negative"] and "syn1neg" in state:
        outputs = _matrix("syn1neg", state)
    sentences, tokens = (int(state.get(name, 0)) for name in ("corpus_count", "corpus_total_words"))
    return Model(options, tree, nodes, outputs, sentences, tokens, float(state.get("running_training_loss", 0)))

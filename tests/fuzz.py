"""Fuzzes the parsers with atheris: python -m tests.fuzz TARGET -max_total_time=600

The targets are tokenizer, vectors, fasttext, folders and evaluation. Each starts from inputs that it makes itself.
"""

import contextlib
import functools
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fastvec"]):
    import fastvec
    from fastvec import FastvecError, reference

    for public_name in fastvec.__all__:  # Only what is imported here reports its coverage.
        getattr(fastvec, public_name)

from tests.formats.test_fasttext import model_bytes, use_or_refuse
from tests.test_saved import SAVED, values_of

FOLDER = Path(tempfile.mkdtemp(prefix="fastvec-fuzz-"))
INPUT = FOLDER / "input"
VECTORS = fastvec.KeyedVectors.from_matrix(["a", "b", "c", "d", "É"], [[1, 0], [0, 1], [1, 1], [-1, 2], [0, 0]])
TEXT = "Don’t  a_b <UNK> Tiếng\r\ne\u0301 北京。 İß\u00ad 한\n"
SAVED_FILES = sorted(path for path in SAVED.glob("*/*/*"))


@functools.cache
def language_model(name, lowercase):
    """It reads strings by a way of its own."""
    return fastvec.NgramModel(fastvec.Corpus.from_texts([TEXT], tokenizer=name, lowercase=lowercase))


def tokenizer(data):
    name, lowercase = list(reference.text.PATTERNS)[len(data) % 4], len(data) % 8 < 4
    INPUT.write_bytes(data)
    try:
        corpus = fastvec.Corpus.from_files(INPUT, tokenizer=name, lowercase=lowercase, vocabulary=())
    except FastvecError:
        assert b"\0" in data or data.decode(errors="ignore").encode() != data
    else:
        lines = data.removeprefix("\ufeff".encode()).splitlines()
        texts, model = [line.decode() for line in lines], language_model(name, lowercase)
        assert list(corpus) == [reference.tokenize(text, name, lowercase) for text in texts]
        assert model.score_batch(texts).tolist() == model.score_batch(corpus).tolist()


def vectors(data):
    INPUT.write_bytes(data)
    with contextlib.suppress(FastvecError):
        if len(loaded := fastvec.load(INPUT)):
            loaded.most_similar(loaded.index_to_key[0])
        loaded.save_word2vec_format(FOLDER / "again")
        again = fastvec.load(FOLDER / "again")
        assert (again.index_to_key, again.vectors.tobytes()) == (loaded.index_to_key, loaded.vectors.tobytes())


def fasttext(data):
    INPUT.write_bytes(data)
    use_or_refuse(INPUT)


def folders(data):
    """The first byte picks a file of a saved folder, and the rest is its new content."""
    original = SAVED_FILES[int.from_bytes(data[:1], "little") % len(SAVED_FILES)]
    copy = FOLDER / original.parent.name
    if not copy.exists():
        shutil.copytree(original.parent, copy)
    (copy / original.name).write_bytes(data[1:])
    try:
        with contextlib.suppress(FastvecError):
            values_of(loaded := fastvec.load(copy))
            if isinstance(loaded, fastvec.Word2Vec):
                loaded.train([loaded.wv.index_to_key], epochs=1)
            if isinstance(loaded, fastvec.NgramModel):
                loaded.perplexity([loaded.vocabulary.words[::-1], ["we", "drink", "tea"]])
                loaded.save_arpa(FOLDER / "arpa")
    finally:
        shutil.copy(original, copy / original.name)


def evaluation(data):
    INPUT.write_bytes(data)
    for evaluate in (VECTORS.evaluate_word_analogies, VECTORS.evaluate_word_pairs):
        with contextlib.suppress(FastvecError):
            result = evaluate(INPUT)
            assert 0 <= result.skipped < result.total


SEEDS = {
    tokenizer: [TEXT.encode() + b"x" * size for size in range(24)],
    vectors: [b"2 2\na 1 -2e3\nb 0.5 1 \n", b"a b 1 2\r\nc 3 4", b"2 1\na \0\0\x80?\nb \0\0\0@"],
    fasttext: [model_bytes(), model_bytes(has_version=False), model_bytes(labels=[b"__label__a"])],
    folders: [bytes([at]) + path.read_bytes() for at, path in enumerate(SAVED_FILES)],
    evaluation: [b": one\na b c d\nb c d x\n", b"# note\nw1,w2,score\na,b,1\nb,c,2.5\n", b'a\tb\t1\n"c"\td\t3\t4\n'],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    target = {target.__name__: target for target in SEEDS}[sys.argv.pop(1)]
    (FOLDER / "seeds").mkdir()
    for number, seed in enumerate(SEEDS[target]):
        (FOLDER / "seeds" / str(number)).write_bytes(seed)
    atheris.Setup([*sys.argv, str(FOLDER / "seeds")], target)
    atheris.Fuzz()

"""Opens the word vectors in the files that gensim saved."""

from fastvec.formats.gensim import files, vectors
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.vectors.composing import Subwords
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.subwords import FastTextKeyedVectors


def vectors_of(stored: vectors.Vectors) -> KeyedVectors:
    vocabulary, matrix = stored.vocabulary, stored.matrix
    if stored.ngrams is None:
        assert matrix is not None
        wv = KeyedVectors._holding(vocabulary, matrix)
    else:
        subwords = Subwords(*stored.ngrams)
        if len(vocabulary) and matrix is not None:
            if matrix.shape != subwords.vectors_vocab.shape:
                raise InputError("its vectors and its n-grams differ in width.")
            subwords = subwords.giving(vocabulary.words, matrix)
        wv = FastTextKeyedVectors._composing(vocabulary, subwords)
        wv._hold_subwords(vocabulary, subwords, matrix)
    wv._attributes, wv.vectors_lockf = stored.attributes, stored.lockf
    return wv


def load_vectors(path: PathLike) -> KeyedVectors:
    """Of a file that holds vectors alone, or a whole model."""
    with files.opened(path, "KeyedVectors", "FastTextKeyedVectors", "Word2Vec", "FastText", "Doc2Vec") as stored:
        return vectors_of(vectors.read_vectors(vectors.merged_state(stored)))

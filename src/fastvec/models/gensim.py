"""Opens a ``Word2Vec``, a ``FastText`` or a ``Doc2Vec`` that gensim saved, ready to train on."""

import logging
from typing import TYPE_CHECKING

import numpy as np

from fastvec.formats.gensim import files, vectors
from fastvec.runtime.files import PathLike, path_name
from fastvec.training.huffman import HuffmanTree
from fastvec.training.network import OutputLayer
from fastvec.vectors.gensim import vectors_of

if TYPE_CHECKING:
    from fastvec.models.word2vec import Word2Vec

logger = logging.getLogger("fastvec")


def load_model(kind: "type[Word2Vec]", path: PathLike) -> "Word2Vec":
    with files.opened(path, kind.KIND) as stored:
        state = vectors.merged_state(stored)
        given = vectors.read_vectors(state)
        options, tree, nodes, outputs, sentences, tokens, loss = vectors.read_model(state)
        sizes = {name: getattr(given.ngrams, name) for name in ("min_n", "max_n", "bucket") if given.ngrams}
        wv = vectors_of(given)
        tags = {"dv": vectors_of(vectors.read_tags(state))} if kind.KIND == "Doc2Vec" else {}
        model = kind._empty(options | sizes | {"vector_size": wv.vector_size})
        vars(model).update(tags)
        model.wv, model.corpus_count, model.corpus_total_words = wv, sentences, tokens
        model.running_training_loss, none = loss, np.zeros((0, wv.vector_size), np.float32)
        layer = OutputLayer(
            None if tree is None else HuffmanTree(tree),
            none if nodes is None else nodes,
            none if outputs is None else outputs,
        )
        is_whole = layer.words <= len(wv) and layer.suits(wv.vector_size, hs=bool(model.hs), negative=model.negative)
        if len(wv) and not (layer.words and is_whole):
            logger.warning("%s has no output weights for its words, so the model gets untrained ones.", path_name(path))
        model._take_over(layer if layer.words and is_whole else OutputLayer.empty(wv.vector_size))
        return model

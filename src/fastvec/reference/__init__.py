"""The library's mathematics in plain Python and NumPy: slow, and short enough to check by eye.

Every kernel is tested against it, so it imports nothing else of fastvec.
"""

from fastvec.reference import (  # noqa: F401
    character_ngrams,
    counts,
    doc2vec,
    fasttext,
    glove,
    language,
    search,
    senses,
    text,
    word2vec,
)
from fastvec.reference.counts import bag_of_words, cooccurrence, ppmi, tfidf
from fastvec.reference.search import cosine_similarity, cosine_topk
from fastvec.reference.text import tokenize

__all__ = ["bag_of_words", "cooccurrence", "cosine_similarity", "cosine_topk", "ppmi", "tfidf", "tokenize"]

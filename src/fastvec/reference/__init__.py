"""The library's mathematics in plain Python and NumPy: slow, and short enough to check by eye.

Every kernel is tested against it, so it imports nothing else of fastvec.
"""

from fastvec.reference import search, text, word2vec
from fastvec.reference.search import cosine_similarity, cosine_topk
from fastvec.reference.text import tokenize

__all__ = ["cosine_similarity", "cosine_topk", "search", "text", "tokenize", "word2vec"]

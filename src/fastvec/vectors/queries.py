"""The forms in which gensim's methods take a query: words, vectors, lists of them, and pairs with a weight."""

from collections.abc import Iterable

import numpy as np

from fastvec.text.vocabulary import Word

WORD_TYPES = (str, int, np.integer)

Query = Word | Iterable[object] | None


def terms_of(query: Query) -> list[object]:
    """One word, one vector, or a list of them."""
    if query is None:
        return []
    if isinstance(query, WORD_TYPES) or (isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind == "f"):
        return [query]
    terms = list(query)
    return [np.array(terms)] if terms and all(isinstance(term, float | np.floating) for term in terms) else terms


def weighted_terms(positive: Query, negative: Query) -> tuple[list[object], list[float]]:
    """A term weighs 1 or -1 by its side, unless it is paired with a weight of its own."""
    terms, weights = [], []
    for sign, side in ((1.0, positive), (-1.0, negative)):
        for term in terms_of(side):
            weight = sign
            if isinstance(term, (tuple, list)) and len(term) == 2 and not isinstance(term[0], float):
                term, weight = term
            terms.append(term)
            weights.append(weight)
    return terms, weights

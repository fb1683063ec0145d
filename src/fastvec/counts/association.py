"""How strongly a word is drawn to one part of a text, such as another word's windows.

Each measure takes the word's count inside the part, the part's size, the word's whole count, and the text's size.
"""

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


def pmi(inside: Doubles, part: float, whole: Doubles, tokens: float) -> Doubles:
    """Church and Hanks (1990), in bits."""
    return np.log2(inside * tokens / (part * whole))


def t_score(inside: Doubles, part: float, whole: Doubles, tokens: float) -> Doubles:
    """Church et al. (1991)."""
    return (inside - part * whole / tokens) / np.sqrt(inside)


def log_likelihood(inside: Doubles, part: float, whole: Doubles, tokens: float) -> Doubles:
    """Dunning's G² (1993), made negative where the word is rarer inside the part than outside."""
    observed = np.array([inside, whole - inside, part - inside, tokens - whole - part + inside])
    others, rest = tokens - whole, tokens - part
    expected = np.array([whole * part, whole * rest, others * part, others * rest]) / tokens
    ratios = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    return np.copysign(2 * (observed * np.log(ratios)).sum(axis=0), observed[0] - expected[0])

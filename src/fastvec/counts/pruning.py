"""Chooses the terms of a bag by how many documents have them, and by how often they occur."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from fastvec.counts.terms import TermRules, Terms
from fastvec.counts.units import Units
from fastvec.runtime import checks
from fastvec.runtime.errors import InputError, NoWordsError


@dataclass(frozen=True)
class Pruning:
    """scikit-learn's three options. A whole number is a count of documents, and a float a share of them."""

    min_df: float
    max_df: float
    max_features: int | None

    def __post_init__(self) -> None:
        for name, value in (("min_df", self.min_df), ("max_df", self.max_df)):
            if isinstance(value, Integral):
                checks.integer(name, value, 0)
            else:
                checks.number(f"{name} as a share of the documents", value, 0, 1)
        if self.max_features is not None:
            checks.integer("max_features", self.max_features)

    @property
    def is_default(self) -> bool:
        """The types matter: 1 is one document and 1.0 is all of them, though the two are equal."""
        return self == Pruning(1, 1.0, None) and isinstance(self.min_df, Integral) > isinstance(self.max_df, Integral)

    def learn_terms(self, source: Units, rules: TermRules, binary: bool, workers: int, *, alphabetical: bool) -> Terms:
        """The documents' terms that pruning leaves. At the cut of ``max_features``, ties go to the earlier column."""
        low, high = (df if isinstance(df, Integral) else df * source.documents for df in (self.min_df, self.max_df))
        if low > high and source.documents:
            raise InputError(f"min_df ({low:g} documents) is above max_df ({high:g} documents).")
        terms = Terms.found_in(source, rules, workers, alphabetical=alphabetical)
        if not terms.size:
            raise NoWordsError("The documents hold no terms: only stop words, or too few words for such n-grams.")
        most = self.max_features or terms.size
        if low <= 1 and high >= source.documents and most >= terms.size:
            return terms
        documents, totals = terms.frequencies(source, workers, with_totals=most < terms.size and not binary)
        kept = (documents >= low) & (documents <= high)
        if not len(columns := np.flatnonzero(kept)):
            raise NoWordsError("No term is left after pruning. Lower min_df, or raise max_df.")
        if most < len(columns):
            kept[columns[np.argsort(-totals[columns], kind="stable")[most:]]] = False
        return terms.select(kept)

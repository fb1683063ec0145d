"""Lets a pickled transformer go on reading text as it did when it was stored."""

from typing import Any

from sklearn.base import BaseEstimator

from fastvec.text.tokenizer import EDITION, Tokenizer, TokenizerLike


class Editioned(BaseEstimator):
    """Its pickle records the edition of the tokenisers' rules. A clone is a new transformer, and has the newest."""

    _edition = EDITION

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_edition": self._edition}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"_edition": 1} | state)

    def _named_tokenizer(self, name: TokenizerLike, lowercase: bool | None = None) -> Tokenizer:
        return Tokenizer.create(name, lowercase, edition=self._edition)

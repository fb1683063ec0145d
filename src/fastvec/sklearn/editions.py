"""Lets a pickled transformer go on reading text as it did when it was stored."""

from fastvec.runtime.pickling import Pickled, State
from fastvec.text.tokenizer import EDITION, Tokenizer, TokenizerLike


class Editioned(Pickled):
    """Its pickle records the edition of the tokenisers' rules. A clone is a new transformer, and has the newest."""

    _edition = EDITION

    def _state(self) -> State:
        return vars(self) | {"_edition": self._edition}

    def _set_state(self, state: State) -> None:
        super()._set_state({"_edition": 1} | state)

    def _named_tokenizer(self, name: TokenizerLike, lowercase: bool | None = None) -> Tokenizer:
        return Tokenizer.create(name, lowercase, edition=self._edition)

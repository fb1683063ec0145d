"""What users call their documents, and the texts that they asked to keep."""

from collections.abc import Iterable
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec.documents.collection import Growing, Rows
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.text import sources
from fastvec.text.vocabulary import Word, plain_words
from fastvec.vectors.search.request import Mask, allowed_mask


def _items(given: Iterable[Word] | Word) -> list[Word]:
    return [given] if isinstance(given, str | int | np.integer) else list(getattr(given, "tolist", lambda: given)())


def _is_mask(items: list[Word]) -> bool:
    return bool(items) and isinstance(items[0], bool | np.bool_)


def _listed(ids: Iterable[Word] | Word) -> list[Word]:
    listed = plain_words(given := _items(ids), "ids")
    if _is_mask(given):
        raise InputTypeError("These ids are booleans. Give the ids themselves, and not a mask.")
    return listed


class Labels:
    """The id of each row. Without ``ids``, it is the row's number."""

    def __init__(self, ids: list[Word] | None, is_live: Mask) -> None:
        self.ids = ids
        self._rows = {ids[row]: row for row in np.flatnonzero(is_live).tolist()} if ids else {}

    def checked_new(self, ids: Iterable[Word] | None, count: int) -> list[Word] | None:
        if (ids is None) != (self.ids is None):
            raise InputError(
                "This index numbers its documents itself."
                if self.ids is None
                else "This index needs ids= for new documents."
            )
        if ids is None:
            return None
        if len(listed := _listed(ids)) != count:
            raise InputError(f"There are {len(listed):,} ids for {count:,} documents.")
        seen: set[Word] = set()
        for each in listed:
            if each in seen or each in self._rows:
                raise InputError(f"The id {each!r:.60} stands twice. To replace a document, remove it first.")
            seen.add(each)
        return listed

    def add(self, ids: list[Word] | None) -> None:
        if self.ids is not None and ids is not None:
            self._rows.update(zip(ids, range(len(self.ids), len(self.ids) + len(ids)), strict=True))
            self.ids += ids

    def remove(self, rows: Rows) -> None:
        for each in self.of_rows(rows.tolist()) if self.ids else ():
            del self._rows[each]

    def of_rows(self, rows: list[int]) -> list[Word]:
        return list(rows) if self.ids is None else list(map(self.ids.__getitem__, rows))

    def rows(self, ids: Iterable[Word] | Word, is_live: Mask) -> Rows:
        """Of documents that are in the index."""
        listed = _listed(ids)
        if self.ids is None:
            found = [
                each if isinstance(each, int) and 0 <= each < len(is_live) and is_live[each] else -1 for each in listed
            ]
        else:
            found = [self._rows.get(each, -1) for each in listed]
        if -1 in found:
            raise InputError(f"The index has no document with the id {listed[found.index(-1)]!r:.60}.")
        return np.array(found, np.int64)

    def mask(self, allowed: "ArrayLike | Iterable[Word] | None", is_live: Mask) -> Mask | None:
        """From ids, or from a bool for each document that was ever added."""
        if allowed is None or self.ids is None:
            return allowed_mask(allowed, len(is_live))  # type: ignore[arg-type]
        if _is_mask(listed := _items(cast("Iterable[Word]", allowed))):
            return allowed_mask(np.array(listed), len(is_live))
        if absent := {each for each in listed if each not in self._rows}:
            removed = absent.intersection(self.ids)
            listed = [each for each in listed if each not in removed]
        return allowed_mask(self.rows(listed, is_live), len(is_live))


class Texts:
    """Strings as one array of UTF-8, so that a saved index maps them."""

    def __init__(self, data: NDArray[np.uint8] | None = None, offsets: Rows | None = None) -> None:
        self.data = Growing(np.zeros(0, np.uint8) if data is None else data)
        self.offsets = Growing(np.zeros(1, np.int64) if offsets is None else offsets)

    def add(self, texts: list[str]) -> None:
        encoded = [text.encode(errors="replace") for text in sources.checked_texts(texts)]
        self.offsets.append(self.offsets.array[-1] + np.fromiter(map(len, encoded), np.int64, len(encoded)).cumsum())
        self.data.append(np.frombuffer(b"".join(encoded), np.uint8))

    def __getitem__(self, row: int) -> str:
        return self.data.array[slice(*self.offsets.array[row : row + 2])].tobytes().decode(errors="replace")

    def of_live(self, is_live: Mask) -> dict[str, NDArray[np.integer]]:
        """With an empty text for each of the others."""
        sizes = np.diff(self.offsets.array)
        data = self.data.array if is_live.all() else self.data.array[is_live.repeat(sizes)]
        return {"texts": data, "text_offsets": np.append(0, (sizes * is_live).cumsum())}

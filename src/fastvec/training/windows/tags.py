"""Doc2Vec's tags: input rows that take part in every window of their document."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids, Offsets


class Tags(NamedTuple):
    """Sentence ``i`` has the tags ``rows[spans[i, 0]:spans[i, 1]]``, which are rows of ``vectors``.

    With ``are_alone``, a window has the tags and no words.
    """

    spans: Offsets
    rows: Ids
    vectors: NDArray[np.float32]
    are_alone: bool

    def most(self) -> int:
        """In one sentence."""
        return int(np.diff(self.spans).max(initial=0))

    def shares(self, offsets: Offsets) -> NDArray[np.float64]:
        """For each tag, the share of the tokens that it stands with."""
        lengths, changes = np.diff(offsets) / max(offsets[-1], 1), np.zeros(len(self.rows) + 1)
        np.add.at(changes, self.spans, lengths[:, None] * [1, -1])
        return np.bincount(self.rows, changes.cumsum()[:-1].clip(0)).astype(np.float64, copy=False)


class PlannedTags(NamedTuple):
    """Position ``i`` of a plan has the tags ``rows[spans[i, 0]:spans[i, 1]]``, which are rows of ``vectors``."""

    spans: Offsets
    rows: Ids
    vectors: NDArray[np.float32]

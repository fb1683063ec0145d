from enum import IntEnum

from fastvec._kernels.text import Ids, Offsets

class Mark(IntEnum):
    END = -1
    DROP = -2
    OPEN = -3
    CLOSE = -4

def flatten(ids: Ids, offsets: Offsets, new_ids: Ids, other: int) -> tuple[Ids, Offsets]: ...
def flatten_marked(
    ids: Ids, offsets: Offsets, new_ids: Ids, unknown: int, opening: int, closing: int
) -> tuple[Ids, Offsets]: ...
def place(text: Ids, start: int, stop: int, cursors: Offsets, positions: Ids) -> None: ...
def gather(ids: Ids, offsets: Offsets, picks: Ids) -> tuple[Ids, Offsets]: ...

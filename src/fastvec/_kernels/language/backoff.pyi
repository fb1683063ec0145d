from fastvec._kernels.counts.cells import Doubles, Floats, Ids, Offsets

def interpolate(
    children: Ids,
    counts: Ids,
    discounts: Doubles,
    added: float,
    suffixes: Ids,
    lower_order: Floats,
    probabilities: Floats,
    backoffs: Floats,
) -> None: ...
def sentence_sums(logs: Floats, text: Ids, starts: Offsets, start_id: int) -> tuple[Doubles, int]: ...

class Scorer:
    def __init__(self, words: list[Ids], children: list[Ids], logs: list[Floats], backoffs: list[Floats]) -> None: ...
    def log_probabilities(self, text: Ids) -> Floats: ...

"""The log-likelihood of sentences on the Huffman tree."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import parallel
from fastvec.text.corpus import Corpus
from fastvec.training import padded
from fastvec.training.windows.compacting import compact
from fastvec.training.windows.job import Trainer, Weights
from fastvec.training.windows.sampling import Noise, Sampler, Text
from fastvec.training.windows.snapshot import Snapshot
from fastvec.training.windows.threads import LEAST_TASK_TOKENS, MAX_TASK_TOKENS


def sentence_scores(model: Snapshot, corpus: Corpus, workers: int) -> NDArray[np.float32]:
    """What training at the rate 0 loses on each sentence, with whole windows and every known word."""
    settings = dataclasses.replace(model.settings, negative=0, sample=0, shrink_windows=False)
    layer, model_ids = (model := model.with_whole_layer()).layer, model.vocabulary.ids(corpus.all_words)
    counts, ones = model.vocabulary.counts, np.ones(len(model.vocabulary))
    sampler = Sampler(model_ids, counts, ones, Noise(ones), corpus.longest_sentence, settings)
    text, scores = Text(corpus.ids, corpus.offsets), np.empty(len(corpus), np.float32)
    is_known = np.append(model_ids >= 0, False)

    def score(_: int, span: tuple[int, int]) -> None:
        offsets = corpus.offsets[span[0] : span[1] + 1]
        plan = sampler.plan(text, 0, int(offsets[0]), int(offsets[-1]))
        kept = is_known.take(corpus.ids[offsets[0] : offsets[-1]].view(np.uint32), mode="clip")
        bounds = plan.first + np.append(0, kept.cumsum())[offsets - offsets[0]]
        rows, tree = compact(plan.words, plan.noise, layer.tree.paths if layer.tree else None, len(counts))
        weights = Weights(*map(padded.aligned_copy, model.matrices(rows)))
        Trainer(weights, tree, None, settings).score(plan, bounds, scores[slice(*span)])

    size = min(max(len(corpus.ids) // workers + 1, LEAST_TASK_TOKENS), MAX_TASK_TOKENS)
    parallel.run(score, parallel.balanced(corpus.offsets, size), workers)
    return scores

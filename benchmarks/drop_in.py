"""Libraries that call gensim, with only the class swapped; and training on with new words."""

import functools
import importlib
import itertools
import time

import numpy as np

import fastvec
from benchmarks.harness import Result, heading, installed, isolated, report
from benchmarks.word2vec import MODES, word2vec_class

COMMUNITIES, MEMBERS = 20, 100
NEW_WORDS = ("france", "guitar", "physics", "january")
PARTS = 20


def _planted_edges():
    """Each node has about six edges within its community, and as many across."""
    rng, nodes = np.random.default_rng(0), np.arange(COMMUNITIES * MEMBERS).repeat(3)
    within = nodes // MEMBERS * MEMBERS + rng.integers(MEMBERS, size=len(nodes))
    pairs = np.concatenate([np.c_[nodes, within], np.c_[nodes, rng.permutation(nodes)]])
    return sorted({(min(pair), max(pair)) for pair in pairs.tolist() if pair[0] != pair[1]})


def _node2vec(inputs, word2vec):
    import gensim
    import networkx
    from node2vec import Node2Vec

    gensim.models.Word2Vec = word2vec
    wv = Node2Vec(networkx.Graph(_planted_edges()), workers=1, quiet=True).fit(workers=inputs.workers).wv
    return list(map(int, wv.index_to_key)), wv.vectors


def _pecanpy(inputs, word2vec):
    (path := inputs.folder / "graph.edg").write_text("".join(f"{a}\t{b}\n" for a, b in _planted_edges()))
    module = importlib.import_module("pecanpy.pecanpy")
    module.Word2Vec, graph = word2vec, module.SparseOTF(workers=inputs.workers)
    graph.read_edg(str(path), weighted=False, directed=False)
    return list(map(int, graph.nodes)), graph.embed()


def _embed(inputs, library, tool):
    result, word2vec = Result(), word2vec_class(tool)

    @functools.wraps(word2vec, updated=())
    def timed(*arguments, **options):
        started = time.perf_counter()
        model = word2vec(*arguments, **options)
        result.seconds = time.perf_counter() - started
        return model

    nodes, vectors = library(inputs, timed)
    communities = np.array(nodes) // MEMBERS
    nearest = fastvec.cosine_topk(vectors, vectors, 10, exclude=np.arange(len(nodes))[:, None])[1]
    result.quality = f"{(communities[nearest] == communities[:, None]).mean():.1%} of neighbours in the community"
    return result


def graphs(inputs):
    """The training step of node2vec and pecanpy, at their defaults, on a graph with planted communities."""
    heading("Graph embeddings")
    for name, library in {"node2vec": _node2vec, "pecanpy": _pecanpy}.items():
        if installed(name):
            report(name, {tool: isolated(_embed, inputs, library, tool) for tool in ("fastvec", "gensim")})


def _quality_in_parts(inputs, lines, options):
    cuts = np.linspace(0, len(lines), PARTS + 1).astype(int)
    model = fastvec.Word2Vec(**options)
    for start, stop in itertools.pairwise(cuts):
        part = fastvec.Corpus.from_tokens(lines[start:stop])
        model.build_vocab(part, update=start > 0)
        model.train(part)
    words = sorted(model.wv.index_to_key, key=lambda word: -model.wv.get_vecattr(word, "count"))
    return inputs.quality(words, model.wv[words])


def training_on(inputs):
    """Train without some words, then on their lines and a tenth of the others. Quality is that of the old words.

    The last column is a model that gets the first text in parts, each with an update of the vocabulary.
    """
    lines = [line.split() for line in inputs.lines()]
    is_later = [at % 10 == 0 or not set(NEW_WORDS).isdisjoint(line) for at, line in enumerate(lines)]
    first_lines, later_lines = (
        [line for line, own in zip(lines, is_later, strict=True) if own == wanted] for wanted in (False, True)
    )
    first, later = map(fastvec.Corpus.from_tokens, (first_lines, later_lines))
    print("\n## Training on with new words\n")
    print(f"| mode | before | after | the new words' neighbours | in {PARTS} parts |\n|---|---|---|---|---|")
    for mode in filter(inputs.wants, MODES):
        options = {"epochs": inputs.epochs, "workers": inputs.workers, **MODES[mode]}
        model = fastvec.Word2Vec(first, **options)
        old = list(model.wv.index_to_key)
        before = inputs.quality(old, model.wv.vectors)
        model.build_vocab(later, update=True)
        model.train(later)
        new = [word for word in NEW_WORDS if word in model.wv]
        found = "; ".join(
            f"{word}: {' '.join(near for near, _ in model.wv.most_similar(word, topn=3))}" for word in new
        )
        after, in_parts = inputs.quality(old, model.wv[old]), _quality_in_parts(inputs, first_lines, options)
        print(f"| {mode} | {before} | {after} | {found} | {in_parts} |", flush=True)

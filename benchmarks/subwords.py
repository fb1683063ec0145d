"""Training subword vectors, beside gensim's FastText and fastText itself."""

import contextlib
import itertools

import fastvec
from benchmarks.harness import heading, installed, isolated, measured, report

METHODS = {"skip-gram": 1, "CBOW": 0}
# fastText's defaults. It draws noise by the square root of the counts, and has no option for that.
ALPHA, SAMPLE, NS_EXPONENT = 0.05, 1e-4, 0.5


def _like_gensim(kind, inputs, sg, size):
    options = {"alpha": ALPHA, "sample": SAMPLE, "ns_exponent": NS_EXPONENT, "epochs": inputs.epochs}
    with measured() as result:
        wv = kind(corpus_file=str(inputs.tokens), sg=sg, vector_size=size, workers=inputs.workers, **options).wv
    return result, wv.index_to_key, wv.get_vector


def _fastvec(*arguments):
    return _like_gensim(fastvec.FastText, *arguments)


def _gensim(*arguments):
    from gensim.models import FastText

    return _like_gensim(FastText, *arguments)


def _fasttext(inputs, sg, size):
    import fasttext

    options = {"lr": ALPHA, "t": SAMPLE, "epoch": inputs.epochs, "thread": inputs.workers, "verbose": 0}
    with measured() as result:
        model = fasttext.train_unsupervised(str(inputs.tokens), model="skipgram" if sg else "cbow", dim=size, **options)
    return result, model.words, model.get_word_vector


def _scored(train, inputs, sg, size):
    """The words of the pair sets come last, so that they are scored even if they are unseen."""
    result, words, vector_of = train(inputs, sg, size)
    known, vectors = set(words), {word: vector_of(word) for word in words}
    for path in inputs.pair_sets():
        with open(path, encoding="utf-8") as lines:
            unseen = {word for line in lines for word in line.lower().split()[:2]} - known
        for word in sorted(unseen):
            with contextlib.suppress(KeyError):
                vectors[word] = vector_of(word)
    result.quality = inputs.quality(list(vectors), list(vectors.values()))
    return result


def training(inputs):
    """FastText by skip-gram and CBOW, at 100 and 300 dimensions, from the file to the trained model."""
    heading(f"Subword vectors: 5 negatives, window 5, {inputs.epochs} epochs")
    tools = {"fastvec": _fastvec, "gensim": _gensim, "fastText": _fasttext}
    tools = {name: train for name, train in tools.items() if installed(name.lower())}
    for (method, sg), size in itertools.product(METHODS.items(), (100, 300)):
        if inputs.wants(job := f"FastText, {method}, {size} dimensions"):
            report(job, {name: isolated(_scored, train, inputs, sg, size) for name, train in tools.items()})

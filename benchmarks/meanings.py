"""Whether senses and changes that were planted in a real text are found."""

import collections

import numpy as np

import fastvec
from benchmarks.harness import Result, best_time, heading, measured, report

TREE = {"sg": 1, "hs": 1, "negative": 0}
LEAST_NOUN_COUNT, MOST_COUNT_RATIO, MOST_COSINE = 200, 5, 0.25


def nouns(corpus):
    """English words that often follow an article and have a plural in s."""
    vocabulary, ids = corpus.vocabulary, corpus.ids
    is_article = np.isin(np.arange(len(vocabulary)), vocabulary.ids(["the", "a", "an"]))
    after = np.bincount(ids[1:][is_article[ids[:-1]]], minlength=len(vocabulary))
    plurals = np.append(vocabulary.counts, 0)[vocabulary.ids(f"{word}s" for word in vocabulary)]
    is_long = np.array([len(word) > 2 for word in vocabulary])
    counts = vocabulary.counts
    return np.flatnonzero(is_long & (counts >= LEAST_NOUN_COUNT) & (after > counts / 5) & (plurals > counts / 10))


def unrelated_pairs(corpus, candidates, count, rng):
    """Drawn at random. PPMI rows tell which are related, without any model that is under test."""
    wv, counts, words = fastvec.PpmiSvd(corpus, min_count=50).wv, corpus.vocabulary.counts, corpus.vocabulary.words
    left, pairs = rng.permutation(candidates).tolist(), []
    while len(pairs) < count:
        first = left.pop()
        suiting = (word for word in left if 1 / MOST_COUNT_RATIO <= counts[word] / counts[first] <= MOST_COUNT_RATIO)
        if (
            second := next((word for word in suiting if wv.similarity(words[first], words[word]) < MOST_COSINE), None)
        ) is not None:
            left.remove(second)
            pairs.append((first, second))
    return np.array(pairs)


def merged(corpus, pairs):
    """With each pair's second word read as its first."""
    new_ids = np.arange(len(corpus.vocabulary), dtype=np.int32)
    new_ids[pairs[:, 1]] = pairs[:, 0]
    return fastvec.Corpus.from_ids(new_ids[corpus.ids], corpus.offsets, words=corpus.vocabulary.words)


def sense_quality(senses, tagged, corpus, pairs, ordinary):
    """An occurrence is right if most of the occurrences of its sense are of its own noun."""
    words, places = corpus.vocabulary.words, np.flatnonzero(np.isin(corpus.ids, pairs))
    cells = collections.Counter(zip(tagged.ids[places].tolist(), corpus.ids[places].tolist(), strict=True))
    right = sum({sense: count for (sense, _), count in sorted(cells.items(), key=lambda cell: cell[1])}.values())
    commoner = corpus.vocabulary.counts[pairs].max(axis=1).sum()
    split, whole = (
        sum((len(senses[words[word]]) > 1) == want for word in some)
        for some, want in ((pairs[:, 0], True), (ordinary, False))
    )
    return (
        f"{split} of {len(pairs)} pairs split, {right / len(places):.1%} right "
        f"(the commoner: {commoner / len(places):.1%}); {whole} of {len(ordinary)} other words whole"
    )


def repeats_in_a_line(corpus, words):
    """How often each word stands in a line that has it. A noun that is a topic, such as an animal, is repeated."""
    places = np.flatnonzero(np.isin(corpus.ids, words))
    once = np.unique(np.stack([corpus.ids[places], corpus.offsets.searchsorted(places, "right")]), axis=1)[0]
    return corpus.vocabulary.counts[words] / np.bincount(once, minlength=len(corpus.vocabulary))[words]


def senses(inputs):
    """Senses of twice 100 pairs of unrelated nouns that were merged. The method was tuned on nouns with even ids."""
    heading("Word senses")
    corpus, rng = inputs.corpus(), np.random.default_rng(1)
    untuned = (candidates := nouns(corpus))[candidates % 2 == 1]
    any_pairs = unrelated_pairs(corpus, untuned, 100, rng)
    rest = np.setdiff1d(untuned, any_pairs)
    topical_pairs = unrelated_pairs(corpus, rest[np.argsort(-repeats_in_a_line(corpus, rest))[:215]], 100, rng)
    text = merged(corpus, pairs := np.concatenate([any_pairs, topical_pairs]))
    ordinary = rng.choice(np.setdiff1d(np.flatnonzero(corpus.vocabulary.counts >= 100), pairs), 200, replace=False)
    with measured() as training:
        model = fastvec.Word2Vec(text, workers=inputs.workers, epochs=inputs.epochs, **TREE)
    with measured() as result:
        found = fastvec.Senses(model, text, workers=inputs.workers)
        tagged = found.tag(text)
    for name, some in (("any nouns", any_pairs), ("nouns that are topics", topical_pairs)):
        result.quality = sense_quality(found, tagged, corpus, some, ordinary)
        report(f"finding and tagging, {name}", {"fastvec": result, "fastvec, training the vectors": training})


def changes(inputs):
    """Collocates on a saved corpus; and whether compare finds 20 pairs of nouns that were swapped in half the lines."""
    heading("Collocates and change")
    corpus, rng = inputs.corpus(), np.random.default_rng(1)
    corpus.save(saved := inputs.folder / "corpus")
    for word in (corpus.vocabulary.words[rank] for rank in (0, 1000)):
        seconds, rows = best_time(lambda word=word: fastvec.collocates(fastvec.load(saved), word))
        report(f"opening, and collocates of {word}", {"fastvec": Result(seconds, None, f"{len(rows):,} rows")})

    pairs, swap = unrelated_pairs(corpus, nouns(corpus), 20, rng), np.arange(len(corpus.vocabulary), dtype=np.int32)
    swap[pairs] = pairs[:, ::-1]
    lengths, is_second, models = np.diff(corpus.offsets), rng.random(len(corpus)) < 0.5, []
    for is_in, ids in ((~is_second, corpus.ids), (is_second, swap[corpus.ids])):
        half = fastvec.Corpus.from_ids(
            ids[is_in.repeat(lengths)], np.append(0, lengths[is_in].cumsum()), words=corpus.vocabulary.words
        )
        models.append(fastvec.Word2Vec(half, workers=inputs.workers, epochs=inputs.epochs))
    seconds, rows = best_time(lambda: fastvec.compare(*models))
    found = {row.word for row in rows[:50]} & set(corpus.vocabulary.take(pairs.ravel()).words)
    report("compare", {"fastvec": Result(seconds, None, f"{len(found)} of the 40 among the first 50")})

"""Reading a corpus and training word2vec, beside gensim and the NumPy reference."""

import dataclasses
import functools
import itertools
import os
import signal

import numpy as np

import fastvec
from benchmarks.harness import Result, best_time, heading, installed, isolated, measured, report
from benchmarks.turns import run_in_turns
from fastvec.reference import word2vec as reference
from fastvec.training.windows import cluster, sampling, threads

MODES = {
    "skip-gram, Huffman": {"sg": 1, "hs": 1, "negative": 0, "alpha": 0.025},
    "CBOW, Huffman": {"sg": 0, "hs": 1, "negative": 0, "alpha": 0.05},
    "skip-gram, 5 negatives": {"sg": 1, "hs": 0, "negative": 5, "alpha": 0.025},
    "CBOW, 5 negatives": {"sg": 0, "hs": 0, "negative": 5, "alpha": 0.05},
}
REFERENCE_TOKENS = 10_000
BATCH_CALLS = 10  # Their mean counts, with whatever the first has to prepare.


def _token_lists(inputs, count=None):
    with inputs.tokens.open(encoding="utf-8") as lines:
        return [line.split() for line in itertools.islice(lines, count)]


def word2vec_class(tool):
    if tool == "fastvec":
        return fastvec.Word2Vec
    from gensim.models import Word2Vec

    return Word2Vec


def train(inputs, tool, options):
    word2vec, options = word2vec_class(tool), {"workers": inputs.workers, "epochs": inputs.epochs} | options
    if options.pop("isa", None):
        fastvec._kernels.isa = "avx2"
    if options.pop("in_turns", None):
        threads.ThreadsBackend.run = run_in_turns
    source = {"sentences": _token_lists(inputs)} if options.pop("lists", None) else {"corpus_file": str(inputs.tokens)}
    with measured() as result:
        wv = word2vec(**source, **options).wv
    result.quality = inputs.quality(wv.index_to_key, wv.vectors)
    return result


def _reference(inputs, options):
    corpus = fastvec.Corpus.from_files(inputs.tokens, tokenizer="whitespace", min_count=5)
    counts, rng = corpus.vocabulary.counts, np.random.default_rng(0)
    sentences = np.split(corpus.ids[:REFERENCE_TOKENS], corpus.offsets[corpus.offsets < REFERENCE_TOKENS])
    noise = rng.choice(
        len(counts), (REFERENCE_TOKENS, options["negative"]), p=sampling.noise_probabilities(counts, 0.75)
    )
    paths = reference.huffman_paths(counts) if options["hs"] else None
    weights = rng.uniform(-0.01, 0.01, (3, len(counts), 100)).astype(np.float32)
    with measured() as result:
        windows = reference.windows(sentences, sampling.keep_probabilities(counts, 1e-3), 5, seed=1)
        model = reference.Model(*weights, paths, itertools.cycle(noise.tolist()))
        model.train(windows, [options["alpha"]] * len(windows), options["sg"])
    result.seconds *= inputs.epochs * max(len(corpus.ids) / REFERENCE_TOKENS, 1)
    result.quality = f"time scaled up from {REFERENCE_TOKENS:,} tokens"
    return result


def compare(inputs, options):
    tools = ["fastvec", "gensim"] if installed("gensim") else ["fastvec"]
    return {tool: isolated(train, inputs, tool, options) for tool in tools}


def training(inputs):
    """The four modes, from the file to the trained model."""
    heading(f"word2vec: 100 dimensions, window 5, {inputs.epochs} epochs")
    for mode in filter(inputs.wants, MODES):
        results = compare(inputs, MODES[mode])
        results["fastvec, 1 thread"] = isolated(train, inputs, "fastvec", MODES[mode] | {"workers": 1})
        report(mode, results | {"NumPy reference": isolated(_reference, inputs, MODES[mode])})


def rounds(inputs):
    """Deterministic training and checkpoints, beside the default."""
    heading(f"word2vec in rounds, and with checkpoints: {inputs.epochs} epochs")
    for number, mode in enumerate(filter(inputs.wants, MODES)):
        runs = {"fastvec": {}, "fastvec, deterministic": {"deterministic": True}}
        runs["fastvec, checkpoints"] = {"checkpoint": inputs.folder / f"checkpoint{number}"}
        report(mode, {name: isolated(train, inputs, "fastvec", MODES[mode] | run) for name, run in runs.items()})


def _kill_a_worker(run_round):
    def disturbed(backend, work, current, shards):
        is_due = (current.epoch, current.start, current.partitions.start) == (1, 0, 0)
        victim = is_due and backend._ray.get(backend.actors[-1].process_id.remote())
        shards = run_round(backend, work, current, shards)
        if victim:
            os.kill(victim, signal.SIGKILL)
        return shards

    return disturbed


def _train_on_ray(inputs, options):
    cluster.RayBackend._round = _kill_a_worker(cluster.RayBackend._round)
    return train(inputs, "fastvec", options | {"backend": "ray"})


def ray(inputs):
    """2 and 8 workers on a local Ray cluster. One of them is killed in the second epoch."""
    heading(f"word2vec on Ray: {inputs.epochs} epochs")
    for mode in filter(inputs.wants, MODES):
        report(
            mode,
            {f"fastvec, {n} workers": isolated(_train_on_ray, inputs, MODES[mode] | {"workers": n}) for n in (2, 8)},
        )


def shapes(inputs):
    """The four modes at other widths and windows, on AVX2, from token lists, and on 100 sentences."""
    heading(f"word2vec at other settings: {inputs.epochs} epochs")
    changes = {f"{size} dimensions": {"vector_size": size} for size in (32, 128, 200, 300, 384)}
    changes |= {f"window {size}": {"window": size} for size in (2, 15)} | {"token lists": {"lists": True}}
    if "512" in fastvec.instruction_set():
        changes["AVX2"] = {"isa": "avx2"}
    for (name, change), (mode, options) in itertools.product(changes.items(), MODES.items()):
        if inputs.wants(job := f"{mode}, {name}"):
            report(job, compare(inputs, options | change))
    sentences = _token_lists(inputs, 100)
    for mode, options in MODES.items():
        if inputs.wants(job := f"{mode}, 100 sentences"):
            tools = ["fastvec", "gensim"] if installed("gensim") else ["fastvec"]
            report(job, {tool: _tiny(word2vec_class(tool), sentences, options, inputs.workers) for tool in tools})


def _tiny(word2vec, sentences, options, workers):
    return Result(best_time(lambda: word2vec(sentences, workers=workers, **options))[0])


def _item_ids(inputs, items):
    """Sessions of 40 items. Every item occurs once, and the other seven eighths follow Zipf's law."""
    rng, path = np.random.default_rng(0), inputs.folder / "sessions.txt"
    ids = np.concatenate([np.arange(items), (items ** rng.random(7 * items)).astype(int)])
    np.savetxt(path, rng.permutation(ids).reshape(-1, 40), "%d")
    return dataclasses.replace(inputs, tokens=path, sets=(), generated=False)


def _batch(tool, words, tokens, options):
    model = word2vec_class(tool)(min_count=1, **options)
    model.build_vocab_from_freq({f"w{word}": 10 + 10**7 // (word + 1) for word in range(words)})
    ids = (words ** np.random.default_rng(0).random((tokens // 20, 20))).astype(int)
    batch = [[f"w{word}" for word in sentence] for sentence in ids.tolist()]
    with measured() as result:
        for _ in range(BATCH_CALLS):
            model.train(batch, total_examples=len(batch), epochs=5)
    return Result(result.seconds / BATCH_CALLS)


def large(inputs):
    """A vocabulary of a million items, whose rows fall out of every cache; and small batches on large models."""
    heading(f"word2vec on large vocabularies: 8M tokens, {inputs.epochs} epochs")
    tools = ["fastvec", "gensim"] if installed("gensim") else ["fastvec"]
    sessions = functools.cache(lambda: _item_ids(inputs, 10**6))
    for mode, options in MODES.items():
        if inputs.wants(job := f"{mode}, a million items"):
            report(job, compare(sessions(), options | {"min_count": 1}))
        for words, tokens in ((200_000, 200), (10**6, 200), (10**6, 20_000)):
            if inputs.wants(job := f"{mode}, {tokens:,} tokens on {words:,} words"):
                arguments = words, tokens, options | {"workers": inputs.workers}
                report(job, {tool: isolated(_batch, tool, *arguments) for tool in tools})


def many_threads(inputs):
    """The quality that 16 and 64 threads would reach, on a machine with fewer cores. Times mean nothing here."""
    heading("word2vec with many threads' states stepped in turn")
    for mode in filter(inputs.wants, MODES):
        runs = {count: MODES[mode] | {"workers": count, "in_turns": True} for count in (16, 32, 64)}
        report(
            mode, {f"fastvec, {count} states": isolated(train, inputs, "fastvec", run) for count, run in runs.items()}
        )


def _read(inputs, path, tokenizer):
    with measured() as result:
        corpus = fastvec.Corpus.from_files(path, tokenizer=tokenizer, workers=inputs.workers)
    result.quality = f"{len(corpus.ids):,} tokens"
    return result


def _build_vocab(inputs):
    model = word2vec_class("gensim")(workers=inputs.workers)
    with measured() as result:
        model.build_vocab(corpus_file=str(inputs.tokens))
    result.quality = f"{model.corpus_total_words:,} tokens"
    return result


def reading(inputs):
    """From a file to ids and a vocabulary."""
    heading("Reading a corpus")
    results = {"fastvec": isolated(_read, inputs, inputs.tokens, "whitespace", repeats=5)}
    results["fastvec, raw text through words"] = isolated(_read, inputs, inputs.raw, "words", repeats=5)
    if installed("gensim"):
        results["gensim build_vocab"] = isolated(_build_vocab, inputs, repeats=3)
    report("file to vocabulary", results)

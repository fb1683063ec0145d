"""The CUDA back end beside the CPU's, gensim and PyTorch."""

import itertools
import time

import numpy as np

import fastvec
from benchmarks import word2vec
from benchmarks.harness import Result, best_time, duration, heading, installed, isolated, measured, report
from fastvec.runtime import gpu

SEARCHES = [(1_000_000, 768, 10_000, 10), (1_000_000, 768, 1, 10), (300_000, 384, 2000, 100), (70_000, 100, 70_000, 10)]


def _card():
    return gpu.cupy().cuda.runtime.getDeviceProperties(gpu.current_device().id)["name"].decode()


def _train(inputs, kind, options):
    """A first, tiny run starts CUDA and loads the kernels. That takes the same time whatever the text."""
    options = {"backend": "cuda", "epochs": inputs.epochs, "workers": inputs.workers} | options
    with measured() as start:
        kind([["a", "b"] * 5], **options | {"sample": 0})
    with measured() as result:
        corpus, model = inputs.corpus(), kind(**options)
        model.build_vocab(corpus)
        started = time.perf_counter()
        words = model.train(corpus)[1]
        rate = words / (time.perf_counter() - started)
    result.quality = inputs.quality(model.wv.index_to_key, model.wv.vectors)
    result.quality += f"; train() does {rate / 1e6:.0f}M words/s"
    result.quality += f"; after {duration(start.seconds)} to start" * (options["backend"] == "cuda")
    return result


def training(inputs):
    """word2vec and FastText on a GPU, beside the CPU back end and, for word2vec, gensim."""
    heading(f"word2vec on one {_card()}: window 5, {inputs.epochs} epochs")
    for kind, width, mode in itertools.product((fastvec.Word2Vec, fastvec.FastText), (100, 300), word2vec.MODES):
        if inputs.wants(job := f"{kind.__name__}, {mode}, {width} dimensions"):
            options = word2vec.MODES[mode] | {"vector_size": width}
            results = {
                f"fastvec, {backend}": isolated(_train, inputs, kind, options | {"backend": backend})
                for backend in ("cuda", "cpu")
            }
            if installed("gensim") and kind is fastvec.Word2Vec:
                results["gensim"] = isolated(word2vec.train, inputs, "gensim", options)
            report(job, results)


def _torch_search(rows, queries, k, precision):
    """The best of several sizes of batch. The rows are on the device already, and at length 1."""
    import torch

    torch.set_float32_matmul_precision(precision)
    units = torch.nn.functional.normalize(torch.from_numpy(rows).cuda())

    def search(batch):
        batches = torch.nn.functional.normalize(torch.from_numpy(queries).cuda()).split(batch)
        found = [torch.topk(each @ units.T, k) for each in batches]
        return [torch.cat(parts).cpu().numpy() for parts in zip(*found, strict=True)]

    search(256)
    return min((best_time(lambda size=size: search(size), 0.3) for size in (256, 1024, 4096)), key=lambda pair: pair[0])


def search(inputs):
    """Exact top-k on a GPU, from queries on the host to results on the host, beside torch.topk and the CPU."""
    heading(f"Cosine top-k on one {_card()}")
    for count, width, query_count, k in SEARCHES:
        if not inputs.wants(job := f"{count:,} × {width}, {query_count:,} queries, k = {k}"):
            continue
        random = gpu.cupy().random.RandomState(0)
        rows, queries = (random.standard_normal((size, width), np.float32).get() for size in (count, query_count))
        times = {}
        for backend in ("cuda", "cpu"):
            index = fastvec.CosineIndex(rows, backend=backend)
            times[f"fastvec, {backend}"] = best_time(lambda: index.search(queries, k, workers=inputs.workers))  # noqa: B023
        if installed("torch"):
            times["torch, float32"] = _torch_search(rows, queries, k, "highest")
            times["torch, TF32"] = _torch_search(rows, queries, k, "high")
        exact_scores, exact_ids = times["fastvec, cpu"][1]
        results = {}
        for tool, (seconds, (scores, ids)) in times.items():
            same = (
                f"{np.mean(ids == exact_ids):.3%} of the CPU's ids, {np.mean(scores == exact_scores):.3%} of its scores"
            )
            results[tool] = Result(seconds, None, same)
        report(job, results)

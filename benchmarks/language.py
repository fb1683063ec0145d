"""The n-gram models beside KenLM (lmplz on PATH, and the kenlm package), and the NNLM beside PyTorch."""

import math
import shutil
import time

import numpy as np

import fastvec
from benchmarks.harness import contest, heading, installed, programs
from fastvec.models import language
from fastvec.models import nnlm as nnlm_module

SCORED_LINES = 40_000
NNLM_LINES = 5_000


def own_estimate(inputs, order, arpa=False):
    def job():
        model = fastvec.NgramModel(inputs.corpus(), order=order, workers=inputs.workers)
        if arpa:
            model.save_arpa(inputs.folder / "own.arpa")
        return model

    return job, lambda model: f"{sum(model.sizes):,} n-grams"


def lmplz(inputs, order, arpa=False):
    """Without ``arpa`` it writes its binary intermediate files, which spares it the formatting."""
    # It allocates all the memory that it is given, and is no quicker with more than it needs.
    memory = f"{max(inputs.tokens.stat().st_size * order * 4 >> 20, 100)}M"
    output = ["--arpa", "kenlm.arpa"] if arpa else ["--intermediate", "kenlm"]
    command = [
        "lmplz",
        "-o",
        order,
        "-S",
        memory,
        "-T",
        inputs.folder,
        "--discount_fallback",
        "--skip_symbols",
        *output,
    ]
    return lambda: programs((command, inputs.tokens, None), folder=inputs.folder), lambda _: f"-S {memory}"


def estimators():
    return {"fastvec": own_estimate, "lmplz": shutil.which("lmplz") and lmplz}


def _held_out(inputs, order):
    """A model of all but the last lines, and those."""
    lines = inputs.lines()
    cut = max(len(lines) - SCORED_LINES, len(lines) // 2)
    return fastvec.NgramModel(fastvec.Corpus.from_texts(lines[:cut], tokenizer="whitespace"), order=order), lines[cut:]


def own_scores(inputs, order):
    model, lines = _held_out(inputs, order)
    return lambda: model.score_batch(lines, workers=inputs.workers), lambda scores: f"sum {scores.sum():,.0f}"


def kenlm_scores(inputs, order):
    import kenlm

    (model, lines), path, settings = _held_out(inputs, order), str(inputs.folder / "own.arpa"), kenlm.Config()
    model.save_arpa(path)
    settings.show_progress, settings.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    peer = kenlm.Model(path, settings)

    def describe(scores):
        # Its score() sums in float32, so the comparison sums its words' scores instead.
        exact = [math.fsum(score for score, *_ in peer.full_scores(line)) for line in lines[:2000]]
        apart = abs(model.score_batch(lines[:2000]) / math.log(10) - exact).max()
        return f"sum {sum(scores) * math.log(10):,.0f}, log10 scores within {apart:.0e}"

    return lambda: list(map(peer.score, lines)), describe


def scorers():
    return {"fastvec": own_scores, "kenlm": installed("kenlm") and kenlm_scores}


def ngrams(inputs):
    """Kneser-Ney from the text file, and scoring lines that the model has not seen."""
    heading("N-gram models")
    for order in (3, 5):
        contest(inputs, f"estimate, order {order}", estimators(), order)
        contest(inputs, f"estimate and write ARPA, order {order}", estimators(), order, True)
        contest(inputs, f"score, order {order}", scorers(), order)


def own_epoch(inputs, output, size):
    corpus, options = inputs.corpus(), {"output": output, "vector_size": size, "hidden_size": size, "epochs": 1}
    return lambda: fastvec.NNLM(corpus, workers=inputs.workers, **options), lambda model: f"loss {model.losses[0]:.2f}"


def torch_epoch(inputs, output, size):
    """The same network, batches, dropout and falling rate, with sparse updates of the vectors."""
    import torch
    from torch.nn import functional

    torch.set_num_threads(inputs.workers)
    corpus = inputs.corpus()
    start = fastvec.NNLM(corpus, output=output, vector_size=size, hidden_size=size, epochs=1, alpha=1e-12)
    text, settings = start._whole_text(corpus), start.settings
    positions = np.random.default_rng(0).permutation(np.flatnonzero(text > language.START))
    contexts = torch.tensor(nnlm_module._contexts(text, positions, settings.context)).long().split(settings.batch_size)
    targets = torch.tensor(text[positions] - 1).long().split(settings.batch_size)
    if tree := start._tree and start._tree.paths:
        depths = np.arange(tree.paths.shape[1], dtype=np.uint64)
        paths, used = torch.tensor(tree.paths).long(), torch.tensor(depths < tree.lengths[:, None]).float()
        branches = torch.tensor((tree.codes[:, None] >> depths & 1).astype(np.float32))

    def job():
        vectors, hidden = (
            torch.tensor(start.wv.vectors, requires_grad=True),
            torch.nn.Linear(settings.context * size, size),
        )
        outputs = torch.tensor(start._layers.outputs[: len(start.vocabulary) - 1, : size + 1], requires_grad=True)
        optimiser, total = torch.optim.SGD([vectors, outputs, *hidden.parameters()]), 0.0
        for at, (context, target) in enumerate(zip(contexts, targets, strict=True)):
            joined = functional.dropout(
                functional.embedding(context, vectors, sparse=True).flatten(1), settings.dropout
            )
            units = functional.pad(functional.dropout(hidden(joined).tanh(), settings.dropout), (0, 1), value=1)
            if tree:
                scores = (functional.embedding(paths[target], outputs, sparse=True) @ units[:, :, None])[:, :, 0]
                loss = functional.binary_cross_entropy_with_logits(
                    scores, branches[target], used[target], reduction="sum"
                )
            else:
                loss = functional.cross_entropy(units @ outputs.T, target, reduction="sum")
            optimiser.zero_grad()
            loss.backward()
            optimiser.param_groups[0]["lr"] = fastvec.NNLM.__init__.__kwdefaults__["alpha"] * (1 - at / len(targets))
            optimiser.step()
            total += loss.item()
        return total / len(positions)

    return job, lambda loss: f"loss {loss:.2f}"


def networks():
    return {"fastvec": own_epoch, "PyTorch": installed("torch") and torch_epoch}


def nnlm(inputs):
    """One epoch on the first lines of the corpus."""
    heading("NNLM, one epoch")
    for output in ("huffman", "softmax"):
        contest(inputs.head("nnlm", NNLM_LINES), f"{output}, 100 dimensions", networks(), output, 100)


def treebank(inputs):
    """Perplexity on the Penn Treebank. It needs --treebank."""
    paths = [inputs.treebank.format(part) for part in ("train", "valid", "test")]
    train, valid, test = (fastvec.Corpus.from_files(path, tokenizer="whitespace") for path in paths)
    options = {"min_count": 1, "valid": valid, "workers": inputs.workers}
    builders = {f"Kneser-Ney, order {n}": lambda n=n: fastvec.NgramModel(train, order=n) for n in (3, 5)}
    builders |= {
        f"NNLM, {kind}": lambda kind=kind: fastvec.NNLM(train, output=kind, **options)
        for kind in ("huffman", "softmax")
    }
    print("\n## Penn Treebank\n\n| model | seconds | epochs | validation | test |\n|---|---|---|---|---|")
    for name in filter(inputs.wants, builders):
        started = time.perf_counter()
        model = builders[name]()
        seconds, epochs = time.perf_counter() - started, len(getattr(model, "losses", [])) or ""
        print(
            f"| {name} | {seconds:.1f} | {epochs} | {model.perplexity(valid):.1f} | {model.perplexity(test):.1f} |",
            flush=True,
        )

import time
from enum import Enum
from typing import Annotated

from typer import Option

from fastvec import storage
from fastvec.cli import options, output
from fastvec.errors import InputError
from fastvec.models.word2vec import Word2Vec
from fastvec.text.corpus import Corpus


class Method(str, Enum):
    skipgram = "skipgram"
    cbow = "cbow"


class Loss(str, Enum):
    hs = "hs"
    ns = "ns"
    both = "both"


def train(
    files: options.Files,
    model: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The folder to save the model as.")],
    method: Annotated[Method, Option(help="The model.")] = Method.skipgram,
    loss: Annotated[
        Loss | None,
        Option(help="The Huffman tree (the default), negative sampling (the default with --negative), or both."),
    ] = None,
    vector_size: Annotated[int, Option(help="Dimensions.")] = 100,
    window: Annotated[int, Option(help="Words of context on each side.")] = 5,
    min_count: options.MinCount = 5,
    epochs: Annotated[int, Option(help="Passes over the text.")] = 5,
    negative: Annotated[int | None, Option(min=1, help="Noise words for each prediction. By default 5.")] = None,
    sample: Annotated[float, Option(help="Thin out words above this share of the text. 0 keeps all.")] = 1e-3,
    alpha: Annotated[float | None, Option(help="The first rate. By default 0.025, or 0.05 for CBOW.")] = None,
    min_alpha: Annotated[float, Option(help="The last rate.")] = 0.0001,
    cbow_mean: Annotated[bool, Option("--cbow-mean/--cbow-sum", help="How CBOW pools its context.")] = True,
    seed: Annotated[int, Option(help="With --workers 1, the same seed gives the same model.")] = 1,
    tokenizer: options.TokenizerName = "words",
    lowercase: options.Lowercase = None,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = "utf-8-sig",
    workers: options.Workers = None,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train word vectors on text."""
    started, progress = time.perf_counter(), False if quiet else None
    storage.check_target(model)
    loss = loss or (Loss.ns if negative else Loss.hs)
    if loss is Loss.hs and negative:
        raise InputError("--negative does not go with --loss hs. Use --loss ns or --loss both.")
    trained = Word2Vec(
        vector_size=vector_size,
        window=window,
        min_count=min_count,
        sg=method is Method.skipgram,
        hs=loss is not Loss.ns,
        negative=0 if loss is Loss.hs else negative or 5,
        cbow_mean=cbow_mean,
        sample=sample,
        alpha=alpha,
        min_alpha=min_alpha,
        epochs=epochs,
        seed=seed,
        workers=workers,
        progress=progress,
    )
    corpus = Corpus.from_files(
        files,
        tokenizer=tokenizer,
        lowercase=lowercase,
        split_sentences=split_sentences,
        encoding=encoding,
        workers=workers,
        progress=progress,
    )
    trained.build_vocab(corpus)
    trained.train(corpus)
    trained.save(model)
    words, tokens, seconds = len(trained.wv), len(corpus.ids), time.perf_counter() - started
    if as_json:
        output.print_json(
            {"model": model, "words": words, "tokens": tokens, "losses": trained.losses, "seconds": seconds}
        )
    else:
        print(f"Saved {output.inert(model)}: {words:,} words from {tokens:,} tokens, in {seconds:.1f} s.")

import inspect
import time
from enum import Enum
from typing import Annotated, Any

from typer import Option

from fastvec import storage
from fastvec.cli import options, output
from fastvec.errors import InputError
from fastvec.models.glove import GloVe
from fastvec.models.ngram import NgramModel
from fastvec.models.nnlm import NNLM
from fastvec.models.ppmi_svd import PpmiSvd
from fastvec.models.word2vec import Word2Vec
from fastvec.training.backends import Placement
from fastvec.training.checkpoint import INTERVAL, Checkpointing


class Method(str, Enum):
    skipgram = "skipgram"
    cbow = "cbow"
    glove = "glove"
    svd = "svd"
    nnlm = "nnlm"
    ngram = "ngram"


class Loss(str, Enum):
    hs = "hs"
    ns = "ns"
    both = "both"
    softmax = "softmax"


MODELS: dict[str, Any] = {"glove": GloVe, "svd": PpmiSvd, "nnlm": NNLM, "ngram": NgramModel}
Count = int | None
Number = float | None


def _loss_options(method: Method, loss: Loss | None, negative: int | None) -> dict[str, Any]:
    if method in (Method.skipgram, Method.cbow) and loss is not Loss.softmax:
        loss = loss or (Loss.ns if negative else Loss.hs)
        if loss is Loss.hs and negative:
            raise InputError("--negative does not go with --loss hs. Use --loss ns or --loss both.")
        return {
            "sg": method is Method.skipgram,
            "hs": loss is not Loss.ns,
            "negative": 0 if loss is Loss.hs else negative or 5,
        }
    if method is Method.nnlm and loss in (Loss.hs, Loss.softmax):
        return {"output": "huffman" if loss is Loss.hs else "softmax"}
    if loss is not None:
        raise InputError(f"--loss {loss.value} does not go with --method {method.value}.")
    return {}


def train(
    files: options.Files,
    model: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The folder to save the model as.")],
    method: Annotated[Method, Option(help="The model.")] = Method.skipgram,
    loss: Annotated[
        Loss | None, Option(help="The Huffman tree (the default), negative sampling, both, or for nnlm softmax.")
    ] = None,
    vector_size: Annotated[Count, Option(help="Dimensions. By default 100.")] = None,
    window: Annotated[Count, Option(help="Words of context on each side. By default 5, or 15 for glove.")] = None,
    min_count: Annotated[Count, Option(help="Leave out rarer words. By default 5, or 1 for ngram.")] = None,
    epochs: Annotated[Count, Option(help="Passes over the text. By default 5, 15 for glove and 10 for nnlm.")] = None,
    alpha: Annotated[Number, Option(help="The first learning rate.")] = None,
    seed: Annotated[Count, Option(help="With --deterministic or --workers 1, a seed gives one result.")] = None,
    negative: Annotated[
        Count, Option(min=1, help="word2vec: noise words for each prediction. Implies --loss ns.")
    ] = None,
    sample: Annotated[Number, Option(help="word2vec: thin out words above this share. 0 keeps all.")] = None,
    min_alpha: Annotated[Number, Option(help="word2vec: the last rate.")] = None,
    cbow_mean: Annotated[bool | None, Option("--cbow-mean/--cbow-sum", help="How CBOW pools its context.")] = None,
    deterministic: Annotated[
        bool | None, Option("--deterministic", help="word2vec: the same bits on any threads.")
    ] = None,
    backend: Annotated[str | None, Option(help="word2vec: cpu or ray.")] = None,
    weighting: Annotated[str | None, Option(help="glove, svd: count, harmonic or linear.")] = None,
    x_max: Annotated[Number, Option(help="glove: the count from which a cell has full weight.")] = None,
    exponent: Annotated[Number, Option(help="glove: of the cells' weights. svd: of the singular values.")] = None,
    shift: Annotated[Number, Option(help="svd: subtract its logarithm from the PMI.")] = None,
    order: Annotated[Count, Option(help="ngram: the longest n-grams. By default 3.")] = None,
    smoothing: Annotated[
        str | None, Option(help="ngram: kneser-ney, add-k or mle. svd: the contexts' exponent.")
    ] = None,
    k: Annotated[Number, Option(help="ngram: what add-k adds.")] = None,
    context: Annotated[Count, Option(help="nnlm: words before the predicted one. By default 4.")] = None,
    hidden_size: Annotated[Count, Option(help="nnlm: hidden units. By default 100.")] = None,
    dropout: Annotated[Number, Option(help="nnlm: the share of inputs and hidden units left out.")] = None,
    weight_decay: Annotated[Number, Option(help="nnlm: the L2 penalty for one example.")] = None,
    batch_size: Annotated[Count, Option(help="nnlm: examples in one step.")] = None,
    valid: Annotated[
        str | None, Option(metavar="FILE", help="nnlm: text that lowers the rate and stops early.")
    ] = None,
    checkpoint: Annotated[
        str | None, Option(metavar="FOLDER", help="Save progress here. The same command resumes.")
    ] = None,
    checkpoint_interval: Annotated[Number, Option(help="Seconds between checkpoints. By default 300.")] = None,
    tokenizer: options.TokenizerName = None,
    lowercase: options.Lowercase = None,
    split_sentences: options.SplitSentences = False,
    phrases: options.PhrasePasses = 0,
    phrase_threshold: options.PhraseThreshold = None,
    encoding: options.Encoding = "utf-8-sig",
    memory: options.Memory = None,
    cache: options.Cache = None,
    workers: options.Workers = None,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train word vectors or a language model on text."""
    arguments, started, kind = dict(locals()), time.perf_counter(), MODELS.get(method.value, Word2Vec)
    known = {name for each in (Word2Vec, *MODELS.values()) for name in inspect.signature(each).parameters}
    given = {name: value for name, value in arguments.items() if name in known and value is not None}
    accepted = inspect.signature(kind).parameters
    if unsuited := [name for name in given if name not in accepted]:
        raise InputError(f"--{unsuited[0].replace('_', '-')} does not go with --method {method.value}.")
    given |= _loss_options(method, loss, negative) | ({"progress": False} if quiet and "progress" in accepted else {})
    if kind is PpmiSvd and smoothing is not None:
        given["smoothing"] = options.number("--smoothing", smoothing)
    target = storage.check_target(model)
    if checkpoint is not None:
        options.check_apart(target, checkpoint)
    # The model checks these too, but only after the text has been read, which can take long.
    kind.SETTINGS.checked(given)
    Placement.create(given.get("backend", "cpu"), bool(deterministic), workers)
    Checkpointing.create(checkpoint, given.get("checkpoint_interval", INTERVAL))

    reading = options.Reading.create(arguments)
    corpus = reading.corpus(files)
    if valid is not None:
        given["valid"] = reading.more(valid, corpus.tokenizer)
    trained = kind(corpus, **given)
    trained.save(model)
    words, tokens = len(getattr(trained, "wv", trained).vocabulary), len(corpus.ids)
    facts = {"model": model, "words": words, "tokens": tokens, "losses": getattr(trained, "losses", [])}
    seconds = time.perf_counter() - started
    if as_json:
        output.print_json(facts | {"seconds": seconds})
    else:
        print(f"Saved {output.inert(model)}: {words:,} words from {tokens:,} tokens, in {seconds:.1f} s.")

import dataclasses
import inspect
import time
from pathlib import Path

import click

import fastvec
from fastvec.cli import options, output, recipes
from fastvec.cli.options import Value
from fastvec.cli.text_input import TextInput, text_command
from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import path_name
from fastvec.training.checkpoint import INTERVAL, Checkpointing
from fastvec.training.windows.backends import BackendChoice

MODELS = {"skipgram": "Word2Vec", "cbow": "Word2Vec", "fasttext": "FastText", "glove": "GloVe", "svd": "PpmiSvd"}
MODELS |= {"nnlm": "NNLM", "ngram": "NgramModel"}
LOSSES = ("hs", "ns", "both", "softmax")


def _loss_options(method: str, loss: str | None, negative: int | None) -> dict[str, Value]:
    if MODELS[method] in ("Word2Vec", "FastText") and loss != "softmax":
        loss = loss or ("ns" if negative else "hs")
        if loss == "hs" and negative:
            raise InputError("--negative does not go with --loss hs. Use --loss ns or --loss both.")
        return {"sg": method != "cbow", "hs": loss != "ns", "negative": 0 if loss == "hs" else negative or 5}
    if method == "nnlm" and loss in ("hs", "softmax"):
        return {"output": "huffman" if loss == "hs" else "softmax"}
    if loss is not None:
        raise InputError(f"--loss {loss} does not go with --method {method}.")
    return {}


def _model_options(method: str, loss: str | None, text: TextInput, given: dict[str, Value]) -> dict[str, Value]:
    """The model checks these too, but only after the text has been read, which can take long."""
    kind = getattr(fastvec, MODELS[method])
    accepted = set(inspect.signature(kind).parameters)
    if method == "fasttext":
        accepted |= set(inspect.signature(fastvec.Word2Vec).parameters)
        kind(**{name: given[name] for name in ("min_n", "max_n", "bucket") if name in given})
    if unsuited := [name for name in given if name not in accepted]:
        raise InputError(f"--{unsuited[0].replace('_', '-')} does not go with --method {method}.")
    given = given | _loss_options(method, loss, given.get("negative")) | {"workers": text.workers}
    if "progress" in accepted:
        given["progress"] = text.progress
    if method == "svd" and "smoothing" in given:
        try:
            given["smoothing"] = float(given["smoothing"])
        except ValueError:
            raise InputError(f"--smoothing must be a number, not {given['smoothing']!r}.") from None
    kind.SETTINGS.checked(given)
    BackendChoice.create(given.get("backend", "cpu"), given.get("deterministic", False), text.workers)
    return given


@text_command
@options.output("MODEL", "The folder to save the model as.")
@click.option("--method", type=click.Choice(list(MODELS)), default="skipgram", help="The model.")
@click.option("--loss", type=click.Choice(LOSSES), help="Huffman tree (the default), negative sampling; nnlm: softmax.")
@click.option("--vector-size", type=int, help="Dimensions. By default 100.")
@click.option("--window", type=int, help="Words of context on each side. By default 5 to 15, by the method.")
@click.option("--min-count", type=int, help="Leave out rarer words. By default 5, or 1 for ngram.")
@click.option("--epochs", type=int, help="Passes over the text. By default 5 to 15, by the method.")
@click.option("--alpha", type=float, help="The first learning rate.")
@click.option("--seed", type=int, help="With --deterministic or --workers 1, a seed gives one result.")
@click.option("--negative", type=options.AT_LEAST_1, help="word2vec: noise words a prediction. Implies --loss ns.")
@click.option("--sample", type=float, help="word2vec: thin out words above this share. 0 keeps all.")
@click.option("--min-alpha", type=float, help="word2vec: the last rate.")
@click.option("--cbow-mean/--cbow-sum", default=None, help="How CBOW pools its context.")
@click.option("--deterministic", is_flag=True, default=None, help="word2vec: the same bits on any threads.")
@click.option("--backend", help="word2vec and fasttext: cpu or ray.")
@click.option("--min-n", type=int, help="fasttext: characters in the shortest n-grams. By default 3.")
@click.option("--max-n", type=int, help="fasttext: characters in the longest n-grams. By default 6.")
@click.option("--bucket", type=int, help="fasttext: buckets that n-grams are hashed into. By default 2000000.")
@click.option("--weighting", help="glove, svd: count, harmonic or linear.")
@click.option("--x-max", type=float, help="glove: the count from which a cell has full weight.")
@click.option("--exponent", type=float, help="glove: of the cells' weights. svd: of the singular values.")
@click.option("--shift", type=float, help="svd: subtract its logarithm from the PMI.")
@click.option("--order", type=int, help="ngram: the longest n-grams. By default 3.")
@click.option("--smoothing", help="ngram: kneser-ney, add-k or mle. svd: the contexts' exponent.")
@click.option("--k", type=float, help="ngram: what add-k adds.")
@click.option("--context", type=int, help="nnlm: words before the predicted one. By default 4.")
@click.option("--hidden-size", type=int, help="nnlm: hidden units. By default 100.")
@click.option("--valid", metavar="FILE", help="nnlm: text that lowers the rate and stops early.")
@click.option("--dropout", type=float, help="nnlm: the share of inputs and hidden units left out.")
@click.option("--weight-decay", type=float, help="nnlm: the L2 penalty for one example.")
@click.option("--batch-size", type=int, help="nnlm: examples in one step.")
@click.option("--checkpoint", metavar="FOLDER", help="Save progress here. The same command resumes.")
@click.option("--checkpoint-interval", type=float, help="Seconds between checkpoints. By default 300.")
def train(text: TextInput, target: str, method: str, loss: str | None, as_json: bool, **arguments: Value) -> None:
    """Train word vectors or a language model on text."""
    started = time.perf_counter()
    given = {name: value for name, value in arguments.items() if value is not None}
    given = _model_options(method, loss, text, given)
    folder = storage.check_target(target, MODELS[method])
    if "checkpoint" in given:
        checkpoint = Path(path_name(given["checkpoint"])).resolve()
        if checkpoint.is_relative_to(folder) or folder.is_relative_to(checkpoint):
            raise InputError("The model and the checkpoint need folders of their own, and neither inside the other.")
    saving = Checkpointing.create(given.get("checkpoint"), given.get("checkpoint_interval", INTERVAL))
    if given.get("backend") == "ray":  # Its workers are no threads of this machine.
        text = dataclasses.replace(text, workers=None)

    corpus = text.corpus(saving.edition)
    if saving.edition != 1:  # A checkpoint of fastvec 0.1.0 resumes with the settings that it began with.
        given = recipes.with_recipe(method, given, len(corpus.ids))
    if "valid" in given:
        given["valid"] = text.other_corpus(given["valid"], corpus.tokenizer)
    trained = getattr(fastvec, MODELS[method])(corpus, **given)
    trained.save(target)

    words, tokens = len(getattr(trained, "wv", trained).vocabulary), len(corpus.ids)
    facts = {"model": target, "words": words, "tokens": tokens, "losses": getattr(trained, "losses", [])}
    seconds = time.perf_counter() - started
    if as_json:
        output.print_json(facts | {"seconds": seconds})
    else:
        print(f"Saved {output.inert(target)}: {words:,} words from {tokens:,} tokens, in {seconds:.1f} s.")

"""Runs whose text later releases read in another way.

``python -m tests.earlier.runs FOLDER`` stores their checkpoints with the installed release. Never store them anew.
"""

import contextlib
import dataclasses
import functools
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import pytest

import fastvec
from fastvec.cli import main
from fastvec.runtime import storage

TEXTS = {
    "latin": "İki iki hoà hòa ﬁne fine new york\nnew york is ﬁne day rare\n" * 6 + "iki day once\n",
    "ids": "SKU-1-2 SKU-1-3 SKU-2-3\n" * 9,
    "chinese": "我在法國買了T恤\n他在法国买了T恤\n" * 5,
    "unknown": "we <UNK> tea <unk>\n" * 6,
}
COMMANDS = {
    "phrases": "latin --phrases --sample 0",
    "ids": "ids --sample 0",
    "jieba": "chinese --tokenizer jieba --sample 0",
    "glove": "latin --method glove",
    "nnlm": "unknown --method nnlm --tokenizer whitespace --hidden-size 2 --context 1 --valid unknown",
}
OPTIONS = {"vector_size": 2, "epochs": 3, "workers": 1, "checkpoint_interval": 0}
TREE = OPTIONS | {"hs": 1, "negative": 0, "sample": 0}


class StoppedError(Exception):
    pass


def write_texts():
    for name, text in TEXTS.items():
        Path(name).write_text(text, "utf-8")


def command(name, checkpoint):
    options = "-o model --vector-size 2 --epochs 3 --workers 1 --checkpoint-interval 0"
    with pytest.raises(SystemExit, match="0"):
        main(["train", *COMMANDS[name].split(), *options.split(), "--checkpoint", str(checkpoint)])


def own_corpus(checkpoint, **reading):
    fastvec.Word2Vec(fastvec.Corpus.from_files("latin", **reading), checkpoint=checkpoint, **TREE)


def training_on(checkpoint, first, update, **counting):
    """``first`` is the folder of a model, since another release would not train the same vectors."""
    model = fastvec.Word2Vec.load(first)
    model._saving = dataclasses.replace(model._saving, interval=0)
    model.workers, more = 1, [["1", "2", "new", "york"]] * 6
    if update:
        model.build_vocab(more, update=True, **counting)
    model.train(more, checkpoint=checkpoint)
    return model


@contextlib.contextmanager
def stopped_after(epochs):
    """A run within it fails once it has saved so many epochs."""
    save = storage.save

    def save_and_stop(path, kind, settings, parts):
        save(path, kind, settings, parts)
        if settings["progress"]["epoch"] >= epochs:
            raise StoppedError

    with mock.patch.object(storage, "save", save_and_stop), contextlib.suppress(StoppedError):
        yield


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    sentences = fastvec.Corpus.from_tokens([[1, 2, "new", "york"], ["york", 1, "new"]] * 30)
    phrases = fastvec.Phrases([["new", "york"]] * 9 + [["other"]] * 9, scoring="npmi")
    fastvec.Word2Vec(phrases[sentences], **TREE).save(folder / "first")
    runs = {name: functools.partial(command, name) for name in COMMANDS} | {"own-corpus": own_corpus}
    runs["more"] = functools.partial(training_on, first=folder / "first", update=False)
    runs["update"] = functools.partial(training_on, first=folder / "first", update=True)
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_texts()
        for name, run in runs.items():
            with stopped_after(1):
                run(folder / name)

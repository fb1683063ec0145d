"""Writes the three files that TensorBoard's Embedding Projector reads."""

import os

from fastvec._kernels.formats import vectorfile
from fastvec.formats.delimited import spreadsheet_text
from fastvec.runtime import files, parallel
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import SciPyMatrix, dense_float32
from fastvec.text.vocabulary import Vocabulary

BLOCK_VALUES = 1 << 17
PROJECTOR_FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")


def write_projector(folder: files.PathLike, vocabulary: Vocabulary, vectors: SciPyMatrix) -> None:
    name = files.path_name(folder)
    if not files.is_local(name):
        raise InputError(f"Cannot save to {name}: the projector needs a local folder.")
    os.makedirs(name, exist_ok=True)
    numbers, labels, configuration = (os.path.join(name, file) for file in PROJECTOR_FILES)
    with files.replacing(numbers) as stream:
        for start, stop in parallel.spans(len(vocabulary), BLOCK_VALUES // vectors.shape[1] + 1):
            lines = vectorfile.format_text(b" " * (stop - start), dense_float32(vectors[start:stop]))  # No words.
            stream.write(lines[1:].replace(b"\n ", b"\n").replace(b" ", b"\t"))
    with files.replacing(labels) as stream:
        cells = map("{}\t{}\n".format, map(spreadsheet_text, vocabulary.words), vocabulary.counts.tolist())
        stream.write("".join(["word\tcount\n", *cells]).encode(errors="backslashreplace"))
    with files.replacing(configuration) as stream:
        stream.write(b'embeddings { tensor_name: "words" tensor_path: "vectors.tsv" metadata_path: "metadata.tsv" }\n')

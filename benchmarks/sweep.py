"""Every feature at three sizes, through Python and through the command, at settings that nothing was tuned to."""

import functools
import shutil
import sys

import numpy as np

import fastvec
from benchmarks import calls, counts, documents, language, search
from benchmarks.harness import contest, heading, installed, programs
from benchmarks.word2vec import MODES, word2vec_class

WIDTH, WINDOW, EPOCHS = calls.WIDTH, 7, 2
TINY_LINES = 100
GENSIM = "import sys; from gensim.models import *; "
# Each command's arguments, and the same job as a short program on a peer. {0} is the text, and {1} the vectors.
COMMANDS = {
    "train": (
        f"train {{0}} -o model --tokenizer whitespace --vector-size {WIDTH} --epochs {EPOCHS} --workers {{2}} "
        "--window 5 --sample 0.001",  # As gensim's defaults, so that both do the same work.
        "gensim",
        f"{GENSIM}Word2Vec(corpus_file='{{0}}', sg=1, hs=1, negative=0, "
        f"vector_size={WIDTH}, epochs={EPOCHS}, workers={{2}}).save('peer')",
    ),
    "similar": ("similar {1} {3}", "gensim", GENSIM + "KeyedVectors.load_word2vec_format('{1}').most_similar('{3}')"),
    "analogy": (
        "analogy {1} {3} {4} {5}",
        "gensim",
        GENSIM + "KeyedVectors.load_word2vec_format('{1}').most_similar(['{4}', '{5}'], '{3}')",
    ),
    "convert": (
        "convert {1} own.bin --force",
        "gensim",
        GENSIM + "KeyedVectors.load_word2vec_format('{1}').save_word2vec_format('peer.bin', binary=True)",
    ),
    "evaluate": (
        "evaluate {1} pairs.tsv",
        "gensim",
        GENSIM + "KeyedVectors.load_word2vec_format('{1}').evaluate_word_pairs('pairs.tsv')",
    ),
    "info": ("info {1}", "gensim", GENSIM + "print(KeyedVectors.load_word2vec_format('{1}'))"),
    "plot": (
        "plot {1} {3} {4} -o own.png --force",
        "gensim",
        GENSIM + "from matplotlib.figure import Figure; from numpy.linalg import svd; "
        "v = KeyedVectors.load_word2vec_format('{1}'); w = [n for x in ('{3}', '{4}') for n, _ in v.most_similar(x)]; "
        "p = svd(v[w] - v[w].mean(0))[0][:, :2]; a = Figure((10, 7.5), 150).add_subplot(); a.scatter(*p.T); "
        "list(map(a.annotate, w, p)); a.figure.savefig('peer.png', bbox_inches='tight')",
    ),
    "tokenize": (
        "tokenize {0} -o corpus --tokenizer whitespace",
        "gensim",
        GENSIM + "from gensim.corpora import Dictionary; Dictionary(map(str.split, open('{0}'))).save('peer')",
    ),
    "keywords": (
        "keywords {0} -n 5",
        "sklearn",
        "from sklearn.feature_extraction.text import *; TfidfVectorizer().fit_transform(open('{0}'))",
    ),
    "score": (
        "score ngrams {0}",
        "kenlm",
        "import kenlm; m = kenlm.Model('ngrams.arpa'); print(*map(m.score, open('{0}')), sep='\\n')",
    ),
}


def _word2vec(tool, inputs, options):
    options = options | {"vector_size": WIDTH, "window": WINDOW, "epochs": EPOCHS, "workers": inputs.workers}
    train = functools.partial(word2vec_class(tool), corpus_file=str(inputs.tokens), **options)
    return train, lambda model: inputs.quality(model.wv.index_to_key, model.wv.vectors)


def _topk(tool, inputs):
    size = inputs.tokens.stat().st_size // 100
    rows, queries = search.random_rows(size, WIDTH), search.random_rows(max(size // 100, 1), WIDTH, 1)
    jobs = {
        "fastvec": lambda: fastvec.cosine_topk(queries, rows, 7, workers=inputs.workers)[1],
        "faiss": lambda: search.faiss_index(rows, inputs.workers).search(search.unit(queries), 7)[1],
        "NumPy": lambda: search.numpy_once(queries, rows, 7),
    }
    return jobs[tool], lambda ids: f"{len(queries):,} × {size:,}, ids' sum {np.sum(ids):,}"


def _program(arguments, inputs):
    return lambda: programs(([sys.executable, *arguments], None, None), folder=inputs.folder), lambda _: ""


def _commands(inputs, size):
    wv, vectors = fastvec.Word2Vec(inputs.corpus(), vector_size=WIDTH, epochs=1).wv, inputs.folder / "vectors.txt"
    wv.save_word2vec_format(vectors)
    words = [word for word in wv.index_to_key if word.isalpha()][:300]
    (inputs.folder / "pairs.tsv").write_text(
        "".join(f"{words[0]}\t{word}\t{at}\n" for at, word in enumerate(words)), "utf-8"
    )
    (model := fastvec.NgramModel(inputs.corpus(), order=4)).save(inputs.folder / "ngrams")
    model.save_arpa(inputs.folder / "ngrams.arpa")
    values = inputs.tokens, vectors, inputs.workers, *words[:3]

    def own(line):
        return functools.partial(_program, ["-m", "fastvec", *(part.format(*values) for part in line.split())])

    for name, (line, peer, program) in COMMANDS.items():
        tools = {
            "fastvec": own(line),
            peer: installed(peer) and functools.partial(_program, ["-c", program.format(*values)]),
        }
        contest(inputs, f"command {name}, {size}", tools)
    reading = f"{{0}} --tokenizer whitespace --workers {inputs.workers}"
    natives = {
        "cooccur": (
            f"cooccur {reading} -o glove-counts --force --window {WINDOW} --weighting harmonic --close-gaps",
            "Stanford",
            shutil.which("cooccur") and functools.partial(counts.stanford_counts, window=WINDOW, min_count=5),
        ),
        "train glove": (
            f"train {reading} -o glove-model --method glove --vector-size {WIDTH} --window {WINDOW} --epochs {EPOCHS}",
            "Stanford",
            shutil.which("glove")
            and functools.partial(counts.stanford_glove, size=WIDTH, window=WINDOW, epochs=EPOCHS),
        ),
        "train ngram": (
            f"train {reading} -o own-ngrams --method ngram --order 4",
            "lmplz",
            shutil.which("lmplz") and functools.partial(language.lmplz, order=4),
        ),
    }
    for name, (line, peer, prepare) in natives.items():
        contest(inputs, f"command {name}, {size}", {"fastvec": own(line), peer: prepare})


def _features():
    def tools(prepare, *peers):
        return {
            tool: functools.partial(prepare, tool) for tool in ("fastvec", *peers) if tool == "NumPy" or installed(tool)
        }

    yield from ((f"word2vec {mode}", tools(_word2vec, "gensim"), options) for mode, options in MODES.items())
    yield "cosine_topk", tools(_topk, "faiss", "NumPy")
    yield "cosine_topk, sparse", tools(calls.sparse_topk, "sparse_dot_topn")
    yield "Corpus.from_files", tools(calls.reading, "gensim")
    yield "Word2Vec.score", tools(calls.sentence_likelihoods, "gensim")
    yield from ((name, tools(calls.model_call, "gensim"), name) for name in calls.MODEL_CALLS)
    for prepare in (calls.one_hot, calls.bag_of_words, calls.tfidf, calls.cosine_similarity):
        yield prepare.__name__, tools(prepare, "sklearn")
    yield "DocumentIndex.search", tools(calls.document_search, "sklearn")
    yield "cooccurrence", counts.counters(), WINDOW, 2
    yield "ppmi", {"fastvec": counts.own_ppmi, "SciPy": counts.scipy_ppmi}
    yield "GloVe", counts.glove_tools(), WIDTH, WINDOW, 5
    yield "PpmiSvd", counts.svd_tools(), WIDTH // 2, WINDOW
    yield "Phrases", documents.phrase_tools(), {"min_count": 3}, True
    yield "NgramModel", language.estimators(), 4
    yield "n-gram scores", language.scorers(), 4
    yield "NNLM", language.networks(), "huffman", WIDTH
    if installed("sklearn"):
        yield (
            "TF-IDF, 1 to 3 words",
            documents.vectoriser_tools(),
            "fit",
            {"ngram_range": (1, 3), "max_features": 50_000},
        )
        yield "TF-IDF, characters", documents.vectoriser_tools(), "fit", {"analyzer": "char_wb", "ngram_range": (2, 3)}
        yield "TF-IDF transform", documents.vectoriser_tools(), "transform", {}
        yield "keywords", {"fastvec": documents.own_keywords, "scikit-learn": documents.sklearn_keywords}
        yield "MeanVectorizer", documents.mean_tools()


def _lines_within(inputs, share):
    lengths = np.cumsum([len(line) for line in inputs.lines()])
    return int(np.searchsorted(lengths, share * lengths[-1]))


def everything(inputs):
    """Each feature on the first 100 lines, on the first tenth of the text, and on the whole of it."""
    sizes = {"tiny": inputs.head("tiny", TINY_LINES), "tenth": inputs.head("tenth", _lines_within(inputs, 0.1))}
    for size, part in (sizes | {"whole": inputs}).items():
        heading(f"Sweep: {size}, {len(part.corpus().ids):,} tokens")
        for name, *arguments in _features():
            # PyTorch would take longer than all the other jobs together.
            text = part.head("nnlm", max(_lines_within(part, 0.1), TINY_LINES)) if name == "NNLM" else part
            contest(text, f"{name}, {size}", *arguments)
        _commands(part, size)

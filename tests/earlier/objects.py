"""Objects that read text, and what each makes of some.

``python -m tests.earlier.objects FOLDER`` stores those that it lacks, with the installed release.
Never store one anew.
"""

import json
import pickle
import sys
import warnings
from pathlib import Path

import joblib
import numpy as np
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer

import fastvec
from fastvec.sklearn import CountVectorizer, MeanVectorizer, TfidfVectorizer

LATIN = [
    "İki iki Işık ışık, I'm in Paris and it's a ﬁne day",
    "hoà hòa thuỷ thủy học sinh, don't it's Paris 7",
    "हिन्दी a __init__ SKU-12-34 học sinh and it's hoà",
]
CHINESE = ["我在法國買了一件T恤", "他在法国买了T恤和iPhone"]
SPACED_CHINESE = ["法國 是 國家", "法国 是 国家"]


def made():
    """Each object by its name, with the texts that it is tried on."""
    latin, chinese = fastvec.Corpus.from_texts(LATIN), fastvec.Corpus.from_texts(CHINESE, tokenizer="jieba")
    options = {"vector_size": 2, "min_count": 1, "workers": 1}
    cased = fastvec.KeyedVectors.from_matrix(["Paris", "hoà", "SKU-12-34", "day", 7], np.eye(5))
    numbered = fastvec.KeyedVectors.from_matrix([7, 12], np.eye(2))
    return {
        "corpus": (latin, LATIN),
        "spaced-corpus": (fastvec.Corpus.from_texts(SPACED_CHINESE), SPACED_CHINESE),
        "word2vec": (fastvec.Word2Vec(fastvec.Phrases(latin, min_count=1, threshold=1)[latin], **options), LATIN),
        "jieba-word2vec": (fastvec.Word2Vec(chinese, **options), CHINESE),
        "ngrams": (fastvec.NgramModel(latin, order=2), LATIN),
        "index": (fastvec.DocumentIndex(latin, ngrams=(1, 2), stop_words=["it", "is"]), LATIN),
        "tfidf": (TfidfVectorizer(ngram_range=(1, 2), stop_words="english").fit(LATIN), LATIN),
        "tfidf-float32": (TfidfVectorizer(dtype=np.float32).fit(LATIN), LATIN),
        "pattern": (CountVectorizer(token_pattern=r"(?u)\b\w\w+\b").fit([*LATIN, "हिन्दीभाषा अलग"]), [*LATIN, "अलगाव"]),
        "jieba-counts": (CountVectorizer(tokenizer="jieba").fit(CHINESE), CHINESE),
        "fixed-counts": (CountVectorizer(vocabulary=["i", "hoà", "it's"]), LATIN),
        "means": (MeanVectorizer(cased).fit(), LATIN),
        "integer-means": (MeanVectorizer(numbered).fit(), LATIN),
        "pipeline": (
            make_pipeline(make_union(TfidfVectorizer(), MeanVectorizer(cased)), Normalizer()).fit(LATIN),
            LATIN,
        ),
        "tree-word2vec": (fastvec.Word2Vec(latin, sg=1, hs=1, negative=2, sample=0, **options), LATIN),
        "glove": (fastvec.GloVe(latin, **options), LATIN),
        "svd": (fastvec.PpmiSvd(latin, **options), LATIN),
        "nnlm": (fastvec.NNLM(latin, hidden_size=2, context=1, **options), LATIN),
        "phrases": (fastvec.Phrases(latin, min_count=1, threshold=1), LATIN),
        "characters": (bag := fastvec.bag_of_words(latin, analyzer="char_wb", ngrams=(1, 2)), LATIN),
        "idf": (fastvec.Tfidf().fit(bag.matrix[:, :3]), LATIN),
        "cosine-index": (fastvec.CosineIndex([[1, 0, 2], [3, 1, 0]]), LATIN),
    }


def reading(stored, texts):
    """What an object makes of the texts, as JSON."""
    if isinstance(stored, fastvec.Tfidf):
        return {"numbers": stored.transform([[1, 2, 3]]).data.tolist()}
    if isinstance(stored, fastvec.CosineIndex):
        return {"numbers": stored.search([1, 2, 3])[0].tolist()}
    if isinstance(stored, fastvec.BagOfWords):
        return {"numbers": stored.transform(texts).toarray().ravel().tolist()}
    if isinstance(stored, fastvec.Phrases):
        return {"words": [stored[text.split()] for text in texts]}
    if isinstance(stored, fastvec.Word2Vec) and stored.hs:
        scores = stored.score([text.split() for text in texts])
        return {"numbers": [*scores.tolist(), *stored.syn1neg.ravel().tolist(), *stored.losses]}
    if isinstance(stored, fastvec.GloVe | fastvec.PpmiSvd):
        return {
            "words": stored.wv.index_to_key,
            "numbers": [*stored.wv.vectors.ravel().tolist(), stored.settings.window],
        }
    if hasattr(stored, "fit"):
        matrix = stored.transform(texts)
        numbers = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        return {"words": stored.get_feature_names_out().tolist(), "numbers": numbers.ravel().tolist()}
    if isinstance(stored, fastvec.DocumentIndex):
        queries = [*texts, "hoà", "İki", "it's"]
        return {"numbers": [number for found in stored.search_batch(queries) for pair in found for number in pair]}
    if isinstance(stored, fastvec.NgramModel | fastvec.NNLM):
        return {"numbers": [*stored.score_batch(texts), *stored.score_batch([text.split() for text in texts])]}
    holder = getattr(stored, "wv", stored)
    corpus = fastvec.Corpus.from_texts(texts, tokenizer=holder.tokenizer)
    return {"words": [*corpus, *map(holder.tokenizer, texts), holder.vocabulary.words]}


if __name__ == "__main__":
    warnings.simplefilter("error")
    (folder := Path(sys.argv[1])).mkdir(exist_ok=True)
    for name, (stored, texts) in made().items():
        if (folder / f"{name}.json").exists():
            continue
        if name == "pipeline":
            joblib.dump(stored, folder / f"{name}.joblib")
        else:
            (folder / f"{name}.pickle").write_bytes(pickle.dumps(stored, 4))
        if hasattr(stored, "save"):
            stored.save(folder / name)
        record = {"texts": texts} | reading(stored, texts)
        (folder / f"{name}.json").write_text(json.dumps(record, ensure_ascii=False) + "\n", "utf-8")

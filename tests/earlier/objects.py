"""Objects that read text, and what each makes of some.

``python -m tests.earlier.objects FOLDER`` stores them with the installed release. Never store a release's anew.
"""

import json
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np

import fastvec
from fastvec.sklearn import CountVectorizer, MeanVectorizer, TfidfVectorizer

LATIN = [
    "İki iki Işık ışık, I'm in Paris and it's a ﬁne day",
    "hoà hòa thuỷ thủy học sinh, don't it's Paris 7",
    "हिन्दी a __init__ SKU-12-34 học sinh and it's hoà",
]
CHINESE = ["我在法國買了一件T恤", "他在法国买了T恤和iPhone"]
SPACED_CHINESE = ["法國 是 國家", "法国 是 国家"]
THAI = ["ฉันชอบกินข้าวผัดมาก"]


def made():
    """Each object by its name, with the texts that it is tried on."""
    latin, chinese = fastvec.Corpus.from_texts(LATIN), fastvec.Corpus.from_texts(CHINESE, tokenizer="jieba")
    options = {"vector_size": 2, "min_count": 1, "workers": 1}
    cased = fastvec.KeyedVectors.from_matrix(["Paris", "hoà", "SKU-12-34", "day", 7], np.eye(5))
    numbered = fastvec.KeyedVectors.from_matrix([7, 12], np.eye(2))
    return {
        "corpus": (latin, LATIN),
        "thai-corpus": (fastvec.Corpus.from_texts(THAI), THAI),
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
    }


def reading(stored, texts):
    """What an object makes of the texts, as JSON."""
    if hasattr(stored, "fit"):
        matrix = stored.transform(texts)
        numbers = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        return {"words": stored.get_feature_names_out().tolist(), "numbers": numbers.ravel().tolist()}
    if isinstance(stored, fastvec.DocumentIndex):
        queries = [*texts, "hoà", "İki", "it's"]
        return {"numbers": [number for found in stored.search_batch(queries) for pair in found for number in pair]}
    if isinstance(stored, fastvec.NgramModel):
        return {"numbers": [*stored.score_batch(texts), *stored.score_batch([text.split() for text in texts])]}
    holder = getattr(stored, "wv", stored)
    corpus = fastvec.Corpus.from_texts(texts, tokenizer=holder.tokenizer)
    return {"words": [*corpus, *map(holder.tokenizer, texts), holder.vocabulary.words]}


if __name__ == "__main__":
    warnings.simplefilter("error")
    (folder := Path(sys.argv[1])).mkdir()
    for name, (stored, texts) in made().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(stored, 4))
        if hasattr(stored, "save"):
            stored.save(folder / name)
        record = {"texts": texts} | reading(stored, texts)
        (folder / f"{name}.json").write_text(json.dumps(record, ensure_ascii=False) + "\n", "utf-8")

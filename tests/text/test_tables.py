"""Tables and data frames give the ids that the same text gives from a plain file."""

import csv
import gzip
import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import fastvec
from fastvec import Corpus, InputError, NoWordsError
from fastvec._kernels.text import table
from fastvec.runtime import files
from fastvec.sklearn import CountVectorizer, MeanVectorizer, TfidfVectorizer
from fastvec.text import builder
from fastvec.text.tables import frames

REVIEWS = ['Good, very "good"; buy it', "Two\nlines\r\nhere", "", "Zoë’s\tcafé | ΟΔΟΣ", "42", "the end."]
STARS = [5, 4, 3, 2, 1, 5]
BASKETS = [["tea", "SKU-1", "tea"], [], ["a b", "tea"], ["", "milk"]]


def same(actual, expected):
    assert actual.all_words == expected.all_words
    for name in ("ids", "offsets", "document_offsets"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name))


def separated(rows, delimiter=",", **options):
    csv.writer(text := io.StringIO(), delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def in_parquet(**columns):
    parquet.write_table(pa.table(columns), stream := io.BytesIO(), row_group_size=4)
    return stream.getvalue()


def json_lines(**columns):
    return "".join(json.dumps(row) + "\n" for row in pa.table(columns).to_pylist())


ROWS = [("stars", "text"), *zip(STARS, REVIEWS, strict=True)]
TABLES = {
    "comma.csv": separated(ROWS),
    "semicolon.csv": separated(ROWS, ";"),
    "bar.csv": separated(ROWS, "|", lineterminator="\n", quoting=csv.QUOTE_ALL),
    "tab.tsv": separated(ROWS, "\t"),
    "marked.CSV": "\ufeff" + separated(ROWS).rstrip(),
    "titled.csv": "Our reviews\r\n\r\n" + separated(ROWS),
    "excel.csv": "sep=;\r\nOur reviews;\r\n;\r\n"
    + separated([*ROWS[:3], ("", ""), *ROWS[3:], ("", "")], ";")
    + " \r\n",
    "pandas.csv": pd.DataFrame({"text": REVIEWS}).to_csv(),
    "alone.csv": separated([["text"], *([review] for review in REVIEWS)]),
    "rows.jsonl": json_lines(stars=STARS, text=REVIEWS),
    "spaced.json": "\ufeff\r\n" + json_lines(stars=STARS, text=REVIEWS).replace("\n", "\r\n\r\n").rstrip(),
    "packed.csv.gz": gzip.compress(separated(ROWS).encode()),
    "rows.parquet": in_parquet(stars=STARS, text=REVIEWS),
    "named.parquet.gz": in_parquet(stars=STARS, text=REVIEWS),
    "packed.parquet.gz": gzip.compress(in_parquet(stars=STARS, text=REVIEWS)),
    "categories.parquet": in_parquet(text=pa.array(REVIEWS).dictionary_encode()),
}


@pytest.mark.parametrize("column", [None, "text", " Text"])
@pytest.mark.parametrize("name", TABLES)
def test_every_format_gives_the_ids_of_the_texts(write, name, column):
    same(Corpus.from_files(write(TABLES[name], name), column=column), Corpus.from_texts(REVIEWS))


@pytest.mark.parametrize("name", ["comma.csv", "rows.jsonl", "rows.parquet"])
def test_a_named_column_makes_a_table_of_any_file_and_of_stdin(write, monkeypatch, name):
    path = write(TABLES[name], "export.txt")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for source in (path, "-"):
        same(Corpus.from_files(source, column="text"), Corpus.from_texts(REVIEWS))


def test_a_folder_of_tables_with_ids_and_a_function_as_tokenizer(write, tmp_path):
    for name in ("comma.csv", "rows.jsonl", "rows.parquet"):
        write(TABLES[name], f"all/{name}")
    write("", "all/_SUCCESS")
    corpus = Corpus.from_files(tmp_path / "all", column="text", id_column="stars", tokenizer=str.split)
    same(corpus, Corpus.from_texts(3 * REVIEWS, tokenizer=str.split))
    assert corpus.document_ids == [*map(str, STARS), *STARS, *STARS]
    fastvec.Phrases(corpus)[corpus].save(tmp_path / "saved")
    assert pickle.loads(pickle.dumps(fastvec.load(tmp_path / "saved"))).document_ids == corpus.document_ids
    write("Notes", "all/README.md")
    with pytest.raises(InputError, match=r"README\.md is no table"):
        Corpus.from_files(tmp_path / "all", column="text")


CELLS = st.text(st.sampled_from('",;\t\n\r aé'), max_size=12)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=30), st.sampled_from(",;\t"), st.integers(40, 200))
def test_rows_may_straddle_blocks(tmp_path_factory, rows, delimiter, size):
    path, texts = tmp_path_factory.mktemp("table") / "rows.csv", ["start", *(text for text, _ in rows)]
    numbered = [(number, *row) for number, row in enumerate([("start", "x"), *rows])]
    path.write_bytes(separated([("n", "text", "other"), *numbered], delimiter).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK_BYTES", size)
        same(Corpus.from_files(path, column="text", tokenizer="words"), Corpus.from_texts(texts, tokenizer="words"))


@given(st.lists(st.sampled_from(['"', '"', ",", "\n", "\r\n", "a"]), max_size=25))
def test_quotes_are_followed_as_the_reference_does(pieces):
    lines = "".join([*pieces, "\n"]).encode()
    assert table.check_quotes(lines, ord(",")) == fastvec.reference.text.check_quotes(lines, b",")


@pytest.mark.parametrize("texts", [['"Well, he said', 'it ended."', '"Yes" I said'], ["a b", '"never closed', "c d"]])
def test_a_tsv_that_never_quotes_keeps_its_rows(write, texts):
    path = write("id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts)), "plain.tsv")
    same(Corpus.from_files(path), Corpus.from_texts(texts))


def test_a_table_without_a_header_takes_a_number(write):
    path = write(separated(ROWS[1:]), "rows.csv")
    with pytest.raises(InputError, match=r"no header.*column=2"):
        Corpus.from_files(path)
    same(Corpus.from_files(path, column=2), Corpus.from_texts(REVIEWS))


def test_plain_lines_under_a_tables_name(write):
    path = write("We drink tea, and we like it a lot.\nYou do not.\n", "lines.csv")
    with pytest.raises(InputError, match="as_text=True"):
        Corpus.from_files(path)
    assert len(Corpus.from_files(path, as_text=True)) == len(list(fastvec.LineSentence(path))) == 2


BAD_TABLES = [
    ("a.csv", "title,body\nx y,z w\nfoo,bar\n", None, "columns 'title', 'body', of which 2 hold text"),
    ("a.csv", "id,body\n1,tea\n", "text", "no column 'text'. Its columns are 'id', 'body'"),
    ("a.csv", "text,text\ntea,milk\n", "text", "2 columns named"),
    ("a.csv", 'id,text\n1,"two\nlines"\n2,tea, please\n3,x\n4,y\n', "text", "line 4: this row has 3 cells"),
    ("a.csv", "id,text\n1,tea, b\n2,c, d\n3,e, f, g\n", None, "line 2: this row has 3 cells"),
    ("a.csv", 'id,text\n1,tea\n2,"open\n3,milk\n', "text", "line 3: this row has a quote that is never closed"),
    ("a.csv", 'id,text\n1,tea\n2,"open\n3,"milk"\n', "text", "line 3: a cell opens with a quote"),
    ("a.csv", b"id,text\n1,tea\n2,caf\xe9\n", "text", "line 3: not valid UTF-8"),
    ("a.csv", "", None, "has no rows"),
    ("a.jsonl", "\n", None, "has no rows"),
    ("a.jsonl", '{"text": "tea"}\n\n{"text": 42}\n{"text": "a"}\n', "text", "line 3: 'text' is 42"),
    ("a.jsonl", '{"text": "tea"}\n' * 300 + '{"text": "te\n', None, "line 301: not valid JSON"),
    ("a.json", '[{"text": "tea"}]', None, "line 1: not a JSON object"),
    ("a.jsonl", '{"text": ["a", null]}\n', None, "row 1 has a null among its tokens"),
    ("a.parquet", in_parquet(stars=STARS, text=REVIEWS), "stars", "holds int64, not text"),
    ("a.parquet", in_parquet(text=REVIEWS)[:-9], None, "not a whole Parquet file"),
]


@pytest.mark.parametrize(("name", "content", "column", "message"), BAD_TABLES, ids=[case[3] for case in BAD_TABLES])
def test_a_bad_table_is_refused_with_its_cause(write, name, content, column, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_files(write(content, name), column=column)


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,text\n"), ("a.parquet", in_parquet(text=pa.array([], "string")))]
)
def test_a_table_without_rows_has_no_words(write, name, content):
    with pytest.raises(NoWordsError):
        Corpus.from_files(write(content, name), column="text")


@pytest.mark.parametrize(("name", "encode"), [("a.jsonl", json_lines), ("a.parquet", in_parquet)])
class TestTypedTables:
    def test_a_null_is_an_empty_document_and_is_reported(self, write, name, encode):
        with pytest.warns(UserWarning, match="no text in 1 of its 3 rows, from row 2"):
            corpus = Corpus.from_files(write(encode(text=["a b", None, "b"]), name))
        same(corpus, Corpus.from_texts(["a b", "", "b"]))

    @pytest.mark.parametrize("lists", [BASKETS, [[7, 2**40], [], [-1, 7]]])
    def test_a_column_of_lists_is_taken_as_tokens(self, write, name, encode, lists):
        path = write(encode(user=list(range(len(lists))), items=lists), name)
        same(Corpus.from_files(path), Corpus.from_tokens(lists))
        with pytest.raises(InputError, match="no tokeniser can apply"):
            Corpus.from_files(path, lowercase=True)


def dataset_column(values):
    datasets = pytest.importorskip("datasets")
    return datasets.Dataset.from_dict({"x": values[::-1]}).select(range(len(values))[::-1])["x"]


COLUMNS = {
    "pandas": lambda values: pd.Series(values, dtype=pd.ArrowDtype(pa.array(values).type)),
    "polars": pl.Series,
    "sliced": lambda values: pa.array([values[0], *values])[1:],
    "chunked": lambda values: pa.chunked_array([values[:2], [], values[2:]], pa.array(values).type),
    "datasets": dataset_column,
}
TEXT_COLUMNS = COLUMNS | {"strings": lambda values: pd.Series(values, dtype="string[pyarrow]")}
TEXT_COLUMNS["categories"] = lambda values: pl.Series(values, dtype=pl.Categorical)


@pytest.fixture
def no_python_rows(monkeypatch):
    monkeypatch.setattr(frames.Column, "__iter__", None)
    monkeypatch.setattr("fastvec.text.sources.as_lines", None)
    monkeypatch.setattr("fastvec.text.corpus.number_sentences", None)


@pytest.mark.parametrize("kind", TEXT_COLUMNS)
def test_a_column_of_strings_is_read_from_its_buffers(request, kind):
    wv = fastvec.KeyedVectors.from_matrix(["good", "lines"], np.eye(2))
    steps = CountVectorizer(), TfidfVectorizer(tokenizer="words", ngram_range=(1, 2)), MeanVectorizer(wv)
    expected, matrices = Corpus.from_texts(REVIEWS), [step.fit_transform(REVIEWS) for step in steps]
    request.getfixturevalue("no_python_rows")
    same(Corpus.from_texts(column := TEXT_COLUMNS[kind](REVIEWS)), expected)
    for step, matrix in zip(steps, matrices, strict=True):
        assert not abs(step.fit_transform(column) - matrix).sum()
    assert "οδος" in steps[0].vocabulary_


@pytest.mark.parametrize("lists", [BASKETS, [[7, 2**40], [], [-1, 7]]])
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_of_lists_is_read_from_its_buffers(request, monkeypatch, kind, lists):
    expected = Corpus.from_tokens(lists)
    request.getfixturevalue("no_python_rows")
    monkeypatch.setattr(frames, "LIST_BYTES", 40)
    same(Corpus.from_tokens(COLUMNS[kind](lists)), expected)


@pytest.mark.parametrize("column", [pd.Series, pl.Series, lambda lists: pd.Series(map(np.array, lists))])
def test_every_model_takes_a_column_of_lists(drinks, column):
    for model in (fastvec.Word2Vec, fastvec.GloVe):
        trained, expected = (model(text, vector_size=4, epochs=1, workers=1) for text in (column(drinks), drinks))
        np.testing.assert_array_equal(trained.wv.vectors, expected.wv.vectors)
    phrases = fastvec.Phrases(column(drinks), threshold=0.1)
    same(phrases[column(drinks)], phrases[drinks])
    assert fastvec.NgramModel(column(drinks)).perplexity(column(drinks)) == fastvec.NgramModel(drinks).perplexity(
        drinks
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_whole_frame_and_a_null_are_refused(frame):
    whole = frame({"text": ["a", None], "tokens": [["a"], None]})
    for read, name in ((Corpus.from_texts, "text"), (Corpus.from_tokens, "tokens")):
        with pytest.raises(InputError, match="Its columns are 'text', 'tokens'"):
            read(whole)
        with pytest.raises(InputError, match=" 1 is "):
            read(whole[name])


@pytest.mark.parametrize(("dtype", "step"), [(np.int8, 1), (np.uint64, 2**57), (np.int64, 10**9)])
def test_a_matrix_of_ids_is_a_corpus_of_walks(rng, monkeypatch, dtype, step):
    monkeypatch.setattr(builder, "MATRIX_TOKENS", 100)
    walks = rng.integers(0 if dtype is np.uint64 else -100, 100, (60, 7)).astype(dtype) * dtype(step)
    same(Corpus.from_tokens(walks), Corpus.from_tokens(walks.tolist()))
    assert set(fastvec.GloVe(walks, min_count=1, vector_size=2, epochs=1).wv) == set(walks.ravel().tolist())


@pytest.mark.parametrize("words", [["tea", "=1+1", "a b"], [7, -1, 2**40]])
def test_vectors_go_out_as_tables(rng, tmp_path, monkeypatch, words):
    monkeypatch.setattr("fastvec.formats.vector_tables.GROUP_VALUES", 5)
    wv = fastvec.KeyedVectors.from_matrix(fastvec.Vocabulary(words, [3, 2, 1]), rng.normal(size=(3, 5)))
    np.testing.assert_array_equal(wv.to_pandas().loc[words], wv.vectors)
    assert pl.from_arrow(wv.to_arrow())["word"].to_list() == words
    wv.save_parquet(tmp_path / "vectors.parquet")
    opened = fastvec.load(tmp_path / "vectors.parquet")
    assert (list(opened), opened.vocabulary.counts.tolist()) == (words, [3, 2, 1])
    np.testing.assert_array_equal(opened.vectors, wv.vectors)


def test_pyarrow_is_imported_only_for_a_table(write):
    code = f"import fastvec, sys; fastvec.Word2Vec(fastvec.Corpus.from_files({str(write('a b ' * 9))!r}), sample=0)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'pyarrow' not in sys.modules"], check=True)


def test_rows_without_a_header_are_no_titles_when_their_last_cell_is_empty(write):
    path = write("".join(f"{at},tea {at},{'note' * (at > 4)}\n" for at in range(50)), "rows.csv")
    assert list(Corpus.from_files(path, column=2)) == [["tea", str(at)] for at in range(50)]


@pytest.mark.parametrize("title", ["Text,,\n", "Text\n\n"])
def test_a_title_that_is_the_columns_name(write, title):
    path = write(title + "id,text,stars\n1,green tea,5\n2,black tea,3\n", "titled.csv")
    assert list(Corpus.from_files(path, column="text")) == [["green", "tea"], ["black", "tea"]]


def test_quotes_in_two_whole_rows_of_a_tsv_file_do_not_join_them(write):
    path = write('id\ttext\n1\t"Great tea\n2\tokay\n3\tit is 12"\n4\tfine\n', "rows.tsv")
    assert Corpus.from_files(path, column="text", id_column="id").document_ids == ["1", "2", "3", "4"]


def test_a_lone_columns_first_cell_of_several_words_is_not_taken_for_its_name(write):
    with pytest.raises(InputError, match="no header"):
        Corpus.from_files(write("great coffee\nbad milk\n", "rows.csv"))


def test_a_column_that_starts_empty_may_hold_text(write):
    rows = [{"title": f"tea {at}", "body": "green tea" * (at > 300)} for at in range(400)]
    for name, text in ("a.csv", pd.DataFrame(rows).to_csv(index=False)), ("a.jsonl", "\n".join(map(json.dumps, rows))):
        with pytest.raises(InputError, match="2 hold text"):
            Corpus.from_files(write(text, name))


def test_json_lines_with_pythons_nan(write):
    rows = [{"text": "green tea", "score": np.nan}, {"text": np.nan, "score": 1}, {"text": "milk", "score": np.inf}]
    path = write("\n".join(map(json.dumps, rows)), "rows.jsonl")
    with pytest.warns(UserWarning, match="no text in 1 of its 3 rows"):
        same(Corpus.from_files(path, column="text"), Corpus.from_texts(["green tea", "", "milk"]))

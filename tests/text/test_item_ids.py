"""Item ids stay whole."""

import pytest

import fastvec
from fastvec import Corpus, InputError
from fastvec.text import choice


def baskets(form, separator=" "):
    return [separator.join(form.format(line % 7, item) for item in range(4)) for line in range(30)]


@pytest.mark.parametrize(
    "form",
    ["SKU-{}-{}", "user:{}/item.{}", "Áo-{}-{}", "shop{}@site{}.org", "view SKU-{}-{}", "B{0}1 B{0}2 B{0}3 A-{0}-{1}"],
)
def test_ids_are_not_cut_at_their_punctuation(form, write):
    lines = baskets(form)
    expected = [line.split() for line in lines]
    assert list(Corpus.from_texts(iter(lines))) == expected
    assert list(Corpus.from_files([write(line, f"{at}.txt") for at, line in enumerate(lines)])) == expected


@pytest.mark.parametrize("separator", [",", ", ", ";", '", "'])
def test_ids_with_more_than_spaces_between_them_are_refused(separator):
    with pytest.raises(InputError, match=r"item ids such as 'SKU-.-.'.*spaces"):
        Corpus.from_texts(baskets("SKU-{}-{}", separator))


def test_prose_and_a_named_tokeniser_are_cut_into_words():
    assert "well" in Corpus.from_texts(["A well-known F-16 flew low in 1990-1995, at 2.5 km or less."] * 30).vocabulary
    assert "sku" in Corpus.from_texts(baskets("SKU-{}-{}"), tokenizer="words").vocabulary


@pytest.mark.parametrize(("known", "given"), [(int, str), (str, int)])
def test_an_integer_and_its_text_are_one_id_in_new_documents(known, given):
    sentences, new = [[known(n), known(n + 1)] for n in range(9)], [given(3), given(4)]
    model, bag = fastvec.NgramModel(sentences), fastvec.bag_of_words(sentences)
    assert model.score(new) == model.score("3 4") == model.score(sentences[3]) > model.score("03 04")
    assert (bag.transform([new]) != bag.matrix[[3]]).nnz == 0


@pytest.mark.parametrize(
    "line", ["2024-03-01 12:00:07 Hello, world!", "Wi-Fi USB-C Adapter Black", "Won 3-1, lost 0-2 2-3 1-4 Away."]
)
def test_dates_scores_and_hyphens_do_not_make_text_a_list_of_ids(line):
    assert Corpus.from_texts([line] * 30).tokenizer.name == "words"


def test_ids_stay_whole_among_the_other_columns_of_a_log():
    assert "SKU-1-2" in Corpus.from_texts(["1709290000 ann view SKU-1-2"] * 30).vocabulary
    with pytest.raises(InputError, match="commas"):
        Corpus.from_texts(["1709290000,ann,view,SKU-1-2"] * 30)


@pytest.mark.parametrize(
    ("few", "most", "word"),
    [
        ("2024-03-01 A-1 A-2 A-3", "It is a well-known day.", "known"),
        ("It is a well-known day.", "SKU-1-2 SKU-1-3 SKU-2-3", "SKU-1-2"),
        ("ılık ışık kırık IŞIK", "It is a well-known day.", "it"),
        ("It is a well-known day.", "ılık kırık IŞIK", "ışık"),
    ],
)
def test_the_whole_text_decides_whatever_its_first_lines_are(few, most, word, write, monkeypatch):
    monkeypatch.setattr(choice, "START_BYTES", 1000)
    parts = [few] * 600, [most] * 60_000
    paths = [write("\n".join(part), f"{at}.txt") for at, part in enumerate(parts)]
    corpora = [Corpus.from_files(paths), Corpus.from_files(paths[::-1]), Corpus.from_texts(parts[0] + parts[1])]
    assert all(word in corpus.vocabulary and corpus.tokenizer == corpora[0].tokenizer for corpus in corpora)
    assert [len(corpus) for corpus in corpora] == [60_600] * 3
    with pytest.raises(InputError, match="cannot be read again"):
        Corpus.from_texts(iter(parts[0] + parts[1]))


def test_a_few_codes_and_nothing_else_are_ids():
    assert list(Corpus.from_texts(["SKU-12-34 SKU-12-35"])) == [["SKU-12-34", "SKU-12-35"]]


def test_one_id_matches_the_vocabulary_of_a_catalogue():
    vocabulary = Corpus.from_texts(baskets("SKU-{}-{}")).vocabulary
    assert Corpus.from_texts(["SKU-1-2"], vocabulary=vocabulary).ids.tolist() == [vocabulary["SKU-1-2"]]

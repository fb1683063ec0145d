"""Item ids stay whole."""

import pytest

import fastvec
from fastvec import Corpus, InputError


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

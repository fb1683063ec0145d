"""A language gets its own words, or a message."""

import pickle
import unicodedata

import numpy as np
import pytest
import rjieba

import fastvec
from fastvec import Corpus, InputError, reference
from fastvec.text.new_text import read_like

UNSPACED = {
    "Thai": "ฉัน ชอบ กิน ข้าว ผัด มาก",
    "Lao": "ຂ້ອຍ ມັກ ຮຽນ ພາສາ ລາວ ຫຼາຍ",
    "Khmer": "ខ្ញុំ ចូលចិត្ត អាន សៀវភៅ ណាស់",
    "Burmese": "ကျွန်တော် ကျောင်း ကို သွား တယ်",
    "Japanese": "私 は 東京 の 大学 で 日本語 を 学ぶ",
}
TURKISH = "IŞIK ışık Işık Irmak ırmak İKİ iki Îman, sınır sinir kapı yazı"


def tokens(text, **options):
    """The same from a corpus and from its tokeniser, also after pickling."""
    corpus = Corpus.from_texts([text], **options)
    assert list(corpus) == [pickle.loads(pickle.dumps(corpus.tokenizer))(text)]
    assert corpus.vocabulary.counts.tolist() == np.bincount(corpus.ids).tolist()
    return next(iter(corpus))


@pytest.mark.parametrize(("language", "spaced"), UNSPACED.items())
def test_a_script_without_spaces_is_refused_and_icu_cuts_it(language, spaced):
    text = spaced.replace(" ", "")
    for tokenizer in (None, "words+punct", "jieba"):
        with pytest.raises(InputError, match=f'{language}.*"icu"'):
            tokens(text, tokenizer=tokenizer)
    with pytest.warns(UserWarning, match=language):
        tokens(text, tokenizer="whitespace")
    assert tokens(text, tokenizer="icu") == tokens(spaced) == spaced.split()
    assert tokens(f"{text} {'some English words ' * 10}")[0] == text


@pytest.mark.parametrize("text", ["ꦲꦏꦸꦱꦼꦤꦼꦁꦩꦔꦤ꧀ꦱꦼꦒ", "ꆈꌠꁱꂷꆈꌠꉙ", "ᦂᦱᧃᦂᦱᧃᦂᦱᧃᦂᦱᧃ"])
@pytest.mark.parametrize("tokenizer", ["words", "icu"])
def test_a_script_without_a_dictionary_is_sent_to_characters(text, tokenizer):
    with pytest.raises(InputError, match='Use tokenizer="chars"'):
        tokens(text, tokenizer=tokenizer)


def test_icu_cuts_beside_other_letters_and_digits():
    assert tokens("iPhoneรุ่นใหม่2020ปี๒๕๖๐ don't", tokenizer="icu") == [
        "iphone",
        "รุ่น",
        "ใหม่",
        "2020",
        "ปี",
        "๒๕๖๐",
        "don't",
    ]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    "options", [{}, {"tokenizer": "whitespace"}, {"tokenizer": str.split}], ids=["words", "whitespace", "function"]
)
def test_dotted_capital_i_lowers_to_i(form, options):
    assert tokens(unicodedata.normalize(form, "İki İKİ iki I"), lowercase=True, **options) == ["iki", "iki", "iki", "i"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_in_turkish_text_capital_i_is_dotless(form, tmp_path):
    text, expected = (
        unicodedata.normalize(form, TURKISH),
        "ışık ışık ışık ırmak ırmak iki iki îman sınır sinir kapı yazı",
    )
    assert tokens(f"{text} " * 5) == expected.split() * 5
    fastvec.NgramModel(Corpus.from_texts([text] * 5)).save(tmp_path / "model")
    model = fastvec.load(tmp_path / "model")
    assert model.score("IRMAK Işık") == model.score(["ırmak", "ışık"])
    assert model.tokenizer.normalise("IRMAK") == "ırmak"
    assert tokens("I think that Iceland is cold, " * 30 + text)[0] == "i"


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("hoà HOÀ hòa", "hòa"),
        ("thuỷ Thủy", "thủy"),
        ("khoẻ khỏe", "khỏe"),
        ("uỷ_ban ủy_ban", "ủy_ban"),
        ("văn_hoá văn_hóa", "văn_hóa"),
        ("qúy quý", "quý"),
        ("ﬁne ＦＩＮＥ", "fine"),
        ("ｶﾞｽ ガス", "ガス"),
        ("كتـــاب ﻛﺘﺎﺏ", "كتاب"),
        ("น\u0e4d\u0e49\u0e32 น\u0e49\u0e4d\u0e32", "น้ำ"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_ways_to_type_a_word_give_one(typed, word, form):
    typed = unicodedata.normalize(form, typed)
    assert set(tokens(typed)) == set(reference.tokenize(typed)) == {word}


def test_other_words_keep_their_accents_in_place():
    words = ["hoàn", "toán", "quả", "huỳnh", "thuở", "noé", "zoé", "chloé", "stoà", "hoa", "hóa", "hỏa"]
    assert tokens(" ".join(words)) == words


@pytest.mark.parametrize(
    "text", ["我买了一件T恤", "去医院做B超和X光", "他用C语言写了2008年的AA制程序", "一张IC卡和U盘"]
)
def test_words_of_letters_and_characters_are_cut_as_jieba_cuts_them(text):
    assert tokens(text, tokenizer="jieba", lowercase=False) == rjieba.cut(text)
    assert tokens(text, tokenizer="jieba") == [word.lower() for word in rjieba.cut(text)]


@pytest.mark.parametrize("options", [{"tokenizer": "jieba"}, {"tokenizer": "icu"}, {}], ids=str)
def test_both_chinese_scripts_give_one_word_unless_told_not_to(options, tmp_path):
    assert tokens("法國 法国 乾隆 乾淨", **options) == ["法国", "法国", "乾隆", "干净"]
    assert tokens("法國 法国", simplify=False, **options) == ["法國", "法国"]
    fastvec.NgramModel(Corpus.from_texts(["法國 很 大", "法国 很 美"], **options)).save(tmp_path / "model")
    model = fastvec.load(tmp_path / "model")
    assert model.score("法國 很") == model.score(["法國", "很"]) == model.score("法国 很") > model.score("德国 很")


@pytest.mark.parametrize(
    "text", ["我 愛 北京 天安門", "東京 の 国 は 大きい", "the word 法國 or 法国 is in some english text"]
)
def test_one_script_japanese_and_quoted_chinese_are_not_converted(text):
    assert tokens(text) == text.split()


def test_token_lists_are_spelled_as_the_text_was_and_stay_unchanged():
    bag = fastvec.bag_of_words(Corpus.from_texts(["hòa bình"]))
    corpus = Corpus.from_ids(np.array([0, 1, 1], np.int32), words=["hòa", "hoà"])
    assert bag.transform(corpus).toarray().tolist() == [[3, 0]]
    assert corpus.ids.tolist() == [0, 1, 1]


def test_a_corpus_that_is_spelled_anew_leaves_out_what_it_did():
    corpus = Corpus.from_tokens([["hoà", "hòa", "hoà", "bình"]], min_count=2)
    respelled = read_like(corpus, fastvec.Tokenizer.create(), 1)
    assert (respelled.vocabulary.words, respelled.vocabulary.counts.tolist()) == (["hòa"], [3])


def test_real_vietnamese_gets_its_common_words_and_english_no_articles(data):
    def joined(name):
        corpus = Corpus.from_files(data / name)
        return set(fastvec.Phrases(corpus, scoring="lexical")[corpus].vocabulary)

    assert {"học_sinh", "sinh_viên", "con_người", "nhà_nước", "đại_học"} <= joined("vi-wiki.txt.xz")
    assert {"of_the", "the_united", "united_states"} & joined("en-wiki.txt.xz") == {"united_states"}


@pytest.mark.parametrize("text", ["東京 大学 経済 図書館", "東京 タワー 国立 劇場"])
def test_japanese_without_hiragana_is_not_taken_for_chinese_in_both_scripts(text):
    assert list(fastvec.Corpus.from_texts([text])) == [text.split()]


@pytest.mark.parametrize(("simplify", "ids"), [(None, [0]), (False, [1])])
def test_more_chinese_matches_the_vocabulary_of_a_text_in_both_scripts(simplify, ids):
    vocabulary = Corpus.from_texts(["法国 法國"], simplify=simplify).vocabulary
    assert Corpus.from_texts(["法國"], vocabulary=vocabulary).ids.tolist() == ids

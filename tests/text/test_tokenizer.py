import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastvec import Corpus, InputError, Tokenizer, reference

SCANNED = ["words", "words+punct", "chars", "whitespace"]
PIECES = [*"aZ9 _'’.!?<>/\t\n\r\0\x1c\x7f\xa0\u3000\u200b\u200d\ufeff\xad\u0301\u0338éİΣẞ我。😀\u1100\u1161"]
PIECES += ["<unk>", "<UNK>", "<s>", "</s>", "sixteen0letters0", "seventeen0letters", "x" * 40]
PIECES += ["hoà", "THUỶ", "qúy", "oe", "ﬁ", "Ａ", "ｶﾞ", "\u0640", "\u0e4d\u0e32"]
texts = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=30).map("".join)


def tokens(text, **options):
    return list(Corpus.from_texts([text], **options))


@pytest.mark.parametrize("name", SCANNED)
@settings(max_examples=5 * settings().max_examples)
@given(st.lists(texts, max_size=4), st.booleans())
def test_the_scanner_matches_the_reference(name, documents, lowercase):
    expected = [reference.tokenize(text, name, lowercase) for text in documents]
    assert list(Corpus.from_texts(documents, tokenizer=name, lowercase=lowercase, vocabulary=[])) == expected
    assert [Tokenizer.create(name, lowercase)(text) for text in documents] == expected


@pytest.mark.parametrize("name", SCANNED[:3])
def test_every_decomposable_character_gives_the_same_tokens_in_both_forms(name):
    composed = [c for c in map(chr, range(0x30000)) if unicodedata.normalize("NFD", c) != c]
    text, tokenizer = " ".join(f"{c} a{c}b" for c in composed), Tokenizer.create(name)
    assert tokenizer(unicodedata.normalize("NFD", text)) == tokenizer(unicodedata.normalize("NFC", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't don’t 'quoted' dogs'", ["don't", "don't", "quoted", "dogs"]),
        ("học_sinh __init__ item_12", ["học_sinh", "init", "item_12"]),
        (unicodedata.normalize("NFD", "Tiếng Việt"), ["tiếng", "việt"]),
        ("हिन्दी น้ำ كَتَبَ", ["हिन्दी", "น้ำ", "كَتَبَ"]),
        ("a\xa0b\u3000c I", ["a", "b", "c", "i"]),
        ("a <unk> <s>b</s> <b>", ["a", "<unk>", "<s>", "b", "</s>", "b"]),
        ("hy\xadphen word\u200e", ["hyphen", "word"]),
    ],
)
def test_words(text, expected):
    assert tokens(text) == [expected]


def test_whitespace_keeps_tokens_as_written():
    assert tokens("Café, Cafe\u0301\xa0don’t", tokenizer="whitespace") == [["Café,", "Cafe\u0301", "don’t"]]


@pytest.mark.parametrize("tokenizer", ["words", lambda text: reference.tokenize(text)])
def test_sentences_end_after_a_stop_before_a_space(tokenizer):
    corpus = Corpus.from_texts(["A 3.5 b. C! ! D?e 好。f.", "", "..."], tokenizer=tokenizer, split_sentences=True)
    assert list(corpus) == [["a", "3", "5", "b"], ["c"], ["d", "e", "好"], ["f"], [], []]
    assert corpus.document_offsets.tolist() == [0, 4, 5, 6]


def test_a_function_keeps_case_and_must_return_a_list():
    assert tokens("A-b", tokenizer=lambda text: text.split("-")) == [["A", "b"]]
    with pytest.raises(TypeError, match="list of tokens"):
        tokens("a", tokenizer=str.lower)


@pytest.mark.parametrize("text", ["我爱北京天安门，天安门上太阳升。", "私は東京の大学で日本語を勉強しています。"])
def test_unsegmented_text_is_refused_with_the_way_out(text):
    with pytest.raises(InputError, match=r"jieba.*chars"):
        tokens(text)
    with pytest.warns(UserWarning, match="jieba"):
        tokens(text, tokenizer="whitespace")
    assert len(tokens(f"{text} {'some English words ' * 10}")[0]) > 30


def test_segmented_chinese_is_accepted():
    assert tokens("我 爱 北京 天安门") == [["我", "爱", "北京", "天安门"]]


def test_jieba_cuts_both_scripts_alike():
    assert tokens("我爱北京天安门", tokenizer="jieba") == [["我", "爱", "北京", "天安门"]]
    both = tokens("我愛北京天安門。他用iPhone和Zoë", tokenizer="jieba", split_sentences=True, simplify=False)
    assert both == [["我", "愛", "北京", "天安門"], ["他", "用", "iphone", "和", "zoë"]]
    assert Tokenizer.create("jieba", simplify=False)("我愛北京天安門") == both[0]

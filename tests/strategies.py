from hypothesis import strategies as st

WORDS = ["a", "b", "c", "d", "ab", "é", "z9"]


def sentences(words=WORDS, longest=12, most=8):
    """Token lists, some empty, with at least one token in all."""
    return st.lists(st.lists(st.sampled_from(words), max_size=longest), min_size=1, max_size=most).filter(any)

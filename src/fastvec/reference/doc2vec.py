"""Paragraph vectors: word2vec's windows, with the rows of a document's tags among their inputs."""

from collections.abc import Sequence

from fastvec.reference.word2vec import Window


def tagged_windows(windows: Sequence[Window], tag_rows: Sequence[Sequence[int]], with_words: bool) -> list[Window]:
    """``tag_rows`` has the input rows of each window's tags. PV-DM trains these by CBOW, and PV-DBOW by skip-gram."""
    pairs = zip(windows, tag_rows, strict=True)
    return [(centre, [*context, *tags] if with_words else list(tags)) for (centre, context), tags in pairs]

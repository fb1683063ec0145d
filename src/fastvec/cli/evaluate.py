from typing import Annotated, Any

from typer import Argument, Option

from fastvec.cli import options, output
from fastvec.vectors import evaluation_sets


def evaluate(
    model: options.Model,
    sets: Annotated[list[str], Argument(metavar="FILE...", help="Files of analogies, or of scored word pairs.")],
    restrict_vocab: Annotated[int, Option(min=1, help="Use only so many of the first words.")] = 300_000,
    keep_case: Annotated[bool, Option("--keep-case", help="Tell upper from lower case.")] = False,
    encoding: options.Encoding = "utf-8-sig",
    unicode_errors: options.UnicodeErrors = "strict",
    as_json: options.Json = False,
) -> None:
    """Score vectors on analogies (accuracy) and on word pairs (Spearman's correlation)."""
    kinds = [evaluation_sets.holds_pairs(path, encoding) for path in sets]
    vectors = options.open_vectors(model, restrict_vocab, encoding, unicode_errors)
    shared: dict[str, Any] = {"restrict_vocab": None, "case_insensitive": not keep_case, "encoding": encoding}
    rows = []
    for path, holds_pairs in zip(sets, kinds, strict=True):
        result: Any
        if holds_pairs:
            result = vectors.evaluate_word_pairs(path, **shared)
            scores = {"spearman": float(result.spearman[0]), "pearson": float(result.pearson[0])}
            shown = f"Spearman {scores['spearman']:.3f}"
        else:
            result = vectors.evaluate_word_analogies(path, **shared)
            scores, shown = {"accuracy": result.accuracy}, f"accuracy {result.accuracy:.1%}"
        if as_json:
            output.print_json({"file": path, **scores, "total": result.total, "skipped": result.skipped})
        else:
            rows.append((path, shown, f"{result.skipped:,} of {result.total:,} skipped as unknown"))
    output.print_table(rows)

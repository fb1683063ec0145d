from collections.abc import Sequence

import click

from fastvec.cli import options, output
from fastvec.cli.model_input import ModelInput, model_command
from fastvec.cli.options import AT_LEAST_1, Value
from fastvec.formats import analogy_files
from fastvec.vectors.evaluation import AnalogyResult, PairResult


@model_command("Each FILE holds analogies, or scored word pairs.")
@click.argument("sets", nargs=-1, required=True, metavar="FILE...")
@click.option("--restrict-vocab", "limit", type=AT_LEAST_1, default=300_000, help="Use only the most frequent words.")
@click.option("--keep-case", is_flag=True, help="Tell upper from lower case.")
@click.option("--score-column", metavar="NAME", help="The column of the pairs' scores, by its name or its number.")
@options.as_json
def evaluate(model: ModelInput, sets: Sequence[str], keep_case: bool, score_column: str | None, as_json: bool) -> None:
    """Score vectors on analogies and word pairs. The scores are accuracy, and Spearman's correlation."""
    kinds = [analogy_files.holds_pairs(path, model.encoding) for path in sets]
    vectors = model.vectors()
    shared: dict[str, Value] = {"restrict_vocab": None, "case_insensitive": not keep_case, "encoding": model.encoding}
    rows = []
    for path, holds_pairs in zip(sets, kinds, strict=True):
        result: PairResult | AnalogyResult
        if holds_pairs:
            result = vectors.evaluate_word_pairs(path, score_column=score_column, **shared)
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

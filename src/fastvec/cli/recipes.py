"""The command's settings for word2vec's family, which give better vectors for their time than gensim's defaults do."""

from collections.abc import Mapping
from typing import NamedTuple

from fastvec.cli.options import Value

# A smaller text gets a higher rate. Twice the rate of a large one is half of that at which some runs diverged.
LARGE_RUN_TOKENS, RATE_EXPONENT, MOST_RATE_FACTOR = 80_000_000, 0.2, 2
# In a small text, only the most frequent words can spare any of their occurrences.
SPARED_COUNT, MOST_SAMPLE = 1000, 1e-3
# A recipe's rate may be too high beside these, so a user who sets one gets the rate of the class.
RATE_DEPENDS_ON = ("window", "cbow_mean")
USUAL_NEGATIVE = 5


class Recipe(NamedTuple):
    window: int
    epochs: int
    alpha: float
    sample: float


# By the method, and by whether it trains the Huffman tree.
RECIPES = {
    ("skipgram", True): Recipe(window=5, epochs=6, alpha=0.025, sample=5e-5),
    ("skipgram", False): Recipe(window=8, epochs=5, alpha=0.05, sample=5e-5),
    ("cbow", True): Recipe(window=10, epochs=5, alpha=0.04, sample=1e-4),
    ("cbow", False): Recipe(window=10, epochs=5, alpha=0.07, sample=1e-4),
    ("fasttext", True): Recipe(window=6, epochs=5, alpha=0.025, sample=1e-4),
    ("fasttext", False): Recipe(window=7, epochs=5, alpha=0.05, sample=1e-4),
}


def with_recipe(method: str, given: Mapping[str, Value], tokens: int) -> dict[str, Value]:
    """The given options of the model, and the recipe's for those that are missing."""
    if (recipe := RECIPES.get((method, bool(given.get("hs"))))) is None:
        return dict(given)
    options: dict[str, Value] = {"window": recipe.window, "epochs": recipe.epochs}
    options["sample"] = min(max(recipe.sample, SPARED_COUNT / max(tokens, 1)), MOST_SAMPLE)
    if not any(name in given for name in RATE_DEPENDS_ON) and given["negative"] <= USUAL_NEGATIVE:
        smallness = LARGE_RUN_TOKENS / max(tokens * given.get("epochs", recipe.epochs), 1)
        options["alpha"] = round(recipe.alpha * min(max(smallness**RATE_EXPONENT, 1), MOST_RATE_FACTOR), 4)
    return options | dict(given)

import ast
import doctest
import importlib
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXTRAS = {
    "languages.md": ["rjieba"],
    "scikit-learn.md": ["sklearn"],
    "commands.md": ["matplotlib"],
    "tutorial.md": ["matplotlib"],
}
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def users_files(drinks, write, tmp_path, monkeypatch):
    """Stand-ins for the files that the manual's reader brings."""
    shuffle = random.Random(0).sample
    lines = [
        *map(" ".join, drinks[:600]),
        *(" ".join(shuffle(["france", "king", "man", "woman", "of"], 4)) for _ in range(60)),
    ]
    write("\n".join(lines), "corpus.txt")
    write("\n".join(lines[:9]), "held-out.txt")
    write("tea\tmilk\t9\ntea\tcars\t1\nking\tman\t6\n", "pairs.tsv")
    write("我爱北京天安门\n北京是中国的首都\n" * 500, "chinese.txt")
    write(
        "".join(
            f"x{n} y{n} học sinh z{n} đi w{n % 9} v{n}\n" * 5 if n < 3 else f"a{n} b{n} c{n}\n" for n in range(3000)
        ),
        "vietnamese.txt",
    )
    monkeypatch.chdir(tmp_path)


@pages
@pytest.mark.usefixtures("users_files")
def test_the_manuals_examples_run(page):
    for module in EXTRAS.get(page.name, ()):
        pytest.importorskip(module)
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed
    for line in re.findall(r"^\$ fastvec (.*)", page.read_text("utf-8"), re.MULTILINE):
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(line))
        assert ended.value.code == 0, line


@pages
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.is_file()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(",", "").replace(" ", "-") for heading in headings]


def docstrings_with_examples():
    """doctest's own search would miss the public classes, whose ``__module__`` is their package."""
    for path in sorted(Path(fastvec.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ">>>" in (
                text := ast.get_docstring(node) or ""
            ):
                yield pytest.param(text, path, id=f"{path.stem}.{getattr(node, 'name', '')}")


@pytest.mark.parametrize(("text", "path"), list(docstrings_with_examples()))
def test_a_docstrings_example_runs(text, path, tmp_path, monkeypatch):
    """An example may take ``import fastvec`` and ``import numpy as np`` for granted."""
    monkeypatch.chdir(tmp_path)
    module = ".".join(path.relative_to(Path(fastvec.__file__).parents[1]).with_suffix("").parts)
    module = module.removesuffix(".__init__")
    names = {"fastvec": fastvec, "np": np} | vars(importlib.import_module(module))
    test = doctest.DocTestParser().get_doctest(text, names, "docstring", None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test).failed

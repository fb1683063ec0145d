import doctest
import importlib
import pkgutil
import random
import re
import shlex
from pathlib import Path

import pytest

import fastvec
from fastvec.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(fastvec.__path__, "fastvec.") if "._" not in module.name]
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


def test_the_docstrings_examples_run():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 20
    assert not any(result.failed for result in results)

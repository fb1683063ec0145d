"""The manual's examples run, its links lead somewhere, and the API reference is complete."""

import ast
import doctest
import importlib
import inspect
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import fastvec
import fastvec.sklearn
from fastvec.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
DIRECTIVE = re.compile(r"^::: (\S+)\n((?: +.*\n)*)", re.MULTILINE)
SECTION_TITLE = re.compile(r"^(\w[\w ]*)\n-{3,}$", re.MULTILINE)

PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (fastvec, fastvec.sklearn)
    for name in package.__all__
    if name != "Phraser"  # Another name for FrozenPhrases.
}
# Users get these from a function or a class method, so their constructors are not part of the interface.
NOT_CONSTRUCTED = (fastvec.BagOfWords, fastvec.Corpus, fastvec.Tokenizer)
# Each name in the reference, with the members that are shown under it.
REFERENCE = {
    name: re.findall(r"- (\w+)", options)
    for page in sorted(ROOT.glob("docs/reference/*.md"))
    for name, options in DIRECTIVE.findall(page.read_text("utf-8"))
}


@pytest.fixture
def users_files(drinks, write, tmp_path, monkeypatch):
    """Stand-ins for the files that the manual's reader brings."""
    sample = random.Random(0).sample
    lines = [" ".join(words) for words in drinks[:600]]
    labels = ["drinks" if words[1] in ("drink", "guzzle") else "other" for words in drinks[:60]]
    royal_lines = [" ".join(sample(["france", "king", "man", "woman", "of"], 4)) for _ in range(60)]
    items = [f"TEA-{number}" for number in range(20)]
    school_lines = [f"x{n} y{n} học sinh z{n} đi w{n} v{n}\n" for n in range(3)]
    rare_lines = [f"a{n} b{n} c{n}\n" for n in range(3000)]

    write("\n".join(lines + royal_lines), "corpus.txt")
    write("\n".join(lines[:9]), "held-out.txt")
    write("text,label\n" + "".join(map("{},{}\n".format, lines, labels)), "labelled.csv")
    write("\n".join(" ".join(sample(items, 4)) for _ in range(100)), "baskets.txt")
    write("tea\tmilk\t9\ntea\tcars\t1\nking\tman\t6\n", "pairs.tsv")
    write("3 2\ntea 1 0\nmilk 1 1\ncars 0 1\n", "vectors.vec")
    write("我爱北京天安门\n北京是中国的首都\n" * 500, "chinese.txt")
    write("".join(school_lines * 5 + rare_lines), "vietnamese.txt")
    monkeypatch.chdir(tmp_path)


def run_session(text, names, path, line):
    """Check an interactive session, and keep the names that it defines."""
    test = doctest.DocTestParser().get_doctest(text, names, path.name, str(path), line)
    assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
    names.update(test.globs)


def run_commands(text):
    for command in re.findall(r"^\$ fastvec (.*)", text, re.MULTILINE):
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(command))
        assert ended.value.code == 0, command


@pages
@pytest.mark.usefixtures("users_files")
def test_the_manuals_examples_run(page):
    """The blocks of a page run in order and share their names. Those marked ``sh`` or ``text`` do not run."""
    text, names = page.read_text("utf-8"), {}
    for block in CODE_BLOCK.finditer(text):
        language, code = block.groups()
        line = text.count("\n", 0, block.start(2))
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), names)
        elif language == "pycon":
            run_session(code, names, page, line)
        elif language == "console":
            run_commands(code)
        else:
            assert ">>>" not in code, f"The example in line {line} must be marked pycon to be tested."


def anchors(page):
    headings = re.findall("^#+ (.*)", CODE_BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pages
def test_links_lead_somewhere(page):
    prose = CODE_BLOCK.sub("", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.is_file()
        assert not anchor or anchor in anchors(target)


def sections(documented):
    """The text of each numpydoc section, by its title. The summary has the empty title."""
    summary, *rest = SECTION_TITLE.split(inspect.cleandoc(documented.__doc__ or ""))
    return {"": summary, **dict(zip(rest[::2], rest[1::2], strict=True))}


def documented_parameters(documented):
    found = sections(documented)
    entries = re.findall(
        r"^[^\s:][^:\n]*", found.get("Parameters", "") + found.get("Other Parameters", ""), re.MULTILINE
    )
    return {name for entry in entries for name in re.findall(r"\w+", entry)}


def parameters(function):
    if inspect.isclass(function):
        if function in NOT_CONSTRUCTED or not inspect.isfunction(function.__init__):
            return set()
        function = function.__init__
    return set(inspect.signature(function).parameters) - {"self", "cls"}


def assert_describes_its_call(function):
    inherited = set().union(*map(documented_parameters, getattr(function, "__bases__", ())))
    assert parameters(function) - inherited <= documented_parameters(function) <= parameters(function)
    if inspect.isroutine(function) and inspect.signature(function).return_annotation not in (None, "None"):
        assert sections(function).keys() & {"Returns", "Yields"}


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if callable(value)])
def test_a_public_class_or_function_has_a_whole_docstring(name):
    found = sections(PUBLIC[name])
    assert found[""].strip()
    assert ">>>" in found.get("Examples", "")
    assert_describes_its_call(PUBLIC[name])


@pytest.mark.parametrize(("name", "member"), [(name, member) for name in REFERENCE for member in REFERENCE[name]])
def test_a_member_in_the_reference_has_a_whole_docstring(name, member):
    value = getattr(PUBLIC[name], member)
    assert sections(value)[""].strip()
    if callable(value):
        assert_describes_its_call(value)


def test_the_reference_has_every_public_name():
    assert REFERENCE.keys() == PUBLIC.keys()


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if inspect.isclass(value)])
def test_the_reference_has_every_public_method(name):
    """A method of fastvec's is public if its docstring has numpydoc sections."""
    methods = {
        member
        for member, method in inspect.getmembers(PUBLIC[name], inspect.isroutine)
        if not member.startswith("_") and len(sections(method)) > 1 and method.__module__.startswith("fastvec")
    }
    classes = [other for other, value in PUBLIC.items() if value in PUBLIC[name].__mro__]  # With its public bases.
    assert methods <= {member for other in classes for member in REFERENCE[other]}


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

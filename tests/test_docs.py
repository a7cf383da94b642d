"""The Python pages of the docs: their examples run, and the reference agrees with the package."""

import ast
import functools
import inspect
import os
import re
import runpy
import sys
from pathlib import Path

import pytest

import tenfoot
from helpers import ROOT, TENFOOT, cli, run, write

PAGES = {
    name: (ROOT / "docs" / name).read_text()
    for name in ["api.md", "screens.md", "playback.md", "page-objects.md", "coming-from-stb-tester.md"]
}
REFERENCE = PAGES["api.md"]
#: An example that starts with its file's name is a module for the page's other examples.
MODULE = re.compile(r"# (tests/\w+\.py)\n")


def blocks(page, language):
    """Each block of code, after the number of its first line."""
    for found in re.finditer(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL):
        yield PAGES[page].count("\n", 0, found.start(1)) + 1, found[1]


def examples(language):
    return [
        pytest.param(page, code, id=f"{page}:{line}")
        for page in PAGES
        for line, code in blocks(page, language)
        if not MODULE.match(code)
    ]


@pytest.fixture
def pack(page, monkeypatch):
    """The example pack, with the page's modules in it."""
    cli("init")
    for _, code in blocks(page, "python"):
        if named := MODULE.match(code):
            write(named[1], code)
    monkeypatch.syspath_prepend("tests")
    monkeypatch.setenv("PATH", str(Path(TENFOOT).parent), prepend=os.pathsep)
    names = [path.stem for path in Path("tests").glob("*.py")]
    # Tests of this suite may have the same names as the pack's files.
    for name in names:
        monkeypatch.delitem(sys.modules, name, raising=False)
    yield
    for name in names:
        sys.modules.pop(name, None)


@pytest.mark.parametrize(("page", "code"), examples("python"))
def test_a_python_example_runs(pack, code):
    defined = runpy.run_path(str(write("tests/example.py", code).absolute()))
    for name, test in defined.items():
        if name.startswith("test_"):
            test()


@pytest.mark.parametrize(("page", "code"), examples("console"))
def test_a_command_prints_what_is_shown(pack, code):
    for step in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        assert run(*command.split()) == shown


def entries():
    """What the reference defines: the code in the first column of a table, or at the start of a paragraph."""
    starts = re.findall(r"^(?:\| )?((?:`[^`]+`(?:, )?)+)", REFERENCE, re.MULTILINE)
    return [entry for start in starts for entry in re.findall("`([^`]+)`", start)]


def test_every_public_name_is_in_the_reference():
    assert set(tenfoot.__all__) - {entry.partition("(")[0] for entry in entries()} == set()


def test_the_references_signatures_are_the_real_ones():
    for entry in (entry for entry in entries() if "(" in entry):
        name, _, arguments = entry.partition("(")
        real = inspect.signature(functools.reduce(getattr, name.split("."), tenfoot)).parameters
        real = {key: value for key, value in real.items() if key != "self" and key[0] != "_"}
        shortened = arguments.endswith(", ...)")
        written = ast.parse(f"def f({arguments.replace(', ...)', ')')}: pass").body[0].args
        ordered = [*written.args, written.vararg, *written.kwonlyargs, written.kwarg]
        names = [argument.arg for argument in ordered if argument]
        assert names == [key for key in real if key in names or not shortened], entry

        defaults = [None] * (len(written.args) - len(written.defaults)) + written.defaults
        pairs = zip([*written.args, *written.kwonlyargs], [*defaults, *written.kw_defaults], strict=True)
        for argument, default in pairs:
            if isinstance(default, ast.Constant) and default.value is not ...:
                assert real[argument.arg].default == default.value, entry

"""Every code block of the manual is run, its pages are current, and its site builds.

A block with a title is a file: a new one for the page's commands, or an excerpt of one of ours.
A `text` block is what the block before it prints.
"""

import functools
import os
import re
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from conftest import ROOT
from jaxlib.mlir.dialects import chlo

import compute_api as ca

PAGES = {
    str(page.relative_to(ROOT)): page.read_text("utf-8")
    for pattern in ("*.md", "docs/*.md", "examples/*/*.md")
    for page in sorted(ROOT.glob(pattern))
}
RUN_BY_CI = ("make demo", "make test")  # These very tests are among what they run.


class Block(NamedTuple):
    language: str
    title: str
    code: str

    @property
    def is_excerpt(self):
        return "/" in self.title


@functools.cache
def blocks(page):
    fence = r'^ *```(\w*)(?: title="(.*?)")?\n(.*?)^ *```'
    found = re.findall(fence, PAGES[page], re.DOTALL | re.MULTILINE)
    assert 2 * len(found) == PAGES[page].count("```"), page
    return [Block(language, title, textwrap.dedent(code)) for language, title, code in found]


def own(page, language):
    return [x for x in blocks(page) if x.language == language and not x.is_excerpt]


def marks_for(code):
    return [pytest.mark.models] if re.search(r"\btorch\b|examples/", code) else []


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    """Like a clone, with the page's own files in it."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for block in blocks(page):
        if block.title and not block.is_excerpt:
            (tmp_path / block.title).write_text(block.code, "utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def without_times(text):
    """Its lines, in an order and spacing that no timing decides."""
    return sorted(re.sub(r"[\d,]+\.\d+", "0", line).split() for line in text.splitlines())


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=marks_for("".join(x.code for x in own(page, "python"))))
        for page in PAGES
        if own(page, "python")
    ],
)
def test_python_blocks_run_and_print_what_is_shown(page, backend, folder, capsys):
    scope, printed = {"__name__": "example"}, ""
    with ca.use_backend(backend):
        for block in blocks(page):
            if block in own(page, "python"):
                exec(compile(block.code, folder / (block.title or "page"), "exec"), scope)
                printed = capsys.readouterr().out
            elif block.language == "text":
                assert without_times(printed) == without_times(block.code)


@pytest.mark.parametrize(
    ("page", "script"),
    [
        pytest.param(page, block.code, id=f"{page}-{number}", marks=marks_for(block.code))
        for page in PAGES
        for number, block in enumerate(own(page, "sh"))
        if not block.code.startswith(RUN_BY_CI)
    ],
)
def test_shell_blocks_run(page, script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_no_block_is_left_out(page):
    ci = (ROOT / ".ci" / "run").read_text("utf-8")
    for block in blocks(page):
        if block.language == "diff":
            assert page == "docs/architecture.md"  # test_adding_an_op.py applies these.
        elif block.is_excerpt:
            source = (ROOT / block.title).read_text("utf-8")
            assert block.code in source or textwrap.indent(block.code, "    ") in source
        elif block.code.startswith(RUN_BY_CI):
            for line in block.code.splitlines():
                assert re.search(rf"^make .*\b{line.split()[1]} ", ci, re.MULTILINE), line
        else:
            run_by = {"text": "python", "mlir": "sh"}.get(block.language, block.language)
            assert run_by in ("python", "sh") and own(page, run_by)


@pytest.mark.parametrize("name", ["ops.md", "capabilities.md"])
def test_generated_pages_are_current(name):
    generated = runpy.run_path(ROOT / "docs" / "write_pages.py")["KEPT_PAGES"][name]()
    assert PAGES[f"docs/{name}"] == generated, "run python docs/write_pages.py"


def test_the_table_of_names_has_our_ops_and_all_of_chlo():
    rows = [row.split("|") for row in PAGES["docs/op-names.md"].splitlines() if row[:2] == "| "]
    ours, in_chlo = ({x for row in rows for x in re.findall(r"`(\w+)`", row[i])} for i in (1, 4))
    assert len(ours) > 100 and ours <= ca.OPS.keys()
    names = {getattr(op, "OPERATION_NAME", "chlo._") for op in vars(chlo).values()}
    assert {name[5:] for name in names if name[5] != "_"} <= in_chlo


def test_the_site_builds_strictly_and_has_every_op(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    reference = "".join(page.read_text("utf-8") for page in tmp_path.glob("reference/*.html"))
    assert set(re.findall(r"<h2 [^>]*>(\w+)", reference)) == ca.OPS.keys()

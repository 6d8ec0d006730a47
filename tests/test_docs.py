"""The manual's examples run, its links lead somewhere, and its table of ops is current."""

import re
import runpy

import pytest
from conftest import ROOT

import compute_api as ca

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if examples(page)])
def test_examples_run(name, backend):
    scope = {"__name__": "example"}
    with ca.use_backend(backend):
        for code in examples(PAGES[name]):
            exec(compile(code, name, "exec"), scope)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = PAGES[name]
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = (page.parent / file if file else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", target, re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_table_of_ops_is_current():
    generated = runpy.run_path(ROOT / "docs" / "write_ops.py")["page"]()
    assert PAGES["ops.md"].read_text("utf-8") == generated, "run python docs/write_ops.py"

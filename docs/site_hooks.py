"""Gives MkDocs the pages that are not in this folder: the README, and the op reference."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from write_pages import reference_page, title

from conformance_tests import catalogue


def on_config(config: MkDocsConfig) -> None:
    pages = [{title(family): f"reference/{family}.md"} for family in catalogue.families()]
    config.nav = [*(config.nav or []), {"Op reference": pages}]


def on_files(files: Files, config: MkDocsConfig) -> None:
    readme = Path(config.docs_dir).with_name("README.md").read_text("utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for family in catalogue.families():
        page = reference_page(family)
        files.append(File.generated(config, f"reference/{family}.md", content=page))

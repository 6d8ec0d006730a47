"""The manual's example adds a whole op, by changing four files that are named for its family."""

import re
import shutil
from pathlib import Path

from conftest import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
DIFFS = dict(re.findall(r"^```diff\n--- (\S+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


def apply(diff, file):
    text = file.read_text("utf-8")
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        assert text.count(old) == 1, f"{file} has changed since the example was written"
        text = text.replace(old, new)
    file.write_text(text, "utf-8")


def test_the_example_touches_four_files_of_one_name():
    assert [Path(path).name for path in DIFFS] == ["shaping.py"] * 4


def test_the_example_adds_an_op_that_conforms(tmp_path, python):
    for package in {Path(path).parts[0] for path in DIFFS}:
        shutil.copytree(ROOT / package, tmp_path / package)
    for path, diff in DIFFS.items():
        apply(diff, tmp_path / path)
    script = """
        import doctest, sys
        sys.path.insert(0, sys.argv[1])
        import compute_api as ca
        from conformance_tests import catalogue
        from conformance_tests.running import Mode, run_case
        from conformance_tests.selection import Depth, trials_of

        doctest.run_docstring_examples(ca.Function.repeat, {"ca": ca, "f": ca.Builder()})
        trials = trials_of("repeat", Depth.QUICK)
        for name in ("known-pairs", "bfloat16-bits", "float32-drawn-small-0"):
            for config in ("reference", "xla"):
                run_case(ca.get_backend(config), trials[f"repeat-{name}"].case, [Mode.PARAMETERS])
        for invalid in catalogue.records()["repeat"].invalid:
            try:
                invalid.call(ca.Builder())
            except invalid.error as error:
                print(invalid.says in str(error))
    """
    assert python(script, str(tmp_path)) == "True\nTrue\n"  # A doctest that fails prints too.

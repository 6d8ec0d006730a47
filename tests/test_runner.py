"""`compute-conformance`, as the author of a backend meets it."""

import html.parser
import json
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import NamedTuple

import pytest

import compute_api as ca
from conformance_tests.runner import judging
from conformance_tests.runner.cli import main
from conformance_tests.runner.settings import Settings
from conformance_tests.running import WrongResultError

TESTS = Path(__file__).parent
FAULTY = "(exp or softmax or sin or cos or sqrt or floor or ceil) and float32 or outfeed or neg"
ENTRIES = "\ufeff# Known\r\n\r\n  SQRT  # narrow it\r\nneg-int8-*\r\nno-such-case\r\nerf\r\n"

pytestmark = pytest.mark.xdist_group("runner")


class Run(NamedTuple):
    code: int
    output: str
    folder: Path

    def cases(self):
        report = json.loads((self.folder / "r.json").read_text("utf-8"))
        return {case["name"]: case for case in report["cases"]}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """One run, by the installed command, in a folder whose own pytest set-up must not matter."""
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "mine.py").write_bytes((TESTS / "faulty_backends.py").read_bytes())
    (folder / "conftest.py").write_text("raise SystemExit(9)")
    (folder / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option")
    (folder / "known.txt").write_bytes(ENTRIES.encode())
    command = [Path(sys.executable).with_name("compute-conformance"), "-k", FAULTY]
    command += ["--backend", "mine.many_faults", "--xfail", "known.txt", "--timeout", "5"]
    command += ["--json", "r.json", "--junit", "out/r.xml", "--html", "r.html"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert not done.stderr
    return Run(done.returncode, done.stdout, folder)


def test_each_fault_is_named_and_the_run_goes_on(faulty):
    assert faulty.code == 1
    faults = {}
    for case in faulty.cases().values():
        faults.setdefault(case["subject"], set()).add(case["fault"] or case["status"])
    assert faults["floor"] == {"crash", "passed"}
    assert faults["ceil"] == {"hang", "passed"}
    assert faults["exp"] == {"wrong value", "passed"}
    assert faults["sin"] == {"error"}
    assert faults["cos"] == {"false capability"}
    assert faults["sqrt"] == {"wrong type or dtype"}
    assert faults["outfeed"] == {"unsupported"}
    assert faults["neg"] == {"passed"}
    assert "SIGSEGV" in faulty.output
    assert "no answer in 5 seconds" in faulty.output


def test_the_terminal_says_why_cases_are_unsupported(faulty):
    count = sum(case["subject"] == "outfeed" for case in faulty.cases().values())
    assert f"\n{count} unsupported: they need outfeed\n" in faulty.output


def test_a_wrong_value_shows_inputs_values_and_ulps(faulty):
    message = faulty.cases()["exp-known-ends"]["message"]
    assert "got 1.001, expected 1.0 (8.39e+03 ULPs); inputs there: 0.0" in message


def test_a_composite_is_grouped_with_the_kernel_at_fault(faulty):
    causes = json.loads((faulty.folder / "r.json").read_text("utf-8"))["causes"]
    assert len(causes) == 5
    (names,) = [cause["cases"] for cause in causes if cause["title"] == "exp: wrong value"]
    assert {name.partition("-")[0] for name in names} == {"exp", "softmax"}


def test_scripts_reproduce_the_failure_and_pass_once_it_is_fixed(faulty):
    wrong = [case for case in faulty.cases().values() if case["fault"] == "wrong value"]
    assert any("inputs_of" in case["script"] for case in wrong)
    for script in (case["script"] for case in wrong):
        assert len(script) < 1500
        exec(script.replace("mine.many_faults", "reference"), {})
        with pytest.raises(WrongResultError):
            exec(script.replace("mine.", "faulty_backends."), {})
    crash = faulty.cases()["floor-float32-scalar"]["script"]
    assert subprocess.run([sys.executable, "-c", crash], cwd=faulty.folder).returncode < 0


def test_known_failures_are_excused_and_stale_entries_reported(faulty):
    assert "sqrt: wrong" not in faulty.output
    assert "Stale xfail entry: neg-int8-* passes" in faulty.output
    assert "Stale xfail entry: no-such-case matches nothing" in faulty.output
    assert faulty.output.count("Stale") == 2  # `erf` was not selected, so nothing is known of it.


def test_junit_agrees_and_holds_text(faulty):
    cases = faulty.cases().values()
    suite = ET.parse(faulty.folder / "out" / "r.xml").getroot()[0]
    failed = [x for x in cases if x["status"] == "failed" and not x["known_failure"]]
    passed = [x for x in cases if x["status"] == "passed"]
    counts = [int(suite.get(key)) for key in ("tests", "failures", "skipped", "errors")]
    assert counts == [len(cases), len(failed), len(cases) - len(failed) - len(passed), 0]
    assert any("<script>" in failure.text for failure in suite.iter("failure"))


def test_the_page_and_the_terminal_hold_text(faulty):
    tags, text, parser = [], [], html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = text.append
    parser.feed((faulty.folder / "r.html").read_text("utf-8"))
    assert {"table", "polyline"} <= {tag for tag, _ in tags}
    assert not [tag for tag, given in tags if tag in ("script", "link") or "src" in given]
    targets = {f"#{given['id']}" for _, given in tags if "id" in given}
    assert {given["href"] for _, given in tags if "href" in given} <= targets
    for shown in ("".join(text), faulty.output):
        assert r'<script>document.title="x"</script> [red]&amp;[/red] ]]> \x1b[2J \x00' in shown


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        ("reference -k EXP --require ALL", 0, "(6 of 560 op and dtype pairs)"),
        (
            "faulty_backends.no_outfeed -k outfeed --require core",
            0,
            "nothing that was selected is supp",
        ),
        (
            "faulty_backends.no_outfeed -k outfeed --require all",
            1,
            "outfeed: unsupported, but required",
        ),
        ("faulty_backends.declines_scalars -k exp --require core", 1, "and 6 more in part"),
        ("reference -k nothing_like_it", 2, "matches nothing"),
        ("reference -k (exp", 2, "cannot read the filter"),
        ("reference --xfail no/such/file", 2, "cannot read the known failures"),
        ("reference --timeout nan", 2, "timeout is nan"),
        ("reference --jobs 0", 2, "jobs is 0"),
        ("reference --html .", 2, "Is a directory"),
        ("no_such_module.Backend -k exp", 2, "No module named 'no_such_module'"),
        ("faulty_backends.dies_loading -k exp", 2, "cannot load the backend"),
    ],
)
def test_exit_status(arguments, code, says, capfd):
    assert main(["--jobs", "1", "--backend", *arguments.split()]) == code
    assert says in capfd.readouterr()[code == 2]


@pytest.mark.parametrize(
    ("backend", "case", "fault", "says"),
    [
        (
            "Boastful",
            "outfeed-float32",
            "false capability",
            "claims that outfeed on float32 is native",
        ),
        ("RefusesToLoad", "exp-float32", "false capability", "not today"),
        ("ReturnsLists", "exp-float32", "wrong type or dtype", "gave a list; expected a NumPy"),
        ("Narrows", "exp-float64", "wrong type or dtype", "gave float32["),
        ("ReturnsArrays", "exp-float32", "wrong type or dtype", "returned a list of ndarray"),
    ],
)
def test_a_backend_that_breaks_its_word_is_told_so(backend, case, fault, says):
    outcome = judging.judge(Settings(f"faulty_backends.{backend}").tests(case)[0])
    assert outcome.fault == fault
    assert says in outcome.message


def test_kernels_must_be_of_ops():
    with pytest.raises(ca.ConfigError, match="kernels has 'exponential', which is no op"):
        judging.load("faulty_backends.misspells_an_op")


@pytest.mark.parametrize(
    ("keyword", "subjects"),
    [
        ("exp", {"exp"}),
        ("  Exp  OR\texpm1 ", {"exp", "expm1"}),
        ("rounding and not (floor or ceil)", {"round", "round_even"}),
        ("near-ties and not rounding and not conversion", set()),
        ("reduce_sum-int8", {"reduce_sum"}),
    ],
)
def test_filter(keyword, subjects):
    assert {test.blank.subject for test in Settings("reference").tests(keyword)} == subjects


def test_a_dtype_selects_only_itself():
    assert {test.blank.dtype for test in Settings("reference").tests("int8")} == {"int8"}

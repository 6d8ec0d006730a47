"""What is installed, what importing it loads, and what a missing extra says."""

import importlib
import runpy
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib import metadata

import pytest
from conftest import ROOT
from packaging.requirements import Requirement

import compute_api as ca
from compute_api.extras import install_command, naming_missing_extras
from xla_backend import devices

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
PACKAGES = ["compute_api", "compute_bridges", "conformance_tests"]
PACKAGES += ["reference_backend", "xla_backend"]

SLOW_TO_IMPORT = {
    *("hypothesis", "jax", "jinja2", "llvmlite", "platformdirs", "pytest", "rich", "scipy"),
    *("decimal", "opt_einsum", "pygraphviz", "torch", "typing_extensions", *PACKAGES[1:]),
    *("asyncio", "concurrent", "hashlib", "importlib.metadata", "logging", "subprocess"),
}


def test_importing_loads_nothing_slow(python):
    script = """
        import sys
        import numpy
        before = set(sys.modules)
        import compute_api
        assert "compute_api.ops" not in sys.modules
        compute_api.Builder
        print(*set(sys.modules) - before)
    """
    loaded = set(python(script).split())
    assert "ml_dtypes" in loaded
    assert loaded & SLOW_TO_IMPORT == set()


def test_every_requirement_has_a_lower_bound():
    lines = [*PROJECT["dependencies"], *(line for extra in EXTRAS.values() for line in extra)]
    requirements = list(map(Requirement, lines))
    bounded = {r.name for r in requirements for s in r.specifier if s.operator in (">=", "==")}
    assert {r.name for r in requirements} == bounded


@pytest.mark.parametrize("extra", ["bridges", "cuda", "examples", "peers"])
def test_the_command_names_the_packages_of_the_extra(extra):
    pip, install, *packages = shlex.split(install_command(extra))
    assert (pip, install) == ("pip", "install")
    given, declared = map(Requirement, packages), map(Requirement, EXTRAS[extra])
    assert [(r.name, r.extras) for r in given] == [(r.name, r.extras) for r in declared]


def test_a_clone_that_is_not_installed_gets_its_own_path(monkeypatch):
    def not_installed(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "requires", not_installed)
    assert install_command("bridges") == "pip install '.[bridges]'"


@pytest.mark.parametrize("extra", ["bridges", "drawing", "examples", "peers"])
def test_each_package_of_an_extra_is_known_by_its_module(extra):
    modules = {"absl-py": "absl", "pillow": "PIL", "scikit-learn": "sklearn"}
    for name in (Requirement(line).name for line in EXTRAS[extra]):
        with pytest.raises(ModuleNotFoundError, match=f"extra '{extra}'"), naming_missing_extras():
            raise ModuleNotFoundError(name=modules.get(name, name))


def test_another_missing_module_is_left_alone():
    unchanged = pytest.raises(ModuleNotFoundError, match=r"^No module named 'no_such_module'$")
    with unchanged, naming_missing_extras():
        importlib.import_module("no_such_module")


@pytest.fixture
def uninstall(monkeypatch):
    """Makes a package fail to import, just as one does that is not there."""

    def uninstall(package):
        class Refusal:
            def find_spec(self, name, *_):
                if name == package:
                    raise ModuleNotFoundError(f"No module named {name!r}", name=name)

        for name in list(sys.modules):
            if name.partition(".")[0] == package:
                monkeypatch.delitem(sys.modules, name)
        monkeypatch.setattr(sys, "meta_path", [Refusal(), *sys.meta_path])

    return uninstall


def test_the_pytorch_bridge_names_its_extra(python):
    script = """
        import sys
        sys.modules["torch"] = None
        try:
            import compute_bridges.torch
        except ModuleNotFoundError as error:
            print(error)
    """
    assert python(script).endswith(f"extra 'bridges' with: {install_command('bridges')}\n")


@pytest.mark.parametrize(
    ("example", "package"),
    [
        ("classify", "huggingface_hub"),
        ("embed", "huggingface_hub"),
        ("generate", "huggingface_hub"),
        ("train", "sklearn"),
    ],
)
def test_an_example_names_its_extra(example, package, uninstall, monkeypatch, capsys):
    uninstall(package)
    monkeypatch.setattr(sys, "argv", [example, *["a sentence"] * (example == "embed")])
    with pytest.raises(SystemExit, match=r"^2$"):
        runpy.run_path(str(ROOT / "examples" / f"{example}.py"), run_name="__main__")
    assert capsys.readouterr().err == (
        f"error: No module named {package!r}; "
        f"install the extra 'examples' with: {install_command('examples')}\n"
    )


def test_no_example_needs_an_extra_before_it_can_name_one(python):
    script = """
        import sys
        sys.path.append("examples")
        import classify, demo, embed, generate, train
        print(*sys.modules)
    """
    optional = {"PIL", "huggingface_hub", "onnxruntime", "safetensors", "sklearn", "tokenizers"}
    assert set(python(script).split()) & {*optional, "torch", "transformers"} == set()


@pytest.mark.parametrize("has_plugin", [False, True])
def test_cuda_names_its_extra_unless_that_is_installed(has_plugin, monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: has_plugin)
    monkeypatch.setattr(devices, "_devices_of", lambda platform: [0] * (platform == "cpu"))
    with pytest.raises(ca.ConfigError, match="'cuda' is not available here") as caught:
        devices.find_device("cuda")
    assert str(caught.value).endswith("one of cpu" if has_plugin else install_command("cuda"))


def test_one_who_asks_for_a_gpu_learns_its_name():
    with pytest.raises(ca.ConfigError, match=r"'gpu' is unknown.*platforms.*cuda"):
        ca.get_backend("xla:gpu")


@pytest.mark.sweep
def test_the_sdist_and_the_wheel_made_from_it_hold_the_right_files(tmp_path):
    listing = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True)
    files = {name for name in listing.splitlines() if not name.startswith(".")}
    for name in files:
        (copy := tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy)
    build = [sys.executable, "-m", "build", "--outdir", tmp_path, tmp_path / "clone"]
    subprocess.run(build, check=True, cwd=tmp_path)

    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        assert files - {name.partition("/")[2] for name in sdist.getnames()} == set()
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {name for name in files if name.partition("/")[0] in PACKAGES}
    assert held >= {f"{package}/py.typed" for package in PACKAGES}

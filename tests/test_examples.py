"""The example programs. Those marked `models` download weights and need PyTorch."""

import json
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

import classify
import common
import compute_api as ca
import demo
import embed
import generate
import train
from benchmarks.harness import Row, measure
from conformance_tests.crosscheck import CrosscheckBackend
from networks import bert
from reference_backend import KERNELS, ReferenceBackend

SENTENCES = ["Un café, s'il vous plaît ☕", "A coffee", "", "The 🚀 left at dawn. " * 9]


def example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.fixture
def tiny_model(tmp_path):
    """A folder with a BERT of no layers, in which "hot" and "warm" have one embedding."""
    words = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)[[0, 1, 1, 2]]
    weights = {"word_embeddings.weight": words, "LayerNorm.weight": np.ones(8, np.float32)}
    weights |= {"LayerNorm.bias": np.zeros(8, np.float32)}
    for name in ("position_embeddings", "token_type_embeddings"):
        weights[f"{name}.weight"] = np.zeros((16, 8), np.float32)
    save_file({f"embeddings.{k}": v for k, v in weights.items()}, tmp_path / "model.safetensors")
    config = {"model_type": "bert", "num_hidden_layers": 0, "layer_norm_eps": 1e-12}
    (tmp_path / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "hot": 1, "warm": 2, "cold": 3}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


def test_the_demo_agrees(capsys):
    assert demo.main()
    assert "The backends agree" in capsys.readouterr().out


def test_embed_reads_a_folder(tiny_model, capsys):
    assert embed.main(["--model", str(tiny_model), "hot", "warm warm", "cold"])
    first = [float(number) for number in capsys.readouterr().out.split()[:3]]
    assert first[:2] == [1, 1]
    assert first[2] < 0.9


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_embed_names_a_broken_or_missing_file(tiny_model, name):
    (tiny_model / name).write_bytes(b"\xff{ not this")
    with pytest.raises(common.UsageError, match="cannot read"):
        embed.main(["--model", str(tiny_model), "hot"])
    (tiny_model / name).unlink()
    with pytest.raises(common.UsageError, match=f"has no {name}"):
        embed.main(["--model", str(tiny_model), "hot"])


def test_bad_input_is_one_line_and_exit_2():
    done = example("embed.py", "--backend", "abacus", "hot")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "unknown backend 'abacus'" in done.stderr


def test_training_learns_the_digits(capsys):
    assert train.main([])
    assert float(capsys.readouterr().out.split()[-1].rstrip("%")) >= 97


def deep_fault():
    """A backend whose `gelu` is off by a ten-thousandth, from its third use on."""
    uses = []

    def gelu(x, **attributes):
        uses.append(x)
        return KERNELS["gelu"](x, **attributes) * np.float32(1 + 1e-4 * (len(uses) >= 3))

    return CrosscheckBackend(ReferenceBackend(KERNELS | {"gelu": gelu}))


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=pytest.mark.models)])
def test_crosscheck_finds_a_fault_deep_in_the_embedding_model(real):
    if real:
        config, weights = embed.load(common.ModelFiles(embed.MODEL))
    else:
        config, weights = demo.CONFIG, bert.random_weights(demo.CONFIG)
    tokens = np.arange(100, 116, dtype=np.int32).reshape(2, 8)
    bert.Encoder(config, weights, ca.get_backend("crosscheck:xla"))(tokens, tokens < 113)
    with pytest.raises(ca.MismatchError) as caught:
        bert.Encoder(config, weights, deep_fault())(tokens, tokens < 113)
    file, line = caught.value.location
    assert (caught.value.op, file) == ("gelu", bert.__file__)
    assert "f.gelu(" in (ROOT / file).read_text().splitlines()[line - 1]


def test_a_benchmark_checks_results_before_it_times():
    assert measure(Row("same", {"a": lambda: 1, "b": lambda: 1}), turns=1)["a"].ratio == 1
    for other in (1.01, np.nan, [1, 1]):
        with pytest.raises(AssertionError, match="b gives another result"):
            measure(Row("apart", {"a": lambda: 1, "b": lambda other=other: other}), turns=1)


CHECKS = {
    "embed": (embed, SENTENCES),
    "generate": (generate, []),
    "generate-sampled": (generate, ["--temperature", "0.8", "--seed", "3", "--tokens", "12"]),
    "classify": (classify, []),
    "train": (train, []),
}


@pytest.mark.models
@pytest.mark.parametrize("name", CHECKS)
def test_an_example_matches_an_independent_implementation(name, capsys):
    module, arguments = CHECKS[name]
    assert module.main(["--check", *arguments])
    assert "ok: " in capsys.readouterr().out


class Skewed(ReferenceBackend):
    def __init__(self):
        super().__init__(KERNELS | {"gelu": lambda x, **_: np.maximum(x, 0)})


@pytest.mark.models
def test_a_check_fails_on_a_wrong_backend():
    assert not embed.main(["--check", "--backend", f"{__name__}.Skewed", "A coffee"])


@pytest.mark.models
@pytest.mark.sweep
@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        (generate, ["--tokens", "2", "--temperature", "1"]),
        (classify, []),
        (train, ["--epochs", "1"]),
    ],
)
def test_crosscheck_is_silent_on_an_example(module, arguments):
    assert module.main(["--backend", "crosscheck:xla", *arguments])

"""Prints how alike sentences are, by the embeddings of all-MiniLM-L6-v2."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import common
import compute_api as ca
from compute_api.dtypes import HostArray
from networks import bert

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
ONNX_FILE = "onnx/model.onnx"
MAX_TOKENS = 256  # As sentence-transformers cuts them for this model.
BATCH = 32
TOLERANCE = 1e-4


def load(files: common.ModelFiles) -> tuple[dict[str, Any], dict[str, HostArray]]:
    """The model's config and weights."""
    config = files.config("bert")
    return config, bert.arrange(files.weights("bert."), config["num_hidden_layers"])


def tokenize(tokenizer: Any, sentences: Sequence[str]) -> tuple[HostArray, HostArray]:
    """The tokens of each sentence, padded to one length, and which of them are real."""
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding(pad_to_multiple_of=8)
    encoded = tokenizer.encode_batch([common.valid_text(sentence) for sentence in sentences])
    tokens = np.array([sentence.ids for sentence in encoded], np.int32)
    return tokens, np.array([sentence.attention_mask for sentence in encoded], bool)


class OnnxEncoder:
    """The same model in ONNX Runtime."""

    def __init__(self, source: str, options: Any = None) -> None:
        import onnxruntime

        path = common.ModelFiles(source).path(ONNX_FILE)
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def __call__(self, tokens: HostArray, present: HostArray) -> HostArray:
        inputs = {"input_ids": tokens, "attention_mask": present, "token_type_ids": 0 * tokens}
        states = self.session.run(None, {k: v.astype(np.int64) for k, v in inputs.items()})[0]
        total = (states * present[..., None]).sum(1)
        return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True))


def main(arguments: Sequence[str] | None = None) -> bool:
    parser = common.option_parser(__doc__, MODEL, "also run the reference and ONNX Runtime")
    parser.add_argument("sentences", nargs="+", metavar="sentence")
    parser.add_argument(
        "--onnx",
        help=f"hub name or folder with {ONNX_FILE}, for --check "
        f"(default: the model's folder if it has one, or {ONNX_MODEL})",
    )
    options = parser.parse_args(arguments)
    backend, files = ca.get_backend(options.backend), common.ModelFiles(options.model)
    config, weights = load(files)
    tokenizer, sentences = files.tokenizer(), options.sentences
    batches = [
        tokenize(tokenizer, sentences[i : i + BATCH]) for i in range(0, len(sentences), BATCH)
    ]

    def embed(encoder: bert.Encoder | OnnxEncoder) -> HostArray:
        return np.concatenate([encoder(*batch) for batch in batches])

    vectors = embed(bert.Encoder(config, weights, backend))
    for sentence, row in zip(sentences, vectors @ vectors.T, strict=True):
        print(" ".join(f"{similarity:6.3f}" for similarity in row), f" {sentence!r}")
    if not options.check:
        return True

    has_onnx = (Path(options.model).expanduser() / ONNX_FILE).is_file()
    peers: dict[str, bert.Encoder | OnnxEncoder] = {
        "the reference": bert.Encoder(config, weights, ca.get_backend("reference")),
        "ONNX Runtime": OnnxEncoder(options.onnx or (options.model if has_onnx else ONNX_MODEL)),
    }
    verdicts = []
    for name, peer in peers.items():
        theirs = embed(peer)
        gap = np.abs(vectors - theirs).max() if theirs.shape == vectors.shape else np.inf
        verdicts.append(common.verdict(f"{gap:.1e} from {name}", bool(gap <= TOLERANCE)))
    return all(verdicts)


if __name__ == "__main__":
    common.run(main)

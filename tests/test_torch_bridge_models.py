"""Whole models match eager PyTorch: pretrained ones, small random ones, and in training."""

import copy

import pytest
from torch_tools import compiled, fresh_torch, torch  # noqa: F401

import compute_api as ca

nn, F = torch.nn, torch.nn.functional


def assert_matches(actual, expected):
    """Within 1e-4 of the largest magnitude, which is how the benchmarks compare too."""
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-4 * expected.abs().max().item())


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(11, 16), nn.Linear(16, 11)
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, 0.0, "gelu", batch_first=True)

    def forward(self, tokens):
        return self.head(self.layer(self.embed(tokens), src_key_padding_mask=tokens == 0)[:, 0])


def cnn():
    return nn.Sequential(
        *(nn.Conv2d(1, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(4, 8, 3), nn.SiLU(), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(8, 11)),
    )


@pytest.mark.parametrize("kind", ["transformer", "cnn"])
def test_ten_steps_of_training_and_then_inference(kind):
    if kind == "cnn":
        model, x = cnn(), torch.randn(6, 1, 8, 8)
    else:
        model, x = Transformer(), torch.randint(1, 11, (6, 5)).tril(2)
    twin, targets = copy.deepcopy(model), torch.randint(11, (6,))

    def train(module, run):
        optimiser, losses = torch.optim.AdamW(module.parameters(), 0.01), []
        for _ in range(10):
            optimiser.zero_grad()
            losses.append(F.cross_entropy(run(x), targets))
            losses[-1].backward()
            optimiser.step()
        module.eval()
        with torch.no_grad():
            return torch.stack(losses), run(x)

    (losses, logits), expected = train(model, compiled(model, "xla")), train(twin, twin)
    assert losses[-1] < losses[0]
    torch.testing.assert_close(losses, expected[0], rtol=1e-4, atol=0)
    assert_matches(logits, expected[1])


@pytest.mark.parametrize(("kind", "training"), [("LSTM", False), ("LSTM", True), ("GRU", True)])
def test_recurrent_layers(kind, training):
    model, x = getattr(nn, kind)(3, 4, bidirectional=True, batch_first=True), torch.randn(2, 2, 3)
    with torch._dynamo.config.patch(allow_rnn=True), torch.set_grad_enabled(training):
        results = compiled(lambda x: model(x), "reference")(x), model(x)
        torch.testing.assert_close(*results)
        if training:
            weights = [*model.parameters()]
            torch.testing.assert_close(*(torch.autograd.grad(y.sum(), weights) for y, _ in results))


def text():
    tokens = torch.randint(1, 50, (2, 6))
    return {"input_ids": tokens, "attention_mask": torch.ones_like(tokens).tril(3)}


def image(size):
    return {"pixel_values": torch.randn(2, 3, size, size)}


PRETRAINED = {
    "google-bert/bert-base-uncased": text,
    "openai-community/gpt2": text,
    "google-t5/t5-small": lambda: text() | {"decoder_input_ids": torch.randint(50, (2, 3))},
    "microsoft/resnet-50": lambda: image(64),
    "openai/whisper-tiny": lambda: {"input_features": torch.randn(1, 80, 3000)},
}


@pytest.mark.models
@pytest.mark.sweep
@pytest.mark.parametrize("name", PRETRAINED)
def test_pretrained(name):
    model = pytest.importorskip("transformers").AutoModel.from_pretrained(name).eval()
    model = model.encoder if "whisper" in name else model
    run, inputs = compiled(model), PRETRAINED[name]()
    with torch.no_grad():
        expected = model(**inputs).last_hidden_state
        assert_matches(run(**inputs).last_hidden_state, expected)
        assert all(weight.data_ptr() % 64 == 0 for weight in model.parameters() if weight.ndim > 1)
        if "bert" in name:
            with ca.use_backend("torch"):  # It has only the core ops.
                assert_matches(run(**inputs).last_hidden_state, expected)


SIZES = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
}
ARCHITECTURES = {
    "llama": (SIZES | {"vocab_size": 50, "num_key_value_heads": 2}, text),
    "mixtral": (SIZES | {"vocab_size": 50, "num_key_value_heads": 2, "num_local_experts": 4}, text),
    "wav2vec2": (
        SIZES | {"conv_dim": [4], "conv_stride": [2], "conv_kernel": [3]},
        lambda: {"input_values": torch.randn(2, 20)},
    ),
    "vit": (SIZES | {"image_size": 16, "patch_size": 8}, lambda: image(16)),
    "convnext": ({"num_stages": 2, "hidden_sizes": [4, 8], "depths": [1, 1]}, lambda: image(16)),
    "swin": (
        {
            "image_size": 16,
            "patch_size": 2,
            "embed_dim": 8,
            "depths": [2],
            "num_heads": [2],
            "window_size": 4,
        },
        lambda: image(16),
    ),
    "mobilenet_v1": ({"depth_multiplier": 0.1, "initializer_range": 0.5}, lambda: image(32)),
}


@pytest.mark.models
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_other_architectures_and_their_gradients(name):
    transformers = pytest.importorskip("transformers")
    sizes, inputs = ARCHITECTURES[name][0], ARCHITECTURES[name][1]()
    config = transformers.AutoConfig.for_model(name, **sizes)
    model = transformers.AutoModel.from_config(config).eval()
    results = [run(**inputs).last_hidden_state for run in (compiled(model, "reference"), model)]
    assert_matches(*results)
    grad, weights = torch.randn_like(results[0]), [*model.parameters()]
    grads = (torch.autograd.grad(y, weights, grad, materialize_grads=True) for y in results)
    assert_matches(*(torch.cat([x.flatten() for x in each]) for each in grads))

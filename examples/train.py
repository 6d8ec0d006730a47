"""Trains a small CNN on scikit-learn's digits, with gradients written in the interface's ops."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track
from sklearn.datasets import load_digits

import common
import compute_api as ca
from compute_api.dtypes import HostArray
from networks import cnn

Batch = tuple[HostArray, HostArray, HostArray]  # Images, labels and the learning rate.

HELD_OUT = 360
BATCH = 64
PEAK_RATE = 0.05
MIN_ACCURACY = 0.97
TOLERANCE = 2e-3  # On each epoch's mean loss.


def digits() -> tuple[HostArray, HostArray]:
    """All images, as NHWC, and their labels, in a fixed shuffled order."""
    data = load_digits()
    order = np.random.default_rng(0).permutation(len(data.target))
    images = data.images[order, :, :, None] / 16
    return images.astype(np.float32), data.target[order].astype(np.int32)


def schedule(images: HostArray, labels: HostArray, epochs: int, seed: int) -> list[Batch]:
    """The batches of every epoch, with a learning rate that falls to zero."""
    rng, used = np.random.default_rng(seed), len(labels) // BATCH * BATCH
    order = np.concatenate([rng.permutation(len(labels))[:used] for _ in range(epochs)])
    picks = order.reshape(-1, BATCH)
    rates = np.linspace(PEAK_RATE, 0, len(picks), endpoint=False, dtype=np.float32)
    return [(images[p], labels[p], np.array(rate)) for p, rate in zip(picks, rates, strict=True)]


def train(backend: ca.Backend, start: Any, batches: Sequence[Batch]) -> tuple[Any, list[float]]:
    """The weights after all `batches`, and the loss on each."""
    step = ca.jit(cnn.train_step, backend=backend, donate=["w", "velocity"])
    weights, velocity, losses = start, {name: np.zeros_like(x) for name, x in start.items()}, []
    for batch in track(batches, f"Training on {backend}", console=Console(file=sys.stderr)):
        weights, velocity, loss = step(weights, velocity, *batch)
        losses.append(float(np.asarray(loss)))
    return weights, losses


def train_with_pytorch(start: dict[str, HostArray], batches: Sequence[Batch]) -> list[float]:
    """The same losses, with PyTorch's own gradients and optimiser."""
    import torch
    from torch.nn import functional

    w = {name: torch.tensor(x, requires_grad=True) for name, x in start.items()}
    optimiser, losses = torch.optim.SGD(w.values(), momentum=cnn.MOMENTUM), []
    for images, labels, rate in batches:
        x = torch.tensor(images).permute(0, 3, 1, 2)
        for i in cnn.LAYERS:
            x = functional.conv2d(x, w[f"kernel{i}"].permute(3, 2, 0, 1).contiguous(), padding=1)
            x = functional.batch_norm(x, None, None, w[f"scale{i}"], w[f"offset{i}"], True)
            x = functional.max_pool2d(x.relu(), 2)
        logits = x.permute(0, 2, 3, 1).flatten(1) @ w["dense"] + w["bias"]
        loss = functional.cross_entropy(logits, torch.tensor(labels).long())
        optimiser.param_groups[0]["lr"] = float(rate)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def main(arguments: Sequence[str] | None = None) -> bool:
    parser = common.option_parser(__doc__, None, "also train on the reference and in PyTorch")
    parser.add_argument("--epochs", type=common.positive, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if options.seed < 0:
        raise common.UsageError(f"--seed is {options.seed}; expected 0 or more")
    backend, (images, labels) = ca.get_backend(options.backend), digits()
    batches = schedule(images[HELD_OUT:], labels[HELD_OUT:], options.epochs, options.seed)
    start = cnn.initial_weights(options.seed)

    def by_epoch(losses: list[float]) -> HostArray:
        return np.asarray(np.reshape(losses, (options.epochs, -1)).mean(1))

    weights, losses = train(backend, start, batches)
    print("Loss by epoch:", " ".join(f"{loss:.4f}" for loss in by_epoch(losses)))
    guesses = ca.jit(cnn.predict, backend=backend)(weights, images[HELD_OUT:], images[:HELD_OUT])
    accuracy = float(np.mean(np.asarray(guesses) == labels[:HELD_OUT]))
    print(f"Accuracy on {HELD_OUT} held-out digits: {accuracy:.1%}")
    if not options.check:
        return True

    verdicts = [common.verdict(f"at least {MIN_ACCURACY:.0%} right", accuracy >= MIN_ACCURACY)]
    curves: dict[str, Callable[[], Any]] = {
        "the reference": lambda: train(ca.get_backend("reference"), start, batches)[1],
        "PyTorch": lambda: train_with_pytorch(start, batches),
    }
    for name, curve in curves.items():
        gap = float(np.abs(by_epoch(curve()) - by_epoch(losses)).max())
        verdicts.append(common.verdict(f"the loss curve of {name}, to {gap:.1e}", gap <= TOLERANCE))
    return all(verdicts)


if __name__ == "__main__":
    common.run(main)

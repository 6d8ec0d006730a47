"""Trains a small CNN on scikit-learn's digits, with gradients written in the interface's ops."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

import common
import compute_api as ca
import launching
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
    from sklearn.datasets import load_digits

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


def train_replicas(
    backend: ca.Backend, start: Any, batches: Sequence[Batch], replicas: int
) -> tuple[Any, list[float]]:
    """As `train`, with a part of each batch for each replica. This process may have only some."""
    own, f = backend.local_replicas(replicas), ca.Builder("train_step")

    def parts(batch: Batch) -> list[list[HostArray]]:
        images, labels = (np.split(x, replicas)[own.start : own.stop] for x in batch[:2])
        return [images, labels, [batch[2]] * len(own)]

    def parameter(name: str, like: HostArray) -> ca.Value:
        return f.parameter(name, ca.Shape(like.dtype, like.shape))

    w, v = ({name: parameter(f"{kind}.{name}", x) for name, x in start.items()} for kind in "wv")
    images, labels, rate = (parameter(f"input{i}", x[0]) for i, x in enumerate(parts(batches[0])))
    new_w, new_v, mean_loss = cnn.train_step(f, w, v, images, labels, rate, shared=True)
    program = f.build(*new_w.values(), *new_v.values(), mean_loss)
    donate = [f"{kind}.{name}" for kind in "wv" for name in start]
    step = backend.compile(program, replicas=replicas, donate=donate)

    state: list[Any] = [[x] * len(own) for x in start.values()]
    state += [[np.zeros_like(x)] * len(own) for x in start.values()]
    losses, console = [], Console(file=sys.stderr, quiet=own.start > 0)
    for batch in track(batches, f"Training {replicas} replicas on {backend}", console=console):
        *state, loss = step(*state, *parts(batch))
        losses.append(float(np.asarray(loss[0])))
    return {name: copies[0] for name, copies in zip(start, state, strict=False)}, losses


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
    launching.add_options(parser)
    options = parser.parse_args(arguments)
    if options.seed < 0:
        raise common.UsageError(f"--seed is {options.seed}; expected 0 or more")
    if BATCH % (replicas := options.devices * options.processes):
        raise common.UsageError(f"a batch of {BATCH} cannot be split among {replicas} replicas")
    if options.processes > 1 and options.process is None:
        return launching.launch(__file__, sys.argv[1:] if arguments is None else arguments, options)
    backend, (images, labels) = launching.backend_for(options), digits()
    batches = schedule(images[HELD_OUT:], labels[HELD_OUT:], options.epochs, options.seed)
    start = cnn.initial_weights(options.seed)

    def by_epoch(losses: list[float]) -> HostArray:
        return np.asarray(np.reshape(losses, (options.epochs, -1)).mean(1))

    if replicas == 1:
        weights, losses = train(backend, start, batches)
    else:
        weights, losses = train_replicas(backend, start, batches, replicas)
        launching.leave(options)
    if options.process:  # Process 0 speaks for all.
        return True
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
    if replicas > 1:
        curves["one device"] = lambda: train(backend, start, batches)[1]
    for name, curve in curves.items():
        gap = float(np.abs(by_epoch(curve()) - by_epoch(losses)).max())
        verdicts.append(common.verdict(f"the loss curve of {name}, to {gap:.1e}", gap <= TOLERANCE))
    return all(verdicts)


if __name__ == "__main__":
    common.run(main)

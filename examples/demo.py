"""Runs a small transformer on XLA and on the reference, and shows that they agree."""

import sys
import time

import numpy as np

import compute_api as ca
from networks import bert

CONFIG = {
    "vocab_size": 1000,
    "hidden_size": 128,
    "intermediate_size": 512,
    "num_attention_heads": 4,
    "num_hidden_layers": 3,
    "layer_norm_eps": 1e-12,
}
TOLERANCE = 1e-5


def main() -> bool:
    weights = bert.random_weights(CONFIG)
    tokens = np.random.default_rng(0).integers(0, 1000, (8, 64), np.int32)
    present = np.arange(64) < np.arange(8, 72, 8)[:, None]
    print("A transformer of 3 layers, with random weights, on 8 sentences of up to 64 tokens:")
    results = []
    for name in ("xla", "reference"):
        encoder, times = bert.Encoder(CONFIG, weights, ca.get_backend(name)), []
        for _ in range(6):
            start = time.perf_counter()
            result = encoder(tokens, present)
            times.append(1e3 * (time.perf_counter() - start))
        results.append(result)
        print(f"  {name:<10} first call {times[0]:7.1f} ms, then {np.median(times[1:]):6.1f} ms")
    difference = float(np.abs(results[0] - results[1]).max())
    agree = difference <= TOLERANCE
    print(f"The backends {'agree' if agree else 'DISAGREE'}: at most {difference:.1e} apart.")
    return agree


if __name__ == "__main__":
    sys.exit(0 if main() else 1)

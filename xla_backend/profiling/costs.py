"""Which of the ops that were fused into one kernel gets the blame for its time."""

import compute_api as ca

# Cheapest first. The other families, such as moves of data, come before them all.
_FAMILIES = (
    ("binary", "bits", "compare", "conversion", "rounding"),
    ("activations", "gamma", "hyperbolic", "special", "trigonometry"),
    ("indexing", "random", "reductions", "scans", "scattering", "windows"),
    ("convolution", "fourier", "linear", "ordering", "solvers"),
)
_RANKS = {family: rank for rank, group in enumerate(_FAMILIES, 1) for family in group}
_TRANSCENDENTAL = ("atan2", "cbrt", "exp", "expm1", "log", "log1p", "logistic", "pow")


def cost_rank(op: str) -> int:
    """Greater for an op that usually takes longer."""
    if op in _TRANSCENDENTAL:
        return _RANKS["special"]
    family = ca.OPS[op].method.__module__.rpartition(".")[2] if op in ca.OPS else ""
    return _RANKS.get(family, 0)

"""Writes ops.md, from the ops and their conformance records."""

from pathlib import Path

import compute_api as ca
from compute_api import dtypes
from conformance_tests import catalogue

INTRODUCTION = """\
# Ops and their accuracy

<!-- Written by docs/write_ops.py. -->

`help(ca.Function.NAME)` gives an op's signature, rule and an example. The bound is how far a result
may lie from the reference's, which is computed in a wider type and rounded once. Integer results
are always exact. Sugar has the bounds of the ops that it turns into.

- **ULPs** are units in the last place of the result. For a complex result they are those of its
  magnitude, and one that is not finite may have any parts that are not both finite.
- **sum** allows `(2 + sqrt(n) + n / 8) * eps * M`, and one ULP, for `n` terms whose magnitudes add
  up to `M`. `eps` is that of the dtype that the sum is kept in. If `M` overflows it, anything goes.
- Under **Dtypes**, *int* is 8 to 64 bits, signed or not, and *float* is 16 to 64 bits. *narrow* is
  the 4-bit integers and 8-bit floats.
"""

KINDS = {
    "bool": dtypes.BOOL,
    "int": dtypes.INTEGER,
    "float": dtypes.FLOAT,
    "complex": dtypes.COMPLEX,
    "narrow": dtypes.INT4 | dtypes.FLOAT8,
}


def describe(allowed: dtypes.DTypes) -> str:
    """`allowed`, by kinds where it holds them whole."""
    if allowed == dtypes.ALL:
        return "all"
    whole = {name: kind for name, kind in KINDS.items() if kind <= allowed}
    return ", ".join([*whole, *map(str, dtypes.in_order(allowed.difference(*whole.values())))])


def page() -> str:
    """The text of ops.md."""
    lines = [INTRODUCTION]
    for family, records in catalogue.families().items():
        lines += [f"## {family.replace('_', ' ').capitalize()}\n", "| Op | Tier | Dtypes | Bound |"]
        lines.append("|---|---|---|---|")
        for record in records:
            op = ca.OPS[record.op]
            tier = "core" if op.core else op.tier.value
            bound = (
                record.bound.text.replace("|", r"\|").replace("*", r"\*") if record.bound else ""
            )
            lines.append(f"| `{op.name}` | {tier} | {describe(op.dtypes)} | {bound} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("ops.md").write_text(page(), "utf-8")

"""Makes the pages that follow from the code. Run it to rewrite those that are kept in git."""

import inspect
import re
import textwrap
from collections import defaultdict
from pathlib import Path

import compute_api as ca
from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.records import OpRecord
from reference_backend import KERNELS, ReferenceBackend

OPS_INTRODUCTION = """\
# Ops and their accuracy

<!-- Written by docs/write_pages.py. -->

`help(ca.Function.NAME)` gives an op's signature, rule and an example, and so does the op reference
of the site that `make docs` builds. The bound is how far a result may lie from the reference's,
which is computed in a wider type and rounded once. Integer results are always exact. Sugar has the
bounds of the ops that it turns into.

- **ULPs** are units in the last place of the result. For a complex result they are those of its
  magnitude, and one that is not finite may have any parts that are not both finite.
- **sum** allows `(2 + sqrt(n) + n / 8) * eps * M`, and one ULP, for `n` terms whose magnitudes add
  up to `M`. `eps` is that of the dtype that the sum is kept in. If `M` overflows it, anything goes.
- Under **Dtypes**, *int* is 8 to 64 bits, signed or not, and *float* is 16 to 64 bits. *narrow* is
  the 4-bit integers and 8-bit floats.
"""

CAPABILITIES_INTRODUCTION = """\
# Capabilities

<!-- Written by docs/write_pages.py. -->

How each backend runs each op: by a kernel (*native*), by the op's default body (*decomposed*), or
not at all. A cell without dtypes holds for [all of the op's](ops.md). The last column is what
[a new backend](writing-a-backend.md) gets once it has the core. Sugar is left out, since no backend
sees it. For any backend, `backend.capabilities()` gives the same facts.

On x86-64 Linux, XLA also has [tuned kernels](tuning.md) for large uses of some decomposed ops.
Collectives are shown for one replica; between several, XLA runs its own.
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


def title(family: str) -> str:
    return family.replace("_", " ").capitalize()


def tier(record: OpRecord) -> str:
    op = ca.OPS[record.op]
    return "core" if op.core else op.tier.value


def bound(record: OpRecord) -> str:
    return re.sub(r"[|*]", r"\\\g<0>", record.bound.text) if record.bound else ""


def ops_page() -> str:
    """A row for each op, with its accuracy."""
    lines = [OPS_INTRODUCTION]
    for family, records in catalogue.families().items():
        lines += [f"## {title(family)}\n", "| Op | Tier | Dtypes | Bound |", "|---|---|---|---|"]
        lines += [
            f"| `{r.op}` | {tier(r)} | {describe(ca.OPS[r.op].dtypes)} | {bound(r)} |"
            for r in records
        ]
        lines.append("")
    return "\n".join(lines)


def capabilities_page() -> str:
    """A row for each op, and a column for each backend."""
    backends = {
        "reference": ca.get_backend("reference"),
        "xla": ca.get_backend("xla"),
        "The core alone": ReferenceBackend({op: KERNELS[op] for op in ca.CORE_OPS}),
    }
    lines = [CAPABILITIES_INTRODUCTION, f"| Op | {' | '.join(backends)} |", "|---|---|---|---|"]
    for op in sorted(name for name, op in ca.OPS.items() if op.tier is not ca.Tier.SUGAR):
        lines.append(f"| `{op}` | {' | '.join(support(x, op) for x in backends.values())} |")
    return "\n".join([*lines, ""])


def support(backend: ca.Backend, op: str) -> str:
    groups: dict[str, set[ca.DType]] = defaultdict(set)
    for dtype in dtypes.in_order(ca.OPS[op].dtypes):
        groups[backend.support(op, dtype).value].add(dtype)
    if len(groups) == 1:
        return next(iter(groups))
    return "; ".join(f"{how}: {describe(frozenset(group))}" for how, group in groups.items())


def reference_page(family: str) -> str:
    """Each op of `family`, in full."""
    lines = [f"# {title(family)}", "In the examples, `f` is a `ca.Builder()`."]
    for record in catalogue.families()[family]:
        op = ca.OPS[record.op]
        rule, _, example = inspect.cleandoc(op.method.__doc__ or "").partition(">>>")
        lines += [f"## {op.name}", f"```python\n{signature(op.name)}\n```", rule]
        lines += [f"```pycon\n>>>{example}\n```", f"**Tier:** {tier(record)}."]
        lines.append(f"**Dtypes:** {describe(op.dtypes)}.")
        lines += [f"**[Bound](../ops.md):** {bound(record)}."] * bool(record.bound)
    return "\n\n".join(lines)


def signature(op: str) -> str:
    whole = inspect.signature(ca.OPS[op].method)
    shown = whole.replace(parameters=list(whole.parameters.values())[1:])
    text = re.sub(r"(: |-> )'(.*?)'", r"\1\2", f"f.{op}{shown}")  # Annotations are kept as strings.
    return textwrap.fill(text, 88, subsequent_indent="    ")


KEPT_PAGES = {"ops.md": ops_page, "capabilities.md": capabilities_page}

if __name__ == "__main__":
    for name, page in KEPT_PAGES.items():
        Path(__file__).with_name(name).write_text(page(), "utf-8")

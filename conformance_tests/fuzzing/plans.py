"""Has Hypothesis draw the plans of programs."""

import contextlib
import tempfile
from collections.abc import Iterator

import hypothesis
from hypothesis import configuration
from hypothesis import strategies as st

_LENGTHS = (1, 2, 2, 3, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40)

# Hypothesis mixes the literals of whatever modules are loaded into the numbers that it draws, so a
# seed would not fix those. It has none to mix into bytes of this length.
_ITEMS = st.binary(min_size=13, max_size=13)


@st.composite
def _plans(draw: st.DrawFn) -> list[bytes]:
    length = _LENGTHS[sum(draw(_ITEMS)) % len(_LENGTHS)]
    return draw(st.lists(_ITEMS, min_size=length, max_size=length))


def draw_plans(seed: str, count: int) -> list[list[bytes]]:
    """`count` plans, each with an item for every step. The same `seed` gives the same plans."""
    plans: list[list[bytes]] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(_plans())
    def collect(plan: list[bytes]) -> None:
        plans.append(plan)

    with _temporary_home():
        collect()
    return plans


@contextlib.contextmanager
def _temporary_home() -> Iterator[None]:
    """Even with no database, Hypothesis would keep caches in the user's folder."""
    before = vars(configuration).get("__hypothesis_home_directory")
    with tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(before)

"""Runs XLA's profiler around calls, and gives each kernel's time to its program."""

import bisect
import functools
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import jax

import compute_api as ca
from compute_api.profiling import Recording, Span
from xla_backend.profiling.events import Event, read_events
from xla_backend.profiling.marks import MODULE_PREFIX, Origin, origins

_CALL = "compute call "


class Profiled:
    """A compiled program, with the locations that its marks stand for."""

    def __init__(
        self, compiled: jax.stages.Compiled, locations: Sequence[ca.Location], has_effects: bool
    ) -> None:
        self._compiled, self._locations, self._has_effects = compiled, locations, has_effects

    @functools.cached_property
    def origins(self) -> dict[str, Origin]:
        return origins(self._compiled.as_text() or "", self._locations)

    def call(self, recording: Recording, run: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        """A kernel is known by the call that it ran in, so calls take turns and are awaited."""
        if (calls := recording.once(_profiler)) is None:
            return run()
        # A callback may make a call of its own, which would never get its turn.
        with nullcontext() if self._has_effects else calls.turn:
            calls.programs[id(self)] = self
            with jax.profiler.TraceAnnotation(f"{_CALL}{id(self)}"):
                results: Sequence[Any] = jax.block_until_ready(run())
        return results


class _Calls:
    def __init__(self) -> None:
        self.programs: dict[int, Profiled] = {}
        self.turn = threading.Lock()


@contextmanager
def _profiler(recording: Recording) -> Iterator[_Calls]:
    calls, options = _Calls(), jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch if recording.trace is None else recording.trace)
        with jax.profiler.trace(folder, profiler_options=options):
            yield calls
        latest = max(folder.glob("plugins/profile/*/*.xplane.pb"), key=lambda x: x.stat().st_mtime)
        windows, kernels = read_events(latest, _CALL)
    recording.profile.add(_spans(windows, kernels, calls.programs))


def _spans(
    windows: list[Event], kernels: list[Event], programs: dict[int, Profiled]
) -> Iterator[Span]:
    owners: dict[object, Profiled | None] = {}
    # The application's own use of JAX may run during a call, on another thread.
    for kernel in (x for x in kernels if x.module.startswith(f"jit_{MODULE_PREFIX}")):
        if kernel.run not in owners:
            begun = bisect.bisect(windows, kernel.start, key=lambda window: window.start)
            around = (windows[i] for i in reversed(range(begun)) if windows[i].end >= kernel.start)
            owners[kernel.run] = next((programs[int(window.name)] for window in around), None)
        if (owner := owners[kernel.run]) and (origin := owner.origins.get(kernel.name)):
            yield Span(kernel.start, kernel.end, *origin)

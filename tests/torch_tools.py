"""What the tests of the PyTorch bridge share."""

import copy
import inspect

import pytest

from reference_backend import ReferenceBackend

torch = pytest.importorskip("torch")


class Recorder(ReferenceBackend):
    """Keeps each program that it is given."""

    def __init__(self):
        super().__init__()
        self.programs = []

    def compile(self, program, **options):
        self.programs.append(program)
        return super().compile(program, **options)

    @property
    def ops(self):
        def walk(program):
            for node in program.nodes:
                yield node.op
                for region in node.regions:
                    yield from walk(region.program)

        return {op for program in self.programs for op in walk(program)}


@pytest.fixture(autouse=True)
def fresh_torch():
    torch._dynamo.reset()
    torch.manual_seed(0)


def compiled(function, backend=None, **settings):
    options = None if backend is None else {"backend": backend}
    return torch.compile(function, backend="compute", fullgraph=True, options=options, **settings)


def with_gradients(function, inputs):
    """The results, the gradients of a fixed random sum of them, and the inputs afterwards."""
    inputs = copy.deepcopy(inputs)
    results = torch.utils._pytree.tree_leaves(function(*inputs))
    if outputs := [y for y in results if y.requires_grad]:
        generator = torch.Generator().manual_seed(1)
        grads = [torch.randn(y.shape, dtype=y.dtype, generator=generator) for y in outputs]
        results += torch.autograd.grad(outputs, [x for x in inputs if x.requires_grad], grads)
    return results, inputs


def assert_like_eager(function, *inputs, backend="reference", **tolerances):
    actual = with_gradients(compiled(function, backend), inputs)
    expected = with_gradients(function, inputs)
    torch.testing.assert_close(actual, expected, equal_nan=True, **tolerances)


def leaf(*sizes, dtype=None):
    return torch.randn(sizes, dtype=dtype, requires_grad=True)


def line_of(function, text):
    """`file:line` of the first line of `function` that holds `text`."""
    lines, first = inspect.getsourcelines(function)
    offset = next(i for i, line in enumerate(lines) if text in line)
    return f"{inspect.getsourcefile(function)}:{first + offset}"

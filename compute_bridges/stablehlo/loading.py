"""`load`: from StableHLO to a `Program`."""

from typing import Any

from jax.extend.mlir import ir

import compute_api as ca
from compute_bridges.stablehlo.importer import CustomCalls, Importer
from compute_bridges.stablehlo.limits import Measure
from compute_bridges.stablehlo.op import InexpressibleError, Values
from compute_bridges.stablehlo.parsing import parse
from compute_bridges.stablehlo.shapes import shapes_of


def load(
    source: str | bytes | ir.Module,
    *,
    function: str | None = None,
    name: str = "<stablehlo>",
    custom_calls: CustomCalls | None = None,
) -> ca.Program:
    """The program of a module's `function`: by default `main`, or else its only public one.

    `source` is StableHLO and CHLO text, a portable artifact, or a module of JAX's own bindings.
    `name` is what errors call it. `custom_calls` maps a call's target to `code(f, *operands)`.

    >>> program = load('''
    ...     func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
    ...         %y = stablehlo.multiply %x, %x : tensor<2xi32>
    ...         return %y : tensor<2xi32>
    ...     }''')
    >>> np.asarray(ca.get_backend().compile(program)([3, 4])[0])
    array([ 9, 16], dtype=int32)
    """
    module = Module(source, function=function, name=name)
    f = ca.Builder(module.function)
    values = [f.parameter(f"arg{i}", shape) for i, shape in enumerate(module.parameters)]
    return f.build(*module.replay(f, *values, custom_calls=custom_calls))


class Module:
    """One function of a parsed module, for adding to a `Function` of your own."""

    def __init__(
        self,
        source: str | bytes | ir.Module,
        *,
        function: str | None = None,
        name: str = "<stablehlo>",
    ) -> None:
        self._module = source if isinstance(source, ir.Module) else parse(source, name)
        self._name = name
        ops: list[Any] = [x.operation for x in self._module.body.operations]
        self._functions = {x.attributes["sym_name"].value: x for x in ops if x.name == "func.func"}
        self.function = self._entry(function)
        Measure(self._functions, name).of_function(self.function, 0)
        signature = self._functions[self.function].attributes["function_type"].value
        self._unsupported = [kind for kind in signature.inputs if shapes_of(kind) is None]
        self.parameters = [
            shape
            for kind in signature.inputs
            for shape in (
                [ca.Shape("bool")] if kind in self._unsupported else shapes_of(kind) or ()
            )
        ]
        """The shapes of its arguments, with tuples flattened and tokens left out."""

    def replay(
        self, f: ca.Function, *arguments: ca.Value, custom_calls: CustomCalls | None = None
    ) -> Values:
        """Adds the function's ops to `f`. One `NotSupportedError` names all that cannot be."""
        if (given := [x.shape for x in arguments]) != self.parameters:
            raise ca.ShapeError(f"@{self.function} takes {self.parameters}, got {given}")
        importer = Importer(self._functions, self._name, custom_calls or {})
        results: Values = ()
        with self._module.context, ca.source_location(self._name, 1):
            for kind in self._unsupported:
                importer.gaps.add(f"a parameter of type {kind}")
            try:
                results = importer.call(f, self.function, arguments)
            except InexpressibleError as error:
                importer.gaps.add(f"the call {error}")
        importer.gaps.check()
        return results

    def _entry(self, wanted: str | None) -> str:
        public = [
            name
            for name, x in self._functions.items()
            if "sym_visibility" not in x.attributes
            or x.attributes["sym_visibility"].value == "public"
        ]
        chosen = wanted or (public[0] if len(public) == 1 else "main")
        if chosen not in self._functions:
            found = ", ".join(self._functions) or "none"
            raise ca.ArgumentError(
                f"{self._name} has no function {chosen!r}; its functions: {found}"
            )
        return chosen

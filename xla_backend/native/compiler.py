"""Makes machine code, with the LLVM of llvmlite."""

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

from xla_backend.native.code import NAME, Code
from xla_backend.native.machine import Machine

P = ParamSpec("P")

_KEPT_KERNELS = 256  # Besides those of living executables.


class Compiled:
    """A function in memory. It is unloaded when this object goes."""

    def __init__(self, text: str, machine: Machine) -> None:
        llvm = _llvm()
        target = llvm.Target.from_default_triple().create_target_machine(
            cpu=machine.cpu, features=machine.features, opt=2, jit=True
        )
        context = llvm.create_context()  # The global one would keep every constant.
        module = llvm.parse_assembly(text, context)
        module.verify()
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(target, llvm.PipelineTuningOptions()))
        engine = llvm.create_mcjit_compiler(module, target)
        engine.finalize_object()
        self.address: int = engine.get_function_address(NAME)
        # Not at exit, when a call may still be under way.
        weakref.finalize(self, _unload, engine, context).atexit = False


def _unload(engine: Any, context: Any) -> None:
    engine.close()  # It must go first.
    context.close()


compiled = functools.lru_cache(_KEPT_KERNELS)(Compiled)


def routine(
    write: Callable[Concatenate[Machine, P], Code],
) -> Callable[Concatenate[Machine, P], str]:
    """Makes `write` give the name of its function, for kernels to call. It is never unloaded."""
    names: dict[Any, str] = {}
    kept: list[Compiled] = []
    lock = threading.Lock()

    @functools.wraps(write)
    def named(machine: Machine, /, *args: P.args, **kwargs: P.kwargs) -> str:
        key = (machine, *args, *kwargs.items())
        with lock:
            if key not in names:
                kept.append(Compiled(write(machine, *args, **kwargs).text(), machine))
                names[key] = f"compute.{write.__name__}.{len(kept)}"
                link(names[key], kept[-1].address)
        return names[key]

    return named


def link(name: str, address: int) -> None:
    """Lets kernels call the function at `address` by `name`."""
    _llvm().add_symbol(name, address)


def address_of(name: str) -> int:
    """Where a routine is."""
    return int(_llvm().address_of_symbol(name))


@functools.cache
def _llvm() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    return binding

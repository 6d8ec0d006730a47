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
        context = llvm.create_context()  # The global one would keep every constant.
        # The engine only loads. One that has compiled holds on to half a megabyte of tables.
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly("", context), _new_target(machine))
        engine.add_object_file(llvm.ObjectFileRef.from_data(_object_code(text, machine)))
        engine.finalize_object()
        self.address: int = engine.get_function_address(NAME)
        # Not at exit, when a call may still be under way.
        weakref.finalize(self, _unload, engine, context).atexit = False


def _object_code(text: str, machine: Machine) -> bytes:
    llvm, target = _llvm(), _target(machine)
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.verify()
        _passes().run(module, llvm.create_pass_builder(target, llvm.PipelineTuningOptions()))
        code: bytes = target.emit_object(module)
    return code


def _new_target(machine: Machine) -> Any:
    target = _llvm().Target.from_default_triple()
    return target.create_target_machine(machine.cpu, machine.features, opt=2, jit=True)


_target = functools.cache(_new_target)


@functools.cache
def _passes() -> Any:
    passes = _llvm().create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    return passes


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

"""Makes machine code, with the LLVM of llvmlite."""

import functools
import hashlib
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, cast

from xla_backend.native import linking
from xla_backend.native.code import Code
from xla_backend.native.elf import Image
from xla_backend.native.machine import Machine

P = ParamSpec("P")

_KEPT_KERNELS = 256  # Besides those of living executables.


@functools.lru_cache(_KEPT_KERNELS)
def compiled(text: str, machine: Machine) -> Image:
    """The function that `text` defines."""
    return linking.load(_object_code(text, machine))


def routine(
    write: Callable[Concatenate[Machine, P], Code],
) -> Callable[Concatenate[Machine, P], str]:
    """Makes `write` give the name of its function, for kernels to call.

    The name is the same in every process, since cached code refers to it.
    """

    @functools.cache
    def named(machine: Machine, /, *args: Any, **kwargs: Any) -> str:
        variant = hashlib.sha256(repr((machine, args, kwargs)).encode()).hexdigest()[:16]
        name = f"compute.{write.__name__}.{variant}"
        linking.define(name, lambda: _object_code(write(machine, *args, **kwargs).text(), machine))
        return name

    return cast(Callable[Concatenate[Machine, P], str], named)


def _object_code(text: str, machine: Machine) -> bytes:
    llvm, target = _llvm(), _target(machine)
    # The global context would keep every constant.
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.verify()
        _passes().run(module, llvm.create_pass_builder(target, llvm.PipelineTuningOptions()))
        code: bytes = target.emit_object(module)
    return code


@functools.cache
def _target(machine: Machine) -> Any:
    target = _llvm().Target.from_default_triple()
    return target.create_target_machine(
        machine.cpu, machine.features, opt=2, reloc="static", codemodel="large", jit=True
    )


@functools.cache
def _passes() -> Any:
    passes = _llvm().create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    return passes


@functools.cache
def _llvm() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    return binding

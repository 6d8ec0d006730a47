"""The means to write a CPU kernel in Python, and to run it inside an XLA executable.

Python code describes loops over vectors (`code.py`, `values.py`), on arrays that are strided views
(`views.py`) or formulas of those (`formulas.py`). LLVM makes machine code of it (`compiler.py`),
which XLA calls on its own threads (`runtime.py`). The kernels themselves are in `tuned`.
"""

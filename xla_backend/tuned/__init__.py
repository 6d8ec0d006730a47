"""Kernels that exist only to be quick on a CPU. `tune=off` leaves them out.

Each family's module has a `TUNED` table. `fusion.py` chooses the nodes that those take over, and
the elementwise ops that go into them.
"""

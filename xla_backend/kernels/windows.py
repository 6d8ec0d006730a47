"""Sliding windows take their default bodies, and so do the pools, which are made of them.

Those are elementwise ops on slices, which XLA fuses. Its own window ops cannot capture values, and
on the CPU a large maximum over windows that do not overlap loses NaN and the sign of zero.
"""

"""Runs StableHLO, JAX and PyTorch programs on any backend. Import the bridge that you need."""

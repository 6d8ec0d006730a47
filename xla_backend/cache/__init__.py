"""Keeps compiled executables on disk, for the next process."""

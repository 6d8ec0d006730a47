"""The ops of `Function`, one family to a module."""

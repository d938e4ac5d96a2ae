"""Shared helpers import as `tests.media` and so on."""

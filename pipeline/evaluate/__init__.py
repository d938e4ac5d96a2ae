"""Measuring a saved detector on labelled recordings."""

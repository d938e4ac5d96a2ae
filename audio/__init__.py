"""Samples to features, and the sound networks."""

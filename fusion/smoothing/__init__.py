"""Ways to smooth scores over time."""

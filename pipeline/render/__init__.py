"""A copy of a recording with its labels drawn in."""

"""Finding, probing, reading and writing recordings."""

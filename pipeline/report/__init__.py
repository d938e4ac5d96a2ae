"""What `compare` and `evaluate` give back: a ranking, tables, and one self-contained page."""

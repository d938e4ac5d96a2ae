"""Fetching weights ahead, for machines with no network."""

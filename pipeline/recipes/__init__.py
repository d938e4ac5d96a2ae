"""Recipes: the built-in TOML files, and reading them."""

"""Label files: reading, writing, and matching them to recordings."""

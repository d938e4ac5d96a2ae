"""Ways to fuse the scores of several branches."""

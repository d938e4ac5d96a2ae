"""Frames to features, the picture networks, and overlay drawing."""

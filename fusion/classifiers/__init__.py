"""Classifiers, each fitted to an ONNX graph."""

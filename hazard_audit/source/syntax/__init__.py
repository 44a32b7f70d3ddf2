"""Preprocessed text to declarations and lowered function bodies."""

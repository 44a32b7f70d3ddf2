"""Encodings, operand roles and documented hardware rules, as data with a source per row."""

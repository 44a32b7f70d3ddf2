"""Runs functions on values that may be unknown, and gives their instruction streams."""

"""Finds the files of a run tree and reads each layout into one `Capture`."""

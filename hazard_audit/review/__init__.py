"""Decides what an audit means for a team: what is new, what was accepted, and what fails the run."""

"""Runs an audit: finds the files, drives the front ends and the analysis, and gathers the verdicts."""

"""Audits a GitHub pull request, and leaves a review on it."""

"""Edits that add missing padding, and advice on padding that could go. Each is audited before it is offered."""

from hazard_audit.rewrite.plan import suggest

__all__ = ["suggest"]

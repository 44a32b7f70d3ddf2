"""The per-architecture verdict table, and one renderer for each of its formats."""

"""The results as text, as a page and as a Perfetto trace."""

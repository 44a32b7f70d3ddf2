"""The scheduler: finds a faster order for straight-line code, and proves that it computes the same."""

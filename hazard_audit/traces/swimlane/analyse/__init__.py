"""From a capture to its figures, its verdict and what a change would gain. Nothing here reads or writes."""

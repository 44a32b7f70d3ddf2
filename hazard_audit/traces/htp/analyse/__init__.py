"""From what was read to figures, verdicts and comparisons. Nothing here touches a file."""

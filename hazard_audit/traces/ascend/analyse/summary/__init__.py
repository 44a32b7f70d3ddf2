"""What summary.json shows: the bound type, the derived metrics and the 29 triggers."""

"""Where the time of a PyPTO run went, from per-task timing of a whole Ascend chip."""

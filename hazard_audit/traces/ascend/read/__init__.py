"""Files on disk -> launches, with every trace dialect reduced to one event table in ticks."""

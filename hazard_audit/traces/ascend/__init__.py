"""What bounds an Ascend kernel, why its main pipe is idle, and what to fix first.

`read` turns a simulator's or the profiler's files into a `Launch`, `analyse` makes a `Report` of it,
and `render` writes that.
"""

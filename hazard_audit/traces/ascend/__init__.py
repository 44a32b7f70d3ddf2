"""Why an Ascend kernel's main pipe is idle, and what to fix first.

`read` turns a simulator's files into a `Launch`. `timing` analyses its traces and `summary` its summary.json.
`diagnosis` joins the two into one `Report`, which `render` writes.
"""

"""One module per command: arguments and exit codes, nothing else."""

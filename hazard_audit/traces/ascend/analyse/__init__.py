"""From a `Launch` to a `Report`: what bounds the kernel, why its main pipe is idle, and what to do first."""

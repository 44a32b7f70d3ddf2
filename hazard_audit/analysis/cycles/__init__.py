"""The cycle model: what an instruction stream costs one thread that is never starved."""

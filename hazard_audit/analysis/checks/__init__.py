"""Rules that need code. Each takes its numbers and its prose from its row of `isa/rules.toml`."""

"""What the trace analyzers share: interval arithmetic, JSON and Chrome-trace I/O, and the HTML timeline."""
